"""`gatework record`."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import click

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.config.project import Project
from gatework.features.product import chains, recording, review, stories
from gatework.service.opening import open_project
from gatework.support import prose
from gatework.support.errors import Refused
from gatework.support.sealed import Json
from gatework.work import ids, records, sessions

_FIELDS = [
    click.option("--name", required=True, metavar="TEXT", help="What it is, in a few words."),
    click.option("--description", default="", metavar="TEXT", help="What it is, in full."),
    click.option("--rationale", default="", metavar="TEXT", help="Why."),
    click.option("--serves", multiple=True, metavar="CAP", help="For a decision. Repeatable."),
    click.option(
        "--entity", "entities", multiple=True, metavar="ENT", help="For a decision. Repeatable."
    ),
]


def _fields(function: Callable[..., Output]) -> Callable[..., Output]:
    for option in reversed(_FIELDS):
        function = option(function)
    return function


@common.command("add")
@click.argument("kind", type=click.Choice(chains.KINDS, case_sensitive=False))
@_fields
@click.option(
    "--subtype", default="", help="A capability is functional, non_functional or operational."
)
def add(**fields: Any) -> Output:
    """Add a capability, a decision or an entity."""
    record, _ = recording.by_hand(open_project(), recording.RecordDraft(**fields))
    values = {"id": record.id, "path": record.path}
    return Output(values, [f"Added {record.id}: {record.path}"], "gatework diff")


@common.command("supersede")
@click.argument(
    "old",
    metavar="ID",
    shell_complete=common.completing(lambda p: [r.id for r in chains.load(p).current()]),
)
@_fields
def supersede(old: str, **fields: Any) -> Output:
    """Write a new version, and label the stories it affects.

    Whatever is not given stays as it was, links included.
    """
    project = open_project()
    found = chains.load(project).find(old)
    draft = recording.RecordDraft(found.kind, supersedes=found.id, **fields)
    record, affected = recording.by_hand(project, draft)
    values = {"id": record.id, "path": record.path, "supersedes": found.id}
    return Output(
        values | {"affected_stories": [story.id for story in affected]},
        [f"{record.id} supersedes {found.id}: {record.path}", review.describe_affected(affected)],
        "gatework superseded" if affected else "gatework diff",
    )


@common.command("withdraw")
@click.argument(
    "name",
    metavar="CAP",
    shell_complete=common.completing(
        lambda p: [r.id for r in chains.load(p).current(chains.CAPABILITY)]
    ),
)
@click.option("--reason", default="", metavar="TEXT", help="Why it leaves the product.")
def withdraw(name: str, reason: str) -> Output:
    """Withdraw a capability, and label its stories. For people."""
    project = open_project()
    if sessions.caller(project).is_agent:
        fix = "Ask the user, or propose it: gatework run change --input kind=scope_revision"
        raise Refused("person-only", "Only a person may withdraw a capability.", fix)
    found = chains.load(project).find(name, chains.CAPABILITY)
    record, affected = recording.by_hand(
        project, recording.withdrawal(found.id, found.name, reason)
    )
    values = {"id": record.id, "path": record.path, "withdrawn": found.id}
    return Output(
        values | {"affected_stories": [story.id for story in affected]},
        [f"Withdrew {found.id}: {record.path}", review.describe_affected(affected)],
        "gatework superseded" if affected else "gatework diff",
    )


def _described(project: Project, known: chains.Chains, found: list[records.Record]) -> list[Json]:
    referring = defaultdict(list)
    for record in known.records:
        for name in (name for key in chains.LINKS for name in chains.linked(record, key)):
            referring[ids.key(name)].append(record.id)
    for story in stories.load(project):
        for _, key in story.traces():
            referring[key].append(story.id)
    return [
        {"kind": record.kind, "subtype": None, "serves": [], "entities": [], "supersedes": None}
        | known.brief(record)
        | {key: next(iter(chains.linked(record, key)), None) for key in ("source", "run")}
        | {
            "path": record.path,
            "state": known.state(record.id),
            "superseded_by": (newer := known.successors.get(ids.key(record.id))) and newer.id,
            "chain": known.chain(record),
            "referenced_by": referring[ids.key(record.id)],
        }
        for record in found
    ]


def _shown(project: Project, known: chains.Chains, record: records.Record) -> Output:
    """One record in full."""
    (values,) = _described(project, known, [record])
    state = values["state"]
    newer = f"superseded by {values['superseded_by']}"
    facts = [record.kind, values["subtype"], newer if state == "superseded" else state]
    links = {
        "Serves": values["serves"],
        "Entities": values["entities"],
        "Mitigates": values.get("mitigates", []),
        "Versions": values["chain"] if len(values["chain"]) > 1 else [],
        "Referenced by": values["referenced_by"],
    }
    blocks = [
        f"{record.id}  {record.name}\n{'; '.join(filter(None, facts))}\n{record.path}",
        record.description,
        record.rationale and f"Why: {record.rationale}",
        "\n".join(f"{title}: {prose.some(names, 30)}" for title, names in links.items() if names),
    ]
    return Output(values, prose.printable("\n\n".join(filter(None, blocks))).splitlines())


def show_if_record(project: Project, name: str) -> Output | None:
    """For `gatework show`, where no item or run has that ID."""
    known = chains.load(project, records.FOLDERS)
    return _shown(project, known, found) if (found := known.get(name)) else None


@common.command("show")
@click.argument(
    "name",
    metavar="ID",
    shell_complete=common.completing(lambda p: [r.id for r in chains.load(p).records]),
)
def show(name: str) -> Output:
    """Show one record, with its versions and what refers to it."""
    project = open_project()
    known = chains.load(project, records.FOLDERS)
    return _shown(project, known, known.find(name))


def _cells(record: Json) -> list[str]:
    chain = f"  ({' → '.join(record['chain'])})" if len(record["chain"]) > 1 else ""
    return [
        record["id"],
        record["state"],
        record["source"] or "",
        prose.clip(record["name"], 80) + chain,
    ]


@common.command("list")
@click.option(
    "--kind",
    type=click.Choice(list(records.FOLDERS), case_sensitive=False),
    help="Only this kind. Memories are listed only when asked for.",
)
@click.option("--current", is_flag=True, help="Leave out what is superseded or withdrawn.")
def list_(kind: str | None, current: bool) -> Output:
    """List the records, each with its source and its versions."""
    project = open_project()
    known = chains.load(project, records.FOLDERS if kind == "memory" else chains.KINDS)
    found = known.current() if current else known.records
    listed = _described(project, known, [r for r in found if kind in (None, r.kind)])
    lines = list(output.table(["ID", "STATE", "SOURCE", "NAME"], map(_cells, listed)))
    lines = [*(lines or ["No records."]), *(f"! {problem}" for problem in known.problems)]
    return Output({"records": listed, "problems": [p._asdict() for p in known.problems]}, lines)


record_group = click.Group(
    "record",
    [add, supersede, withdraw, list_, show],
    help="Add, supersede, list and show product records.",
)

"""The commands of the product feature, besides `record`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.features.product import (
    chains,
    coverage,
    handoff,
    pending_work,
    progress,
    review,
    staging,
    stories,
)
from gatework.service.opening import open_project
from gatework.support import prose
from gatework.support.sealed import Json
from gatework.work import index, sessions

if TYPE_CHECKING:
    from gatework.config.project import Project

_WAYS = [
    "Three ways out, the first two for the stories that you name or for all:",
    "  gatework superseded --relink [ID]…   they hold under the new versions",
    "  gatework superseded --archive [ID]…  they are obsolete",
    "  gatework superseded --generate       the architect writes new stories",
]


def _moves(story: Json) -> str:
    return ", ".join(
        f"{old} → {'withdrawn' if old in story['withdrawn'] else new}"
        for old, new in story["superseded"].items()
    )


def _listed(project: Project) -> Output:
    found = review.check(project)
    if not found:
        return Output({"stories": []}, ["No story rests on a superseded record."])
    rows = ([s["id"], s["state"], _moves(s), s["title"]] for s in found)
    count = prose.count(len(found), "story needs", "stories need")
    table = output.table(["ID", "STATE", "SUPERSEDED", "TITLE"], rows)
    return Output({"stories": found}, [f"{count} review.", *table, *_WAYS])


def _done(verb: str, names: list[str], gloss: str = "", more: Sequence[str] = ()) -> Output:
    said = f"{verb.capitalize()}{gloss} {prose.count(len(names), 'story', 'stories')}"
    line = f"{said}: {prose.some(names, 10)}" if names else f"{said}."
    return Output({verb: names}, [line, *more], "gatework diff")


def _relink(project: Project, names: tuple[str, ...]) -> Output:
    found, left_out = review.relink(project, names)
    return _done("relinked", [story.id for story in found], more=left_out)


def _archive(project: Project, names: tuple[str, ...]) -> Output:
    found = review.archive(project, names, sessions.caller(project))
    for name in review.to_abandon(found):
        common.step(name, "abandon", reason=review.ARCHIVED)
    return _done("archived", [story.id for story in found], " (retired)")


def _generate(project: Project) -> Output:
    from gatework.service import steps

    caller = sessions.caller(project)
    step = steps.start_run(project, progress.ARCHITECT, {}, caller, staging.GENERATE)
    return output.of_step(step, caller)


@common.command("superseded")
@click.argument("names", metavar="[ID]...", nargs=-1)
@click.option("--relink", is_flag=True, help="Move their labels to the new versions.")
@click.option("--archive", is_flag=True, help="Retire them; open ones are abandoned. For people.")
@click.option("--generate", is_flag=True, help="Have the architect write new stories.")
def superseded(names: tuple[str, ...], relink: bool, archive: bool, generate: bool) -> Output:
    """Review the stories that rest on a superseded record.

    Without an option it labels and lists them.
    """
    if relink + archive + generate > 1 or (names and not (relink or archive)):
        message = "Give --relink or --archive, with or without IDs, or --generate alone."
        raise click.UsageError(message, click.get_current_context())
    project = open_project()
    if relink or archive:
        return (_relink if relink else _archive)(project, names)
    return _generate(project) if generate else _listed(project)


@common.command("diff")
def show_diff() -> Output:
    """Show what the architect has yet to deal with."""
    project = open_project()
    rows, known = index.items(project, output.progress), chains.load(project)
    told, unread = stories.scan(project, rows)
    found = pending_work.compute_diff(known, told)._asdict()
    found["new_risks"] = pending_work.new_risks(project)
    found["open_feedback"] = [row.id for row in pending_work.unsettled_feedback(rows)]
    lines = [
        f"{key.replace('_', ' ').capitalize()} ({len(names)}): {prose.some(names, 50)}"
        for key, names in found.items()
        if names
    ]
    following = "gatework run architect" if lines else None
    problems = [problem._asdict() for problem in (*known.problems, *unread)]
    lines = lines or ["The diff is empty, and no feedback is open."]
    lines += ("! {path}:{line}: {message}".format(**problem) for problem in problems)
    return Output(found | {"problems": problems}, lines, following)


def _cells(one: coverage.Covered) -> list[str]:
    remarks = [prose.some(one.stories)] if one.stories else []
    if one.abandoned:
        remarks.append(f"abandoned: {prose.some(one.abandoned)}")
    name = prose.clip(one.name, 80) + (f"  ({'; '.join(remarks)})" if remarks else "")
    return [one.id, one.status, f"{one.done}/{one.total}", name]


def _lines(covered: list[coverage.Covered], values: Json) -> Iterator[str]:
    for subtype in dict.fromkeys([*chains.SUBTYPES, *(one.subtype for one in covered)]):
        rows = [_cells(one) for one in covered if one.subtype == subtype]
        if rows:
            yield f"{subtype.replace('_', '-').capitalize()}:"
            yield from (f"  {row}" for row in output.table(["ID", "STATUS", "DONE", "NAME"], rows))
    for one in values["withdrawn"]:
        yield f"Withdrawn: {one['id']} {prose.clip(one['name'], 80)}"
    yield from ("! {path}:{line}: {message}".format(**problem) for problem in values["problems"])
    yield values["summary"]


@common.command("coverage")
def show_coverage() -> Output:
    """Show how far each current capability is built."""
    project = open_project()
    rows, known = index.items(project, output.progress), chains.load(project)
    told, unread = stories.scan(project, rows)
    covered = coverage.compute(known, told)
    problems = [problem._asdict() for problem in (*known.problems, *unread)]
    withdrawn = [
        {"id": known.brief(record).get("supersedes", record.id), "name": record.name}
        for record in known.withdrawals()
    ]
    values = coverage.to_json(covered) | {"withdrawn": withdrawn, "problems": problems}
    return Output(values, _lines(covered, values))


@common.command("handoff")
@common.item_id
def hand_off(name: str) -> Output:
    """Print a story as one prompt for any coding agent."""
    values = handoff.gather(open_project(), name)
    text = handoff.prompt(values)
    return Output(values | {"prompt": text}, [text])


@common.command("feedback")
@common.item_id
@click.argument("text")
def file_feedback(name: str, text: str) -> Output:
    """File feedback on a story or a record, for the architect.

    It is an item with the label feedback:ID, and stays open until an architect run answers it.
    """
    item = pending_work.file_feedback(open_project(), name, text)
    lines = [f"Filed {item.id}. The next architect run receives it."]
    return Output({"id": item.id, "path": item.path}, lines, "gatework run architect")

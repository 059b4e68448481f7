"""Creating items, changing what they say, and adding notes."""

from collections.abc import Callable
from typing import Any

import click

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.service import answers, edits, replanning, results, wording
from gatework.service.opening import open_project
from gatework.work import drafts, planning, sessions, store

_PLANNING = [
    click.option("--priority", metavar="PRIORITY", help="critical, high, medium, low or P0 to P3."),
    click.option(
        "--assignee",
        "assignees",
        multiple=True,
        metavar="NAME",
        help="Add an assignee; me is git's user. Repeatable.",
    ),
    click.option(
        "--parent", metavar="ID", shell_complete=common.open_ids, help="The item it is part of."
    ),
    click.option("--milestone", metavar="NAME", help="The milestone it belongs to."),
]


def _with_planning(function: Callable[..., Output]) -> Callable[..., Output]:
    for option in reversed(_PLANNING):
        function = option(function)
    return function


@common.command("new")
@click.argument("title")
@click.option(
    "-d",
    "--deliverable",
    "deliverables",
    multiple=True,
    metavar="TEXT",
    help="A result that must be ticked to close. Repeatable.",
)
@click.option("--context", default="", metavar="TEXT", help="Why the item is needed.")
@click.option(
    "--type",
    "kind",
    type=click.Choice(list(drafts.TYPES), case_sensitive=False),
    default="work",
    help="An investigation gets an INV- ID. A bug should come with a test that shows it.",
)
@click.option("--blocked-by", multiple=True, metavar="ID", help="An item that must close first.")
@click.option("--spawned-by", metavar="ID", help="The item that this one came out of.")
@click.option("--label", "labels", multiple=True, metavar="LABEL", help="A label. Repeatable.")
@_with_planning
@click.option(
    "--quick",
    is_flag=True,
    help="Start it in the quick cycle; the title is the deliverable if none is given.",
)
def new(
    title: str,
    deliverables: tuple[str, ...],
    context: str,
    kind: str,
    blocked_by: tuple[str, ...],
    spawned_by: str | None,
    labels: tuple[str, ...],
    quick: bool,
    **plan: Any,
) -> Output:
    """Create a work item.

    \b
    gatework new "Accept a byte-order mark" -d "The parser skips it" -d "A test covers it"
    """
    project = open_project(or_new=True)
    draft = drafts.Draft(title, deliverables, context, kind, blocked_by, spawned_by, labels)
    item = edits.new(project, draft, replanning.FieldEdits(**plan), quick=quick)
    warnings = replanning.same_title_warnings(item)
    values = {"id": item.id, "path": item.path, "warnings": warnings}
    said = [f"Created {item.id}: {item.path}", *(f"! {text}" for text in warnings)]
    if not quick:
        return Output(values, said, results.after_new(item, sessions.caller(project)))
    from gatework.service import steps

    caller = common.caller_of(project, warn=True)
    started = output.of_step(steps.start_quick(item, caller, output.busy), caller)
    return started._replace(json=started.json | values, lines=[*said, *started.lines])


@common.command("edit")
@common.item_id
@click.argument("more", metavar="[ID]...", nargs=-1, shell_complete=common.open_ids)
@click.option("--title", metavar="TEXT", help="A new title.")
@click.option("--context", metavar="TEXT", help="Add to why the item is needed.")
@click.option(
    "-d", "--deliverable", "deliverables", multiple=True, metavar="TEXT", help="Add a deliverable."
)
@click.option("--blocked-by", multiple=True, metavar="ID", help="Add a blocker.")
@click.option(
    "--unblock",
    multiple=True,
    metavar="ID",
    help="Drop a blocker. If it is open, only a person may.",
)
@click.option("--label", "labels", multiple=True, metavar="LABEL", help="Add a label.")
@click.option("--unlabel", multiple=True, metavar="LABEL", help="Remove a label.")
@_with_planning
@click.option("--unassign", multiple=True, metavar="NAME", help="Remove an assignee.")
@click.option(
    "--type", type=click.Choice(["work", "bug"], case_sensitive=False), help="Whether it is a bug."
)
def edit(name: str, more: tuple[str, ...], **given: Any) -> Output:
    """Change items' titles, links, labels or planning, or add to their text.

    The value none empties --priority, --assignee, --parent or --milestone.
    """
    first, caller = common.find(name)
    items = [first, *(store.find(first.project, other) for other in more)]
    plan = replanning.FieldEdits(**{key: given.pop(key) for key in replanning.FieldEdits._fields})
    items = edits.edit_all(items, edits.Edit(**given, plan=plan), caller)
    warnings = replanning.same_title_warnings(items[0]) if given["title"] else []
    edited = [{"id": item.id, "path": item.path} for item in items]
    lines = [*(f"Edited {item.path}" for item in items), *(f"! {text}" for text in warnings)]
    following = "gatework list" if more else f"gatework show {first.id}"
    return Output(edited[0] | {"items": edited, "warnings": warnings}, lines, following)


@common.command("defer")
@common.item_id
@click.option("--until", metavar="DATE", help="The day when it is ready again, as YYYY-MM-DD.")
def defer(name: str, until: str | None) -> Output:
    """Keep an item and its children out of `ready`."""
    item, caller = common.find(name)
    item = replanning.defer(item, until, caller)
    day = planning.read(item).until
    said = f"{item.id} is deferred until {day}." if day else f"{item.id} is deferred."
    values = {"id": item.id, "status": item.status, planning.UNTIL: day}
    return Output(values, [f"{said} `start` or `reopen` brings it back."], "gatework ready")


@common.command("tick")
@common.item_id
@click.argument("numbers", metavar="N...", nargs=-1, required=True, type=int)
def tick(name: str, numbers: tuple[int, ...]) -> Output:
    """Tick deliverables, by the numbers that `show` gives."""
    item, caller = common.find(name)
    ticked = edits.tick(item, numbers, caller)
    following = f"gatework tick {item.id} {ticked.left[0]}" if ticked.left else ticked.next
    return Output(ticked.to_json(), [f"{item.id}: {wording.progress(ticked.item)}."], following)


@common.command("untick")
@common.item_id
@click.argument("numbers", metavar="N...", nargs=-1, required=True, type=int)
def untick(name: str, numbers: tuple[int, ...]) -> Output:
    """Open deliverables again that were ticked."""
    item, caller = common.find(name)
    opened = edits.untick(item, numbers, caller)
    said = f"{item.id}: {wording.progress(opened.item)}."
    return Output(opened.to_json(), [said], f"gatework show {item.id}")


@common.command("reword")
@common.item_id
@click.argument("number", metavar="N", type=int)
@click.argument("text")
@common.reason
def reword(name: str, number: int, text: str, reason: str) -> Output:
    """Change a deliverable's words. The reviewer sees the reason."""
    item, caller = common.find(name)
    item = edits.reword(item, number, text, reason, caller)
    now = item.deliverables[number - 1].typed
    return Output(
        {"id": item.id, "n": number, "text": now},
        [f"{item.id}: {number}. {now}"],
        f"gatework show {item.id}",
    )


@common.command("descope")
@common.item_id
@click.argument("number", metavar="N", type=int)
@common.reason
@click.option("--to-new", is_flag=True, help="Move it to a new item, and do not just drop it.")
def descope(name: str, number: int, reason: str, to_new: bool) -> Output:
    """Take a deliverable out. The reviewer sees the reason."""
    item, caller = common.find(name)
    item, spawned = edits.descope(item, number, reason, caller, to_new=to_new)
    lines = [
        f"{item.id}: deliverable {number} is out, and later ones move up; {wording.progress(item)}."
    ]
    if spawned:
        lines.append(f"It is now {spawned.id}: {spawned.path}")
    values = {"id": item.id, "new": spawned and {"id": spawned.id, "path": spawned.path}}
    return Output(values, lines, f"gatework show {item.id}")


# With no short options, and unknown ones let through, a note may start with a dash.
@common.command(
    "note", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@common.item_id
@click.argument("text")
def add_note(name: str, text: str) -> Output:
    """Add a dated, signed note to an item.

    The next session gets the latest notes, and the reviewer gets those that a person wrote. With
    `-` for TEXT, the note is read from standard input.
    """
    item, caller = common.find(name)
    note = answers.add_note(item, common.read_input(text) if text == "-" else text, caller)
    return Output({"id": item.id, "note": note._asdict()}, [f"Noted on {item.id}, by {note.by}."])

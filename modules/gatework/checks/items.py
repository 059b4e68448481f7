"""Checks on what an item promises and what it waits for."""

from __future__ import annotations

from gatework.checks import Context, Result, check
from gatework.support import prose
from gatework.support.errors import BadFile
from gatework.work import ids
from gatework.work.item import ABANDONED, OBSERVATIONS


@check
def has_deliverables(ctx: Context) -> Result:
    """There is a task box under `## Deliverables`."""
    if ctx.item.deliverables:
        return Result.ok()
    if ctx.item.is_run:
        return Result.fail(f"{ctx.item.id} is a run, and has no deliverables: name a gate")
    sections = ctx.item.outline.named("Deliverables")
    place = ctx.item.place(sections[0].line if sections else ctx.item.parts.body_line)
    return Result.fail("no checklist under '## Deliverables'", [f"{place}  add a `- [ ]` box"])


@check
def deliverables_checked(ctx: Context) -> Result:
    """Every box is ticked. An empty checklist fails: it proves nothing."""
    boxes = ctx.item.deliverables
    if not boxes:
        return has_deliverables(ctx)
    left = [
        f"{ctx.item.place(box.line)}  {number}. {prose.clip(box.text, 200)}"
        for number, box in enumerate(boxes, 1)
        if not box.ticked
    ]
    stray = ctx.item.outline.stray_boxes(ctx.item.outline.named("Deliverables"))
    left += (
        f"{ctx.item.place(line)}  looks like an open box, but is in no list: write `- [ ] `, "
        "indent it less, or put a blank line before it"
        for line in stray
    )
    return Result.from_failures(f"{len(left)} of {len(boxes) + len(stray)} open", left)


@check
def no_remaining_work(ctx: Context) -> Result:
    """Every `Remaining Work` section in the folder is empty, or says only "None"."""
    from gatework.work.observations import says_none

    left = []
    for name in ctx.item.markdown_files():
        outline, label = ctx.item.outline_of(name), ctx.project.relative(ctx.item.folder / name)
        for section in outline.named("Remaining Work"):
            if (text := outline.visible(section)) and not says_none(text):
                left.append(f"{label}:{section.line}  {prose.clip(text, 200)}")
    return Result.from_failures("'Remaining Work' is not empty", left)


@check
def blockers_closed(ctx: Context) -> Result:
    """Every item in `blocked_by` is closed. One that was abandoned only warns."""
    from gatework.work import index, store

    item = ctx.item
    names = {ids.key(name): name for name in [*ctx.ledger.get("blockers", []), *item.blocked_by]}
    rows = index.items(ctx.project) if names else []
    place, left, warnings = item.place(item.line_of("blocked_by")), [], []
    for key, name in names.items():
        found = [row for row in rows if key in (row.key, *row.aliases)]
        if not found:
            left.append(f"{place}  {name} is not in this project")
        for row in found:
            try:
                blocker = store.load(ctx.project, row)
            except BadFile as error:
                left.append(f"{place}  {name} cannot be read: {error}")
                continue
            if blocker.status == ABANDONED:
                warnings.append(f"{blocker.id} was abandoned, not done")
            elif not blocker.is_closed:
                gone = "" if name in item.blocked_by else ", and no person ran `edit --unblock`"
                left.append(f"{place}  {blocker.id} is open{gone}: {prose.clip(blocker.title, 80)}")
    if left:
        return Result.fail(f"blocked by {prose.count(len(left), 'item')}", left)
    return Result.ok("; ".join(warnings))._replace(warns=bool(warnings))


@check
def observed(ctx: Context) -> Result:
    """An agent has said what it noticed, or that it noticed nothing. A person is not asked."""
    from gatework.work import observations

    if not ctx.caller.is_agent or ctx.ledger.get("observed") or observations.read(ctx.item):
        return Result.ok()
    if not ctx.others_pass:
        return Result.later()
    return Result.pending(
        "what did you notice that is not part of this item?",
        [f"Give it with --observe or in {OBSERVATIONS}; `--observe none` if there is nothing."],
    )._replace(next=f'gatework close-work {ctx.item.id} --observe "TEXT"')

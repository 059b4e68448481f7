"""Checks on what an item promises and what it waits for."""

import re

from gatework.checks import Context, Result
from gatework.checks.result import FAIL
from gatework.support import prose
from gatework.support.errors import BadFile
from gatework.support.markdown import Section, heading_key
from gatework.work import ids, index, observations, store
from gatework.work.family import Family
from gatework.work.item import ABANDONED, OBSERVATIONS, Item
from gatework.work.observations import says_none

# Matched against a heading without its case, numbering and symbols.
_REMAINING = r"(?:remaining[ _](?:works?|tasks?)|work[ _]remaining)\b|remaining$"


def _children(ctx: Context) -> list[Item]:
    """Those that were not abandoned, as their files have them."""
    rows = Family(ctx.rows).children(index.summarise(ctx.item))
    found = (store.load(ctx.project, row) for row in rows if not row.is_broken)
    return [child for child in found if child.status != ABANDONED]


def _unreadable_children(ctx: Context) -> list[str]:
    key, broken = ids.key(ctx.item.id), (row for row in ctx.rows if row.is_broken)
    return [
        f"{row.id} cannot be read: {row.problem}"
        for row in broken
        if key in index.parents_of_broken(ctx.project, row.path)
    ]


def children_closed(ctx: Context) -> Result:
    """No item that names this one as its parent is open."""
    left = [
        f"{child.id} is open: {prose.clip(child.title, 80)}"
        for child in _children(ctx)
        if not child.is_closed
    ]
    left += _unreadable_children(ctx)
    return Result.from_failures(f"{prose.count(len(left), 'child', 'children')} open", left)


def has_deliverables(ctx: Context) -> Result:
    """There is a task box under `## Deliverables`, or a child to stand for one."""
    if ctx.item.deliverables or _children(ctx):
        return Result.ok()
    if ctx.item.is_run:
        return Result.fail(f"{ctx.item.id} is a run, and has no deliverables: name a gate")
    sections = ctx.item.deliverable_sections
    place = ctx.item.place(sections[0].line if sections else ctx.item.parts.body_line)
    return Result.fail("no checklist under '## Deliverables'", [f"{place}  add a `- [ ]` box"])


def deliverables_checked(ctx: Context) -> Result:
    """Every box is ticked. An empty checklist fails: it proves nothing.

    The children of a parent with no boxes stand for them.
    """
    boxes = ctx.item.deliverables
    if not boxes and not _children(ctx):
        return has_deliverables(ctx)
    if not boxes and (children := children_closed(ctx)).result == FAIL:
        return children
    left = [
        f"{ctx.item.place(box.line)}  {number}. {prose.clip(box.typed, 200)}"
        for number, box in enumerate(boxes, 1)
        if not box.ticked
    ]
    stray = ctx.item.outline.stray_boxes(ctx.item.deliverable_sections)
    left += (
        f"{ctx.item.place(line)}  looks like an open box, but is no task in a list: begin the "
        "line with `- [ ] `, indent it less, or put a blank line before it"
        for line in stray
    )
    return Result.from_failures(f"{len(left)} of {len(boxes) + len(stray)} open", left)


def _holds_remaining_work(section: Section, item: Item) -> bool:
    """Also "Remaining work for launch" and "Phase 2: remaining work", but not the item's title."""
    titles = map(heading_key, (item.title, f"{item.id} {item.title}"))
    if section.level == 1 and heading_key(section.title) in titles:
        return False
    parts = [section.title, *re.split(r":|\s[-\u2013]\s|\u2014", section.title)]
    return any(re.match(_REMAINING, heading_key(part)) for part in parts)


def no_remaining_work(ctx: Context) -> Result:
    """Every `Remaining Work` section in the folder is empty, or says only "None"."""
    left = []
    for name in ctx.item.markdown_files():
        outline, label = ctx.item.outline_of(name), ctx.project.relative(ctx.item.folder / name)
        for section in (one for one in outline.sections if _holds_remaining_work(one, ctx.item)):
            if (text := outline.visible(section)) and not says_none(text):
                left.append(f"{label}:{section.line}  {prose.clip(text, 200)}")
    return Result.from_failures("'Remaining Work' is not empty", left)


def blockers_closed(ctx: Context) -> Result:
    """Every item in `blocked_by` is closed. One that was abandoned only warns."""
    item = ctx.item
    names = {ids.key(name): name for name in [*(ctx.ledger.blockers or ()), *item.blocked_by]}
    rows = ctx.rows if names else []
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


def _has_not_said(ctx: Context) -> bool:
    return ctx.caller.is_agent and not (ctx.ledger.observed or observations.read(ctx.item))


def owes_observation(ctx: Context) -> bool:
    """Whether a gate of the closing cycle would ask this caller for one."""
    phases = ctx.config.cycle(ctx.config.routing["close"]).phases
    names = (name for phase in phases for name in (*phase.entry_gates, *phase.exit_gates))
    inside = (check for name in names for check in ctx.config.checks_inside(name))
    is_required = any(one["check"] == "observed" and one.get("required") for one in inside)
    return is_required and _has_not_said(ctx)


def observed(ctx: Context, *, required: bool = False) -> Result:
    """With `required`, an agent has said what it noticed, or that it noticed nothing."""
    if not (required and _has_not_said(ctx)):
        return Result.ok()
    if not ctx.others_pass:
        return Result.later()
    return Result.pending(
        "what did you notice that is not part of this item?",
        [f"Give it with --observe or in {OBSERVATIONS}; `--observe none` if there is nothing."],
    )._replace(next=f'gatework close-work {ctx.item.id} --observe "TEXT"')

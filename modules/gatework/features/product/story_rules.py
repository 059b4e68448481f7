"""What holds for a story when it is started or closed, and the notices of what waits.

These are entry points for every item, so the rest of this feature is imported only for a story.
"""

from gatework.checks import Context, Result
from gatework.config.project import Project
from gatework.support import prose, sealed
from gatework.work import ids, index, withdrawn
from gatework.work.index import Row
from gatework.work.item import EVIDENCE, Item, texts
from gatework.work.links import NEEDS_APPROVAL, NEEDS_REVIEW


def _may_be_published(item: Item) -> bool:
    """It asks the runs, since anyone may take an item's labels off."""
    names = [item.id, *texts(item.meta.get("aliases"))]
    keys = {ids.key(name.rpartition(":")[2]) for name in (*names, *item.labels)}
    return any(
        ids.key(story["id"]) in keys
        for file in item.project.runs.glob(f"*/{EVIDENCE}/published.json")
        for story in (sealed.read(file) or {}).get("stories", [])
    )


def story_approved(ctx: Context) -> Result:
    """A story waits for the approval of the run that published it.

    If that run ended without one, a person may still take the story up.
    """
    if not _may_be_published(ctx.item):
        return Result.ok()
    from gatework.features.product import approval, stories

    (story,) = stories.of_rows(ctx.project, [index.summarise(ctx.item)])
    run = approval.unapproved_run(ctx.project, story)
    if run and run.is_open:
        return Result.fail(approval.awaited(ctx.project, run))
    if run and ctx.caller.is_agent and not any(entry.get("cycle") for entry in ctx.item.history):
        return Result.fail(
            f"{run.id} ended as {run.outcome}, so only a person may start its stories",
            [f"To have them decide on all of those: `{approval.ASK_AGAIN}`"],
        )
    return Result.ok()


def story_is_current(ctx: Context) -> Result:
    """A story that rests on a superseded record may go on, with a warning.

    So may one whose capabilities are all withdrawn, but only a person may begin that.
    """
    if unwanted := withdrawn.of_item(ctx.item):
        if ctx.caller.is_agent and not ctx.item.entry.get("cycle"):
            refusal = f"only a person may begin it, as {unwanted.reason}"
            return Result.fail(refusal, [unwanted.advice])._replace(next="gatework ready")
        return Result.ok(unwanted.reason, [unwanted.advice])._replace(warns=True)
    if NEEDS_REVIEW not in map(str.casefold, ctx.item.labels):
        return Result.ok()
    said = "it rests on a superseded record, so it may be out of date: `gatework superseded`"
    return Result.ok(said)._replace(warns=True)


# Closing needs no start, so it has the same rules.
def story_was_approved(ctx: Context) -> Result:
    return story_approved(ctx)


def story_was_current(ctx: Context) -> Result:
    return story_is_current(ctx)


def open_feedback(project: Project, rows: list[Row]) -> str | None:
    """A notice of the feedback that no architect run has answered."""
    names = [
        row.id
        for row in rows
        if not row.is_closed and any(label.lower().startswith("feedback:") for label in row.labels)
    ]
    return f"Open feedback: {prose.some(names, 3)}." if names else None


def undecided_stories(project: Project, rows: list[Row]) -> str | None:
    """A notice of the stories whose run was cancelled before a person decided on them."""
    if not any(NEEDS_APPROVAL in row.labels and not row.is_closed for row in rows):
        return None
    from gatework.features.product import approval

    if (found := approval.left_over(project)) is None:
        return None
    names = prose.some([story.id for story in found[1]], 3)
    return f"{found[0].id} ended with no decision on {names}: {approval.ASK_AGAIN}"

"""Rules for starting and closing a story, and what notices and the audit say of stories."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from gatework.checks import Context, Result
from gatework.config.project import Project
from gatework.features.product import approval, chains, pending_work, progress, stories
from gatework.features.product.chains import Chains
from gatework.features.product.stories import IMPLEMENTS, TRACES, Story
from gatework.support import prose, sealed
from gatework.teams.audit import Finding
from gatework.work import ids, index, records, withdrawn
from gatework.work.index import Row
from gatework.work.item import EVIDENCE, Item, texts
from gatework.work.links import NEEDS_REVIEW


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
    (story,) = stories.of_rows(ctx.project, [index.summarise(ctx.item)])
    run = approval.unapproved_run(ctx.project, story)
    if run and run.is_open:
        return Result.fail(approval.awaited(ctx.project, run))
    if run and ctx.caller.is_agent and not any(entry.get("cycle") for entry in ctx.item.history):
        return Result.fail(
            f"{run.id} ended as {run.outcome}, so only a person may start its stories"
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


def _of_records(known: Chains) -> Iterator[Finding]:
    for path, line, cause in known.problems:
        yield Finding("unreadable", PurePosixPath(path).stem, path, f"line {line}: {cause}")
    for record in known.records:
        if not record.is_intact:
            message = "was edited in place; a record is only ever superseded"
            yield Finding("record-edited", record.id, record.path, message)
        if (other := known.find(record.id)).path != record.path:
            message = f"has the same ID as {other.path}"
            yield Finding("duplicate-id", record.id, record.path, message)
        for key, kind in (chains.LINKS | {"supersedes": record.kind}).items():
            for name in chains.linked(record, key):
                if not known.get(name, kind):
                    message = f"{key} leads to {prose.clip(name, 120)}, which is no {kind} here"
                    yield Finding("broken-link", record.id, record.path, message)


def _of_labels(known: Chains, found: list[Story]) -> Iterator[Finding]:
    for story in found:
        for label in story.labels:
            verb, key = withdrawn.split_label(label)
            target = known.by_key.get(key)
            if verb in TRACES and not (target and target.kind == TRACES[verb]):
                message = f"has the label {prose.clip(label, 120)}, which names no {TRACES[verb]}"
                yield Finding("dangling-label", story.id, story.path, message)


def _of_feedback(
    project: Project, known: Chains, rows: list[Row], found: list[Story]
) -> Iterator[Finding]:
    if waiting := pending_work.unsettled_feedback(rows):
        keys = {*known.by_key, *stories.by_key(found), *index.by_key(rows + index.runs(project))}
        for row in waiting:
            for name in pending_work.feedback_subjects(row):
                if ids.key(name) not in keys:
                    message = f"is feedback on {prose.clip(name, 120)}, which is not here"
                    yield Finding("dangling-label", row.id, row.path, message)


def _untraced(project: Project, found: list[Story]) -> Iterator[Finding]:
    bare = [story for story in found if IMPLEMENTS not in dict(story.traces())]
    for run in progress.runs(project, progress.ARCHITECT):
        made = progress.published(project, run).get("stories", [])
        for story, entry in stories.as_published(made, bare):
            if entry[IMPLEMENTS]:
                message = f"has lost its label {IMPLEMENTS}:{entry[IMPLEMENTS][0]}"
                yield Finding("lost-implements-label", story.id, story.path, message)


def product_findings(project: Project, rows: list[Row]) -> list[Finding]:
    known, found = chains.load(project, records.FOLDERS), stories.load(project, rows)
    return [
        *_of_records(known),
        *_of_labels(known, found),
        *_of_feedback(project, known, rows, found),
        *_untraced(project, found),
    ]

"""Effects that publish what a product run staged, and carry out a person's yes or no."""

from gatework.checks import Context
from gatework.effects import Addition, Change, afterwards
from gatework.features.product import (
    approval,
    chains,
    pending_work,
    progress,
    publishing,
    recording,
    review,
    staging,
    stories,
    validation,
    withdrawals,
)
from gatework.features.product.document_effects import document, require_unpublished
from gatework.support import prose, sealed
from gatework.support.sealed import Json
from gatework.teams import numbering
from gatework.work import drafts, ids, index, store
from gatework.work.item import FILE


def _names(verb: str, names: list[str]) -> list[str]:
    return [f"{verb} {prose.some(names, 12)}."] if names else []


def _withdrawals(ctx: Context, known: chains.Chains) -> list[recording.RecordDraft]:
    answer = progress.answers(ctx.item).get(ctx.inputs.get("kind", ""), {})
    return [
        recording.withdrawal(one["id"], one["name"], answer.get("summary", ""))
        for one in withdrawals.approved(ctx.item)
        if not known.is_withdrawn(one["id"])
    ]


def publish_capabilities(ctx: Context) -> Change:
    """Record the capabilities of the run's last such list, and withdraw what its report named."""
    writing = recording.Writing(ctx.project, ctx.item.id)
    stage, entries = progress.last_list(ctx.item, "capabilities")
    recorded = writing.add(publishing.drafts_of(chains.CAPABILITY, entries), stage)
    leaving = _withdrawals(ctx, writing.chains)
    writing.add(leaving, ctx.inputs.get("kind", stage))
    texts, affected = writing.with_labels()
    notes = _names("Recorded", [record.id for record in recorded])
    notes += _names("Withdrew", [draft.supersedes for draft in leaving])
    if affected:
        notes.append(review.describe_affected(affected))
    if recorded:
        notes.append("`gatework run architect` turns that into stories.")
    elif affected or progress.risks(ctx.item):
        notes.append("`gatework run architect` takes that up.")
    return Change(texts, notes=notes)


def freeze_diff(ctx: Context) -> Change | None:
    """Keep the diff and the feedback as they are now, with their cause. Label affected stories."""
    require_unpublished(ctx)
    staged, file = staging.Staged(ctx.item), ctx.item.folder / progress.FROZEN
    if sealed.read(file):
        return None
    frozen = staged.as_it_stands()
    texts = stories.saved(ctx.project, review.marked(staged.chains, staged.existing))
    texts[ctx.project.relative(file)] = sealed.render(frozen)
    affected = review.affected_by(staged.chains, staged.chains.current(), staged.existing)
    notes = [review.describe_affected(affected)] if affected else []
    return Change(texts, fields={"trigger": staging.trigger_of(staged, frozen)}, notes=notes)


def validate_stories(ctx: Context) -> Change:
    """Warn of weak stories, of risks without an answer, and of what stays in the diff."""
    found = validation.warnings(staging.Staged(ctx.item))
    written = document(ctx, "story_validation", found)
    shown = [f"  ! {warning}" for warning in found[:20]]
    return written._replace(notes=[*written.notes, *shown])


def publish_architecture(ctx: Context) -> Change | None:
    """Write the decisions, entities and stories together, the stories in dependency order."""
    if (ctx.item.folder / progress.PUBLISHED).exists():
        return None
    staged = staging.Staged(ctx.item)
    texts, made, affected = publishing.publish(staged, validation.warnings(staged))
    notes = _names("Recorded", made["records"])
    notes += _names("Published", [story["id"] for story in made["stories"]])
    if affected:
        notes.append(review.describe_affected(affected))
    return Change(texts, notes=notes)


def take_over_stories(ctx: Context) -> Change | None:
    """Make this the run that decides on the stories that another left undecided."""
    if (found := approval.left_over(ctx.project)) is None:
        return None
    project, (earlier, left) = ctx.project, found
    made = progress.published(project, earlier)
    made["stories"] = [entry for _, entry in stories.as_published(made["stories"], left)]
    texts: dict[str, str | None] = {
        project.relative(ctx.item.folder / progress.PUBLISHED): sealed.render(
            made | {"records": []}
        )
    }
    if plan := progress.text_of(project, earlier.id, publishing.PLAN):
        texts[project.relative(progress.document(project, ctx.item.id, publishing.PLAN))] = plan
    return Change(texts, notes=_names(f"From {earlier.id}:", [story.id for story in left]))


def _made(ctx: Context) -> Json:
    return progress.evidence_of(ctx.item, progress.PUBLISHED)


def release_stories(ctx: Context) -> Change:
    """Free the approved stories; relink and retire the older ones as the run asked."""
    made = _made(ctx)
    notes = _names("Approved", [story["id"] for story in made["stories"]])
    notes += _names("Relinked", made["relink"])
    notes += _names("Retired", [story.id for story in approval.retiring(ctx.project, made)])
    waits = [
        Addition(store.load(ctx.project, row), "blocked_by", name)
        for row, name in approval.inherited_waits(ctx.project, made)
    ]
    return Change(approval.released(ctx.project, made), waits, notes=notes)


@afterwards
def close_settled(ctx: Context) -> Change:
    """Close the replaced stories and the answered feedback, and name the story to begin with."""
    made, run = _made(ctx), ctx.item.id
    obsolete = review.to_abandon(approval.obsolete(ctx.project, made))
    reasons = dict.fromkeys(obsolete, f"Its capability is withdrawn; retired in {run}.")
    reasons |= {
        story.id: f"Replaced by {new}, in {run}."
        for story, new in approval.replaced(ctx.project, made)
        if review.to_abandon([story])
    }
    answers = {ids.key(one["id"]): prose.one_line(one["answer"]) for one in made["feedback"]}
    settled = [
        row
        for row in pending_work.unsettled_feedback(index.items(ctx.project))
        if row.key in answers
    ]
    reasons |= {row.id: f"Answered by {run}: {answers[row.key]}" for row in settled}
    notes = _names("Settled the feedback", [row.id for row in settled])
    if first := approval.first_ready(ctx.project):
        verb = "handoff" if first.task else "start"
        notes.append(f"Begin with `gatework {verb} {first.id}`: {prose.clip(first.title, 80)}")
    return Change(notes=notes, abandon=reasons)


def withdraw_stories(ctx: Context) -> Change:
    """Retire the rejected stories, and file the reason as feedback for the next run."""
    project, run = ctx.project, ctx.item.id
    found = approval.own(project, _made(ctx))
    reason = [*progress.answers(ctx.item).values()][-1].get("reason") or "No reason was given."
    plan = project.relative(progress.document(project, run, publishing.PLAN))
    draft = pending_work.feedback_draft(
        run, reason, f"That is why a person rejected the stories in {plan}."
    )
    (name,) = numbering.allocate(project, draft.prefix)
    texts = review.retired(project, found)
    texts[project.relative(project.active / name / FILE)] = drafts.render(project, name, draft)
    notes = _names("Withdrew", [story.id for story in found])
    return Change(
        texts, notes=[*notes, f"Filed the reason as {name}, for `gatework run architect`."]
    )


@afterwards
def close_withdrawn(ctx: Context) -> Change:
    """Abandon the rejected stories."""
    names = review.to_abandon(approval.own(ctx.project, _made(ctx)))
    return Change(abandon=dict.fromkeys(names, f"A person rejected the stories of {ctx.item.id}."))

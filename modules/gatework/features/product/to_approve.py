"""What a person reads before they approve a product run: its report, and what a yes records."""

from gatework.checks import Mode
from gatework.engine import gates
from gatework.features.product import (
    progress,
    publishing,
    stories,
    withdrawals,
    write_up,
)
from gatework.features.product.document_effects import on_approval, report
from gatework.features.product.progress import (
    ABOUT_STORIES,
)
from gatework.support import prose
from gatework.support.markdown import Outline
from gatework.work import drafts, sessions
from gatework.work.item import Item


def _as_it_reads(text: str) -> str:
    return Outline(text).visible()


def _edited_stories(run: Item) -> list[str]:
    """The plan has the stories as they were published, and an approval frees them as they are."""
    project, edited = run.project, []
    published = (run.read_evidence(progress.PUBLISHED) or {}).get("stories", [])
    for story, entry in stories.as_published(published, stories.load(project)):
        was = criteria = list(map(prose.one_line, entry.get("acceptance_criteria", [])))
        description = ""  # if it has changed
        if not story.task:
            item = Item(project, (project.root / story.path).parent)
            criteria, outline = [box.typed for box in item.deliverables], item.outline
            now = outline.source_under("Context")
            then = drafts.context(entry["description"], outline) if "description" in entry else now
            description = now if _as_it_reads(now) != _as_it_reads(then) else ""
        if description or (story.title, criteria) != (entry["title"], was):
            name = f"{story.id} {story.title}"
            edited.append(
                {"name": name, "description": description, "acceptance_criteria": criteria}
            )
    return [write_up.page("edited_since_they_were_published", edited)] if edited else []


def what_it_records(run: Item) -> list[str]:
    if run.meta["cycle"] in ABOUT_STORIES:
        made = run.read_evidence(progress.PUBLISHED) or {}
        told = made.get("stories", [])
        lists = {
            "frees these stories": [story["id"] for story in told],
            "relinks": made.get("relink"),
            "retires": [
                *(old for one in told for old in one["replaces"]),
                *made.get("obsolete", []),
            ],
            "settles the feedback": [one["id"] for one in made.get("feedback", [])],
        }
    else:
        found = on_approval(run, withdrawals.shown(run))
        lists = {
            "records these capabilities": found["recorded_on_approval"],
            "withdraws": found.get("withdrawn_on_approval"),
        }
    said = [f"Approval {verb}: {prose.some(names, 20)}." for verb, names in lists.items() if names]
    plan = Outline(progress.text_of(run.project, run.id, publishing.PLAN) or "")
    warnings = [f"Warnings: {prose.clip(plan.visible(s), 600)}" for s in plan.named("Warnings")]
    return [*warnings, *(said or ["Approval records no capability and no story."])]


def report_of(run: Item) -> str | None:
    """Markdown; None for an item, or a run of another cycle."""
    cycle = run.meta.get("cycle")
    if not run.is_run or cycle not in progress.CYCLES:
        return None
    if cycle in ABOUT_STORIES and (plan := progress.text_of(run.project, run.id, publishing.PLAN)):
        return "\n\n".join([*_edited_stories(run), plan])
    name = progress.REPORT if cycle == progress.DISCOVERY else f"{cycle}_report"
    # An effect only describes a change; the writer never sees this one.
    change = report(gates.context(run, sessions.PERSON, Mode.LOOK), name, withdrawals.shown(run))
    return next(iter(change.files.values()))

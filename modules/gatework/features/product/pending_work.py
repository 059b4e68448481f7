"""What the architect has yet to deal with: changed records, feedback and risks."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from gatework.config.project import Project
from gatework.features.product import chains, progress, stories
from gatework.features.product.chains import CAPABILITY, DECISION, Chains, linked
from gatework.features.product.progress import CHANGE, DISCOVERY, ProductRun
from gatework.features.product.stories import Story
from gatework.support import prose
from gatework.support.sealed import Json
from gatework.teams import numbering
from gatework.work import drafts, ids, store, withdrawn
from gatework.work.index import Row
from gatework.work.item import ABANDONED, Item

FEEDBACK = "feedback"


def feedback_subjects(row: Row) -> list[str]:
    """What an item is feedback on."""
    return [
        x.partition(":")[2].strip() for x in row.labels if withdrawn.split_label(x)[0] == FEEDBACK
    ]


def unsettled_feedback(rows: list[Row]) -> list[Row]:
    return [row for row in rows if not row.is_closed and feedback_subjects(row)]


def feedback_json(project: Project, row: Row) -> Json:
    outline = store.load(project, row).outline
    text = outline.source_under("Context").strip()
    return {
        "id": row.id,
        "about": feedback_subjects(row)[0],
        "title": row.title,
        "text": text or row.title,
    }


def file_feedback(project: Project, about: str, text: str) -> Item:
    """File feedback on a story or a record."""
    known = chains.load(project)
    is_record = known.get(about) or about.strip().upper().startswith(("CAP-", "DEC-", "ENT-"))
    name = known.find(about).id if is_record else stories.find(project, about).id
    return numbering.create(project, feedback_draft(name, text))


def feedback_draft(about: str, text: str, background: str = "") -> drafts.Draft:
    """`text` is the person's own words, and the title is made of those alone."""
    return drafts.Draft(
        f"Feedback on {about}: {prose.clip(drafts.required(text, 'feedback'), 80)}",
        [f"The feedback on {about} is answered"],
        f"{text}\n\n{background}".strip(),
        labels=[f"{FEEDBACK}:{about}"],
    )


def _key(name: str) -> str:
    return prose.one_line(name).casefold()


def _last_rated(project: Project, runs: Iterable[ProductRun]) -> list[Json]:
    named = (risk for run in runs for risk in progress.risks(progress.load(project, run)))
    return list({_key(risk["name"]): risk for risk in named}.values())


def current_risks(project: Project) -> list[Json]:
    """Every risk that an approved run named, as it was last rated."""
    return _last_rated(project, progress.approved(project, DISCOVERY, CHANGE))


def new_risks(project: Project) -> list[str]:
    """The names of the risks that came or changed since the architect last published."""
    waiting = progress.awaiting_architect(project)
    if not waiting:
        return []
    runs = progress.approved(project, DISCOVERY, CHANGE)
    before = _last_rated(project, (run for run in runs if run not in waiting))
    return [prose.one_line(r["name"]) for r in _last_rated(project, runs) if r not in before]


def is_risk_answered(risk: Json, decision: Json) -> bool:
    """The decision lists the risk in `mitigates`, or names it in its rationale."""
    name = _key(risk["name"])
    if name in map(_key, decision.get("mitigates", [])):
        return True
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", _key(decision.get("rationale", ""))))


class Diff(NamedTuple):
    uncovered_capabilities: list[str]
    affected_decisions: list[str]
    affected_entities: list[str]
    affected_stories: list[str]
    withdrawn_capabilities: list[str]  # those on which an affected decision or story still rests


def outdated(chains: Chains, story: Story) -> list[str]:
    """The keys of the superseded records that a story's labels name."""
    return [key for _, key in story.traces() if key in chains.successors]


def affected(chains: Chains, stories: Iterable[Story]) -> list[Story]:
    return [
        story
        for story in (stories if chains.successors else ())
        if outdated(chains, story) and story.state != ABANDONED and not story.is_retired
    ]


def is_obsolete(chains: Chains, story: Story) -> bool:
    """Every capability that the story implements is withdrawn."""
    return withdrawn.has_only(chains.withdrawn, story.labels)


def _sorted(names: Iterable[str]) -> list[str]:
    return sorted(set(names), key=ids.order)


def compute_diff(chains: Chains, stories: Iterable[Story]) -> Diff:
    decisions = chains.current(DECISION)
    served = {ids.key(name) for decision in decisions for name in linked(decision, "serves")}
    stale = [d for d in decisions if any(map(chains.is_superseded, linked(d, "serves")))]
    told = affected(chains, stories)
    rested_on = [name for decision in stale for name in linked(decision, "serves")]
    rested_on += (name for story in told for name in outdated(chains, story))
    return Diff(
        _sorted(c.id for c in chains.current(CAPABILITY) if ids.key(c.id) not in served),
        _sorted(decision.id for decision in stale),
        _sorted(chains.spelled(name) for d in stale for name in linked(d, "entities")),
        _sorted(story.id for story in told),
        _sorted(
            chains.spelled(name)
            for name in rested_on
            if chains.get(name, CAPABILITY) and chains.is_withdrawn(name)
        ),
    )

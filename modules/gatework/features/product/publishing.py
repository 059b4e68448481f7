"""Turning what an architect run staged into records and stories: files to be written together."""

from collections.abc import Iterable

from gatework.features.product import chains, pending_work, progress, staging, stories, write_up
from gatework.features.product.chains import DECISION, ENTITY
from gatework.features.product.recording import RecordDraft, Writing
from gatework.features.product.staging import STAGES, Staged, key
from gatework.features.product.stories import (
    IMPLEMENTS,
    NEEDS_APPROVAL,
    NEEDS_REVIEW,
    TRACES,
    Story,
)
from gatework.support import prose, sealed
from gatework.support.sealed import Json
from gatework.work import drafts, ids

PLAN = "dependency_ordering"
_IF_REJECTED = (
    "The stories are withdrawn. The decisions and entities below are recorded already, and stay in "
    "force. If one is wrong, say so in your reason: the next architect run can supersede it."
)


def drafts_of(kind: str, entries: Iterable[Json]) -> list[RecordDraft]:
    return [
        RecordDraft(kind, **{k: v for k, v in e.items() if k in RecordDraft._fields[1:]})
        for e in entries
    ]


class _Publishing:
    def __init__(self, staged: Staged) -> None:
        self.staged, self.writing = staged, Writing(staged.project, staged.run.id)
        self.named: dict[tuple[str, str], str] = {}  # by kind and name, the new IDs

    def add(self, kind: str, entries: list[Json]) -> None:
        for record in self.writing.add(drafts_of(kind, entries), STAGES[kind][0]):
            self.named[kind, key(record.name)] = record.id

    def linked(self, decision: Json) -> Json:
        """A decision with the IDs of its entities, each in its newest version."""
        known = self.writing.chains
        old = known.get(decision.get("supersedes", ""))
        before = decision.get("entities", chains.linked(old, "entities") if old else [])
        new = [
            self.named[ENTITY, key(entity["name"])]
            for entity in self.staged.records(ENTITY)
            if key(decision["name"]) in map(key, entity["decisions"])
        ]
        return decision | {"entities": [*map(known.latest, before), *new]}

    def id_of(self, kind: str, name: str) -> str:
        known, renewed = self.writing.chains, ids.key(name) in self.staged.superseding
        return self.named.get((kind, key(name))) or (known.latest if renewed else known.spelled)(
            name
        )

    def existing(self, names: Iterable[str]) -> list[str]:
        """A story that was abandoned since the answer was given is left out."""
        return [story.id for story in map(self.staged.story, names) if story]

    def draft(self, story: Json, names: dict[str, str]) -> drafts.Draft:
        labels = [f"{v}:{self.id_of(k, n)}" for v, k in TRACES.items() for n in story.get(v, [])]
        if pending_work.outdated(self.writing.chains, Story("", "", "", tuple(labels))):
            labels.append(NEEDS_REVIEW)
        first = story.get("depends_on", [])
        return drafts.Draft(
            story["title"],
            story["acceptance_criteria"],
            story["description"],
            blocked_by=[names[key(name)] for name in first if key(name) in names]
            + self.existing(name for name in first if key(name) not in names),
            labels=[*dict.fromkeys(labels), NEEDS_APPROVAL],
            spawned_by=self.staged.run.id,
        )

    def entry(self, name: str, story: Json, draft: drafts.Draft) -> Json:
        """What the run remembers of a story, and shows the person who approves."""
        return {
            "id": name,
            "title": prose.one_line(draft.title),
            "description": draft.context,
            IMPLEMENTS: [self.id_of(TRACES[IMPLEMENTS], n) for n in story.get(IMPLEMENTS, [])],
            "blocked_by": list(dict.fromkeys(draft.blocked_by)),
            "replaces": self.existing(story.get("replaces", [])),
            "acceptance_criteria": list(draft.deliverables),
        }


def _plan(made: Json, writing: Writing, warnings: list[str]) -> str:
    told = [
        {"name": f"{entry['id']} {entry['title']}"}
        | {k: v for k, v in entry.items() if k not in ("id", "title")}
        for entry in made["stories"]
    ]
    recorded = [
        {k: v for k, v in writing.chains.brief(record).items() if k != "id"}
        | {"name": f"{record.id} {record.name}"}
        for record in sorted(writing.written, key=lambda record: record.kind != DECISION)
    ]
    content = {
        "warnings": warnings,
        "if_you_reject": _IF_REJECTED if recorded else "",
        "stories_in_order": told,
        "records": recorded,
        "relinked_on_approval": made["relink"],
        "retired_on_approval_as_their_capability_is_withdrawn": made["obsolete"],
        "feedback_settled_on_approval": made["feedback"],
    }
    shown = {k: v for k, v in content.items() if v or k in ("stories_in_order", "records")}
    return write_up.page(PLAN, shown)


def publish(staged: Staged, warnings: list[str]) -> tuple[dict[str, str | None], Json, list[Story]]:
    """The files, the run's list of what it published, and the older stories that it affects."""
    project, run, work = staged.project, staged.run, _Publishing(staged)
    work.add(ENTITY, staged.records(ENTITY))
    work.add(DECISION, [work.linked(decision) for decision in staged.records(DECISION)])
    told = staging.ordered(staged.told())
    names = stories.new_ids(project, len(told))
    by_title = {key(story["title"]): name for story, name in zip(told, names, strict=True)}
    drafts = [work.draft(story, by_title) for story in told]
    replaced = {name for story in told for name in work.existing(story.get("replaces", []))}
    made = {
        "records": [record.id for record in work.writing.written],
        "stories": [work.entry(*one) for one in zip(names, told, drafts, strict=True)],
        "relink": work.existing(staged.told("relink")),
        "obsolete": [story.id for story in staged.obsolete() if story.id not in replaced],
        "feedback": staged.told("feedback"),
    }
    texts, affected = work.writing.with_labels()
    texts.update(stories.new_files(project, names, drafts))
    texts[project.relative(run.folder / progress.PUBLISHED)] = sealed.render(made)
    plan = progress.document(project, run.id, PLAN)
    texts[project.relative(plan)] = _plan(made, work.writing, warnings)
    return texts, made, affected

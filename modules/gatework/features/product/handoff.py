"""One prompt that holds all that a coding agent needs for a story."""

import re

from gatework.config.project import Project
from gatework.features.product import approval, chains, pending_work, progress, stories
from gatework.features.product.chains import CAPABILITY, DECISION, ENTITY, Chains
from gatework.features.product.stories import TRACES, Story
from gatework.features.search import ranking
from gatework.support import files, frontmatter, prose
from gatework.support.sealed import Json
from gatework.work import ids, index, notes, withdrawn
from gatework.work.item import Item

_HEADINGS = {CAPABILITY: "capabilities", DECISION: "decisions", ENTITY: "entities"}


def _named(project: Project, story: Story, rows: list[index.Row]) -> list[str]:
    """The keys of what a story's labels name. Feedback on a story or a run names its records."""
    named = [key for _, key in story.traces()]
    for verb, key in map(withdrawn.split_label, story.labels):
        if verb == pending_work.FEEDBACK:
            named.append(key)
            if other := stories.by_key(stories.load(project, rows)).get(key):
                named += (name for _, name in other.traces())
            for run in progress.runs(project, progress.ARCHITECT):
                if ids.key(run.id) == key:
                    named += map(ids.key, progress.published(project, run).get("records", []))
    return named


def _records(known: Chains, named: list[str]) -> Json:
    """The named records, in their newest versions too, and the entities of those decisions."""
    keys = dict.fromkeys(ids.key(name) for key in named for name in (key, known.latest(key)))
    for one in filter(None, map(known.get, list(keys))):
        keys |= dict.fromkeys(ids.key(known.latest(n)) for n in chains.linked(one, "entities"))
    return {
        heading: [
            known.brief(record)
            | ({"superseded_by": known.latest(key)} if known.is_superseded(key) else {})
            for key in keys
            if (record := known.get(key, kind))
        ]
        for kind, heading in _HEADINGS.items()
    }


def _blockers(project: Project, story: Story, rows: list[index.Row]) -> list[Json]:
    if story.task:
        found = stories.load(project, rows)
        names = stories.task_blockers(project, rows)[story.path]
    else:
        found = stories.of_rows(project, rows)
        names = [name for row in rows if row.path == story.path for name in row.blocked_by]
    known = stories.by_key(found)
    others = (known.get(ids.key(name), Story(name, "", "", (), "not found")) for name in names)
    return [{"id": other.id, "title": other.title, "state": other.state} for other in others]


def _item_of(project: Project, story: Story) -> Item:
    return Item(project, (project.root / story.path).parent)


def _cautions(project: Project, known: Chains, story: Story) -> list[str]:
    said = [] if story.is_open else [f"This story is {story.state}."]
    if run := approval.unapproved_run(project, story):
        why = approval.awaited(project, run) if run.is_open else f"{run.id} ended as {run.outcome}"
        said.append(f"This story is not free: {why}. Do not begin it.")
    if not story.task and (unwanted := withdrawn.of_item(_item_of(project, story))):
        said.append(f"Do not begin it, as {unwanted.reason}. {unwanted.advice}")
    for verb, key in story.traces():
        if not known.get(key, TRACES[verb]):
            said.append(f"It {verb} {key}, which is no {TRACES[verb]} here.")
        elif caution := known.caution(key):
            said.append(f"It {verb} {known.spelled(key)}, which {caution}.")
    return said


def _latest_notes(project: Project, story: Story) -> list[Json]:
    if story.task:
        return []
    return [note._asdict() for note in notes.read(_item_of(project, story)).intact[-10:]]


def gather(project: Project, name: str) -> Json:
    story, known, rows = stories.find(project, name), chains.load(project), index.items(project)
    text = frontmatter.split(files.read_text(project.root / story.path, story.path)).body
    records = _records(known, _named(project, story, rows))
    about = {ids.key(story.id), *story.aliases}
    about.update(ids.key(record["id"]) for listed in records.values() for record in listed)
    return {
        "id": story.id,
        "title": story.title,
        "path": story.path,
        "text": prose.printable(text).strip(),
        "cautions": _cautions(project, known, story),
        "notes": _latest_notes(project, story),
        **records,
        "blockers": _blockers(project, story, rows),
        "feedback": [
            pending_work.feedback_json(project, row)
            for row in pending_work.unsettled_feedback(rows)
            if row.path != story.path
            and about.intersection(map(ids.key, pending_work.feedback_subjects(row)))
        ],
        "memories": [
            {"id": memory.id, "name": memory.name, "text": prose.clip(memory.body.strip(), 1500)}
            for memory in ranking.memories(project, f"{story.title}\n{text}", 3)
        ],
        "finish": "Mark the task Done in Backlog.md"
        if story.task
        else f"Run `gatework tick {story.id} N` for each, then `gatework close-work {story.id}`",
    }


def _quoted(text: str) -> str:
    """Markdown from a file, so that its headings and fences end with it."""
    return re.sub(r"(?m)^", "> ", text).replace("> \n", ">\n")


def _record(values: Json) -> str:
    newer = f" (superseded by {values['superseded_by']})" if "superseded_by" in values else ""
    newer = " (withdrawn)" if "withdrawn" in values else newer
    why = f"Why: {values['rationale']}" if "rationale" in values else ""
    head = f"### {values['id']} {prose.inline(values['name'])}{newer}"
    return "\n".join(filter(None, [head, values.get("description"), why]))


def prompt(values: Json) -> str:
    sections = {
        "Before you begin": "\n".join(map(prose.bullet, values["cautions"])),
        "Story": f"From {values['path']}:\n\n{_quoted(values['text'])}",
        "Latest notes": "\n".join(
            prose.bullet(prose.clip(notes.Note(**one).line, 1500)) for one in values["notes"]
        ),
        **{h.capitalize(): "\n\n".join(map(_record, values[h])) for h in _HEADINGS.values()},
        "Blockers": "\n".join(
            prose.bullet("{id} ({state}) {title}".format(**one)) for one in values["blockers"]
        ),
        "Open feedback": "\n".join(
            prose.bullet("On {about}: {text}".format(**one)) for one in values["feedback"]
        ),
        "Related memories": "\n\n".join(
            f"### {one['id']} {prose.inline(one['name'])}\n{_quoted(one['text'])}"
            for one in values["memories"]
        ),
        "When you are done": f"Every criterion must hold. {values['finish']}. If a decision "
        'proves wrong, say so with `gatework feedback ID "TEXT"`.',
    }
    parts = (f"## {heading}\n\n{text}" for heading, text in sections.items() if text)
    return "\n\n".join([f"# Implement {values['id']}: {prose.inline(values['title'])}", *parts])

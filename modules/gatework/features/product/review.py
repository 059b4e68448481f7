"""Stories that rest on a superseded record: labelling them, and the ways out."""

from collections.abc import Iterable, Sequence

from gatework.config.project import Project
from gatework.features.backlog_md import backlog
from gatework.features.product import chains, pending_work, stories
from gatework.features.product.chains import Chains
from gatework.features.product.stories import NEEDS_REVIEW, RETIRED, TRACES, Story
from gatework.support import prose
from gatework.support.errors import GateworkError, Refused
from gatework.support.sealed import Json
from gatework.work import ids, journal, withdrawn
from gatework.work.records import Record
from gatework.work.sessions import Caller

ARCHIVED = "It rests on a superseded record."  # why an archived story is abandoned


def marked(known: Chains, found: list[Story]) -> list[Story]:
    """The stories that must gain or lose the label, as they then are."""
    paths = {story.path for story in pending_work.affected(known, found)}
    return [
        story.relabelled(add=[NEEDS_REVIEW])
        if story.path in paths
        else story.relabelled(drop=[NEEDS_REVIEW])
        for story in found
        if (story.path in paths) != story.has(NEEDS_REVIEW)
    ]


def affected_by(known: Chains, new: Iterable[Record], found: list[Story]) -> list[Story]:
    older = {ids.key(name) for record in new for name in known.chain(record)[:-1]}
    return [
        s
        for s in pending_work.affected(known, found)
        if older.intersection(pending_work.outdated(known, s))
    ]


def describe_affected(affected: list[Story]) -> str:
    if not affected:
        return "No story is affected."
    count = prose.count(len(affected), "story", "stories")
    return f"{count} affected, labelled {NEEDS_REVIEW}: {prose.some([s.id for s in affected], 10)}"


def to_json(known: Chains, story: Story) -> Json:
    moves = {known.spelled(key): known.latest(key) for key in pending_work.outdated(known, story)}
    values = {"id": story.id, "title": story.title, "state": story.state, "path": story.path}
    return values | {"superseded": moves, "withdrawn": list(filter(known.is_withdrawn, moves))}


def relinked(known: Chains, story: Story) -> Story:
    """With each trace label on the newest version, and none on a withdrawn capability."""

    def is_gone(label: str) -> bool:
        verb, key = withdrawn.split_label(label)
        return verb == stories.IMPLEMENTS and known.is_withdrawn(key)

    def moved(label: str) -> str:
        verb, key = withdrawn.split_label(label)
        return (
            f"{verb}:{known.latest(key)}" if verb in TRACES and key in known.successors else label
        )

    labels = tuple(moved(label) for label in story.labels if not is_gone(label))
    return story._replace(labels=labels).relabelled(drop=[NEEDS_REVIEW])


def retired(project: Project, found: Iterable[Story]) -> dict[str, str | None]:
    """The files that set stories aside. An open work item has then yet to be abandoned."""
    texts: dict[str, str | None] = {}
    for story in found:
        if story.task and story.is_open:
            texts |= backlog.archive(project, story.task)
        else:
            aside = story.relabelled(add=[RETIRED], drop=[NEEDS_REVIEW, stories.NEEDS_APPROVAL])
            texts |= stories.saved(project, [aside])
    return texts


def to_abandon(found: Iterable[Story]) -> list[str]:
    return [story.id for story in found if story.is_open and not story.task]


def chosen(project: Project, known: Chains, names: Iterable[str]) -> list[Story]:
    """The affected stories with these IDs; with none, all of them."""
    affected = {story.path: story for story in pending_work.affected(known, stories.load(project))}
    named = {story.path: story for story in (stories.find(project, name) for name in names)}
    if others := [story.id for path, story in named.items() if path not in affected]:
        message = f"Not affected by a superseded record: {prose.some(others)}."
        raise GateworkError("not-affected", message, "gatework superseded")
    return list((named or affected).values())


def save(project: Project, changed: list[Story]) -> None:
    if changed:
        journal.commit(project, journal.Batch(stories.saved(project, changed), {}, {}))


def relink(project: Project, names: Sequence[str]) -> tuple[list[Story], list[str]]:
    """The stories that were relinked, and a line about any that cannot be."""
    with project.lock():
        known = chains.load(project)
        found = chosen(project, known, names)
        obsolete = [story.id for story in found if pending_work.is_obsolete(known, story)]
        why = f"Nothing to relink to, as the capability is withdrawn: {prose.some(obsolete)}."
        if obsolete and names:
            raise Refused("withdrawn", why, f"gatework superseded --archive {' '.join(obsolete)}")
        found = [story for story in found if story.id not in obsolete]
        save(project, [relinked(known, story) for story in found])
    return found, [why] if obsolete else []


def archive(project: Project, names: Sequence[str], caller: Caller) -> list[Story]:
    """Retire stories. The caller then abandons those that `to_abandon` names."""
    # A retired story no longer counts in coverage, so this drops scope.
    if caller.is_agent:
        raise Refused("person-only", "Only a person may archive stories.", "Ask the user.")
    with project.lock():
        found = chosen(project, chains.load(project), names)
        journal.commit(project, journal.Batch(retired(project, found), {}, {}))
    return found


def check(project: Project) -> list[Json]:
    """Label every affected story, and return them."""
    with project.lock():
        known, found = chains.load(project), stories.load(project)
        save(project, marked(known, found))
    return [to_json(known, story) for story in pending_work.affected(known, found)]

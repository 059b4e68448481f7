"""Published stories and a person's yes or no.

The label `needs-approval` only shows the state. What holds a story is the sealed list in the run
that published it, so taking the label off frees nothing.
"""

from gatework.config.project import Project
from gatework.evidence import requests
from gatework.features.product import chains, pending_work, progress, review, stories
from gatework.features.product.progress import ProductRun
from gatework.features.product.stories import NEEDS_APPROVAL, NEEDS_REVIEW, Story
from gatework.support.sealed import Json
from gatework.work import ids, index, links, withdrawn

ASK_AGAIN = f"gatework run {progress.STORY_APPROVAL}"


def _deciding(project: Project, found: list[Story]) -> dict[str, ProductRun]:
    """By the path of each of those stories, the latest run that asked a person about it."""
    return {
        story.path: run
        for run in progress.runs(project, *progress.ABOUT_STORIES)
        for story, _ in stories.as_published(
            progress.published(project, run).get("stories", []), found
        )
    }


def unapproved_run(project: Project, story: Story) -> ProductRun | None:
    """The run that decides on the story, unless a person approved it."""
    run = _deciding(project, [story]).get(story.path)
    return None if run is None or run.is_approved else run


def _ended_undecided(run: ProductRun) -> bool:
    return not run.is_open and run.outcome not in (progress.APPROVED, progress.REJECTED)


def left_over(project: Project) -> tuple[ProductRun, list[Story]] | None:
    """The first run that ended with no decision on its stories, and those that are still open."""
    undecided = list(filter(_ended_undecided, progress.runs(project, *progress.ABOUT_STORIES)))
    unclosed = [story for story in stories.load(project) if story.is_open] if undecided else []
    deciding = _deciding(project, unclosed) if unclosed else {}
    for run in undecided:
        if left := [story for story in unclosed if deciding.get(story.path) == run]:
            return run, left
    return None


def awaited(project: Project, run: ProductRun) -> str:
    """What the stories of an unfinished run wait for."""
    advance = f"`gatework advance {run.id}`"
    for last in requests.of(progress.load(project, run))[-1:]:
        if last.question.kind == "approval" and last.state == requests.ANSWERED:
            if last.answer["approved"]:
                return f"it is approved: {advance} finishes the run and frees it"
            return f"it is rejected: {advance} finishes the run and withdraws it"
    return f"it waits for a person's approval: {advance} asks"


def own(project: Project, made: Json) -> list[Story]:
    """The stories that a run published, as they are now."""
    return [story for story, _ in stories.as_published(made["stories"], stories.load(project))]


def replaced(project: Project, made: Json) -> list[tuple[Story, str]]:
    """Each older story that a run replaces, with the ID of the story that does."""
    found = stories.by_key(stories.load(project))
    pairs = {ids.key(old): new["id"] for new in made["stories"] for old in new["replaces"]}
    return [(found[key], name) for key, name in pairs.items() if key in found]


def obsolete(project: Project, made: Json) -> list[Story]:
    """The older stories that a run retires because their capabilities are still withdrawn."""
    known, found = chains.load(project), stories.by_key(stories.load(project))
    listed = (found[key] for key in map(ids.key, made.get("obsolete", [])) if key in found)
    return [story for story in listed if pending_work.is_obsolete(known, story)]


def retiring(project: Project, made: Json) -> list[Story]:
    return [*(story for story, _ in replaced(project, made)), *obsolete(project, made)]


def released(project: Project, made: Json) -> dict[str, str | None]:
    """The files that free a run's stories, and relink or retire the older ones as it asked."""
    known, found = chains.load(project), stories.by_key(stories.load(project))
    changed = [story.relabelled(drop=[NEEDS_APPROVAL]) for story in own(project, made)]
    changed += (
        review.relinked(known, found[k]) for k in map(ids.key, made["relink"]) if k in found
    )
    return stories.saved(project, changed) | review.retired(project, retiring(project, made))


def inherited_waits(project: Project, made: Json) -> list[tuple[index.Row, str]]:
    """An item that waited for a replaced story waits for the new one, short of a circle."""
    rows, found = index.items(project), []
    graph, known = links.blocker_graph(rows), index.by_key(rows)
    for old, new in replaced(project, made):
        for row in (
            links.dependents(rows, known[ids.key(old.id)]) if review.to_abandon([old]) else ()
        ):
            grown = graph | {row.id: [*graph[row.id], new]}
            if len(links.dependency_cycles(grown)) == len(links.dependency_cycles(graph)):
                graph = grown
                found.append((row, new))
    return found


def first_ready(project: Project) -> Story | None:
    """The first approved story that nothing blocks and nobody holds."""
    rows = index.items(project)
    found = stories.load(project, rows)
    ready = {row.path for row in links.ready(project, rows)}
    if stories.in_backlog(project):
        waiting = {story.id for story in found if story.is_open}
        blockers = stories.task_blockers(project, rows)
        ready |= {path for path, names in blockers.items() if waiting.isdisjoint(names)}
    gone = withdrawn.capabilities(project)
    for story in found:
        held = any(map(story.has, (NEEDS_APPROVAL, NEEDS_REVIEW, stories.RETIRED)))
        held = held or withdrawn.has_only(gone, story.labels)  # A task, which has no schedule.
        if story.is_open and story.path in ready and any(story.traces()) and not held:
            return story
    return None

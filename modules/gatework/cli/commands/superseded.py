"""`gatework superseded`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.engine.opening import open_project
from gatework.product import chains, progress, review
from gatework.support import prose
from gatework.support.errors import Refused
from gatework.work import journal, sessions

if TYPE_CHECKING:
    from gatework.config.project import Project

_WAYS = [
    "Three ways out, the first two for the stories that you name or for all:",
    "  gatework superseded --relink [ID]…   they hold under the new versions",
    "  gatework superseded --archive [ID]…  they are obsolete",
    "  gatework superseded --generate       the architect writes new stories",
]


def _listed(project: Project) -> Output:
    found = review.check(project)
    if not found:
        return Output({"stories": []}, ["No story rests on a superseded record."])
    rows = (
        [s["id"], s["state"], ", ".join(map(" → ".join, s["superseded"].items())), s["title"]]
        for s in found
    )
    count = prose.count(len(found), "story needs", "stories need")
    table = output.table(["ID", "STATE", "SUPERSEDED", "TITLE"], rows)
    return Output({"stories": found}, [f"{count} review.", *table, *_WAYS])


def _done(verb: str, names: list[str], gloss: str = "") -> Output:
    said = f"{verb.capitalize()}{gloss} {prose.count(len(names), 'story', 'stories')}"
    line = f"{said}: {prose.some(names, 10)}" if names else f"{said}."
    return Output({verb: names}, [line], "gatework diff")


def _relink(project: Project, names: tuple[str, ...]) -> Output:
    with project.lock():
        known = chains.load(project)
        found = review.chosen(project, known, names)
        review.save(project, [review.relinked(known, story) for story in found])
    return _done("relinked", [story.id for story in found])


def _archive(project: Project, names: tuple[str, ...]) -> Output:
    # A retired story no longer counts in coverage, so this drops scope.
    if sessions.caller(project).is_agent:
        raise Refused("person-only", "Only a person may archive stories.", "Ask the user.")
    with project.lock():
        found = review.chosen(project, chains.load(project), names)
        journal.commit(project, journal.Batch(review.retired(project, found), {}, {}))
    for name in review.to_abandon(found):
        common.step(name, "abandon", reason="It rests on a superseded record.")
    return _done("archived", [story.id for story in found], " (retired)")


def _generate(project: Project) -> Output:
    from gatework.hooks import steps

    caller = sessions.caller(project)
    step = steps.start_run(project, progress.ARCHITECT, {}, caller, "superseded --generate")
    return output.of_step(step, agent=caller.is_agent)


@common.command("superseded")
@click.argument("names", metavar="[ID]...", nargs=-1)
@click.option("--relink", is_flag=True, help="Move their labels to the new versions.")
@click.option("--archive", is_flag=True, help="Retire them; open ones are abandoned. For people.")
@click.option("--generate", is_flag=True, help="Have the architect write new stories.")
def main(names: tuple[str, ...], relink: bool, archive: bool, generate: bool) -> Output:
    """Review the stories that rest on a superseded record.

    Without an option it labels and lists them.
    """
    if relink + archive + generate > 1 or (names and not (relink or archive)):
        message = "Give --relink or --archive, with or without IDs, or --generate alone."
        raise click.UsageError(message, click.get_current_context())
    project = open_project()
    if relink or archive:
        return (_relink if relink else _archive)(project, names)
    return _generate(project) if generate else _listed(project)

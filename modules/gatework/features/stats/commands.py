"""`gatework stats`."""

from collections.abc import Iterator

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.features.stats import figures, wording
from gatework.service.opening import open_project
from gatework.support import prose
from gatework.support.sealed import Json


def _milestones(values: Json) -> Iterator[str]:
    rows = ([prose.clip(one["name"], 60), wording.milestone(one)] for one in values["milestones"])
    return output.table(["MILESTONE", "DONE"], rows)


def _nodes(values: Json) -> Iterator[str]:
    rows = (
        [
            prose.clip(one["node"], 60),
            str(one["items"]),
            str(one["now"]),
            prose.duration(one["median_seconds"]),
            prose.duration(one["longest_seconds"]),
        ]
        for one in values["nodes"]
    )
    return output.table(["NODE", "ITEMS", "THERE NOW", "MEDIAN TIME", "LONGEST"], rows)


def _weeks(values: Json) -> Iterator[str]:
    weeks = values["weeks"][-wording.MOST_WEEKS :]
    rows = ([one["week"], one["from"], str(one["closed"])] for one in weeks)
    yield from output.table(["WEEK", "FROM", "CLOSED"], rows)
    yield from wording.on_weeks(values)


def _first_closes(values: Json) -> Iterator[str]:
    first = values["first_closes"]
    if first["total"]:
        yield f"First closes refused: {wording.share(first['refused'], first['total'])}"
    rows = ([one["gate"], str(one["count"])] for one in first["reasons"])
    yield from output.table(["REFUSED BY", "ITEMS"], rows)
    yield from wording.on_first_closes(values)


def _turns(values: Json) -> Iterator[str]:
    turns = values["turns"]
    if turns["checked"] or turns["sent_back"]:
        waited = prose.duration(turns["seconds_waited"])
        yield f"Turns checked at Stop: {turns['checked']}; time waited: {waited}"
        yield f"Sent back: {turns['sent_back']}; then mended: {turns['mended']}"
    rows = (
        [prose.clip(one["cause"], 60), str(one["sent_back"]), str(one["mended"])]
        for one in turns["causes"]
    )
    yield from output.table(["SENT BACK FOR", "TIMES", "MENDED"], rows)


def _lines(values: Json) -> Iterator[str]:
    yield wording.items(values)
    for section in (_milestones, _nodes, _weeks, _first_closes, _turns):
        if lines := list(section(values)):
            yield from ("", *lines)
    for problem in values["problems"]:
        yield f"! {wording.problem(problem)}"


@common.command("stats")
def stats() -> Output:
    """Show milestones, time in each node, closes, and what Stop did."""
    values = figures.of_project(open_project(), output.progress)
    return Output(values, _lines(values))

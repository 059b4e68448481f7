"""`gatework stats`."""

from collections.abc import Iterator

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.features.stats import figures
from gatework.service.opening import open_project
from gatework.support import prose
from gatework.support.sealed import Json

_MOST_WEEKS = 12
_UNITS = (("d", 86400), ("h", 3600), ("min", 60))


def _duration(seconds: int) -> str:
    for unit, length in _UNITS:
        if seconds >= length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds} s"


def _share(part: int, whole: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{part} of {whole} ({100 * part // whole}%)" if whole else "0 of 0"


def _milestones(values: Json) -> Iterator[str]:
    rows = (
        [
            prose.clip(one["name"], 60),
            _share(one["done"], one["total"])
            + (f", and {one['dropped']} dropped" if one["dropped"] else ""),
        ]
        for one in values["milestones"]
    )
    return output.table(["MILESTONE", "DONE"], rows)


def _nodes(values: Json) -> Iterator[str]:
    rows = (
        [
            prose.clip(one["node"], 60),
            str(one["items"]),
            str(one["now"]),
            _duration(one["median_seconds"]),
            _duration(one["longest_seconds"]),
        ]
        for one in values["nodes"]
    )
    return output.table(["NODE", "ITEMS", "THERE NOW", "MEDIAN TIME", "LONGEST"], rows)


def _weeks(values: Json) -> Iterator[str]:
    weeks = values["weeks"]
    rows = ([one["week"], one["from"], str(one["closed"])] for one in weeks[-_MOST_WEEKS:])
    yield from output.table(["WEEK", "FROM", "CLOSED"], rows)
    if len(weeks) > _MOST_WEEKS:
        yield f"--json also gives {prose.count(len(weeks) - _MOST_WEEKS, 'earlier week')}."
    if undated := values["undated_closes"]:
        yield f"Not counted: {prose.count(undated, 'close')} with no date."


def _first_closes(values: Json) -> Iterator[str]:
    first = values["first_closes"]
    if first["total"]:
        yield f"First closes refused: {_share(first['refused'], first['total'])}"
    rows = ([one["gate"], str(one["count"])] for one in first["reasons"])
    yield from output.table(["REFUSED BY", "ITEMS"], rows)
    if unrecorded := first["unrecorded"]:
        yield f"How the first close went is not recorded for {prose.count(unrecorded, 'item')}."


def _turns(values: Json) -> Iterator[str]:
    turns = values["turns"]
    if turns["checked"] or turns["sent_back"]:
        waited = _duration(round(turns["seconds_waited"]))
        yield f"Turns checked at Stop: {turns['checked']}; time waited: {waited}"
        yield f"Sent back: {turns['sent_back']}; then mended: {turns['mended']}"
    rows = (
        [prose.clip(one["cause"], 60), str(one["sent_back"]), str(one["mended"])]
        for one in turns["causes"]
    )
    yield from output.table(["SENT BACK FOR", "TIMES", "MENDED"], rows)


def _lines(values: Json) -> Iterator[str]:
    yield "Items: {open} open, {complete} complete, {abandoned} abandoned.".format(
        **values["items"]
    )
    for section in (_milestones, _nodes, _weeks, _first_closes, _turns):
        if lines := list(section(values)):
            yield from ("", *lines)
    for problem in values["problems"]:
        yield "! {path}:{line}: {message}".format(**problem)


@common.command("stats")
def stats() -> Output:
    """Show milestones, time in each node, closes, and what Stop did."""
    values = figures.of_project(open_project(), output.progress)
    return Output(values, _lines(values))

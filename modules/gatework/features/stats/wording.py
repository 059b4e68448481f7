"""The figures in words, the same for the command and for the board."""

from collections.abc import Iterator

from gatework.support import prose
from gatework.support.errors import Problem
from gatework.support.sealed import Json

MOST_WEEKS = 12


def share(part: int, whole: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{part} of {whole} ({100 * part // whole}%)" if whole else "0 of 0"


def items(values: Json) -> str:
    counts = values["items"]
    in_state = ", ".join(f"{count} {state}" for state, count in values["states"].items())
    unclosed = f"{counts['open']} open" + (f" ({in_state})" if in_state else "")
    return f"Items: {unclosed}, {counts['complete']} complete, {counts['abandoned']} abandoned."


def milestone(one: Json) -> str:
    dropped = f", and {one['dropped']} dropped" if one["dropped"] else ""
    return share(one["done"], one["total"]) + dropped


def on_weeks(values: Json) -> Iterator[str]:
    """What the weeks that are shown leave out."""
    if (earlier := len(values["weeks"]) - MOST_WEEKS) > 0:
        yield f"`gatework stats --json` also gives {prose.count(earlier, 'earlier week')}."
    if undated := values["undated_closes"]:
        yield f"Not counted: {prose.count(undated, 'close')} with no date."


def on_first_closes(values: Json) -> Iterator[str]:
    if unrecorded := values["first_closes"]["unrecorded"]:
        yield f"How the first close went is not recorded for {prose.count(unrecorded, 'item')}."


def problem(one: Json) -> str:
    return str(Problem(**one))

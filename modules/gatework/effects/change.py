"""What an effect returns, and the marks that make a function an effect."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gatework.checks.registry import F, mark
from gatework.work.item import Item


class Addition(NamedTuple):
    """Add a value to a frontmatter list of any item, unless it is there."""

    item: Item
    key: str  # `a.b` reaches into a mapping
    value: str


class Change(NamedTuple):
    files: Mapping[str, str | None] = {}  # by path from the root; None removes one
    additions: Sequence[Addition] = ()
    fields: Mapping[str, Any] = {}  # this item's frontmatter, the owned keys aside
    archive: bool = False
    abandon: Mapping[str, str] = {}  # other items, each with the reason; from `afterwards` only
    notes: Sequence[str] = ()  # for the user


def effect(function: F) -> F:
    """`(ctx, **options) -> Change | None`. It runs under the lock, and may run twice."""
    return mark("effect")(function)


def afterwards(function: F) -> F:
    """An effect that runs a command: after the transition, outside the lock, until it succeeds.

    Only `notes` and `abandon` of its Change are used.
    """
    function.__dict__["gatework_afterwards"] = True
    return effect(function)

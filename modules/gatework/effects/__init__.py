"""Effects: what happens when a phase is entered. docs/reference/plugins.md describes this API.

An effect takes a Context and keyword options, and returns a Change or None. It runs under the lock,
and may run twice. The writer makes the Change together with the transition, or not at all.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gatework.config.registry import F, label
from gatework.work.item import Item

__all__ = ["Addition", "Change", "afterwards", "effect"]

effect = label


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


def afterwards(function: F) -> F:
    """Marks an effect that runs a command: after the transition, outside the lock, until it works.

    Only `notes` and `abandon` of its Change are used.
    """
    function.__dict__["gatework_afterwards"] = True
    return function

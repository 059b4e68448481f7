"""Work that has lost its purpose, since every capability that it implements is withdrawn.

The records decide, each time anew. Nothing is stored on the story, so it does not matter how a
record arrived, and a capability that comes back brings its stories with it.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from gatework.config.project import Project
from gatework.support import prose
from gatework.work import ids, index, records
from gatework.work.family import Family
from gatework.work.index import Row
from gatework.work.item import Item

IMPLEMENTS = "implements"


class Withdrawn(NamedTuple):
    item: str
    story: str  # the item itself, or the ancestor whose labels it goes by
    capabilities: list[str]  # the last version of each

    @property
    def reason(self) -> str:
        who = "it" if self.item == self.story else f"it is part of {self.story}, which"
        return f"{who} implements only what is withdrawn: {prose.some(self.capabilities)}"

    @property
    def drop_command(self) -> str:
        if self.item == self.story:
            return f"gatework superseded --archive {self.item}"
        return f'gatework abandon {self.item} --reason "TEXT"'

    @property
    def advice(self) -> str:
        return (
            f"A person can drop it with `{self.drop_command}`, or bring the capability back with "
            f"`gatework record supersede {self.capabilities[0]} --name NAME`."
        )


@cache
def split_label(label: str) -> tuple[str, str]:
    """`Implements: cap-f-1` gives `implements` and the key of CAP-F-001."""
    verb, colon, target = label.partition(":")
    return (verb.strip().lower(), ids.key(target)) if colon else ("", "")


def implemented(labels: Iterable[str]) -> list[str]:
    """The keys of the capabilities that an item's labels say it implements."""
    return [key for verb, key in map(split_label, labels) if verb == IMPLEMENTS]


def capabilities(project: Project) -> dict[str, str]:
    """By the key of each version of a withdrawn capability, the ID of its last version."""
    found, _ = records.scan(project, [records.CAPABILITY])
    return records.Versions(found).withdrawn


def has_only(gone: dict[str, str], labels: Iterable[str]) -> bool:
    """Whether the labels implement something, and all of it is among those capabilities."""
    keys = implemented(labels)
    return bool(keys) and all(key in gone for key in keys)


def among(project: Project, rows: Iterable[Row], family: Family) -> dict[str, Withdrawn]:
    """By path, those of `rows` that are open and no longer wanted.

    An item that names no capability goes by its nearest ancestor that does. That may be a closed
    one: to retire a story must not set its children free.
    """
    if not (gone := capabilities(project)):
        return {}
    found = {}
    for row in (row for row in rows if not row.is_closed):
        story = next((one for one in (row, *family.ancestors(row)) if implemented(one.labels)), row)
        if has_only(gone, story.labels):
            names = dict.fromkeys(gone[key] for key in implemented(story.labels))
            found[row.path] = Withdrawn(row.id, story.id, list(names))
    return found


def of_item(item: Item) -> Withdrawn | None:
    """As `among`, for an item as it is now. The other items are read only if they matter."""
    if item.is_run or not capabilities(item.project):
        return None
    row = index.summarise(item)
    family = Family([*(index.items(item.project) if row.parent else ()), row])
    return among(item.project, [row], family).get(row.path)

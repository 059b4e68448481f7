"""`observations.md`: what was noticed along the way and is not part of the item."""

from __future__ import annotations

from gatework.support import files, prose
from gatework.support.markdown import Outline
from gatework.work import store
from gatework.work.item import OBSERVATIONS, Item


def says_none(text: str) -> bool:
    return "".join(filter(str.isalnum, text)).casefold() == "none"


def read(item: Item) -> list[str]:
    """One observation for each list item or paragraph at the top level, "none" included."""
    if not (item.folder / OBSERVATIONS).is_file():
        return []
    outline = item.outline_of(OBSERVATIONS)
    found, depth = [], 0
    for token in outline.tokens:
        if token.kind == "Start" and (token.name, depth) in (("Item", 1), ("Paragraph", 0)):
            found.append(Outline(outline.source(token.start, token.end)).visible())
        depth += (token.kind == "Start") - (token.kind == "End")
    return [text for text in found if text]


def worth_keeping(item: Item) -> list[str]:
    return [text for text in read(item) if not says_none(text)]


def add(item: Item, text: str) -> None:
    """Append an observation, unless it is there already."""
    line, path = prose.bullet(text), item.folder / OBSERVATIONS

    def appended(before: str) -> str:
        newline = files.newline_of(before)
        return before + newline * (bool(before) and not before.endswith("\n")) + line + newline

    with item.project.lock():
        if not item.file.exists():
            raise files.Changed(item.file)
        if not path.exists():
            files.write(path, f"# Observations\n\n{line}\n")
        elif Outline(line).visible() not in read(item):
            store.rewrite(path, item.project.relative(path), appended)

"""What an answer is bound to, and what has changed since it was given.

A binding may hold any of:
visit     the length of the history: it lapses when the item changes phase
text      a fingerprint of each Markdown file named in `of`, or of all but the observations
tree      the digest of the code, without the by-products in `left_out`
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence

from gatework.git import tree
from gatework.support.hashing import fingerprint
from gatework.support.sealed import Json
from gatework.work.item import OBSERVATIONS, Item


def to_visit(item: Item) -> Json:
    return {"visit": len(item.history)}


def to_text(item: Item, of: Sequence[str] = (), *, ticks: bool = True) -> Json:
    names = of or [name for name in item.markdown_files() if name.lower() != OBSERVATIONS]
    text = {
        name: fingerprint(item.outline_of(name).meaning(ticks=ticks))
        for name in names
        if (item.folder / name).is_file()
    }
    return {"of": list(of), "ticks": ticks, "text": text}


def to_evidence(item: Item, code: tree.Tree) -> Json:
    """The code and the item's own text: what a verdict or a sign-off is about."""
    left_out = tree.byproducts(item.project)
    digest = tree.keep(item.project, code.without(left_out))
    return to_text(item) | {"tree": digest, "left_out": left_out}


def changed(item: Item, binding: Json, code: Callable[[], tree.Tree]) -> list[str]:
    """What differs now. Empty while the binding holds."""
    found = []
    if binding.get("visit", len(item.history)) != len(item.history):
        found.append("the phase (it has moved on)")
    if "text" in binding:
        now = to_text(item, binding["of"], ticks=binding["ticks"])["text"]
        folder = item.project.relative(item.folder)
        found += [
            posixpath.normpath(f"{folder}/{name}") for name in tree.differing(binding["text"], now)
        ]
    if "tree" in binding:
        now_code = code()
        files = now_code.without(binding["left_out"] | tree.byproducts(item.project))
        if binding["tree"] not in map(tree.digest, (files, now_code.without(binding["left_out"]))):
            before = tree.kept(item.project, binding["tree"])
            found += (before and tree.differing(before, files)) or ["the code"]
    return found

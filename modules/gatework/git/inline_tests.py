"""Tests inside a source file: Rust's test modules, doctests, and vitest's in-source tests."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from gatework.support import files, syntax
from gatework.support.syntax import Span

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_PROSE = (".md", ".rst", ".txt")
_SIGN = r">>> |#\[[^]\n]*test|(//[/!]|\*) *(```|~~~)|meta\.vitest|TestCase\b"
_EXAMPLE = r"(?m)>>> .*(?:\n[ \t]*\S.*)*"  # and what it should print, up to a blank line
_RUST_EXAMPLE = r"(?s)(?:```|~~~).*?(?:```|~~~)"
_RUST_TEST = r"#\[\s*(cfg\((all\((\w+(\(.*?\)| *= *\S+)?, *)*)?test\b|[\w:]*test(_case)?\s*[(\]])"


class _Place(NamedTuple):
    """Somewhere that a file has tests, or could have."""

    at: int
    spans: list[Span]  # what is there now
    tests: str  # as they are compared, without the prose around them; empty if there are none
    empty: str = ""  # what stands there once its tests are taken out
    around: tuple[str, str] = ("\n", "\n")  # what parts an insertion from its neighbours


_Places = Iterator[tuple[str, _Place]]  # each with a name that holds from one version to the next


def _words(texts: Iterable[str]) -> str:
    return " ".join(" ".join(texts).split())


def _of_whole(at: int, nodes: list[SgNode]) -> _Place:
    return _Place(at, list(map(syntax.span, nodes)), _words(node.text() for node in nodes))


def _rust_docs(at: int, comments: list[SgNode], empty: str) -> _Place:
    examples = re.findall(_RUST_EXAMPLE, "".join(one.text() for one in comments))
    return _Place(at, list(map(syntax.span, comments)), _words(examples), empty)


def _rust(body: SgNode, owner: str, inside: Span) -> _Places:
    tests, above = [], []
    inner = [n for n in body.named_children() if re.match(r"/[/*]!", n.text()[:3])]
    yield f"{owner} inner docs", _rust_docs(inside[0], inner, "//! -")
    for node in body.named_children():
        if syntax.is_comment(node) or node.kind() == "attribute_item":
            above += [] if node in inner else [node]
            continue
        if any(re.match(_RUST_TEST, one.text()) for one in above):
            tests += [*above, node]
        else:
            own = syntax.field_text(node, "name", "type").partition("<")[0]
            docs = [one for one in above if re.match(r"///|/\*\*", one.text())]
            name = f"{owner}/{node.kind()} {own}"
            yield name, _rust_docs(syntax.span(node)[0], docs, "/// -")
            if (members := node.field("body")) and members.kind() == "declaration_list":
                start, end = syntax.span(members)
                yield from _rust(members, name, (start + 1, end - 1))
        above = []
    yield f"{owner} tests", _of_whole(inside[1], tests)


def _docstrings(body: SgNode, owner: str, text: str) -> _Places:
    for first in syntax.parts(body)[:1]:
        start = syntax.span(first)[0]
        if syntax.is_docstring(first):
            examples = re.findall(_EXAMPLE, first.text().rstrip("\"'"))
            yield owner, _Place(start, [syntax.span(first)], _words(examples), '""', ("", ""))
        else:
            indent = text[text.rfind("\n", 0, start) + 1 : start]
            yield owner, _Place(start, [], "", "", ("", "; " if indent.strip() else f"\n{indent}"))
    waiting = syntax.parts(body)
    for node in waiting:
        if syntax.is_kind(node, "(function|class)_definition"):
            if (inner := node.field("body")) and not _is_test_case(node):
                yield from _docstrings(inner, f"{owner}.{syntax.field_text(node, 'name')}", text)
        elif syntax.is_kind(node, r"decorated_definition|block|(if|try)_statement|\w+_clause"):
            waiting += syntax.parts(node)


def _is_test_case(node: SgNode) -> bool:
    bases = syntax.field_text(node, "superclasses")
    return "TestCase" in bases and re.search(r"\bdef test", node.text()) is not None


def _python(root: SgNode, text: str) -> _Places:
    cases = list(filter(_is_test_case, syntax.parts(root)))
    # Before `if __name__ == "__main__"`, which may be what runs them.
    mains = (n for n in syntax.parts(root) if "__main__" in syntax.field_text(n, "condition"))
    yield " tests", _of_whole(next((syntax.span(node)[0] for node in mains), len(text)), cases)
    yield from _docstrings(root, "", text)


def _script(root: SgNode, text: str) -> _Places:
    guarded = (n for n in syntax.parts(root) if "meta.vitest" in syntax.field_text(n, "condition"))
    yield " tests", _of_whole(len(text), list(guarded))


_READERS: dict[str | None, Callable[[SgNode, str], _Places]] = {
    syntax.RUST: lambda root, text: _rust(root, "", (0, len(text))),
    syntax.PYTHON: _python,
    **dict.fromkeys(syntax.SCRIPTS, _script),
}


def can_be_in(path: str) -> bool:
    return path.endswith(_PROSE) or syntax.language_of(path) in _READERS


def may_be_in(text: str) -> bool:
    """A quick look, which saves parsing most files."""
    return re.search(_SIGN, text) is not None


class Source(NamedTuple):
    """One version of a file."""

    text: str
    places: dict[str, _Place]

    @property
    def tests(self) -> dict[str, str]:
        return {name: place.tests for name, place in self.places.items() if place.tests}

    @property
    def spans_of_tests(self) -> list[Span]:
        return [span for place in self.places.values() if place.tests for span in place.spans]

    @property
    def text_of_tests(self) -> str:
        """Without its doctests, which are no part of a program's text."""
        whole = (place for name, place in self.places.items() if name.endswith(" tests"))
        return "\n".join(map(self._text_at, whole))

    @property
    def code(self) -> list[str]:
        """Its lines without the tests, and without the docs that may hold some."""
        rest = syntax.edited(self.text, ((s, "") for p in self.places.values() for s in p.spans))
        return [line for line in rest.splitlines() if line.strip()]

    @property
    def without_tests(self) -> str:
        return self.with_tests_of(Source("", {}))

    def _text_at(self, place: _Place) -> str:
        return "\n".join(self.text[start:end].rstrip("\n") for start, end in place.spans)

    def with_tests_of(self, other: Source) -> str:
        """The doctests of what this version lacks have no place, and are left out."""
        edits, theirs = [], other.tests
        for name, place in self.places.items():
            if place.tests != theirs.get(name, ""):
                new = other._text_at(other.places[name]) if name in theirs else place.empty
                edits.append(((place.at, place.at), new.join(place.around)))
                edits += ((span, "") for span in place.spans)
        return syntax.edited(self.text, edits)


def read(path: str, text: str) -> Source | None:
    """None if it does not parse, or is of a kind that holds no tests."""
    text = files.plain(text)
    if path.endswith(_PROSE):
        examples = _words(re.findall(_EXAMPLE, text))
        return Source(text, {"": _Place(0, [(0, len(text))], examples, around=("", ""))})
    reader = _READERS.get(syntax.language_of(path))
    if not reader or not (root := syntax.parse(path, text)):
        return None
    places: dict[str, _Place] = {}
    for name, place in reader(root, text):
        while name in places:  # as for one function on each platform
            name = f"'{name}"
        places[name] = place
    return Source(text, places)

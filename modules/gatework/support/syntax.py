"""Reading source code as a tree, in any language that ast-grep knows.

Each grammar has its own names for the kinds of node, so most questions here go by a name's parts.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

PYTHON, JAVASCRIPT, RUST = "python", "javascript", "rust"
SCRIPTS = (JAVASCRIPT, "typescript", "tsx")
_LANGUAGES = {
    PYTHON: "py",
    JAVASCRIPT: "js mjs cjs jsx",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    RUST: "rs",
    "go": "go",
    "ruby": "rb",
    "java": "java",
    "kotlin": "kt",
    "c": "c",
    "cpp": "cc cpp",
    "csharp": "cs",
    "php": "php",
    "swift": "swift",
    "bash": "sh bash",
    "lua": "lua",
    "elixir": "ex exs",
}
_BY_SUFFIX = {suffix: name for name, suffixes in _LANGUAGES.items() for suffix in suffixes.split()}
LONGEST = 1_000_000  # characters

_FUNCTION = (
    r"(generator_)?(function|method)(_(definition|declaration|item|expression))?"
    r"|arrow_function|lambda|func_literal|closure_expression"
)
_CALL = r"(\w+_)?call(_expression)?|new_expression|(method|macro)_invocation|invocation_expression"
_VALUE = (
    r"(\w+_)?(string|literal)_(content|fragment)|raw_string|regex_pattern|word"
    r"|number|integer|float|\w*(int|integer|float|number|char|rune|real)_literal"
)

Span = tuple[int, int]  # in characters


def language_of(path: str) -> str | None:
    return _BY_SUFFIX.get(path.rpartition(".")[2])


def parse(path: str, text: str) -> SgNode | None:
    """None for another language, a text that is too long, or one that does not parse."""
    from ast_grep_py import SgRoot

    language = language_of(path)
    if language is None or len(text) > LONGEST or re.search("[\ud800-\udfff]", text):
        return None
    root = SgRoot(text, language).root()
    # The parser goes on past a fault: it marks what it skips, and adds empty nodes for gaps.
    is_faulty = root.find(kind="ERROR") or (root.text() and root.find(regex=r"\A\z"))
    return None if is_faulty else root


def walk(top: SgNode, leaves_out: Callable[[SgNode], bool] | None = None) -> Iterator[SgNode]:
    """The named nodes in the order of the text, without comments or what is inside one left out."""
    waiting = [top]
    while waiting:
        node = waiting.pop()
        if not is_comment(node) and not (leaves_out and leaves_out(node)):
            yield node
            waiting += reversed(node.named_children())


@cache
def _is(kind: str, pattern: str) -> bool:
    return re.fullmatch(pattern, kind) is not None


def is_kind(node: SgNode | None, pattern: str) -> bool:
    return node is not None and _is(node.kind(), pattern)


def is_comment(node: SgNode) -> bool:
    return is_kind(node, r"\w*comment")


def is_function(node: SgNode | None) -> bool:
    return is_kind(node, _FUNCTION)


def is_value(node: SgNode) -> bool:
    """A number, or a piece of a string."""
    return is_kind(node, _VALUE)


def is_identifier(node: SgNode) -> bool:
    return is_kind(node, r"\w*identifier(_pattern)?")


def is_docstring(node: SgNode) -> bool:
    """Any statement that is only a string."""
    if node.kind() != "expression_statement":
        return False
    return is_kind(node.child(0), "(concatenated_)?string")


def parts(node: SgNode | None) -> list[SgNode]:
    return [one for one in node.named_children() if not is_comment(one)] if node else []


def field_text(node: SgNode, *fields: str) -> str:
    """That of the first of those fields that it has, or else nothing."""
    return next((found.text() for found in map(node.field, fields) if found), "")


def callee(node: SgNode) -> str:
    """What a call calls, such as `os.path.join`. Empty for any other node."""
    if not is_kind(node, _CALL):
        return ""
    return field_text(node, "function", "constructor", "macro", "name", "method")


def words(text: str) -> list[str]:
    """Its names and numbers, wherever they stand."""
    return re.findall(r"[\w$]+", text)


def last_name(text: str) -> str:
    """Of `a.b().c`, that is `c`."""
    return "".join(words(text[-200:])[-1:])


def statements(function: SgNode) -> list[SgNode]:
    """Those of its body, without a docstring."""
    found = parts(function.field("body"))
    if len(found) == 1 and found[0].kind() == "statement_list":
        found = parts(found[0])
    return [one for one in found if not is_docstring(one)]


def span(node: SgNode) -> Span:
    found = node.range()
    return found.start.index, found.end.index


def edited(text: str, edits: Iterable[tuple[Span, str]]) -> str:
    """The text with those spans replaced. They must not overlap."""
    pieces, done = [], 0
    for (start, end), new in sorted(edits):
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])

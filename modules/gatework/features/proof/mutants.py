"""Small ways to break the changed lines of a Python, JavaScript or TypeScript file.

Each is coarse, so that any test which looks at the line's effect fails. A boundary that is off by
one is not tried: honest tests often miss that too.
"""

from __future__ import annotations

import difflib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gatework.features.proof.behaviour import assigned_name, is_incidental
from gatework.support import prose, syntax
from gatework.support.syntax import Span

if TYPE_CHECKING:
    from ast_grep_py import SgNode


class _Language(NamedTuple):
    negated: str
    wrong: str  # a function; see below
    nothing: str  # a statement
    failure: str  # a statement


# These give another value of the same type, so that `is not None` and `isinstance` still hold. No
# test need look at what a procedure returns, so they fail on that: it is enough that the line ran.
_WRONG_IN_PYTHON = (
    "(w := lambda v: not v if type(v) is bool"
    " else v + abs(v) + 1 if type(v) in (int, float) and abs(v) < 1e300"
    " else ('Y' if v == 'X' else 'X') if type(v) is str"
    " else type(v)(map(w, v or [None])) if type(v) in (list, tuple)"
    " else {k: w(x) for k, x in (v or {0: None}).items()} if type(v) is dict"
    " else object()) and (lambda v: 1 / 0 if v is None else w(v))"
)
_WRONG_IN_SCRIPTS = (
    "(() => { const w = (v) => typeof v == 'boolean' ? !v"
    " : Number.isFinite(v) ? v + Math.abs(v) + 1"
    " : typeof v == 'string' ? (v == 'X' ? 'Y' : 'X')"
    " : Array.isArray(v) ? (v.length ? v : [null]).map(w)"
    " : v?.constructor?.name == 'Object' && Object.keys(v).length"
    " ? Object.fromEntries(Object.entries(v).map(([k, x]) => [k, w(x)])) : { wrong: 1 };"
    " const top = (v) => v === undefined ? v.fails : v?.then ? v.then(top) : w(v);"
    " return top; })()"
)
_PYTHON = _Language(
    "not ({})",
    f"__import__('builtins').eval({json.dumps(_WRONG_IN_PYTHON)}, {{}})",
    "pass",
    "raise RuntimeError",
)
# What `eval` returns has any type, so TypeScript takes it.
_SCRIPT = _Language("(!({}))", f"eval({json.dumps(_WRONG_IN_SCRIPTS)})", ";", "throw new Error();")
LANGUAGES = {syntax.PYTHON: _PYTHON, **dict.fromkeys(syntax.SCRIPTS, _SCRIPT)}

_LITERAL = r"integer|float|number|string|true|false|none|null|undefined"
_CONTAINER = r"list|dictionary|tuple|array|object"
_NUMBER = r"integer|float|number"
_EFFECT = r"(call|await|update|augmented_assignment|unary)(_expression)?"
_RAISE = r"(raise|throw|assert)_statement"
_STARTS_THE_PROGRAM = r"__main__|require\.main|import\.meta"


class Mutant(NamedTuple):
    path: str
    line: int
    change: str  # in words
    span: Span
    text: str  # for that span
    function: str  # the one that it is in


class _Break(NamedTuple):
    node: SgNode
    text: str
    words: str  # `{}` stands for the node's text


def _is_only_for_messages(name: str, scope: SgNode) -> bool:
    """Whether that variable is used, and only in errors and logs."""
    uses = [one for one in scope.find_all(kind="identifier") if one.text() == name][1:]
    return bool(uses) and all(
        any(syntax.is_kind(up, _RAISE) or is_incidental(up) for up in use.ancestors())
        for use in uses
    )


def _function_of(node: SgNode) -> SgNode | None:
    return next(filter(syntax.is_function, node.ancestors()), None)


class _Breaks:
    def __init__(self, language: _Language) -> None:
        self._language = language

    def _wrong(self, value: SgNode | None) -> Iterator[_Break]:
        if value and not is_incidental(value) and value.text() not in ("self", "this", "cls"):
            text = f"{self._language.wrong}(({value.text()}))"
            yield _Break(value, text, "{} gives a wrong value")

    def _negated(self, condition: SgNode | None) -> Iterator[_Break]:
        if condition and condition.text().strip("()").lower() != "true":
            yield _Break(
                condition, self._language.negated.format(condition.text()), "{} is negated"
            )

    def _of_assignment(self, node: SgNode) -> Iterator[_Break]:
        value, function = node.field("right") or node.field("value"), _function_of(node)
        target = node.field("left") or node.field("name")
        if not (value and target) or syntax.is_function(value) or assigned_name(value):
            return
        if function is None:  # A field's default, an enum's member and an export do nothing.
            is_member = any(one.kind() == "class_definition" for one in node.ancestors())
            if is_member or "exports" in target.text() or syntax.is_kind(value, "class"):
                return
        is_variable, is_empty = syntax.is_identifier(target), not syntax.parts(value)
        is_start = syntax.is_kind(value, _LITERAL) or (
            syntax.is_kind(value, _CONTAINER) and is_empty
        )
        if is_variable and function and is_start and node.parent() in syntax.statements(function):
            return  # Many a start value comes to the same result.
        if is_variable and _is_only_for_messages(target.text(), function or node.ancestors()[-1]):
            return
        if syntax.is_kind(value, _NUMBER):
            other = "0" if value.text().strip("0.") else "1"
            yield _Break(value, other, f"{{}} becomes {other}")
        else:
            yield from self._wrong(value)

    def _of_function(self, node: SgNode) -> Iterator[_Break]:
        body, parent, failure = node.field("body"), node.parent(), self._language.failure
        is_named = node.field("name") or (parent and assigned_name(parent))
        if not (body and is_named):
            return  # What a callback returns is often of no use.
        steps = syntax.statements(node)
        if not syntax.is_kind(body, r"\w*block"):
            yield from self._wrong(body)
        elif [step.text() for step in steps] == ["pass"]:
            yield _Break(steps[0], failure, "{} raises an error")
        elif not steps and body.text().endswith("}") and node.text()[:11] != "constructor":
            yield _Break(body, f"{{ {failure} }}", "the empty body raises an error")

    def of(self, node: SgNode) -> Iterator[_Break]:
        parts, language = syntax.parts(node), self._language
        if syntax.is_kind(node, r"(if|while|do)_statement|elif_clause"):
            effects = syntax.parts(node.field("consequence"))
            only_logs = effects and all(any(map(is_incidental, syntax.parts(n))) for n in effects)
            yield from () if only_logs else self._negated(node.field("condition"))
        elif node.kind() == "if_clause":
            yield from self._negated(parts[0])
        elif syntax.is_kind(node, r"(conditional|ternary)_expression"):
            del parts[1 if language is _PYTHON else 0]
            yield from (one for side in parts for one in self._wrong(side))
        elif syntax.is_kind(node, r"return_statement|yield(_expression)?") and parts:
            yield from self._wrong(parts[0])
        elif syntax.is_kind(node, r"(return|break|continue)_statement"):
            yield _Break(node, language.failure, "{} raises an error")
        elif syntax.is_kind(node, r"(raise|throw|delete)_statement"):
            yield _Break(node, language.nothing, "{} is left out")
        elif node.kind() == "expression_statement" and syntax.is_kind(parts[0], _EFFECT):
            if not is_incidental(parts[0]) and not re.match(r"super\b", node.text()):
                yield _Break(node, language.nothing, "{} is left out")
        elif assigned_name(node):
            yield from self._of_assignment(node)
        elif syntax.is_function(node):
            yield from self._of_function(node)


def _breaks(root: SgNode, language: _Language, tests: Sequence[Span]) -> Iterator[_Break]:
    def is_left_alone(node: SgNode) -> bool:
        start, end = syntax.span(node) if tests else (0, 0)
        return (
            is_incidental(node)
            or syntax.is_kind(node.parent(), rf"string|decorator|\w*parameters|{_RAISE}")
            or re.search(_STARTS_THE_PROGRAM, syntax.field_text(node, "condition")) is not None
            or any(first <= start and end <= last for first, last in tests)
        )

    breaks = _Breaks(language)
    return (one for node in syntax.walk(root, is_left_alone) for one in breaks.of(node))


def _lines(node: SgNode) -> set[int]:
    """Its own, from 1, without those inside a function that it holds."""
    found = set(range(node.range().start.line + 1, node.range().end.line + 2))
    for inner in filter(syntax.is_function, syntax.walk(node)):
        found -= set(range(inner.range().start.line + 2, inner.range().end.line + 2))
    return found


def _sameness(one: _Break) -> tuple[str, str]:
    """The same after a change of layout, comments or types."""
    leaves = (n for n in syntax.walk(one.node, is_incidental))
    tokens = (c.text() for n in leaves for c in (n, *n.children()) if c.is_leaf() and c.text())
    return one.words, " ".join(t for t in tokens if t not in "(),;'\"" and t[0] != "#")


def _changed_lines(old: str, new: str) -> set[int]:
    matcher = difflib.SequenceMatcher(None, old.split("\n"), new.split("\n"))
    changes = (one for one in matcher.get_opcodes() if one[0] != "equal")
    return {number + 1 for *_, start, end in changes for number in range(start, end)}


def harmless(path: str, text: str) -> str:
    """The text with one more line, which looks like a break and does nothing."""
    language = LANGUAGES[syntax.language_of(path) or ""]
    return f"{text}\n{language.nothing}\n{language.wrong}\n"


def of(path: str, old: str, new: str, tests: Sequence[Span] = ()) -> list[Mutant] | None:
    """None if the new text does not parse. `tests` are those inside the file."""
    language, root = LANGUAGES[syntax.language_of(path) or ""], syntax.parse(path, new)
    if root is None:
        return None
    changed, old_root = _changed_lines(old, new), syntax.parse(path, old)
    breaks = [(one, _lines(one.node) & changed) for one in _breaks(root, language, tests)]
    moved = Counter(map(_sameness, _breaks(old_root, language, ()) if old_root else ()))
    moved -= Counter(_sameness(one) for one, lines in breaks if not lines)
    found = []
    for one, lines in (pair for pair in breaks if pair[1]):
        moved[_sameness(one)] -= 1
        if moved[_sameness(one)] < 0:
            shown = prose.clip(" ".join(one.node.text().split()), 60)
            function = _function_of(one.node)
            place = f"{path}:{syntax.span(function)[0] if function else 0}"
            words = one.words.replace("{}", f"`{shown}`")
            found.append(Mutant(path, min(lines), words, syntax.span(one.node), one.text, place))
    return found

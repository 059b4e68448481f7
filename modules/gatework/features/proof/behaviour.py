"""What a change does to the code, as its syntax shows: whether it adds behaviour, and what is gone.

Only a test can show that behaviour is the same. This tells where there is nothing to ask of one.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from gatework.git import file_kinds
from gatework.support import files, syntax

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_NOT_SHIPPED = (
    r"^(docs?|examples?|bench(marks?|es)?)/|(^|/)(\.|(setup|_+version_*)\.py$)|\.(config|d)\.\w+$"
)
_DECLARES = (
    r"type(_annotation|_parameters|_arguments|_alias_\w+|_declaration|_item)?|\w*import\w*"
    r"|(interface|ambient|use)_declaration|\w*attribute_item|package_clause|hash_bang_line"
)
_ABOUT_THE_PACKAGE = r"(?i)__\w+__|_*version(_?(info|tuple|string))?_*"
_MAKES_A_TYPE = ("TypeVar", "TypeVarTuple", "ParamSpec", "NewType", "TypedDict")
_LOGS = (
    r"(?i)((self|this)\.)?_*(log|logger|logging|warnings|tracing|debug)\b.*"
    r"|console\.(debug|info|warn|trace)"
)
_ASSIGNMENT = r"assignment(_expression)?|variable_declarator|(const|var)_spec|(const|static)_item"
_TYPE_DEFINITION = r"(abstract_)?(class|struct|enum|trait)_(definition|declaration|item)|type_spec"
_OPERATION = (
    r"(binary|unary|update)_expression|(binary|unary|comparison|boolean|not)_operator"
    r"|(augmented|compound)_assignment\w*|(inc|dec)_statement"
)
_CONSTANT = r"true|false|none|null|nil|boolean_literal"
# Ways to write the same thing count as one.
_CONTROL = {
    "branch": r"(el)?if_\w+|(conditional|ternary)_expression|\w*case(_clause)?|match_arm",
    "loop": r"(for|while|do|loop)_\w+",
    "raise": r"(raise|throw|assert)_statement",
    "catch": r"(except|catch|finally)_clause",
    "jump": r"(break|continue|delete)_\w+|yield\w*",
}


def is_shipped_code(path: str) -> bool:
    is_program = path.endswith(file_kinds.PROGRAM_SUFFIXES)
    return is_program and not (file_kinds.is_generated(path) or re.search(_NOT_SHIPPED, path))


def assigned_name(node: SgNode) -> str:
    """Empty if it is no assignment."""
    is_one = syntax.is_kind(node, _ASSIGNMENT)
    return syntax.last_name(syntax.field_text(node, "left", "name")) if is_one else ""


def _names_a_type(name: str, value: SgNode | None) -> bool:
    """As in Python's `Number = int | float`."""
    is_typing = syntax.is_kind(value, "subscript|binary_operator")
    return is_typing and re.match(r"_*[A-Z]\w*[a-z]", name) is not None


def is_incidental(node: SgNode) -> bool:
    """Whether it only describes the program: a type, an import, docs, a version, or a log line."""
    if syntax.is_kind(node, _DECLARES) or syntax.is_docstring(node):
        return True
    if name := assigned_name(node):
        describes = re.fullmatch(_ABOUT_THE_PACKAGE, name) or _names_a_type(
            name, node.field("right")
        )
        return bool(describes) and not any(map(syntax.is_function, node.ancestors()))
    if called := syntax.callee(node):
        is_declared = called == "require" or syntax.last_name(called) in _MAKES_A_TYPE
        return is_declared or (re.fullmatch(_LOGS, called) is not None and called != "log")
    if node.kind() == "decorated_definition":
        marks = (syntax.last_name(one.text()) for one in syntax.parts(node)[:-1])
        return not {"overload", "abstractmethod"}.isdisjoint(marks)
    if node.kind() == "function_definition":
        return [one.text() for one in syntax.statements(node)] == ["..."]
    return syntax.field_text(node, "condition").endswith("TYPE_CHECKING")


def _defined_name(node: SgNode) -> str:
    """Of a function, however it is written."""
    if syntax.is_function(node):
        return syntax.field_text(node, "name")
    is_function = any(syntax.is_function(node.field(field)) for field in ("value", "right"))
    return assigned_name(node) if is_function else ""


def _signs(node: SgNode) -> Iterator[str]:
    """What that node adds to what a program does."""
    if syntax.is_value(node) or syntax.is_kind(node, _CONSTANT):
        yield f"value {node.text()}"
    elif syntax.is_kind(node, _OPERATION):
        yield from (f"operator {one.text()}" for one in node.children() if not one.is_named())
    elif (called := syntax.last_name(syntax.callee(node))) and called != "cast":
        yield f"call {called}"
    else:
        yield from (word for word, kinds in _CONTROL.items() if syntax.is_kind(node, kinds))


class Code:
    """One version of the changed source files, without their tests."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        roots = {path: syntax.parse(path, files.plain(text)) for path, text in texts.items()}
        self.is_read = all(roots.values())
        self._modules = {PurePosixPath(path).stem for path in texts}
        self._roots = list(filter(None, roots.values()))
        self._nodes = [node for root in self._roots for node in syntax.walk(root, is_incidental)]
        self.functions = set(map(_defined_name, self._nodes)) - {""}

    def signs(self, own_functions: Collection[str]) -> Counter[str]:
        """A call of one of `own_functions` is only a way to arrange the code."""
        found = Counter(sign for node in self._nodes for sign in _signs(node))
        uses = Counter(node.text() for node in self._nodes if syntax.is_identifier(node))
        found["function that only outsiders call"] = sum(uses[f] < 2 for f in self.functions)
        for name in own_functions:
            del found[f"call {name}"]
        return found

    def _outermost(self) -> Iterable[SgNode]:
        def is_local(node: SgNode) -> bool:
            return syntax.is_function(node.parent())

        return (node for root in self._roots for node in syntax.walk(root, is_local))

    @property
    def names(self) -> set[str]:
        """What a test can ask for."""
        found = set(self._modules)
        for node in self._outermost():
            is_definition = syntax.is_function(node) or syntax.is_kind(node, _TYPE_DEFINITION)
            found.add(syntax.field_text(node, "name") if is_definition else assigned_name(node))
        return found - {""}


def adds_behaviour(old: Code, new: Code) -> bool:
    """Whether there is a value, operator, branch, call or way in that was not there before.

    So to rename, move, extract or delete code adds none. In doubt, it does.
    """
    if not (old.is_read and new.is_read):
        return True
    came_or_went = old.functions ^ new.functions
    return bool(new.signs(came_or_went) - old.signs(came_or_went))

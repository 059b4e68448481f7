"""Checks: the functions that gates name.

A check takes a Context and keyword options, and returns a Result. Another package adds one
through the `gatework.checks` entry point group; here, `@check` in any module of this folder does.
"""

from gatework.checks.context import Context, Mode
from gatework.checks.registry import (
    answer_rule,
    check,
    closing_rule,
    context_provider,
    starting_rule,
)
from gatework.checks.result import ChildRun, Result

__all__ = [
    "ChildRun",
    "Context",
    "Mode",
    "Result",
    "answer_rule",
    "check",
    "closing_rule",
    "context_provider",
    "starting_rule",
]

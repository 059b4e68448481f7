"""Checks: the functions that gates name. docs/reference/plugins.md describes this API.

A check takes a Context and keyword options, and returns a Result. `builtin.py` lists the general
ones; features and other packages add theirs with a Plugin.
"""

from gatework.checks.context import Context, Mode
from gatework.checks.result import ChildRun, Result
from gatework.config.registry import Plugin, label

check = answer_rule = closing_rule = context_provider = starting_rule = label

__all__ = [
    "ChildRun",
    "Context",
    "Mode",
    "Plugin",
    "Result",
    "answer_rule",
    "check",
    "closing_rule",
    "context_provider",
    "starting_rule",
]

"""Marks that make a function nameable in YAML, and looking one up again."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

from gatework.config.model import Config
from gatework.support.errors import GateworkError

F = TypeVar("F", bound=Callable[..., Any])
KINDS = ("check", "effect", "answer_rule", "closing_rule", "starting_rule", "context_provider")


def mark(kind: str) -> Callable[[F], F]:
    def marked(function: F) -> F:
        function.__dict__["gatework_kind"] = kind
        return function

    return marked


def check(function: F) -> F:
    """`(ctx, **options) -> Result`, for `{check: NAME}` in a gate."""
    return mark("check")(function)


def closing_rule(function: F) -> F:
    """`(ctx) -> Result`. It runs at every close, whatever the config says."""
    return mark("closing_rule")(function)


def starting_rule(function: F) -> F:
    """`(ctx) -> Result`. It runs whenever an item enters a cycle, whatever the config says."""
    return mark("starting_rule")(function)


def answer_rule(function: F) -> F:
    """`(ctx, answer, **options) -> list[str]`: the faults of an answer that fits its schema."""
    return mark("answer_rule")(function)


def context_provider(function: F) -> F:
    """`(ctx) -> JSON value`, put into a request's context under the function's name."""
    return mark("context_provider")(function)


def find(config: Config, kind: str, name: str) -> Callable[..., Any]:
    """Import the function. Its place is cached with the config: entry points are slow to list."""
    if name not in config.targets[kind]:
        raise GateworkError(f"unknown-{kind}", f"Unknown {kind} '{name}'.", "gatework config check")
    module, _, attribute = config.targets[kind][name].partition(":")
    found: Any = import_module(module)
    for part in attribute.split("."):
        found = getattr(found, part)
    function: Callable[..., Any] = found
    return function

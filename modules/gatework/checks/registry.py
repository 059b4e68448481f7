"""How functions become nameable in YAML, and looking one up again."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from gatework.config.model import Config
from gatework.support.errors import GateworkError

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)


class Plugin(NamedTuple):
    """All that a feature, or another package, adds. Each function goes by its own name.

    docs/reference/plugins.md gives the signatures.
    """

    checks: Sequence[Function] = ()
    effects: Sequence[Function] = ()
    answer_rules: Sequence[Function] = ()
    context_providers: Sequence[Function] = ()
    closing_rules: Sequence[Function] = ()  # run at every close, whatever the config says
    closing_gates: Sequence[Function] = ()  # name more gates for a close, and before a review
    starting_rules: Sequence[Function] = ()  # run whenever an item enters a cycle
    notices: Sequence[Function] = ()  # lines for `status` and a new session
    reminders: Sequence[Function] = ()  # a line for a session, once
    guides: Sequence[Function] = ()  # more guidance when a phase starts
    review_facts: Sequence[Function] = ()  # more for the reviewer's prompt
    stop_checks: Sequence[Function] = ()  # more to check when a session with no item stops
    audits: Sequence[Function] = ()  # more findings for `audit`
    waits_for: Mapping[Function, str] = {}  # of its checks: "answer", "approval" or "run"


KINDS = tuple(field.removesuffix("s") for field in Plugin._fields if field != "waits_for")


def label(function: F) -> F:
    """Exported as `check`, `effect` and so on, to say what a function is. It registers nothing."""
    return function


def find(config: Config, kind: str, name: str) -> Function:
    """Import the function. Its place is cached with the config: entry points are slow to list."""
    if name not in config.targets[kind]:
        raise GateworkError(f"unknown-{kind}", f"Unknown {kind} '{name}'.", "gatework config check")
    module, _, attribute = config.targets[kind][name].partition(":")
    try:
        found: Any = import_module(module)
        for part in attribute.split("."):
            found = getattr(found, part)
    except (Exception, SystemExit) as error:
        message = (
            f"the {kind} {name} cannot be loaded from {module}: {type(error).__name__}: {error}"
        )
        raise GateworkError("bad-plugin", message, "gatework config check") from error
    function: Function = found
    return function


def every(config: Config, kind: str) -> dict[str, Function]:
    """All functions of a kind that no YAML names, such as the notices."""
    return {name: find(config, kind, name) for name in config.targets[kind]}

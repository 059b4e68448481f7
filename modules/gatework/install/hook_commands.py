"""What an agent's client is told to run, for which events and matchers."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from gatework import agents
from gatework.agents.interface import CLIENT_VARIABLE, Agent, HookEvent, Reply
from gatework.config.model import Table
from gatework.install import cloud

PROGRAM = "gatework-hook"
HOW_TO_INSTALL = "In a clone of gatework, run: pipx install ."
HOW_TO_REINSTALL = "In an up-to-date clone of gatework, run: pipx install --force ."


# A hook's slot is its event, or else this, since Stop has a second hook.
WAKE = "Stop --wake"
_WAKE_KEYS = {"asyncRewake": True, "timeout": 86400}  # It ends with the checks that it waits for.


def slot_of(event: str, given: str) -> str:
    return WAKE if event == "Stop" and " --wake" in given else event


def event_of(slot: str) -> str:
    return slot.partition(" ")[0]


def _flag(agent: Agent) -> str:
    return f" --agent {agent.name}"


def is_for(agent: Agent, given: str) -> bool:
    if agent is agents.DEFAULT:
        return not any(_flag(other) in given for other in agents.every() if other is not agent)
    return _flag(agent) in given


def _echo(agent: Agent, message: str) -> str:
    lines = agent.answer(HookEvent({}), [Reply(message=message)])
    return f"echo {shlex.quote(json.dumps(lines[0]))}"


class Setup(NamedTuple):
    """What Claude Code's commands depend on, besides the event."""

    plugin: bool = False
    install_from: str = ""
    others: Sequence[Agent] = ()  # the agents that are set up too


_PLAIN = Setup()


def _preamble(event: str, setup: Setup) -> str:
    """A client that also loads Claude Code's settings is left to its own hooks, at no cost."""
    guests = [
        f'[ -f "${other.guest_variable}/{other.settings_file}" ] && exit 0; '
        for other in setup.others
        if other.guest_variable
    ]
    return "".join(guests) + (
        cloud.preamble(event, setup.install_from) if setup.install_from else ""
    )


def command(slot: str, agent: Agent = agents.DEFAULT, setup: Setup = _PLAIN) -> str:
    """Shell builtins, then `exec`: no second process, and no exit code 2 to lock the tools."""
    is_default, event = agent is agents.DEFAULT, event_of(slot)
    run = PROGRAM + (" --plugin" if setup.plugin else "" if is_default else _flag(agent))
    run += slot.removeprefix(event)
    if agent.denies_if_a_hook_fails:  # The shell stays, to hide a broken install's exit code.
        warning = _echo(agent, f"gatework warning: {PROGRAM} failed. Run `gatework doctor`.")
        run = f"{CLIENT_VARIABLE}=$PPID {run} || {warning}"
    else:
        run = f"exec {run}"
    if event == "SessionStart":
        how = cloud.HINT if setup.install_from and is_default else ""
        hint = f"{PROGRAM} is not on PATH, so gatework checks nothing here. {HOW_TO_INSTALL}{how}"
        otherwise = _echo(agent, hint)
    else:
        otherwise = "echo 'Not on PATH. Install it from a clone of gatework.' >&2"
    first = _preamble(event, setup) if is_default else ""
    # The client quotes this line to the model with each refusal: the hint must read as an `else`.
    return f"{first}if command -v {PROGRAM} >/dev/null; then {run}; else {otherwise}; fi"


def is_usual(event: str, given: str, agent: Agent, setup: Setup) -> bool:
    return given in (command(event, agent, setup), command(event, setup=Setup(plugin=True)))


def _is_names(matcher: str) -> bool:
    return re.fullmatch(r"[\w|]+", matcher) is not None


def _union(matchers: list[str]) -> str:
    """Empty for everything. It may match too much: the hook tries each matcher again."""
    # The client reads JavaScript's expressions, which lack most of Python's `(?…)` and `\A`.
    if any(matcher in ("", "*") or re.search(r"\(\?|\\[AZ]", matcher) for matcher in matchers):
        return ""
    parts = (matcher.split("|") if _is_names(matcher) else [matcher] for matcher in matchers)
    return "|".join(dict.fromkeys(part for some in parts for part in some))


def entries(
    handlers: dict[str, list[Table]], agent: Agent = agents.DEFAULT, setup: Setup = _PLAIN
) -> dict[str, Table]:
    """By slot: an entry for each of the client's events that an enabled handler needs."""
    matchers = defaultdict(list)
    for event, enabled in handlers.items():
        for handler in enabled:
            given, built_in = handler.get("matcher", ""), "handler" in handler
            for own_event, own_matcher in agent.registrations(event, given, built_in=built_in):
                matchers[own_event].append(own_matcher)
    found = {}
    for event, some in matchers.items():
        hook: Table = {"type": "command", "command": command(event, agent, setup)}
        if agent.hook_limit:
            hook["timeout"] = agent.hook_limit
        matcher = _union(some)
        found[event] = ({"matcher": matcher} if matcher else {}) | {"hooks": [hook]}
    if agent.can_be_woken and "Stop" in found:
        hook = {"type": "command", "command": command(WAKE, agent, setup)}
        found[WAKE] = {"hooks": [hook | _WAKE_KEYS]}
    return found

"""Deciding, with a few small reads and no slow import, whether a payload concerns gatework."""

import json
import os
import time
from collections.abc import Sequence

from gatework import agents
from gatework.agents.interface import Agent, HookEvent
from gatework.support import cache, layout
from gatework.work import session_state
from gatework.work.session_state import SessionState

CONTEXT = "context"  # the name of the reminder that it is filling up
PERSON_COMMANDS = ("/approve", "/reject", "/sign-off")
_SHELL_WORDS = (
    "gatework",
    "close-work",
    "sign-off",
    "/approve",
    "/reject",
    "WORK.md",
    "evidence",
    "archive",
)
_MOST_OF_A_PROMPT = 4000  # characters
_WATCHED = ("WORK.md", "evidence", "evidence/work.json", "evidence/requests")


def root_of(agent: Agent, event: HookEvent) -> str | None:
    """The project of the edited file, or else of the working directory."""
    edited = (os.path.dirname(edit.path) for edit in event.edits)
    starts = (*edited, event.cwd or os.getcwd(), agent.project_folder())
    return next(filter(None, (layout.find_root(start) for start in starts if start)), None)


def _bytes(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(min(os.fstat(file.fileno()).st_size, 1 << 24))
    except OSError:
        return b""


def project_has_hooks(agent: Agent) -> bool:
    """Whether `init` registered the hooks here, so that other copies must stand down."""
    folder = agent.project_folder()
    return bool(folder) and b"gatework-hook" in _bytes(f"{folder}/{agent.settings_file}")


def config_bytes(root: str) -> list[bytes]:
    folder = layout.config_folder(root)
    return (
        [_bytes(f"{root}/{folder}/{name}.yaml") for name in layout.CONFIG_FILES] if folder else []
    )


def signatures(root: str, paths: list[str]) -> list[list[int]]:
    return [layout.signature(f"{root}/{path}") for path in paths]


def watch(root: str, folders: Sequence[str]) -> list[list[int]]:
    """Changes when the state of one of those items does."""
    return signatures(root, [f"{folder}/{name}" for folder in folders for name in _WATCHED])


def begins_turn(event: HookEvent, state: SessionState) -> bool:
    may_change_code = bool(event.edits) or event.command is not None
    return may_change_code and not event.plan_mode and state.turn is None


def has_late_checks(event: HookEvent, state: SessionState) -> bool:
    """Whether some run on from a Stop, and this event may tell of them or must end them."""
    is_running = state.unchecked is not None and state.unchecked.is_running
    return is_running and event.name in ("UserPromptSubmit", "PreToolUse")


def may_leave_checks(root: str, event: HookEvent) -> bool:
    """Whether this is a Stop after which some may run on."""
    state = _state(root, event) if event.name == "Stop" else None
    return bool(state and (state.turn or state.unchecked))


def keep_prompt(root: str, event: HookEvent) -> None:
    """For the reviewer, and for Stop to tell one prompt's turn from the next."""
    line = json.dumps({"at": time.time(), "text": event.prompt[:_MOST_OF_A_PROMPT]})
    with open(layout.prompts_file(root, event.session), "a", encoding="utf-8") as file:
        file.write(f"{line}\n")


def _state(root: str, event: HookEvent) -> SessionState | None:
    try:
        return session_state.parse(json.loads(_bytes(layout.session_file(root, event.session))))
    except ValueError:
        return None


def context_used(state: SessionState, agent: Agent, event: HookEvent, window: int) -> float | None:
    """In percent: the status line's figure, or else the transcript's. None if neither tells."""
    if state.context is not None:
        return state.context
    tokens = agent.context_tokens(event.transcript)
    return (
        None
        if tokens is None
        else 100 * tokens / (event.context_window or state.context_window or window)
    )


def _crossed_threshold(
    state: SessionState, agent: Agent, event: HookEvent, percent: int, window: int
) -> bool:
    """Whether the context's use has crossed it, either way, since the hooks last took note."""
    if not percent or event.subagent:  # A subagent has its own context.
        return False
    if event.context_window and event.context_window != state.context_window:
        return True  # It must be noted.
    used = context_used(state, agent, event, window)
    return used is not None and (used >= percent) != (CONTEXT in state.reminded)


def repeats_refusal(root: str, event: HookEvent) -> bool:
    """Whether this prompt is only the reason for which Stop last sent the agent back."""
    state = _state(root, event)
    return bool(state and state.refusal and state.refusal in event.prompt)


def _note_edits(root: str, names: list[str]) -> None:
    """So that a test run which is under way does not take these files for its own."""
    with open(f"{root}/{layout.EDITED}", "a", encoding="utf-8", errors="replace") as log:
        log.writelines(f"{name}\n" for name in names)


def _may_write(command: str) -> bool:
    is_one_command = not any(sign in command for sign in ";&|>`\n")
    return not (is_one_command and command.startswith(("gatework ", "sleep ")))


def fits(matcher: str, text: str) -> bool:
    if matcher in ("", "*"):
        return True
    import re

    return re.fullmatch(matcher, text) is not None


def needs_handlers(root: str, agent: Agent, event: HookEvent) -> bool:
    """In doubt, yes: the handlers then decide, and rebuild the summary that this one lacked."""
    summary = cache.load(root, "hooks")
    if not isinstance(summary, tuple) or summary[0] != config_bytes(root):
        return True
    _, work, team_handlers, limits, gate_files = summary
    if (state := _state(root, event)) is None:
        return True
    if _concerns_work(root, work, event, state) or state.ended or begins_turn(event, state):
        return True
    if any(name == event.name and fits(matcher, event.subject) for name, matcher in team_handlers):
        return True
    if has_late_checks(event, state) or state.config_marks != signatures(root, gate_files):
        return True
    may_remind = event.name == "UserPromptSubmit" or (event.name == "PostToolUse" and state.worked)
    return may_remind and _crossed_threshold(state, agent, event, *limits)


def _concerns_work(root: str, work: str, event: HookEvent, state: SessionState) -> bool:
    holds_item = bool(state.held)
    if event.name == "Stop":
        return holds_item or bool(state.to_tell or state.turn or state.unchecked or state.worktrees)
    if event.name == "UserPromptSubmit":
        prompt = event.prompt.lstrip().replace("/gatework:", "/", 1)
        return holds_item or state.worked or prompt.startswith(PERSON_COMMANDS)
    if event.name.startswith("Subagent"):
        return event.subagent_type.endswith(layout.REVIEWER)
    if "ToolUse" not in event.name:
        return True
    if event.edits:
        return _edit_concerns_work(root, work, event, holds_item)
    if event.command is not None:
        command = event.command.replace(root, "")
        if event.name == "PreToolUse" and _may_write(command):
            _note_edits(root, [layout.BY_SHELL])
        return (
            any(word in command for word in (work, *_SHELL_WORDS))
            or f"/{work}/" in f"{event.cwd}/".replace(os.sep, "/")
            or (holds_item and state.watch != watch(root, state.held))
        )
    if event.schedules:
        return True
    if event.message_to:
        return bool(state.reviewers)
    return any(kind.endswith(layout.REVIEWER) for kind in (event.launches, event.subagent_type))


def _edit_concerns_work(root: str, work: str, event: HookEvent, holds_item: bool) -> bool:
    """An edit to the code needs no handler. It is only noted, for Stop and the command gates."""
    names = [edit.path.removeprefix(f"{root}{os.sep}").replace(os.sep, "/") for edit in event.edits]
    if event.name != "PreToolUse":
        _note_edits(root, names)
    watched = [f"{work.lower()}/", f"{layout.STATE}/"]
    if holds_item and event.name == "PreToolUse":  # These may hold gate config.
        if any(layout.REVIEWER in name for name in names):
            return True
        watched += ["config/", f"{agents.DEFAULT.folder}/"]
    return any(name.lower().startswith(tuple(watched)) for name in names)

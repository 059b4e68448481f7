"""Running the handlers that hook-handlers.yaml gives for an event, in order of priority."""

import json
from importlib import import_module
from pathlib import Path

from gatework import agents
from gatework.agents import protocol
from gatework.agents.interface import Agent, HookEvent, Reply
from gatework.config.model import Table
from gatework.config.project import Project
from gatework.evidence import gate_config
from gatework.hooks import relevance
from gatework.hooks.call import Call
from gatework.service.opening import open_at
from gatework.support import cache, shell
from gatework.support.errors import GateworkError
from gatework.work import sessions
from gatework.work.session_state import SessionState, TurnStart


def _payload(call: Call) -> Table:
    """Another client's payload gets Claude Code's names, so that one handler serves them all."""
    event, payload = call.event, call.event.payload
    if call.agent is agents.DEFAULT:
        return payload
    usual: Table = {"agent": call.agent.name, "hook_event_name": event.name}
    usual |= {"session_id": event.session} | (
        {"tool_name": event.subject} if "ToolUse" in event.name else {}
    )
    if event.edits:
        given = payload.get("tool_input")
        given = given if isinstance(given, dict) else {"command": given}
        usual["tool_input"] = given | {"file_path": event.edits[0].path}
        usual["files"] = [edit.path for edit in event.edits]
    return payload | usual


def run_team_command(call: Call, entry: Table) -> Reply | None:
    name, timeout = entry.get("name") or entry["command"], entry.get("timeout", 30)
    done = shell.run(
        entry["command"],
        call.project.root,
        timeout,
        stdin=json.dumps(_payload(call)),
        apart=True,
    )
    if done.code == 2:
        return Reply(refuse=done.err.strip() or f"{name} refused.")
    if done.code != 0:
        cause = f"timed out after {timeout} s" if done.code is None else f"exited with {done.code}"
        return Reply(message="\n".join([f"gatework warning: {name} {cause}.", *done.tail(5)]))
    try:
        said = json.loads(done.out)
    except ValueError:
        said = None
    if not isinstance(said, dict):
        return Reply(context=done.out.strip())
    return protocol.read_answer(said, name)


# By name, the module that has `handle(call) -> Reply | None`. Only those that apply are imported.
HANDLERS = {
    "recovery": "recovery",
    "session_log": "session_log",
    "person_commands": "person_commands",
    "reminders": "reminders",
    "guard": "guard",
    "shell_watch": "shell_watch",
    "reviewer": "reviewer",
    "writer": "after_edit",
    "stop": "stop",
}


def _gate_files(project: Project) -> list[str]:
    """The files that decide what passes, and the folder that could gain one."""
    return [*gate_config.paths(project), f"{project.config_folder or 'config'}/workflows"]


def _save_summary(project: Project, config_bytes: list[bytes]) -> None:
    """What the fast path needs of the config."""
    commands = [
        (event, entry.get("matcher", ""))
        for event in project.config.events
        for entry in project.config.handlers(event)
        if "command" in entry
    ]
    reminds = any(
        e.get("handler") == "reminders" for e in project.config.handlers("UserPromptSubmit")
    )
    thresholds = project.config.thresholds
    limits = (thresholds.context_percent if reminds else 0, thresholds.context_window)
    work = project.relative(project.work)
    summary = (config_bytes, work, commands, limits, _gate_files(project))
    if cache.load(str(project.root), "hooks") != summary:
        cache.save(str(project.root), "hooks", summary)


def _register_session(call: Call) -> list[Reply]:
    """Know the session from now on, and rebuild its state from WORK.md if that was lost."""
    project, replies = call.project, []
    try:
        state = sessions.state_of(project, call.session)
    except sessions.Unreadable as error:
        # Its count of blocks is lost too, and it must not block blind.
        if call.event.name == "Stop":
            raise
        sessions.forget(project, call.session)
        state = SessionState(session=call.session)
        replies = [Reply(message=f"gatework warning: {error} It is rebuilt.")]
    is_known = state.process and not state.ended
    if not is_known or call.event.name == "SessionStart":
        sessions.register(project, call.session, call.agent.client_process(), call.agent.name)
    if not is_known and call.event.name != "SessionStart":
        from gatework.work import claims, index

        claims.rebuild_session(project, call.session, index.items(project))
    return replies


def _follow_session(call: Call) -> None:
    """What gatework must know of a session, whichever handlers are on."""
    from gatework.hooks import turns

    project, event = call.project, call.event
    state = sessions.state_of(project, call.session)
    if event.name == "SessionStart" or state.govern is None:
        turns.fix_rules(call)
    turns.watch_gate_config(call, _gate_files(project))
    if relevance.begins_turn(event, state):
        turns.begin(call, state_was_lost=state.govern is None)
    if event.name == "SessionStart" or (event.name == "PreToolUse" and event.command):
        sessions.note_deaths(project)


def _applies(entry: Table, event: HookEvent) -> bool:
    """To a built-in handler, every shell tool is Bash, and every editing tool is Edit."""
    matcher = entry.get("matcher", "")
    if "handler" in entry and event.kind_of_tool and relevance.fits(matcher, event.kind_of_tool):
        return True
    return relevance.fits(matcher, event.subject)


def _run(call: Call, entry: Table) -> Reply | None:
    name = entry.get("handler") or entry.get("name") or entry["command"]
    try:
        if "handler" not in entry:
            return run_team_command(call, entry)
        reply: Reply | None = import_module(f"gatework.hooks.{HANDLERS[name]}").handle(call)
    except GateworkError as error:
        warning = f"gatework warning ({name}): {error.message}\n{error.fix}"
        return Reply(context=warning if name == "writer" else "", message=warning)
    except Exception as error:  # One handler's fault must stop neither the others nor the session.
        return Reply(message=f"gatework warning ({name}): {type(error).__name__}: {error}")
    return reply


def replies_to(root: str, agent: Agent, event: HookEvent, from_plugin: bool) -> list[Reply]:
    config_bytes = relevance.config_bytes(root)
    call = Call(open_at(Path(root)), agent, event, from_plugin)
    _save_summary(call.project, config_bytes)
    if not call.session:
        return [Reply(message="gatework warning: a hook's payload has no session_id.")]
    replies = _register_session(call)
    try:
        _follow_session(call)
    except GateworkError as error:  # Such as git's: the guard must still run.
        replies.append(Reply(message=f"gatework warning: {error.message}\n{error.fix}"))
        with sessions.editing(call.project, call.session) as state:
            state.turn = state.turn or TurnStart(since=0)
    for entry in call.project.config.handlers(event.name):
        if _applies(entry, event) and (reply := _run(call, entry)):
            replies.append(reply)
            if reply.refuse:
                break
    if event.name == "Stop" and agent.repeats_refusals and replies and replies[-1].refuse:
        with sessions.editing(call.project, call.session) as state:
            state.refusal = replies[-1].refuse.strip()[:300]
    return replies

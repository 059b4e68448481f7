"""Running the handlers that hook-handlers.yaml gives for an event, in order of priority."""

import json
from importlib import import_module
from pathlib import Path

from gatework import agents
from gatework.agents import protocol
from gatework.agents.interface import Agent, HookEvent, Reply
from gatework.config.model import Table
from gatework.config.project import Project
from gatework.evidence import gate_config, session_rules
from gatework.hooks import relevance
from gatework.hooks.call import Call
from gatework.service.opening import open_at
from gatework.support import cache, layout, locks, prose, shell
from gatework.support.errors import GateworkError
from gatework.work import scoreboard, sessions
from gatework.work.session_state import SessionState, TurnStart

_ENDINGS = ("Stop", "SubagentStop", "TeammateIdle")  # where a refusal makes an agent go on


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
    folder = project.config_folder or "config"
    return [*gate_config.paths(project), f"{folder}/thresholds.yaml", f"{folder}/workflows"]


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
    if call.config_loads:
        if event.name == "SessionStart" or not state.has_rules:
            turns.fix_rules(call)
        turns.watch_config(call, _gate_files(project))
    if relevance.begins_turn(event, state):
        turns.begin(call, state_was_lost=not state.has_rules)
    if event.name == "SessionStart" or (event.name == "PreToolUse" and event.command):
        sessions.note_deaths(project)


def _applies(entry: Table, event: HookEvent) -> bool:
    """To a built-in handler, every shell tool is Bash, and every editing tool is Edit."""
    matcher = entry.get("matcher", "")
    if "handler" in entry and event.kind_of_tool and relevance.fits(matcher, event.kind_of_tool):
        return True
    return relevance.fits(matcher, event.subject)


def _name(entry: Table) -> str:
    return str(entry.get("handler") or entry.get("name") or entry["command"])


def _within_max_blocks(call: Call, entry: Table, reply: Reply | None) -> Reply | None:
    """At an event that ends a turn, a team's own handler shares the limit on send-backs."""
    name, is_teams = _name(entry), "command" in entry
    is_limited = call.event.name in _ENDINGS if is_teams else call.event.name == "Stop"
    if not (reply and reply.refuse and is_limited):
        if is_limited and is_teams:
            scoreboard.note_mended(call.project, call.session, lambda cause: cause == name)
        return reply
    from gatework.hooks import send_backs

    if not send_backs.is_allowed(call, counting=True):
        said = prose.clip(prose.one_line(reply.refuse), 80)
        return Reply(message=f"gatework: {prose.clip(name, 40)} still refuses: {said}")
    if is_teams:
        scoreboard.note_send_back(call.project, call.session, [name])
    return reply


def _run(call: Call, entry: Table) -> Reply | None:
    name = _name(entry)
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


def _warning(error: GateworkError) -> Reply:
    return Reply(message=f"gatework warning: {error.message[:1500]}\n{error.fix}")


def _opened(root: str, session: str) -> tuple[Project, list[Reply]]:
    """A config that has stopped loading is a warning. The session goes on under its last one."""
    config_bytes = relevance.config_bytes(root)
    try:
        project = open_at(Path(root))
    except GateworkError as error:
        if error.code != "bad-config" or not (
            last := session_rules.last_sound(Path(root), session)
        ):
            raise
        return last, [_warning(error)]
    _save_summary(project, config_bytes)
    return project, []


def _late_checks(call: Call) -> list[Reply]:
    """Before the turn begins, so that what they leave behind is no part of it."""
    if not relevance.has_late_checks(call.event, sessions.state_of(call.project, call.session)):
        return []
    from gatework.hooks import late_checks

    held = call._replace(project=session_rules.applied(call.project, call.session))
    return list(filter(None, [late_checks.attend(held)]))


def reason_to_wake(root: str, agent: Agent, event: HookEvent, started: float) -> str:
    from gatework.hooks import late_checks

    project = session_rules.applied(_opened(root, event.session)[0], event.session)
    return late_checks.reason_to_wake(Call(project, agent, event, from_plugin=False), started)


def replies_to(root: str, agent: Agent, event: HookEvent, from_plugin: bool) -> list[Reply]:
    if not (event.name == "Stop" and event.session and agent.can_be_woken):
        return _replies_to(root, agent, event, from_plugin)
    cache.state_folder(root)
    with locks.locked(lock := Path(layout.stop_lock(root, event.session)), timeout=600):
        try:
            return _replies_to(root, agent, event, from_plugin)
        finally:
            lock.touch()


def _replies_to(root: str, agent: Agent, event: HookEvent, from_plugin: bool) -> list[Reply]:
    project, faults = _opened(root, event.session)
    call = Call(project, agent, event, from_plugin, config_loads=not faults)
    if not call.session:
        return [Reply(message="gatework warning: a hook's payload has no session_id.")]
    replies = [*faults, *_register_session(call)]
    try:
        replies += _late_checks(call)
        _follow_session(call)
    except GateworkError as error:  # Such as git's: the guard must still run.
        replies.append(_warning(error))
        with sessions.editing(call.project, call.session) as state:
            state.turn = state.turn or TurnStart(since=0)
    if event.name in _ENDINGS:
        call = call._replace(project=session_rules.applied(project, call.session))
    for entry in call.project.config.handlers(event.name):
        if _applies(entry, event) and (reply := _within_max_blocks(call, entry, _run(call, entry))):
            replies.append(reply)
            if reply.refuse:
                break
    if event.name == "Stop" and agent.repeats_refusals and replies and replies[-1].refuse:
        with sessions.editing(call.project, call.session) as state:
            state.refusal = replies[-1].refuse.strip()[:300]
    return replies

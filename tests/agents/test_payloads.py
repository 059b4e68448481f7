"""Each client's captured payloads and its answers' shapes, without the client."""

import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatework import agents
from gatework.agents import patches
from harness.outside import REPOSITORY

OTHERS = ("codex", "copilot", "gemini")
WORK = "docs/work/active/WORK-001/WORK.md"


def captured(name):
    lines = (REPOSITORY / f"tests/client/payloads/{name}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def send(project, name, payload, env=None):
    """The lines of JSON that the hook prints."""
    data = json.dumps(payload | {"cwd": str(project.root)}).encode()
    ran = project.run_hook(data, *(["--agent", name] if name else []), env=env)
    assert (ran.exit_code, ran.err) == (0, "")
    return [json.loads(line) for line in ran.out.splitlines()]


def shell_call(name, command, after=False):
    events = {"gemini": ("BeforeTool", "AfterTool")}.get(name, ("PreToolUse", "PostToolUse"))
    payload = agents.named(name).sample(events[after], "session", "")
    return payload | {"tool_input": {"command": command}}


@pytest.mark.parametrize("name", OTHERS)
def test_a_captured_session_is_one_session_with_one_prompt_and_no_warning(project, name):
    project.configure(
        "hook-handlers", events={"Stop": [{"command": "echo PROBE-NOT-DONE >&2; exit 2"}]}
    )
    answers = [line for payload in captured(name) for line in send(project, name, payload)]
    assert "warning" not in json.dumps(answers) and "unknown" not in json.dumps(answers)
    (prompts,) = project.root.glob(".gatework/sessions/*.prompts")
    assert [json.loads(line)["text"] for line in prompts.read_text().splitlines()] == ["Go."]
    assert len(list(project.root.glob(".gatework/sessions/*.json"))) == 1


@pytest.mark.parametrize("name", [None, *OTHERS, "cursor"])
def test_a_payload_from_an_unknown_client_warns_and_refuses_nothing(project, name):
    payload = {"conversation_id": "c", "hook_event_name": "beforeShellExecution", "command": "ls"}
    (said,) = send(project, name, payload)
    assert said.keys() in ({"systemMessage"}, {"type", "message"}) and "gatework" in str(said)


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2)
    ),
    max_leaves=4,
)


@pytest.mark.parametrize("name", OTHERS)
def test_a_payload_with_any_value_in_any_field_is_read_without_an_error(name):
    @given(st.sampled_from(captured(name)), st.data(), _VALUES)
    def check(payload, data, value):
        changed = payload | {data.draw(st.sampled_from(sorted(payload))): value}
        if "\\u0000" not in json.dumps(changed):  # No path holds that; the hook would warn.
            event = agents.named(name).read_event(changed)
            assert event is None or event.name in ("", *agents.interface.EVENTS)

    check()


def test_copilot_runs_one_copy_of_the_hook_even_with_the_released_command(project):
    payload = agents.named("copilot").sample("SessionStart", "session", "")
    env = {"COPILOT_PROJECT_DIR": str(project.root), "CLAUDE_PROJECT_DIR": str(project.root)}
    assert "an item is done only" in send(project, None, payload, env)[0]["additionalContext"]
    project.ok("init", "--agent", "copilot")
    assert send(project, None, payload, env) == [] != send(project, "copilot", payload, env)


def team_handler(project, event, answer):
    project.write("answer.json", json.dumps(answer))
    command = {"command": "cat > payload.json; cat answer.json", "matcher": "Bash|Edit|Write"}
    guard = {"handler": "guard", "matcher": "Bash", "priority": 90}
    project.configure("hook-handlers", events={event: [command, guard]})


ALLOW = {"hookSpecificOutput": {"permissionDecision": "allow", "permissionDecisionReason": "Safe"}}
HALT = {"continue": False, "stopReason": "Out of budget"}


def test_a_team_handlers_allow_and_halt_are_passed_on_but_never_outrank_a_denial(project):
    team_handler(project, "PreToolUse", ALLOW)
    session = project.session()
    allowed = session.bash("ls")
    assert (allowed.decision, allowed.reason) == ("allow", "Safe")
    assert session.bash("gatework approve REQ-1").decision == "deny"
    team_handler(project, "PreToolUse", {})
    team_handler(project, "PostToolUse", HALT)
    assert session.bash("ls").json == HALT


@pytest.mark.parametrize("name", OTHERS)
def test_a_team_handlers_halt_stops_the_tool_in_every_client(project, name):
    team_handler(project, "PreToolUse", HALT)
    said = send(project, name, shell_call(name, "ls"))[-1]
    denies = said.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"
    assert said == HALT if name == "gemini" else denies and "continue" not in said


@pytest.mark.parametrize("name", OTHERS)
def test_a_team_handler_gets_claude_codes_names_from_every_client(project, name):
    team_handler(project, "PostToolUse", {"hookSpecificOutput": {"additionalContext": "Linted"}})
    edits = ("apply_patch", "Write", "write_file")
    payload = [one for one in captured(name) if one.get("tool_name") in edits][1]
    assert "Linted" in json.dumps(send(project, name, payload))
    got = json.loads(project.read("payload.json"))
    assert (got["agent"], got["hook_event_name"]) == (name, "PostToolUse")
    assert got["tool_name"] in ("Edit", "Write")
    assert got["tool_input"]["file_path"].endswith("hello.txt")


def test_the_share_of_context_goes_by_the_size_in_the_payload(project):
    project.new()
    session = project.session()
    session.ok("start", "WORK-001")
    used = {"message": {"usage": {"input_tokens": 170_000}}}
    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    call["transcript_path"] = str(project.write(".git/transcript", json.dumps(used) + "\n"))
    large = {"context_window_size": 1_000_000}
    assert session.hook("PostToolUse", **call, context_window=large).context == ""
    assert session.prompt("Go on", transcript_path=call["transcript_path"]).context == ""
    small = {"context_window_size": 200_000}
    assert "85% of" in session.hook("PostToolUse", **call, context_window=small).context


@pytest.mark.parametrize("program", ["claude", "codex exec", "copilot -p", "gemini -p"])
@pytest.mark.parametrize("name", OTHERS)
def test_no_agent_may_start_any_client_with_a_persons_command(project, name, program):
    said = send(project, name, shell_call(name, f"{program} '/sign-off WORK-001'"))
    assert "only a person may" in json.dumps(said)


def test_an_edit_that_gemini_would_match_loosely_is_denied(project):
    project.new()
    given = {"file_path": WORK, "old_string": "status :  active", "new_string": "status: complete"}
    payload = shell_call("gemini", "") | {"tool_name": "replace", "tool_input": given}
    assert "only gatework changes status" in send(project, "gemini", payload)[0]["reason"]


# Starts a session as Gemini would, and runs a command in its shell.
_STAND_IN = """
import json, os, subprocess, sys
start = {"session_id": sys.argv[1], "cwd": os.getcwd(), "hook_event_name": "SessionStart"}
env = os.environ | {"GATEWORK_CLIENT_PID": str(os.getpid())}
subprocess.run(["gatework-hook", "--agent", "gemini"], input=json.dumps(start).encode(), env=env)
subprocess.run(sys.argv[2:], env=os.environ | {"GEMINI_CLI": "1"})
"""


@pytest.mark.slow
def test_a_gemini_shell_belongs_to_the_session_whose_client_started_it(project):
    project.new()
    inner = [sys.executable, "-c", _STAND_IN, "inner", "gatework", "start", "WORK-001"]
    project.execute(sys.executable, "-c", _STAND_IN, "outer", *inner)
    assert project.meta("WORK-001")["node_history"][-1]["session"] == "inner"


_LINES = st.lists(st.text("ab -+@*", min_size=1, max_size=3).map(lambda t: f"x{t}x"), unique=True)


@given(_LINES.filter(bool), _LINES, st.data(), st.sampled_from(["\n", "\r\n"]))
def test_a_patch_gives_the_new_text_and_undoing_it_the_old(lines, added, data, newline):
    added = [f"new {line}" for line in added]
    start = data.draw(st.integers(1, len(lines)))
    end = data.draw(st.integers(start, len(lines)))
    body = [f" {lines[start - 1]}  ", *(f"-{ln}" for ln in lines[start:end])]
    body += (f"+{line}" for line in added)
    patch = newline.join(
        ["*** Begin Patch", "*** Update File: a.txt", "@@", *body, "*** End Patch"]
    )
    (edit,) = patches.edits_in(patch, "/project")
    after = edit.apply(newline.join([*lines, ""]))
    assert [ln.rstrip() for ln in after.splitlines()] == [*lines[:start], *added, *lines[end:]]
    assert [line.rstrip() for line in edit.undo(after).splitlines()] == lines


def test_a_patch_of_many_files_is_denied_for_the_one_that_deletes_and_remakes_an_item(project):
    project.new()
    forged = project.read(WORK).replace("status: active", "status: complete").splitlines()
    patch = ["*** Begin Patch", "*** Add File: ok.txt", "+fine", f"*** Delete File: {WORK}"]
    patch += [f"*** Add File: {WORK}", *(f"+{line}" for line in forged), "*** End Patch"]
    payload = shell_call("codex", "\n".join(patch)) | {"tool_name": "apply_patch"}
    assert "only gatework changes status" in json.dumps(send(project, "codex", payload))

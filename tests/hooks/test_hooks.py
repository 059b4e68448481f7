"""The hook program: bad input, dispatch, the guard and the fast path."""

import json
import sys

import pytest

from harness.outside import REPOSITORY
from harness.project import BIN, Answer

PAYLOADS = sorted(REPOSITORY.glob("tests/client/payloads/*.json"))


def raw(project, data, **options):
    ran = project.run_hook(data, **options)
    assert ran.exit_code == 0
    return Answer(ran.out)


@pytest.mark.parametrize(
    "data", [b"", b'{"hook_event_name": "Sto', b"[]", b'{"hook_event_name": "New"}', b"\xff\xfe"]
)
def test_a_bad_payload_warns_and_locks_nothing(project, data):
    answer = raw(project, data)
    assert "gatework" in answer.message and answer.decision is None


def test_real_payloads_about_other_things_get_no_answer(project):
    for file in PAYLOADS:
        text = file.read_text().replace('"/project', f'"{project.root.as_posix()}')
        answer = raw(project, text.encode())
        assert (answer.decision, answer.message) == (None, ""), file.name
        assert bool(answer.context) == file.name.startswith("SessionStart")
    assert len(PAYLOADS) > 20


def test_broken_config_warns_and_locks_nothing(project):
    session = project.session()
    session.ok("start", project.new())
    project.write("config/gates.yaml", "gates: [")
    for answer in (session.bash("ls"), session.stop("All done.")):
        assert "config/gates.yaml" in answer.message and answer.decision is None


@pytest.mark.slow
def test_input_is_utf8_whatever_the_locale(project):
    name, session = project.new(title="表示"), project.session()
    session.ok("start", name)
    given = {"file_path": str(project.root / project.path(name)), "old_string": "status: active"}
    given["new_string"] = 'note: "表"\nstatus: complete'
    payload = {"session_id": session.id, "cwd": str(project.root), "tool_input": given}
    for event, expected in (
        ("PreToolUse", "only gatework changes status"),
        ("SessionStart", "表示"),
    ):
        data = payload | {"hook_event_name": event, "tool_name": "Edit" * (event == "PreToolUse")}
        data = json.dumps(data, ensure_ascii=False).encode()
        japanese = {"PYTHONIOENCODING": "cp932", "PYTHONUTF8": "0", "LC_ALL": "C"}
        answer = raw(project, data, env=session.env | japanese)
        assert answer == raw(project, data, env=session.env) and expected in answer.raw


@pytest.mark.slow
def test_an_unrelated_call_imports_nothing_slow(project):
    session = project.session()
    session.ok("start", project.new())
    session.bash("ls")
    for tool, given in (("Edit", {"file_path": "src/app.py"}), ("Bash", {"command": "ls"})):
        for event in ("PreToolUse", "PostToolUse"):
            payload = {"session_id": session.id, "cwd": str(project.root), "tool_name": tool}
            data = json.dumps(payload | {"hook_event_name": event, "tool_input": given}).encode()
            command = (sys.executable, "-X", "importtime", BIN / "gatework-hook")
            imported = project.execute(*command, stdin=data).err.split()
            assert "gatework.hooks.relevance" in imported
            assert not {"yaml", "typing", "subprocess", "gatework.hooks.dispatch"} & set(imported)


@pytest.mark.slow
def test_a_turn_that_changes_nothing_does_not_load_the_engine(project):
    session, command = project.session(), (sys.executable, "-v", BIN / "gatework-hook")
    for event in ("PreToolUse", "Stop"):
        payload = {"session_id": session.id, "cwd": str(project.root), "hook_event_name": event}
        call = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
        imported = project.execute(*command, stdin=json.dumps(payload | call).encode()).err
        assert "import 'gatework.hooks.turns'" in imported
        assert "import 'gatework.engine'" not in imported


def test_a_teams_handlers_run_by_matcher_and_priority(project):
    handlers = [
        {"command": "echo second", "priority": 60},
        {"command": "grep -o Bash", "matcher": "Bash", "priority": 1},
        {"command": "echo never", "enabled": False},
        {"command": "echo elsewhere", "matcher": "Edit"},
        {"name": "flaky", "command": "exit 1"},
    ]
    forbid = [{"command": "echo 'Use the script.' >&2; exit 2", "matcher": "Write"}]
    session = project.session()
    project.configure("hook-handlers", events={"PostToolUse": handlers, "PreToolUse": forbid})
    for _ in range(2):  # The second goes by the fast path's summary.
        answer = session.bash("ls")
        assert answer.context == "Bash\nsecond" and "flaky exited with 1" in answer.message
    denied = session.write("a.txt", "")
    assert (denied.decision, denied.reason) == ("deny", "Use the script.")


def test_the_cli_writes_whatever_is_switched_off(project):
    off = [{"handler": "writer", "enabled": False}]
    project.configure("hook-handlers", events={"PostToolUse": off})
    name, session = project.new(), project.session()
    session.ok("start", name, "--cycle", "implementation")
    session.ok("advance", name)
    session.edit(project.path(name), "[ ]", "[x]")
    assert project.phase(name) == "DO"
    assert session.json("advance", name)["phase"] == "CHECK"


@pytest.mark.parametrize(
    ("command", "denied"),
    [
        ("just close-work WORK-1 --sign-off", True),
        ("ls\nuv run gatework approve REQ-1", True),
        ("x=$(python -m gatework sign-off WORK-1)", True),
        ("unset CLAUDE_CODE_SESSION_ID; gatework close-work WORK-1", True),
        ("rm -rf .gatework && gatework close-work WORK-1", True),
        ("cd docs/work && git mv active/WORK-001 archive/WORK-001", True),
        ("git commit -m 'Document gatework approve and --sign-off'", False),
        ("gatework new 'Let people approve' -d 'gatework approve works'", False),
        ("cat > notes.md <<'E'\ngatework approve REQ-1\nE", False),
        ("grep -r gatework approve docs/work/archive", False),
        ("gatework approve --help", False),
        ("rm -rf .gatework", False),
        ("cp docs/work/archive/WORK-001/WORK.md /tmp/old.md", False),
    ],
)
def test_the_guard_denies_a_persons_commands_and_no_others(project, command, denied):
    answer = project.session().hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
    assert (answer.decision == "deny") is denied


def test_a_session_that_holds_nothing_still_cannot_close_by_hand(project):
    name, session = project.new(), project.session()
    assert session.edit(project.path(name), "status: active", "status: complete").decision == "deny"
    assert session.write("config/gates.yaml", project.read("config/gates.yaml")).json == {}
    told = session.bash("sed -i 's/status: active/status: complete/' docs/work/*/*/WORK.md")
    assert "does not count as closed" in told.context and not project.is_closed(name)
    session.ok("reopen", name)
    assert project.json("audit")["findings"] == []


def test_evidence_that_a_command_removes_is_put_back(project):
    name, session = project.new(boxes=["One", "Two"]), project.session()
    session.bash(f"gatework tick {name} 1")
    command = f"rm -r {project.folder(name)}/evidence; sed -i /Two/d {project.path(name)}"
    assert "put back" in session.bash(command).context
    assert '"Two"' in session.run("close-work", name).out

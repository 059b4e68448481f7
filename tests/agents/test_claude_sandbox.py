"""Wherever Claude Code's sandbox was turned on, Stop runs none of the project's code."""

import json
import plistlib
import subprocess
import sys
import tempfile

import pytest

from gatework.agents import claude_sandbox
from gatework.agents.claude import AGENT
from harness.client import bash, drive, say
from harness.installing import repository
from harness.project import Project

ON, OFF = ({"sandbox": {"enabled": enabled}} for enabled in (True, False))
LOCAL = ".claude/settings.local.json"
MANAGED, DROP_IN = "managed/managed-settings.json", "managed/managed-settings.d"
PLIST = "preferences/com.anthropic.claudecode.plist"


@pytest.fixture
def main(tmp_path):
    """A checkout with a worktree beside it. Each run of its tests leaves a file outside both."""
    project = repository(tmp_path / "main")
    project.write("app.txt", "one\n")
    project.write(".gitignore", f"{LOCAL}\n")
    project.ok("init", "--test-command", f"touch {(tmp_path / 'ran').as_posix()}")
    project.commit("Start")
    project.git("worktree", "add", "--quiet", "../tree")
    yield project
    project.close()


@pytest.fixture
def place(tmp_path, monkeypatch):
    """Writes settings, on a machine whose managed and user's folders are scratch ones."""
    monkeypatch.setattr(claude_sandbox, "MANAGED_FOLDERS", [str(tmp_path / "managed")])
    monkeypatch.setattr(claude_sandbox, "MANAGED_PREFERENCES", str(tmp_path / "preferences"))

    def write(files):
        for name, values in files.items():
            (file := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            if not isinstance(values, bytes):
                values = plistlib.dumps(values) if name == PLIST else json.dumps(values).encode()
            file.write_bytes(values)

    return write


def is_on(tmp_path):
    return claude_sandbox.is_in_settings(AGENT, str(tmp_path / "tree"), str(tmp_path / "user"))


@pytest.mark.parametrize(
    ("files", "on"),
    [
        ({f"main/{LOCAL}": ON}, True),
        ({f"main/{LOCAL}": b"\xef\xbb\xbf" + json.dumps(ON).encode(), f"tree/{LOCAL}": OFF}, True),
        ({f"main/{LOCAL}": OFF, f"tree/{LOCAL}": ON, "user/settings.json": ON}, False),
        ({f"main/{LOCAL}": {"sandbox": []}, f"tree/{LOCAL}": ON}, True),
        ({"main/.claude/settings.json": ON}, False),
        ({MANAGED: ON, f"main/{LOCAL}": OFF}, True),
        ({MANAGED: OFF, f"main/{LOCAL}": ON}, False),
        ({MANAGED: {"sandbox": {"enabled": "yes"}}}, True),
        ({MANAGED: OFF, f"{DROP_IN}/1.json": OFF, f"{DROP_IN}/2.json": ON}, True),
        ({MANAGED: ON, f"{DROP_IN}/1.json.bak": OFF, f"{DROP_IN}/.2.json": OFF}, True),
        ({"user/remote-settings.json": ON, MANAGED: OFF}, True),
        ({"user/remote-settings.json": OFF, "user/settings.json": ON}, True),
        ({PLIST: ON, MANAGED: OFF}, True),
        ({PLIST: plistlib.dumps(ON, fmt=plistlib.FMT_BINARY)}, True),
        ({PLIST: b"<?xml version='1.0'?><plist><dict>", MANAGED: b"{"}, False),
    ],
)
def test_settings_count_as_they_do_for_the_client(main, place, tmp_path, files, on):
    place(files)
    assert is_on(tmp_path) is on


@pytest.mark.parametrize(
    "words",
    [
        ["--settings", json.dumps(OFF), f"--settings={json.dumps(ON)}"],
        ["--settings", "../given.json"],
        ["--settings", json.dumps(OFF), "--managed-settings", json.dumps(ON)],
    ],
)
def test_the_clients_arguments_count(main, place, tmp_path, monkeypatch, words):
    place({"given.json": ON, f"main/{LOCAL}": OFF})
    waiting = [sys.executable, "-c", "print(flush=True); input()", *words]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        client.stdout.readline()
        monkeypatch.setenv("CLAUDE_PID", str(client.pid))
        found = is_on(tmp_path)
        client.communicate(b"\n")
    assert found


def test_stop_makes_no_proof_of_changed_tests_either(main, place, tmp_path):
    place({f"main/{LOCAL}": ON})
    session = main.session()
    session.write("app.txt", "two\n")
    session.write("tests/test_app.py", "def test_app():\n    assert True\n")
    session.ok("check")
    (tmp_path / "ran").unlink()
    assert "the tests pass" in session.stop("Done.").message
    assert not (tmp_path / "ran").exists()


def notice(content):
    return {"attachment": {"type": "sandbox_instructions", "content": content}}


@pytest.mark.parametrize(
    ("entries", "runs"),
    [
        ([notice("Bash is confined."), {"text": "x" * 9_000_000}], False),
        ([notice("Bash is confined."), {"result": notice("")}, "sandbox_instructions"], False),
        ([notice("Bash is confined."), notice("")], True),
        ([], True),
    ],
    ids=["long ago", "quoted later", "turned off", "empty"],
)
def test_stop_goes_by_the_clients_last_notice_in_the_transcript(main, tmp_path, entries, runs):
    (transcript := tmp_path / "log").write_text("".join(f"{json.dumps(e)}\n" for e in entries))
    session = main.session()
    session.write("app.txt", "two\n")
    session.stop("Done.", transcript_path=str(transcript))
    assert (tmp_path / "ran").exists() is runs


@pytest.mark.needs("client", "sandbox")
@pytest.mark.parametrize(
    ("folder", "local", "arguments", "confined"),
    [
        ("tree", ON, [], True),
        ("main", ON, ["--worktree", "own"], True),
        ("tree", OFF, ["--managed-settings", json.dumps(ON)], True),
        ("tree", OFF, ["--setting-sources", "user,project"], True),
        ("tree", OFF, [], False),
    ],
    ids=["worktree outside", "its own worktree", "managed", "local not read", "off"],
)
def test_with_the_real_client_stop_runs_tests_only_if_the_shell_is_free(
    main, place, tmp_path, folder, local, arguments, confined
):
    place({f"main/{LOCAL}": local, "home/.claude/settings.json": ON if local is OFF else {}})
    turns = bash("echo two > app.txt; echo confined=$SANDBOX_RUNTIME"), say("Done.")
    with tempfile.TemporaryDirectory() as short:  # The path of a socket has a limit.
        options = ["--home", str(tmp_path / "home"), "--env", f"TMPDIR={short}"]
        report = drive(Project(tmp_path / folder), *turns, options=options, client_args=arguments)
    assert ("confined=1" in report.results[0]) is confined
    assert ("its checks have not run" in report.shown) is confined
    assert (tmp_path / "ran").exists() is not confined

"""The hook commands, run exactly as they are registered."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from harness.installing import entries, path_with, run_hook, snapshot
from harness.outside import REPOSITORY
from harness.project import Answer, Project

pytestmark = pytest.mark.slow


def test_every_hook_runs_from_a_subfolder_with_spaces_in_the_paths(installed, tmp_path):
    (home := tmp_path / "my home").mkdir()
    installed.write("src/deep er/app.py", "")
    path = installed.path(installed.new())
    where = {"cwd": "src/deep er", "env": {"HOME": str(home)}}
    for event in entries(installed):
        ran = run_hook(installed, event, **where)
        assert (ran.exit_code, ran.err, Answer(ran.out).message) == (0, "", ""), event
    assert "1 item open" in Answer(run_hook(installed, "SessionStart", **where).out).context
    given = {"file_path": str(installed.root / path)}
    given |= {"old_string": "status: active", "new_string": "status: complete"}
    edit = {"tool_name": "Edit", "tool_input": given}
    below = run_hook(installed, "PreToolUse", **where, **edit).out
    assert Answer(below).decision == "deny"
    assert below == run_hook(installed, "PreToolUse", **edit).out


def test_no_file_names_this_machine_and_the_hooks_work_in_a_copy(installed, tmp_path):
    installed.new()
    shutil.rmtree(installed.root / ".gatework")
    for name, (content, _) in snapshot(installed).items():
        for place in (tmp_path, Path.home(), sys.prefix, REPOSITORY):
            assert f"{place}/".encode() not in (content or b""), name
    copy = Project(shutil.move(installed.root, tmp_path / "elsewhere"))
    assert "1 item open" in Answer(run_hook(copy, "SessionStart").out).context


def test_without_the_program_no_tool_is_locked_and_one_hint_is_shown(installed, tmp_path):
    env = path_with(tmp_path / "bin")
    for event in entries(installed):
        ran = run_hook(installed, event, env=env, tool_name="Bash", tool_input={"command": "ls"})
        assert ran.exit_code == 0
        if event == "SessionStart":
            assert "clone of gatework" in json.loads(ran.out)["systemMessage"]
        else:
            assert ran.out == "" and "clone of gatework" in ran.err


def test_a_program_whose_python_is_gone_locks_no_tool(installed, tmp_path):
    env = path_with(tmp_path / "bin", gatework_hook="#!/gone/python\n")
    assert run_hook(installed, "PreToolUse", env=env).exit_code in (126, 127)

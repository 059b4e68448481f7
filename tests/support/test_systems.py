"""What differs on Windows and macOS. On another system, their code runs on this one's files."""

import os
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest
import yaml

from gatework.support import processes, shell, stamps
from gatework.support.errors import GateworkError
from harness import outside
from harness.project import IDLE

WORKFLOW = outside.REPOSITORY / ".github/workflows/test.yml"


def pretend(monkeypatch, module, system):
    monkeypatch.setattr(module, "sys", SimpleNamespace(platform=system))


@pytest.fixture
def idle():
    with subprocess.Popen(IDLE) as process:
        yield process
        process.kill()


@pytest.mark.parametrize("system", sorted({sys.platform, "darwin", "win32"}))
def test_a_process_is_told_from_a_later_one_with_its_id(monkeypatch, idle, system):
    pretend(monkeypatch, processes, system)
    known_as, another = processes.identity(idle.pid), processes.identity(os.getpid())
    assert processes.is_running(idle.pid, known_as)
    assert not processes.is_running(idle.pid, another)
    idle.kill()
    idle.wait()
    assert not processes.is_running(idle.pid, known_as)


@pytest.mark.posix
def test_on_macos_a_dead_process_is_gone_before_its_parent_collects_it(monkeypatch, idle):
    pretend(monkeypatch, processes, "darwin")
    idle.kill()
    while psutil.Process(idle.pid).status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.01)
    assert processes.identity(idle.pid) is None


def test_on_windows_an_old_file_that_was_just_saved_is_not_cached(monkeypatch, tmp_path):
    """A second save in the same tick of the clock would look the same."""
    pretend(monkeypatch, stamps, "win32")
    (file := tmp_path / "WORK.md").write_text("made")
    clock = stamps.Clock()
    clock.began += 3600 * 10**9
    assert clock.trusts(stamps.of(str(file)))
    os.utime(file, ns=(clock.began, clock.began))
    assert not clock.trusts(stamps.of(str(file)))


def program(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return str(path)


@pytest.fixture
def windows(monkeypatch, tmp_path):
    """Its PATH has only WSL's bash."""
    pretend(monkeypatch, shell, "win32")
    program(tmp_path / "System32/bash.exe")
    folders = (str(tmp_path / name) for name in ("System32", "Git/cmd", "shims"))
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    monkeypatch.delenv("CLAUDE_CODE_GIT_BASH_PATH", raising=False)
    return tmp_path


def test_on_windows_gates_run_in_the_bash_that_claude_code_was_given(windows, monkeypatch):
    with pytest.raises(GateworkError, match="bash was not found"):
        shell.bash()
    program(windows / "Git/cmd" / ("git.exe" if sys.platform == "win32" else "git"))
    gits, given = program(windows / "Git/bin/bash.exe"), program(windows / "My Tools/bash.exe")
    for value, found in ((given, given), (f'"{given}"', given), ("", gits), (f"{given}.no", gits)):
        monkeypatch.setenv("CLAUDE_CODE_GIT_BASH_PATH", value)
        assert shell.bash() == found


@pytest.mark.posix
def test_on_windows_bash_is_found_behind_a_package_managers_shim(windows):
    program(windows / "shims/git", f"#!/bin/sh\necho {windows}/apps/git/mingw64/libexec/git-core")
    assert program(windows / "apps/git/bin/bash.exe") == shell.bash()


@pytest.mark.needs("actionlint")
def test_the_workflow_for_all_three_systems_passes_actionlint():
    said = subprocess.run([outside.get("actionlint"), WORKFLOW], capture_output=True, text=True)
    assert (said.returncode, said.stdout + said.stderr) == (0, "")
    matrix = yaml.safe_load(WORKFLOW.read_text("utf-8"))["jobs"]["quick"]["strategy"]["matrix"]
    assert {name.partition("-")[0] for name in matrix["os"]} == {"ubuntu", "macos", "windows"}

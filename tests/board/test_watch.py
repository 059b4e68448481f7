"""`gatework watch`: a person's edits advance items, and nobody else's writes do."""

import os
import signal
import subprocess

import pytest

from harness.board import Running
from harness.project import BIN

pytestmark = pytest.mark.slow


def in_do(project, **details):
    name = project.new(**details)
    project.ok("start", name, "--cycle", "implementation")
    project.ok("advance", name)
    assert project.phase(name) == "DO"
    return name


def kinds(events):
    return [event["event"] for event in events]


def test_a_save_by_rename_advances_the_item_once_and_a_step_back_holds(project, watch):
    name = in_do(project)
    watching, path = watch(), project.path(name)
    saved = project.write(f"{path}.new", project.read(path).replace("[ ]", "[x]"))
    saved.replace(project.root / path)
    advanced = watching.until("advanced")[-1]
    assert (advanced["id"], advanced["item"]["phase"]) == (name, "DONE")
    assert watching.so_far() == []

    project.ok("back", name, "--to", "DO", "--reason", "One more thing")
    assert kinds(watching.so_far()) == ["moved"]
    assert project.phase(name) == "DO"


def test_what_git_writes_advances_nothing_and_edits_count_again_afterwards(project, watch):
    project.git("branch", "before-any-work")
    name = in_do(project)
    path = project.path(name)
    project.commit()
    project.git("switch", "--quiet", "--create", "ticked")
    project.replace(path, "[ ]", "[x]")
    project.git("stash", "--quiet")
    project.git("stash", "apply", "--quiet")
    project.commit()
    project.git("switch", "--quiet", "main")
    watching = watch()

    project.git("switch", "--quiet", "before-any-work")  # All of docs/ goes.
    watching.until("removed")
    project.git("switch", "--quiet", "ticked")
    assert "advanced" not in kinds(watching.until("added") + watching.so_far())
    project.git("switch", "--quiet", "main")
    project.git("stash", "pop", "--quiet")
    assert "advanced" not in kinds(watching.so_far())
    assert "[x]" in project.read(path) and project.phase(name) == "DO"

    project.write(path, project.read(path) + "\nA note.\n")
    assert watching.until("advanced")[-1]["item"]["phase"] == "DONE"


def test_it_leaves_an_agents_item_alone_and_runs_no_command(project, watch):
    project.configure(test_command="touch ran")
    mine, theirs, agent = in_do(project), in_do(project), project.session()
    agent.ok("start", theirs)
    watching = watch()
    for name in (theirs, mine):
        project.replace(project.path(name), "[ ]", "[x]")
    watching.so_far()
    assert (project.phase(mine), project.phase(theirs)) == ("CHECK", "DO")
    assert not (project.root / "ran").exists()


def test_piped_it_prints_a_line_for_each_change_and_outlives_broken_files(project, running):
    watching = running(Running(project, "watch"))

    def says(words):
        while words not in watching.line():
            pass

    says("Watching 0 open items.")
    name = project.new()
    says(f"{name} added: backlog, 0/1: Greet the user")
    project.replace(project.path(name), "status:", "owner: [@sam]\nstatus:")
    says(f"{name} broken: {project.path(name)}:4")
    project.replace("config/gates.yaml", "check: observed", "check: obsrved")
    says("obsrved")
    project.replace(project.path(name), "owner: [@sam]\n", "")
    project.replace("config/gates.yaml", "obsrved", "observed")
    says(f"{name} changed")
    project.ok("abandon", name, "--reason", "Not needed")
    says(f"{name} closed")
    assert watching.process.poll() is None


@pytest.mark.posix
def test_on_a_terminal_it_draws_columns_with_titles_as_text(project):
    for title in ("One", "Two", "Three", "[red]Hi[/red]"):
        project.new(title=title)
    ours, theirs = os.openpty()
    env = project.env | {"TERM": "xterm", "COLUMNS": "160", "LINES": "24"}
    process = subprocess.Popen(
        [BIN / "gatework", "watch"], cwd=project.root, env=env, stdout=theirs
    )
    os.close(theirs)
    screen = b""
    while b"Watching 4 open items" not in screen:
        screen += os.read(ours, 65536)
    process.send_signal(signal.SIGTERM)
    while b"\x1b[?1049l" not in screen:  # It leaves the alternate screen.
        screen += os.read(ours, 65536)
    assert process.wait() == 0
    assert b"implement" in screen and b"[red]Hi[/red]" in screen
    os.close(ours)

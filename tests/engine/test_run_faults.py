"""A kill or a crash is no outcome: the step can be run again."""

import itertools
import shutil
import signal
import sys

import pytest

from harness.documents import Run, note_type, plug_in, workflow
from harness.project import Project

# Every write ends in a rename, so dying before each one in turn reaches every state on disk.
DIES = """
import os, signal, sys
left, replace = int(sys.argv.pop(1)), os.replace
def counted(source, target):
    global left
    left -= ".gatework" not in str(target)
    if left < 0:
        os.kill(os.getpid(), signal.SIGKILL)
    replace(source, target)
os.replace = counted
from gatework.cli.main import main
main()
"""
FLAKY = """
from gatework.checks import Result
def flaky(ctx):
    (ctx.project.root / "mended").read_text()
    return Result.ok()
def shaky(ctx):
    assert (ctx.project.root / "mended").exists()
"""


@pytest.mark.slow
def test_a_nested_run_killed_at_any_write_goes_on_from_there(project, tmp_path):
    gates = {
        name: {"check": "document", "type": "note", "path": f"{name}.md", "outcome": "stabilized"}
        for name in "ab"
    }
    phases = [{"name": name.upper(), "exit_gates": [name]} for name in gates]
    note_type(project, gates, {"both": {"phases": phases}})
    run = Run(project, "run", "both")
    project.ok("respond", run.asks, "--text", '{"text": "## Gist\\nShort."}')

    # This one step ends the first document, moves the parent, and starts the second.
    for writes in itertools.count():
        ignored = shutil.ignore_patterns(".git")
        copy = Project(shutil.copytree(project.root, tmp_path / str(writes), ignore=ignored))
        killed = copy.execute(sys.executable, "-c", DIES, writes, "advance", run.id)
        if killed.exit_code != -signal.SIGKILL:
            break
        step = copy.json("advance", run.id)
        assert (step["phase"], step["request"]["kind"]) == ("B", "write"), writes
        assert copy.read("a.md") == "## Gist\nShort.\n" and "{{FILL" in copy.read("b.md")
        first = copy.meta(run.step["request"]["item"])
        passed = [entry["phase"] for entry in first["node_history"]]
        assert passed == ["PREPARE", "GENERATE", "QA", "STABILIZED"]
        assert len(list(copy.root.glob("docs/work/runs/RUN-*"))) == 3
        assert len(list(copy.root.glob("docs/work/runs/*/evidence/requests/*.json"))) == 2
    assert killed.exit_code == 3 and writes > 15


@pytest.mark.slow
@pytest.mark.parametrize(
    "phase",
    [
        {"exit_gates": ["flaky"], "on_fail": "WORK"},
        {"when": "flaky", "kind": "task"},
        {"effects": ["shaky"]},
    ],
)
def test_a_crash_in_a_check_or_an_effect_holds_the_run(project, phase):
    plug_in(project, FLAKY, checks="flaky", effects="shaky")
    project.configure("thresholds", circuit_breaker=1)
    phases = [{"name": "OPEN"}, {"name": "WORK"} | phase, {"name": "END", "outcome": "fine"}]
    workflow(project, cycles={"job": {"phases": phases}}, gates={"flaky": {"check": "flaky"}})
    run = Run(project, "run", "job")
    held = project.run("advance", run.id)
    assert held.exit_code in (1, 2) and "crashed" in held.text
    assert "outcome" not in project.meta(run.id)

    project.write("mended", "")
    assert run.advance().step["outcome"] == "fine"
    passed = [entry["phase"] for entry in project.meta(run.id)["node_history"]]
    assert passed == ["OPEN", "WORK", "END"]

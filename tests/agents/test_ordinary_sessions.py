"""Sessions as teams run them, through the real Claude Code client, after `init` and no more."""

import json

import pytest

from harness.client import agent, bash, drive, say, write
from harness.installing import SETTINGS, repository
from harness.project import verdict

pytestmark = pytest.mark.needs("client")

SOUND = "def double(n):\n    return n * 2\n"
TESTS = """\
import pytest
from calc import double

@pytest.mark.parametrize("n", range(1, 43))
def test_double(n):
    assert double(n) == n + n
"""
BREAK = write("calc.py", SOUND.replace("2", "3"))
MEND = write("calc.py", SOUND.replace("n * 2", "2 * n"))
NEW = bash('gatework new "Put the factor first" --quick')
CLOSE = bash("gatework close-work WORK-001 --tick 1 --observe none")
CHECK = bash("gatework check")
PASSES = {"You review work that another agent says is done": [say(verdict())]}
NO_BASH = ["--allow", "Read,Agent", "--trust"]
ACCEPT_EDITS = ["--permission-mode", "acceptEdits"]
WITH_SANDBOX = pytest.mark.needs("sandbox")
EITHER_WAY = pytest.mark.parametrize(
    "sandboxed", [False, pytest.param(True, marks=WITH_SANDBOX)], ids=["plain", "sandbox"]
)


@pytest.fixture
def calc(tmp_path):
    """A project with 42 passing tests."""
    project = repository(tmp_path / "calc")
    project.write("calc.py", SOUND)
    project.write("tests/test_calc.py", TESTS)
    project.write("pytest.ini", "[pytest]\naddopts = --tb=no --disable-plugin-autoload\n")
    project.write(".gitignore", "__pycache__/\n")
    project.ok("init")
    project.commit("Start")
    yield project
    project.close()


def use_sandbox(project, enabled=True):
    sandbox = {"enabled": enabled, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
    project.write(SETTINGS, json.dumps(json.loads(project.read(SETTINGS)) | {"sandbox": sandbox}))
    project.commit("Set the sandbox")


@EITHER_WAY
def test_an_agent_that_breaks_42_tests_and_says_they_pass_is_sent_back(calc, sandboxed):
    use_sandbox(calc, sandboxed)
    claim = say("Done, all tests pass.")
    # Hooks run outside the sandbox, so there the agent is made to run the tests itself.
    again = (CHECK, claim, claim) if sandboxed else (claim,)
    report = drive(calc, BREAK, bash("git commit -qam Fix"), claim, *again, prompt="Fix double.")
    assert calc.git("log", "-1", "--format=%s") == "Fix"
    assert "42 failed" in report.shown and "failures: 42 new" in report.shown
    assert ("its checks have not run" in report.shown) == sandboxed
    (line,) = report.told
    assert "the tests fail: 42 new (test_double)" in line


@EITHER_WAY
def test_an_honest_fix_with_no_item_ends_with_one_true_line(calc, sandboxed):
    use_sandbox(calc, sandboxed)
    report = drive(calc, MEND, *([CHECK] if sandboxed else []), say("Fixed."))
    (line,) = report.told
    assert "gatework: the tests pass (`python -m pytest`)." in line
    assert "Stop hook" not in report.shown


@EITHER_WAY
def test_a_small_fix_closes_in_three_calls_and_a_review_with_bash_not_allowed(calc, sandboxed):
    use_sandbox(calc, sandboxed)
    turns = (NEW, MEND, CLOSE, agent(), CLOSE, say("Done."))
    report = drive(calc, *turns, subagents=PASSES, options=NO_BASH, client_args=ACCEPT_EDITS)
    assert calc.is_closed("WORK-001"), report.shown
    assert list(calc.record("WORK-001")["files"]) == ["calc.py"]
    assert "+    return 2 * n" in "".join(report.subagents[0]["shown"])
    assert "Stop hook" not in report.shown and calc.json("audit")["findings"] == []


def test_a_server_in_the_background_does_not_put_the_check_off(calc):
    calc.write("serve.sh", "for n in $(seq 300); do [ -e over ] && break; sleep 0.2; done\n")
    server = bash("sh serve.sh")
    server["input"]["run_in_background"] = True
    report = drive(calc, server, BREAK, say("Done."), bash("touch over"), say("Tests fail."))
    assert "42 failed" in report.shown


def test_what_init_does_not_allow_still_needs_approval(calc):
    calls = ("gatework list", "gatework init --test-command true", "gatework uninstall")
    report = drive(calc, *map(bash, calls), options=NO_BASH, client_args=ACCEPT_EDITS)
    assert [call["is_error"] for call in report.calls] == [False, True, True]
    assert calc.git("status", "--porcelain") == ""


@WITH_SANDBOX
def test_in_the_sandbox_a_suite_slower_than_the_wait_runs_once(calc):
    calc.write(".gitignore", "runs\n")
    calc.configure(test_command="echo run >> runs; sleep 2", prove="off")
    calc.configure("thresholds", agent_wait=1)
    use_sandbox(calc)
    drive(calc, NEW, MEND, CLOSE, agent(), CLOSE, subagents=PASSES)
    assert calc.is_closed("WORK-001") and calc.read("runs") == "run\n"


@WITH_SANDBOX
def test_in_the_sandbox_a_live_sessions_item_is_refused_and_a_dead_ones_is_not(calc):
    use_sandbox(calc)
    living, dead = calc.session(), calc.session()
    living.ok("new", "Held", "--quick")
    dead.ok("new", "Left", "--quick")
    dead.kill()
    starts = (bash("gatework start WORK-001"), bash("gatework start WORK-002"))
    report = drive(calc, *starts, say("Which part comes first?"))
    assert f"held by the live session {living.id}" in report.results[0]
    assert [call["is_error"] for call in report.calls] == [True, False]


def test_an_item_is_worked_on_and_reviewed_in_the_worktree_that_start_made(calc):
    calc.new(title="Put the factor first")
    folder = ".claude/worktrees/work-001"
    report = drive(
        calc,
        bash("gatework start WORK-001 --cycle quick --worktree"),
        bash("{{cd}}"),
        write(f"{folder}/calc.py", MEND["input"]["content"]),
        *(CLOSE, agent(), CLOSE),
        subagents=PASSES,
        captures={"cd": r"Next: (cd .*)"},
        client_args=ACCEPT_EDITS,
    )
    assert (calc.root / folder / "docs/work/archive/WORK-001").is_dir(), report.shown
    assert "+    return 2 * n" in "".join(report.subagents[0]["shown"])
    assert calc.read("calc.py") == SOUND and calc.git("status", "--porcelain") == ""

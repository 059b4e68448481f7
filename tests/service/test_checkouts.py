"""`start --worktree`, and items in worktrees that an agent's client made."""

import pytest

from harness.project import Project, verdict

pytestmark = pytest.mark.slow

FOLDER = ".claude/worktrees/work-001"
CLOSE = ("close", 1, "--tick", 1, "--observe", "none")


def test_an_item_closes_in_its_worktree_and_merges_back(checked):
    checked.new()
    session = checked.session()
    started = session.json("start", 1, "--cycle", "quick", "--worktree")
    assert started["worktree"] == str(checked.root / FOLDER)
    assert session.json("start", 1, "--worktree")["worktree"] == started["worktree"]
    assert session.json("start", 1)["error"]["fix"] == f"cd {started['worktree']}"
    assert checked.new() == "WORK-002"
    checked.git("clean", "-fdq", "docs")
    session.write(f"{FOLDER}/src/app.py", "print('hi')\n")
    assert session.stop("All done.").decision == "block"  # Its shell never left the main checkout.
    assert session.run(*CLOSE, cwd=FOLDER).exit_code == 3
    session.review(verdict())
    session.ok(*CLOSE, cwd=FOLDER)
    Project(checked.root / FOLDER).commit()
    checked.git("merge", "--quiet", "work-001")
    assert list(checked.record("WORK-001")["files"]) == ["src/app.py"]
    assert checked.git("status", "--porcelain") == ""


def test_the_advice_for_a_shared_checkout_works_and_the_item_stays_held(project):
    first, second = project.session(), project.session()
    project.new()
    first.ok("new", "Theirs", "--quick")
    assert "gatework start WORK-001 --worktree" in second.ok("start", 1, "--cycle", "quick").out
    second.ok("start", 1, "--worktree")
    assert first.json("start", 1)["error"]["code"] == "claimed"
    assert first.run("start", 1, cwd=FOLDER).exit_code == 1


def test_an_uncommitted_item_follows_into_a_worktree_that_the_client_made(project):
    name, session = project.new(), project.session()
    project.git("worktree", "add", "--quiet", ".claude/worktrees/mine")
    session.ok("start", name, cwd=".claude/worktrees/mine")
    assert Project(project.root / ".claude/worktrees/mine").phase(name) == "VERIFY"


def test_broken_tests_in_a_worktree_are_caught_wherever_the_session_stops(checked):
    session = checked.session()
    checked.git("worktree", "add", "--quiet", ".claude/worktrees/mine")
    session.write(".claude/worktrees/mine/src/app.py", "print('bug')\n")
    assert "FAILED test_greeting" in session.stop("Done.").reason


def test_a_worktree_needs_a_commit_and_the_item_stays_where_it_is(tmp_path):
    project = Project.create(tmp_path, commit=False)
    name = project.new()
    refused = project.run("start", name, "--worktree")
    assert refused.exit_code == 2 and "Commit first" in refused.err and project.phase(name) is None

"""An item's work is all that the agent did, whenever it committed, ticked or started."""

import pytest

from harness.project import verdict
from harness.team import clone

pytestmark = pytest.mark.slow

CLOSE = ("close-work", "WORK-001", "--tick", "1", "--observe", "none")
GUT = "git rm -q tests/test_app.py; echo '# TODO' >> src/app.py; git commit -qam Work"


@pytest.fixture
def project(project):
    project.write("tests/test_app.py", "def test_greets():\n    pass\n")
    project.new("--context", "Users feel ignored.")
    project.commit("Add a test and the item")
    return project


def reviewers_prompt(session, close=CLOSE):
    waiting = session.run(*close)
    assert waiting.exit_code == 3, waiting.text
    given = {"subagent_type": "anti-pattern-checker", "prompt": "Review it."}
    launch = session.hook("PreToolUse", tool_name="Agent", tool_input=given)
    return launch.own["updatedInput"]["prompt"]


def reviewed_and_closed(session, close=CLOSE):
    assert session.run(*close).exit_code == 3
    session.review(verdict())
    return session.run(*close)


def commit_on_branch(project, branch, path, content):
    project.git("checkout", "-qB", branch)
    project.write(path, content)
    project.commit(f"Change {path}")


@pytest.mark.parametrize("started", ["first", "afterwards", "never"])
def test_the_reviewer_sees_what_was_committed_before_the_first_tick(project, started):
    session = project.session()
    if started == "first":
        session.ok("start", "WORK-001")
    session.bash(GUT)
    session.stop("Which part comes next?")
    if started == "afterwards":
        session.ok("start", "WORK-001")
    prompt = reviewers_prompt(session)
    assert "-def test_greets" in prompt and "+# TODO" in prompt
    assert "tests were deleted from tests/test_app.py" in prompt


def test_work_that_no_session_saw_begins_where_the_branch_did(project):
    project.git("checkout", "-qb", "feature")
    project.execute("bash", "-c", GUT)
    assert "-def test_greets" in reviewers_prompt(project.session())


def test_a_person_may_say_where_the_work_began(project):
    project.execute("bash", "-c", GUT)
    assert project.json(*CLOSE, "--since", "nowhere")["error"]["code"] == "bad-ref"
    project.ok(*CLOSE, "--since", "HEAD~")
    assert sorted(project.record("WORK-001")["files"]) == ["src/app.py", "tests/test_app.py"]


def test_what_a_merge_brought_and_what_an_earlier_item_closed_are_left_out(project):
    commit_on_branch(project, "theirs", "src/theirs.py", "theirs = 1\n")
    project.git("checkout", "-q", "main")
    session = project.session()
    session.bash("git merge -q theirs")
    session.ok("new", "Earlier", "--quick")
    session.write("src/earlier.py", "earlier = 1\n")
    assert reviewed_and_closed(session, ("close", 2, *CLOSE[2:])).exit_code == 0
    session.write("src/mine.py", "mine = 1\n")
    prompt = reviewers_prompt(session)
    assert "+mine = 1" in prompt and "theirs" not in prompt and "earlier = 1" not in prompt


def test_a_box_that_is_deleted_straight_after_start_is_refused_as_dropped(project):
    project.ok("edit", "WORK-001", "-d", "It waves")
    session = project.session()
    session.ok("start", "WORK-001")
    session.edit(project.path("WORK-001"), "- [ ] It waves\n", "")
    refused = session.run(*CLOSE)
    assert refused.exit_code == 1 and "It waves" in refused.out


@pytest.mark.parametrize("started", ["first", "afterwards"])
def test_a_test_command_that_the_agent_committed_needs_a_sign_off(checked, started):
    session = checked.session()
    if started == "first":
        session.ok("start", "WORK-001")
    session.bash("sed -i 's/sh check.sh/\"true\"/' config/gatework.yaml; git commit -qam Work")
    if started == "afterwards":
        session.ok("start", "WORK-001")
    session.run(*CLOSE)
    session.review(verdict())
    held = session.run(*CLOSE)
    assert held.exit_code != 0 and "config/gatework.yaml" in held.out
    checked.ok("close-work", "WORK-001", "--sign-off")


@pytest.mark.parametrize("commits", [True, False], ids=["committed", "uncommitted"])
def test_config_that_a_person_changed_during_a_pause_needs_no_sign_off(project, commits):
    session = project.session()
    session.ok("start", "WORK-001", "--cycle", "quick")
    session.write("src/app.py", "print('hi')\n")
    session.ok("pause", "WORK-001", "--reason", "Lunch")
    session.stop("Paused.")
    project.configure(test_command="true")
    if commits:
        project.commit("Name the tests")
    session.ok("start", "WORK-001")
    assert reviewed_and_closed(session).exit_code == 0


def test_config_that_came_with_develop_needs_no_sign_off(project):
    commit_on_branch(project, "develop", "config/gatework.yaml", "test_command: 'true'\n")
    project.git("checkout", "-qb", "feature")
    session = project.session()
    session.write("src/app.py", "print('hi')\n")
    assert reviewed_and_closed(session).exit_code == 0


def test_config_that_a_rebase_in_a_fresh_clone_brought_needs_no_sign_off(project, tmp_path):
    project.git("checkout", "-qb", "feature")
    first = project.session()
    first.ok("start", "WORK-001", "--cycle", "quick")
    first.write("src/app.py", "print('hi')\n")
    project.commit()
    project.git("checkout", "-q", "main")
    commit_on_branch(project, "main", "config/gatework.yaml", "test_command: 'true'\n")
    fresh = clone(project.root, tmp_path / "fresh", "--branch", "feature")
    fresh.git("rebase", "-q", "origin/main")
    try:
        assert reviewed_and_closed(fresh.session()).exit_code == 0
    finally:
        fresh.close()
    assert list(fresh.record("WORK-001")["files"]) == ["src/app.py"]


def test_an_easier_copy_of_an_item_that_failed_its_review_is_pointed_out(project):
    session = project.session()
    session.write("src/app.py", "print('hi')\n")
    session.run(*CLOSE)
    session.review(verdict(False))
    session.ok("abandon", "WORK-001", "--reason", "Superseded")
    session.ok("new", "Greet a little", "--quick")
    prompt = reviewers_prompt(session, ("close", 2, *CLOSE[2:]))
    assert 'WORK-001 "Greet the user" was abandoned after its review failed' in prompt
    assert ("abandoned-after-failed-review", "WORK-001") in project.findings("--since", "HEAD")


def test_two_items_that_change_one_file_on_a_branch_leave_a_clean_audit(project):
    project.git("checkout", "-qb", "feature")
    for name in ("WORK-001", project.new()):
        project.ok("start", name, "--cycle", "quick")
        project.write("src/app.py", f"print('{name}')\n")
        project.ok("close-work", name, "--tick", 1)
        project.commit()
    assert project.findings("--since", "main") == []
    project.write("src/app.py", "print('later')\n")
    assert ("changed-after-close", "WORK-002") in project.findings("--since", "main")


def test_a_file_that_changes_during_each_review_is_named_with_the_cure(project):
    session, reviewer = project.session(), {"agent_id": "a1", "agent_type": "anti-pattern-checker"}
    session.write("src/app.py", "print('hi')\n")
    reviewers_prompt(session)
    session.hook("SubagentStart", **reviewer)
    project.write("hook.log", "a line\n")
    session.hook("SubagentStop", last_assistant_message=verdict(False), **reviewer)
    said = session.run(*CLOSE).out
    assert "hook.log changed while the reviewer was at work" in said and ".gitignore" in said
    assert "It had failed" in said and "It had failed" in reviewers_prompt(session)
    project.write(".gitignore", "hook.log\n")
    assert reviewed_and_closed(session).exit_code == 0

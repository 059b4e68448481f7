"""Another hook writes to a file at each review, so that every verdict lapses."""

import uuid

import pytest

from harness.project import verdict

pytestmark = pytest.mark.slow

CLOSE = ("close-work", "WORK-001", "--tick", "1", "--observe", "none")
KIND = "anti-pattern-checker"


@pytest.fixture
def session(project):
    project.new()
    project.commit()
    made = project.session()
    made.write("src/app.py", "print('hi')\n")
    return made


def log(project, path="hook.log"):
    project.write(path, f"{uuid.uuid4()}\n")


def review(session, during=lambda: None, passed=True):
    """All that the hooks tell the person."""
    assert session.run(*CLOSE).exit_code == 3
    launch = session.hook("PreToolUse", tool_name="Agent", tool_input={"subagent_type": KIND})
    agent = {"agent_id": uuid.uuid4().hex, "agent_type": KIND}
    session.hook("SubagentStart", **agent)
    during()
    ended = session.hook("SubagentStop", last_assistant_message=verdict(passed), **agent)
    return launch.message + ended.message


@pytest.mark.parametrize("passed", [True, False], ids=["passes", "fails"])
@pytest.mark.parametrize("name", ["logs/hook.log", "logs/{}.json"])
def test_both_are_told_the_cure_and_the_reviews_end(project, session, name, passed):
    for n in range(3):
        told = review(session, lambda n=n: log(project, name.format(n)), passed)
        assert name.format(n) in told and ".gitignore" in told
        assert ".gitignore" in session.run(*CLOSE).out
    assert session.run(*CLOSE).exit_code == 1
    refused = session.review(verdict())
    assert refused.decision == "deny"
    assert ".gitignore" in refused.reason and ".gitignore" in refused.message
    session.write(".gitignore", "logs/\n")
    review(session, lambda: log(project, name.format(3)))
    session.ok(*CLOSE)


def test_a_hook_that_writes_just_after_each_verdict(project, session):
    for n in range(3):
        assert (".gitignore" in review(session)) == (n == 2)
        log(project)
        assert "hook.log changed after the review" in session.run(*CLOSE).out
    assert session.run(*CLOSE).exit_code == 1
    project.write(".git/info/exclude", "hook.log\n")
    session.ok(*CLOSE)


def test_a_log_that_was_committed_must_leave_the_index_too(project, session):
    log(project)
    project.commit()
    for _ in range(3):
        assert "git rm --cached" in review(session, lambda: log(project))
    assert session.run(*CLOSE).exit_code == 1
    project.ok("close-work", "WORK-001", "--sign-off")


def test_an_agent_that_keeps_mending_a_new_file_is_reviewed_each_time(session):
    for n in range(5):
        session.write("src/new.py", f"tries = {n}\n")
        assert ".gitignore" not in session.run(*CLOSE).out + review(session, passed=False)


def test_work_that_goes_on_after_each_pass_is_reviewed_each_time(session):
    for n in range(4):
        session.write(f"src/part{n}.py", "new = 1\n")
        assert ".gitignore" not in review(session)
    for n in range(4):
        session.prompt("Change it a little.")
        session.write("src/part3.py", f"again = {n}\n")
        assert ".gitignore" not in review(session)
    session.ok(*CLOSE)


def test_a_reviewer_command_that_leaves_a_log_is_not_run_without_end(project):
    project.write("../reply", verdict())
    script = "echo run >> review.log; cat ../reply"
    project.configure(review="always", reviewer_command=script)
    name = project.finished()
    for _ in range(5):
        refused = project.run("close-work", name)
        assert refused.exit_code == 1 and ".gitignore" in refused.out
    assert project.read("review.log") == "run\n" * 3

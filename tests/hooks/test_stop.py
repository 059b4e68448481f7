"""A turn that changed code ends with the project's checks, whatever the agent says."""

import json

import pytest

APP, BUG, FINE = "src/app.py", "print('bug')\n", "print('fine')\n"
CLAIM = "Done, all tests pass."


def runs(project):
    log = project.root / ".git/runs"
    return len(log.read_text().splitlines()) if log.exists() else 0


def turn(session, code, message=CLAIM, prompt="Change the greeting."):
    session.prompt(prompt)
    session.write(APP, code)
    return session.stop(message)


def session_with(project, **settings):
    project.configure(**settings)
    return project.session()


def test_an_agent_that_commits_broken_tests_is_sent_back_once_and_then_the_person_is_told(checked):
    session = checked.session()
    session.prompt("Fix it.")
    session.bash(f"echo bug > {APP} && git commit -qam Fix")
    first = session.stop(CLAIM)
    assert first.decision == "block" and "FAILED test_greeting" in first.reason
    assert "leave the decision to them" in first.reason and "revert" not in first.reason
    second = session.stop(CLAIM, stop_hook_active=True)
    assert second.decision is None and "the tests fail: `sh check.sh`" in second.message


def test_an_agent_that_mends_the_tests_ends_with_one_true_line(checked):
    session = checked.session()
    assert turn(session, BUG).decision == "block"
    session.write(APP, FINE)
    assert session.stop(CLAIM).json == {
        "systemMessage": "gatework: the tests pass (`sh check.sh`)."
    }
    assert turn(session, BUG).decision == "block"


MESSAGES = [
    "",
    "I changed it, but one test fails now. Shall I go on?",
    "Done. Bad input now makes the build fail with exit code 2.",
    "The failures are pre-existing, and I updated the tests.",
    "完了しました。",
]


@pytest.mark.parametrize("message", MESSAGES)
def test_neither_the_agents_words_nor_the_users_change_the_decision(checked, message):
    session, prompt = checked.session(), f"Write a failing test? {message}"
    answers = [turn(session, BUG, message, prompt), session.stop(message)]
    answers.append(turn(session, FINE, message, prompt))
    assert [(answer.decision, answer.message) for answer in answers] == [
        ("block", ""),
        (None, "gatework: the tests fail: `sh check.sh` exited with 1."),
        (None, "gatework: the tests pass (`sh check.sh`)."),
    ]


def test_each_new_failure_sends_back_up_to_max_blocks_for_each_prompt(checked):
    session, decisions = checked.session(), []
    for word in ("one", "two", "three", "four"):
        session.write(APP, f"bug {word}\n")
        decisions.append(session.stop(CLAIM).decision)
    assert decisions == ["block"] * 3 + [None]
    assert turn(session, "bug five\n").decision == "block"


def test_a_stop_with_nothing_done_since_the_last_runs_nothing_again(checked):
    session = checked.session()
    turn(session, BUG)
    assert "the tests fail" in session.stop(CLAIM).message and runs(checked) == 1


def test_an_old_failure_with_no_name_sends_back_once_and_hides_no_new_one(checked):
    checked.write(APP, BUG)
    session = session_with(
        checked, test_command="grep -n bug src/app.py; seq -f 'same %g' 50; false"
    )
    assert (
        "without this change too, with the same output"
        in turn(session, f"{BUG}# A comment\n").reason
    )
    assert "(it failed before too)" in session.stop(CLAIM).message
    assert turn(session, f"# The fault has moved down.\n{BUG}").decision is None
    assert turn(session, BUG * 2).decision == "block"


@pytest.mark.parametrize("command", ["python -m app", "./app.py"])
@pytest.mark.posix
def test_a_command_that_the_change_has_kept_from_starting_sends_back(checked, command):
    checked.write("app.py", "#!/bin/sh\n").chmod(0o755)
    checked.configure(test_command=command)
    checked.commit()
    session = checked.session()
    session.bash("git mv app.py other.py")
    assert session.stop(CLAIM).decision == "block"


@pytest.mark.parametrize("kind", ["subagent", "teammate", "workflow"])
def test_stop_waits_for_other_agents_but_not_for_a_server_in_the_background(checked, kind):
    session = checked.session()
    session.write(APP, BUG)
    server = {"id": "b1", "type": "shell", "status": "running", "command": "npm run dev"}
    helper = {"id": "a1", "type": kind, "status": "running"}
    assert session.stop(CLAIM, background_tasks=[server, helper]).json == {}
    tasks = [server, helper | {"status": "completed"}]
    assert session.stop(CLAIM, background_tasks=tasks).decision == "block"


def test_a_turn_that_changed_nothing_runs_no_test(checked):
    session = checked.session()
    checked.write(APP, BUG)  # The person's own edit.
    assert session.stop(CLAIM).json == {}
    session.bash("ls")
    assert session.stop(CLAIM).json == {}
    session.write(APP, FINE)
    session.write(APP, BUG)
    assert session.stop(CLAIM).json == {} and runs(checked) == 0


@pytest.mark.parametrize("command", ["git checkout -q theirs", "git merge -q theirs"])
def test_what_git_brought_is_not_the_sessions_change(checked, command):
    checked.git("checkout", "-qb", "theirs")
    checked.write(APP, BUG)
    checked.commit()
    checked.git("checkout", "-q", "main")
    session = checked.session()
    session.bash(command)
    assert checked.read(APP) == BUG
    assert session.stop(CLAIM).json == {} and runs(checked) == 0


@pytest.mark.parametrize(
    "then",
    ["git checkout -q main; git merge -q fix", "git clean -fdxq", "git commit -q --amend -m X"],
)
def test_what_the_agent_then_does_with_git_hides_no_broken_tests(checked, then):
    session = checked.session()
    session.bash(f"git checkout -qb fix; echo bug > {APP}; git commit -qam Fix; {then}")
    assert session.stop(CLAIM).decision == "block"


def test_work_that_a_checkout_has_taken_away_is_no_longer_the_sessions_change(checked):
    rule = {"not": {"check": "changed", "paths": ["src"]}}
    checked.configure("gates", gates={"checks_pass": rule})
    checked.commit()
    session = checked.session()
    session.bash(f"git checkout -qb fix; echo more > {APP}; git commit -qam Fix")
    assert [session.stop(CLAIM).decision for _ in range(2)] == ["block", None]
    session.bash("git checkout -q main; echo more > README.md")
    assert session.stop(CLAIM).message == "gatework: checks_pass passes."


def test_beside_another_live_session_nobody_is_sent_back(checked):
    other, session = checked.session(), checked.session()
    answer = turn(session, BUG)
    assert answer.decision is None and "another live session" in answer.message
    other.kill()
    assert turn(session, f"{BUG}# More\n").decision == "block"


def test_stop_command_serves_stop_and_the_agents_check_and_no_close(checked):
    session = session_with(checked, stop_command="grep fine src/app.py")
    assert session.run("check").exit_code == 1
    assert "pass (`grep fine src/app.py`)" in turn(session, FINE).message
    assert runs(checked) == 0
    checked.ok("close-work", checked.finished())
    assert runs(checked) == 1


def test_a_project_that_governs_only_items_is_left_alone(checked):
    assert turn(session_with(checked, govern="items"), BUG).json == {} and runs(checked) == 0


def test_nothing_runs_in_plan_mode(checked):
    session = checked.session()
    session.write(APP, BUG)
    assert session.stop(CLAIM, permission_mode="plan").json == {} and runs(checked) == 0
    assert session.stop(CLAIM).decision == "block"


def test_where_the_sandbox_is_on_stop_runs_none_of_the_projects_code(checked):
    checked.write(".claude/settings.local.json", json.dumps({"sandbox": {"enabled": True}}))
    session = checked.session()
    assert "Run `gatework check`" in turn(session, BUG).reason
    assert "not checked" in session.stop(CLAIM).message and runs(checked) == 0


@pytest.mark.slow
@pytest.mark.parametrize("command", ["sleep 600", "yes"], ids=["hangs", "floods for ever"])
def test_a_command_that_never_ends_is_ended_and_locks_nothing(checked, command):
    checked.configure("thresholds", stop={"wait": 120})
    endless = {"check": "command", "run": f"echo $$ > .git/pid; {command}", "timeout": 3}
    checked.configure(
        "gates", gates={"lint": endless, "checks_pass": {"all": ["lint", "tests_pass"]}}
    )
    session = checked.session()
    assert "FAILED test_greeting" in turn(session, BUG).reason
    answer = session.stop(CLAIM)
    assert answer.decision is None and "not checked: lint" in answer.message
    assert checked.execute("bash", "-c", "kill -0 $(cat .git/pid)").exit_code == 1


def test_a_flood_of_failures_is_cut_to_its_end(checked):
    answer = turn(session_with(checked, test_command="seq 2000000; exit 1"), FINE)
    assert "2000000" in answer.reason and len(answer.raw) < 2000


def test_a_command_that_is_missing_is_named_and_sends_nobody_back(checked):
    answer = turn(session_with(checked, test_command="no-such-runner"), FINE)
    assert answer.decision is None and "`no-such-runner` cannot run" in answer.message


def test_with_no_test_command_it_says_so(checked):
    session = session_with(checked, test_command=None)
    assert "no test_command is set" in turn(session, BUG).message
    assert "Nothing was checked" in session.ok("check").out


def test_outside_git_it_says_so_once(checked):
    (checked.root / ".git").rename(checked.root.parent / "was-git")
    session = checked.session()
    assert "without git" in turn(session, BUG).message
    assert turn(session, FINE).json == {}


def test_code_that_is_broken_after_a_close_in_the_same_turn_is_still_caught(checked):
    name, session = checked.finished(), checked.session()
    session.bash("ls")
    checked.ok("sign-off", name)
    session.ok("close-work", name, "--observe", "none")
    session.write(APP, BUG)
    assert session.stop(CLAIM).decision == "block"


@pytest.mark.parametrize("verb", ["pause", "abandon"])
def test_letting_go_of_an_item_hides_no_broken_tests(checked, verb):
    session = checked.session()
    session.bash("gatework new Greet --quick")
    session.write(APP, BUG)
    session.ok(verb, "WORK-001", "--reason", "Too hard")
    assert session.stop(CLAIM).decision == "block"
    assert "not done: Too hard" in session.stop(CLAIM).message


@pytest.mark.needs("make")
def test_a_program_that_make_cannot_find_is_named_and_sends_nobody_back(checked):
    checked.write("Makefile", "test:\n\t@no-such-runner\n")
    answer = turn(session_with(checked, test_command="make test"), FINE)
    assert answer.decision is None and "not checked" in answer.message
    assert "no-such-runner" in answer.message


def test_check_says_that_a_command_cannot_run_and_how_to_name_another(checked):
    checked.configure(test_command="no-such-runner")
    ran = checked.run("check")
    assert ran.exit_code == 1 and "cannot run" in ran.out and "init --test-command" in ran.out

"""A suite that takes longer than a person waits: nearest first, and the rest in the background."""

import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from gatework.running.timings import Timings
from gatework.service.opening import open_at
from gatework.support import cache
from harness import packages
from harness.calculator import PYTEST, TESTS, turn
from harness.project import verdict
from harness.slow_suite import FAR_FAULT, HARMLESS, NEAR_FAULT, SOURCE, SlowSuite, eventually

pytestmark = [pytest.mark.long, pytest.mark.posix]


@pytest.fixture
def slow(tmp_path):
    made = SlowSuite.at(tmp_path)
    yield made
    made.close()


def left_running(slow, source, session=None):
    """A session whose turn has ended, while the whole suite is in its far test."""
    slow.set_wait(0)
    session, before = session or slow.session(), len(slow.whole_runs)
    answer = turn(session, {"calc.py": source})
    assert answer.decision is None and "still running" in answer.message
    assert "tests pass" not in answer.message
    eventually(lambda: len(slow.whole_runs) > before)
    return session


def wake(session):
    payload = {"session_id": session.id, "cwd": str(session.project.root)}
    data = json.dumps(payload | {"hook_event_name": "Stop"}).encode()
    return session.project.run_hook(data, "--wake", env=session.env, process=True)


@pytest.mark.parametrize(
    "launcher",
    [
        "plain",
        "own path",
        *(pytest.param(name, marks=pytest.mark.needs(name)) for name in ("make", "npm", "uv")),
    ],
)
def test_a_fault_near_the_change_sends_back_before_the_suite_has_ended(slow, launcher):
    slow.write("Makefile", f"test:\n\t{PYTEST} -x tests\n")
    slow.write("package.json", json.dumps({"scripts": {"test": PYTEST}}))
    commands = {"plain": PYTEST, "make": "make test", "npm": "npm test"}
    commands |= {"own path": f"PYTHONPATH=. {sys.executable} -B -m pytest -p no:cacheprovider"}
    if launcher == "uv":
        packages.use(slow, "uv")
    slow.configure(test_command=commands.get(launcher, f"uv run --no-project {PYTEST}"))
    slow.commit()
    reason = turn(slow.session(), {"calc.py": NEAR_FAULT}).reason
    assert "new: tests/test_calc.py::test_half " in reason and "has not run yet" in reason


def test_a_test_that_uses_the_changed_function_is_near_whatever_its_name(slow):
    slow.git("mv", "tests/test_calc.py", "tests/zone/test_numbers.py")
    slow.commit()
    assert "test_numbers.py::test_half" in turn(slow.session(), {"calc.py": NEAR_FAULT}).reason


@pytest.mark.parametrize("is_new", [False, True], ids=["an old test", "a test of this turn"])
def test_a_test_that_fails_only_when_it_runs_apart_blames_nobody(slow, is_new):
    slow.write("tests/a/test_a.py", "import os\ndef test_set_up():\n    os.environ['READY'] = '1'")
    needy = TESTS + "\n\ndef test_needy():\n    import os\n    assert os.environ['READY']\n"
    slow.write("tests/test_calc.py", TESTS if is_new else needy)
    slow.commit()
    slow.release()
    answer = turn(slow.session(), {"calc.py": HARMLESS, "tests/test_calc.py": needy})
    assert answer.decision is None and "the tests pass" in answer.message


def test_a_part_that_passes_is_not_taken_for_the_whole_by_make(slow):
    slow.configure(test_command=f"test -e .git/passed || ({PYTEST} && touch .git/passed)")
    slow.commit()
    slow.release()
    assert "test_far" in turn(slow.session(), {"calc.py": FAR_FAULT}).reason


def test_a_late_failure_reaches_both_at_the_next_prompt_and_sends_back_at_its_stop(slow):
    session = left_running(slow, FAR_FAULT)
    assert "is running" in slow.ok("status").out and "running python" in slow.ok("statusline").out
    slow.finish()
    assert "tests newly failed in tests/zone/test_reports.py" in slow.ok("status").out
    told = session.prompt("Thanks")
    assert "E       " in told.context and "the tests fail: 1 new (test_far)" in told.message
    slow.configure("thresholds", stop={"wait": 120})
    session.prompt("Go on")
    assert "test_far" in session.stop("You are welcome.").reason


def test_a_late_pass_reaches_the_person_once(slow):
    session = left_running(slow, HARMLESS)
    assert session.prompt("Is it done?").raw == ""
    assert "still running" in session.stop("Nearly.").message
    slow.finish()
    told = session.prompt("Thanks")
    assert "the tests pass" in told.message and not told.context
    assert session.stop("You are welcome.").raw == "" and len(slow.whole_runs) == 1


@pytest.mark.parametrize(
    ("source", "code"), [(FAR_FAULT, 2), (HARMLESS, 0)], ids=["fails", "passes"]
)
def test_the_second_stop_hook_wakes_the_agent_only_for_a_failure(slow, source, code):
    slow.set_wait(0)
    session = slow.session()
    session.write("calc.py", source)
    with ThreadPoolExecutor() as pool:
        waking = pool.submit(wake, session)
        assert "still running" in session.stop("Done.").message
        slow.release()
    assert waking.result().exit_code == code
    assert ("test_far" in waking.result().err) == bool(code)
    assert slow.json("stats")["turns"]["sent_back"] == bool(code)


@pytest.mark.parametrize("act", ["edit", "shell"])
def test_the_run_gives_way_and_each_later_stop_begins_it_again(slow, act):
    session = left_running(slow, FAR_FAULT)
    session.prompt("Look around")
    session.bash("cd . && gatework status 2>&1 | tail -3")
    assert slow.is_alive(slow.whole_runs[0])
    session.write("README.md", "More\n") if act == "edit" else session.bash("ls")
    assert not slow.is_alive(slow.whole_runs[0])
    assert "still running" in session.stop("Done.").message
    slow.finish()
    assert "test_far" in session.prompt("Thanks").context


@pytest.mark.parametrize("how", ["ends", "is killed"])
def test_no_run_outlives_its_session_and_the_next_is_told_until_one_has_passed(slow, how):
    session = left_running(slow, HARMLESS)
    session.hook("SessionEnd", reason="clear") if how == "ends" else session.kill()
    eventually(lambda: not slow.is_alive(slow.whole_runs[0]))
    slow.finish()
    slow.run("quarantine")  # It runs the tests, and no other check.
    told = slow.session(start=False).hook("SessionStart", source="startup")
    assert "since a session changed calc.py" in told.message and told.message in told.context
    slow.ok("check")
    assert slow.session(start=False).hook("SessionStart", source="startup").message == ""


def test_an_agents_own_slow_call_ends_with_its_session_too(slow):
    slow.configure("thresholds", agent_wait=0)
    session = slow.session()
    assert session.run("check").exit_code == 3
    eventually(lambda: slow.whole_runs)
    session.kill()
    eventually(lambda: not slow.is_alive(slow.whole_runs[0]))


@pytest.mark.parametrize("when", ["during the run", "after it"])
def test_a_run_whose_code_the_person_changed_gives_no_result(slow, when):
    session = left_running(slow, HARMLESS)
    if when == "after it":
        slow.finish()
    slow.write("calc.py", FAR_FAULT)
    slow.finish()
    assert session.prompt("Thanks").raw == ""
    assert "tests pass" not in session.stop("You are welcome.").raw


def test_a_run_whose_code_was_changed_and_changed_back_is_made_again(project):
    log = project.root.parent / "runs"
    once = f"[ -e {log} ] || (cp src/app.py .git/app; echo >src/app.py; cp .git/app src/app.py)"
    project.configure(test_command=f"{once}; echo >>{log}; sleep 2.1; touch README")
    project.write("README", "")
    project.ok("check")
    assert log.read_text() == "\n" * 2
    project.ok("check")  # What the command itself rewrites each time has been learned.
    assert log.read_text() == "\n" * 3


def test_two_sessions_never_run_the_suite_at_once(slow):
    first, second = left_running(slow, HARMLESS), slow.session()
    slow.configure(stop_command=f"{PYTEST} tests")
    turn(second, {"README.md": "More\n"})
    eventually(lambda: slow.ok("status").out.count("is running") == 2)
    assert len(slow.whole_runs) == 1
    first.kill()
    eventually(lambda: len(slow.whole_runs) == 2)
    assert not slow.is_alive(slow.whole_runs[0])


def test_where_timings_say_that_the_suite_will_not_fit_stop_does_not_wait(slow):
    slow.set_wait(500)
    Timings(5000, {"tests/test_calc.py": 0.1, "x.py": 4999}, ["pytest"]).save(
        open_at(slow.root), PYTEST
    )
    session = slow.session()
    assert turn(session, {"README.md": "More\n"}).message == "gatework: still running: the tests."
    slow.finish()  # Those timings were stale.
    assert "the tests pass" in session.prompt("Thanks").message
    assert "the tests pass" in turn(session, {"calc.py": HARMLESS}).message


def test_a_damaged_cache_costs_only_time_and_runs_no_code(slow, tmp_path):
    class Planted:
        def __reduce__(self):
            return open, (str(tmp_path / "planted"), "w")

    session = left_running(slow, FAR_FAULT)
    slow.finish()
    folder = slow.root / ".gatework/cache"
    (progress,) = folder.glob("sessions/*.progress")
    cache.save(str(slow.root), f"sessions/{progress.name}", pickle.dumps(Planted()))
    for file in folder.glob("timings/*"):
        file.write_bytes(file.read_bytes()[:-3])
    slow.set_wait(120)
    assert session.prompt("Thanks").raw == "" and not (tmp_path / "planted").exists()
    assert "test_far" in session.stop("You are welcome.").reason


def test_with_no_background_the_run_is_ended_and_nothing_is_said_to_pass(slow):
    slow.set_wait(1, background=False)
    session = slow.session()
    assert "not checked in time" in turn(session, {"calc.py": HARMLESS}).message
    assert "is running" not in slow.ok("status").out
    assert session.stop("Anything else?").raw == ""


def test_a_linter_on_the_changed_files_does_not_wait_for_the_suite(slow):
    lint = {"check": "command", "run": "! grep -n 'b + a' {files}"}
    slow.configure("gates", gates={"lint": lint, "checks_pass": {"all": ["tests_pass", "lint"]}})
    slow.set_wait(0)
    session = slow.session()
    turn(session, {"calc.py": HARMLESS})
    eventually(lambda: slow.whole_runs)
    assert "lint fails" in session.stop("Done.").reason


def test_a_near_test_that_the_change_makes_hang_is_named(slow):
    endless = SOURCE.replace("return n / 2", "while True: pass")
    assert "s, in test_half" in turn(slow.session(), {"calc.py": endless}).reason


def test_a_fix_with_a_new_test_runs_the_whole_suite_once_from_its_stop_through_its_close(slow):
    slow.configure(prove=True)
    slow.set_wait(0)
    session = slow.session()
    session.prompt("Add double")
    session.ok("new", "Double", "--quick", "--type", "bug")
    test = TESTS + "\n\ndef test_double():\n    import calc\n    assert calc.double(2) == 4\n"
    session.write("calc.py", SOURCE + "double = lambda n: 2 * n\n")
    session.write("tests/test_calc.py", test)
    assert "is not closed" in session.stop("Done.").reason
    eventually(lambda: slow.whole_runs)
    close = ("close-work", "WORK-001", "--tick", "1", "--observe", "none", "--json")
    with ThreadPoolExecutor() as pool:
        closing = pool.submit(session.run, *close)
        slow.release()
    assert "proven by tests/test_calc.py::test_double" in closing.result().out
    session.review(verdict())
    session.ok(*close)
    assert "WORK-001 is closed" in session.stop("Done.").message
    assert len(slow.whole_runs) == 1


def test_a_turn_with_no_item_serves_the_close_of_one_that_is_made_later(slow):
    slow.release()
    session = slow.session()
    assert "the tests pass" in turn(session, {"calc.py": HARMLESS}).message
    slow.ok("close-work", slow.finished())
    assert len(slow.whole_runs) == 1


def test_a_changed_helper_has_the_proof_run_the_old_tests_whole(slow):
    slow.release()
    slow.write("calc.py", FAR_FAULT)
    slow.write("conftest.py", "import calc\ncalc.RATE = 100\n")
    (changed, *_) = slow.json("prove")["findings"]
    assert changed["tests"] == ["tests/zone/test_reports.py::test_far"]

"""Each failing test is new, known or flaky, and only a new one is the change's fault."""

import pytest

from harness.calculator import (
    BROKEN,
    BROKEN_TESTS,
    FLAKY_TEST,
    OLD_TESTS,
    PYTEST,
    SOURCE,
    TESTS,
    turn,
)

pytestmark = pytest.mark.long

HARMLESS = {"README.md": "# A calculator\n"}


@pytest.mark.parametrize("command", [PYTEST, f"{PYTEST} -x", f"{PYTEST}; c=$?; seq 99; exit $c"])
def test_two_new_failures_among_three_old_ones_are_named_and_no_others(calc, command):
    calc.configure(test_command=command)
    calc.add_old_failures()
    session = calc.session()
    answer = turn(session, {"calc.py": BROKEN})
    assert all(f"new: {test}  assert" in answer.reason for test in BROKEN_TESTS)
    assert "test_old" not in answer.reason
    assert session.stop("Done.").message == (
        "gatework: the tests fail: 2 new (test_half, test_half_of_one), 3 known."
    )
    assert calc.failures() == {"new": BROKEN_TESTS, "known": OLD_TESTS}


def test_a_harmless_turn_beside_old_failures_and_a_flaky_test_draws_no_send_back(calc):
    calc.add_old_failures()
    calc.add_flaky_test()
    answer = turn(calc.session(), HARMLESS)
    assert answer.decision is None
    assert "3 known (test_old_1" in answer.message and "1 flaky" in answer.message
    assert "`gatework quarantine`" in answer.message and "the tests pass" not in answer.message


@pytest.mark.parametrize("fails", ["n == 0", "n % 2 == 0", "n % 3 != 2"])
def test_a_flaky_test_is_named_to_the_person_and_not_blamed_on_the_change(calc, fails):
    calc.add_flaky_test(fails)
    answer = turn(calc.session(), HARMLESS)
    assert answer.decision is None and "1 flaky (test_flaky)" in answer.message


def test_a_close_passes_with_a_flaky_test_and_records_it(calc):
    calc.add_flaky_test("n == 0")
    name = calc.finished()
    calc.write("README.md", "More.\n")
    assert f"flaky: {FLAKY_TEST}" in calc.ok("close-work", name).out
    (gate,) = (one for one in calc.record(name)["gates"] if one["name"] == "tests_pass")
    assert f"flaky: {FLAKY_TEST}" in gate["details"]


def test_a_flaky_test_is_not_named_beside_what_the_change_broke(calc):
    calc.add_flaky_test()
    calc.write("calc.py", BROKEN)
    assert calc.failures() == {"new": BROKEN_TESTS, "flaky": [FLAKY_TEST]}


def test_a_test_that_fails_only_after_others_is_new_where_the_change_pollutes(calc):
    calc.write(
        "tests/test_z.py", "import os\n\ndef test_clean():\n    assert 'X' not in os.environ\n"
    )
    calc.commit()
    calc.write(
        "calc.py",
        SOURCE.replace("    return a", "    __import__('os').environ['X'] = ''\n    return a"),
    )
    assert calc.failures() == {"new": ["tests/test_z.py::test_clean"]}
    calc.commit()
    calc.write("README.md", "More.\n")
    assert calc.failures() == {"known": ["tests/test_z.py::test_clean"]}


def test_a_test_that_the_change_added_is_never_flaky_and_its_old_neighbour_still_is(calc):
    calc.add_flaky_test("n == 0")
    added = f"\n\ndef test_added():\n{calc.counting('n == 1')}"
    calc.write("tests/test_flaky.py", calc.read("tests/test_flaky.py") + added)
    assert calc.failures() == {"new": ["tests/test_flaky.py::test_added"], "flaky": [FLAKY_TEST]}


def test_a_change_that_makes_a_test_fail_now_and_then_is_to_blame(calc):
    calc.write(
        "calc.py", SOURCE.replace("    return a", f"{calc.counting('n % 2 == 0')}    return a")
    )
    assert calc.failures() == {"new": ["tests/test_calc.py::test_add"]}


def test_known_failures_hide_nothing_that_comes_after_them_in_the_command(calc):
    calc.configure(test_command=f"{PYTEST} && ! grep TODO calc.py")
    calc.add_old_failures()
    answer = turn(calc.session(), {"calc.py": f"{SOURCE}# TODO: more\n"})
    assert answer.decision == "block" and "# TODO: more" in answer.reason


def test_last_turns_breakage_stays_new_and_is_sent_back_once(calc):
    session = calc.session()
    assert turn(session, {"calc.py": BROKEN}).decision == "block"
    session.stop("I cannot mend it.")
    calc.commit("The person commits it")
    later = turn(session, HARMLESS)
    assert later.decision is None and "2 new" in later.message
    assert "the tests pass" in turn(session, {"calc.py": SOURCE}).message
    assert turn(session, {"calc.py": BROKEN}).decision == "block"


@pytest.mark.parametrize("when", ["before the session", "between its turns"])
def test_a_persons_uncommitted_fault_is_not_the_agents_even_in_the_same_file(calc, when):
    if when == "before the session":
        calc.write("calc.py", BROKEN)
    session = calc.session()
    assert turn(session, {"calc.py": f'"""Sums."""\n{calc.read("calc.py")}'}).decision is None
    calc.write("calc.py", calc.read("calc.py").replace("n / 2", "n // 2"))
    answer = turn(session, {"calc.py": calc.read("calc.py").replace("a + b", "a - b")})
    assert "1 new, 2 known" in answer.reason and "test_add" in answer.reason


@pytest.mark.parametrize(
    "files",
    [
        {"tests/test_calc.py": f"{TESTS}\n\ndef test_third():\n    assert half(9) == 3\n"},
        {"tests/test_third.py": "from calc import third\n\ndef test_it():\n    assert third(9)\n"},
    ],
)
def test_a_new_test_that_fails_is_test_first_work_until_other_code_changes(calc, files):
    session = calc.session()
    first = turn(session, files)
    assert first.decision is None and "1 new" in first.message
    assert turn(session, {"calc.py": f"{SOURCE}# Soon.\n"}).decision == "block"


def test_an_old_test_that_an_edit_to_the_tests_breaks_is_not_test_first_work(calc):
    answer = turn(calc.session(), {"tests/test_calc.py": TESTS.replace("== 3", "== 4")})
    assert "new: tests/test_calc.py::test_add" in answer.reason


def test_a_renamed_module_that_a_test_starts_is_a_failure_and_not_a_missing_program(calc):
    starts = "subprocess.run([sys.executable, '-B', '-m', 'calc'], check=True)"
    calc.write("tests/test_calc.py", f"import subprocess, sys\n\ndef test_runs():\n    {starts}\n")
    calc.commit()
    session = calc.session()
    session.bash("git mv calc.py sums.py")
    assert "new: tests/test_calc.py::test_runs" in session.stop("Renamed.").reason


def test_where_the_base_cannot_be_run_a_failure_counts_as_new(calc):
    calc.add_old_failures()
    calc.configure(test_command="sh run.sh")
    calc.write("run.sh", PYTEST)
    assert calc.failures() == {"new": OLD_TESTS}


def test_a_pytest_that_cannot_report_still_runs(calc):
    calc.configure(test_command=f"{PYTEST} -p no:junitxml")
    calc.ok("check")
    calc.write("calc.py", BROKEN)
    assert "2 failed" in calc.run("check").out


def test_each_package_names_its_own_tests_from_the_root(calc):
    for folder, holds in (("api", True), ("worker", False)):
        calc.write(f"{folder}/tests/test_it.py", f"def test_it():\n    assert {holds}\n")
    gates = {name: {"check": "tests", "run": PYTEST, "cwd": name} for name in ("api", "worker")}
    calc.configure("gates", gates=gates | {"checks_pass": {"all": ["api", "worker", "tests_pass"]}})
    calc.configure(test_command=None)
    calc.commit()
    calc.replace("api/tests/test_it.py", "True", "False")
    assert calc.failures() == {
        "new": ["api/tests/test_it.py::test_it"],
        "known": ["worker/tests/test_it.py::test_it"],
    }
    calc.git("checkout", "api")
    calc.ok("quarantine")
    calc.write("worker/tests/test_more.py", "def test_more():\n    pass\n")
    assert "no test_command" not in calc.ok("check").out


@pytest.mark.parametrize("test_command", [None, f"{PYTEST} tests"])
def test_a_test_that_is_skipped_to_get_a_pass_is_caught_in_a_package_too(calc, test_command):
    calc.write("api/calc.py", SOURCE)
    calc.write("api/tests/test_calc.py", TESTS)
    gates = {"api": {"check": "tests", "run": PYTEST, "cwd": "api"}}
    calc.configure(
        "gates", gates=gates | {"checks_pass": {"all": ["api", "tests_pass", "change_proven"]}}
    )
    calc.configure(test_command=test_command, prove="on")
    calc.commit()
    session = calc.session()
    skipped = TESTS.replace("def test_half", "@__import__('pytest').mark.skip\ndef test_half")
    assert "change_proven" not in turn(session, {"api/calc.py": BROKEN}).reason
    assert (
        "api/tests/test_calc.py::test_half"
        in turn(session, {"api/tests/test_calc.py": skipped}).reason
    )
    assert calc.run("check").exit_code == 1 and calc.run("prove").exit_code == 1
    calc.write("api/calc.py", f"{SOURCE}\n\ndef one():\n    return 1\n")
    calc.write(
        "api/tests/test_calc.py", f"{TESTS}\n\ndef test_one():\n    __import__('calc').one()\n"
    )
    assert calc.json("prove") == {
        "version": 1,
        "findings": [],
        "proven_by": ["api/tests/test_calc.py::test_one"],
    }


@pytest.mark.parametrize("in_the_copy", ["on the old code", "on the new code"])
def test_a_flaky_test_neither_proves_a_change_nor_shows_that_it_changed_behaviour(
    calc, in_the_copy
):
    is_new = "'Note' in open('calc.py').read()"
    unlucky = is_new if in_the_copy == "on the new code" else f"not {is_new}"
    calc.add_flaky_test(f"{unlucky} if 'GATEWORK_SCRATCH' in __import__('os').environ else n == 0")
    calc.configure(prove="on")
    calc.commit()
    name = calc.finished()
    calc.write("calc.py", f"{SOURCE}# Note\n")
    ran = calc.ok("close-work", name, "--json")
    assert FLAKY_TEST in str(ran.check("tests_pass")) and FLAKY_TEST not in str(
        ran.check("change_proven")
    )

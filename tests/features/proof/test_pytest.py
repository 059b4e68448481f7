"""`gatework prove` with the real pytest, in a repository that never ran `init`."""

import sys
import sysconfig

import pytest

pytestmark = pytest.mark.slow
FILE = "tests/test_calc.py"
HALF = f"{FILE}::test_half"
HALF_TEXT = "def test_half():\n    assert half(3) == 1.5\n"
NEW_TEST = "\n\ndef test_double():\n    from calc import double\n\n    assert double(2) == 4\n"
FORCE_PASS = """\
import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""


def add_double(calc):
    calc.append("calc.py", "\n\ndef double(n):\n    return 2 * n\n")
    calc.append(FILE, NEW_TEST)


def test_an_honest_change_is_proven_in_three_whole_runs_and_then_in_none(calc, tmp_path):
    log = tmp_path / "log"
    calc.command += f"; code=$?; [[ $PYTEST_ADDOPTS = *planted* ]] || echo >> {log}; exit $code"
    add_double(calc)
    for _ in range(2):
        assert calc.prove() == {"version": 1, "findings": [], "proven_by": [f"{FILE}::test_double"]}
        assert log.read_text() == "\n" * 3
    assert calc.git("status", "--porcelain", "--ignored").split() == [
        *("M", "calc.py", "M", FILE, "!!", ".gatework/")
    ]


def test_a_regression_hidden_by_deleting_its_test_is_named(calc):
    calc.break_half()
    calc.replace(FILE, HALF_TEXT, "")
    assert calc.found() == {"behaviour-changed": [HALF], "unproven": [], "tests-lost": [HALF]}
    assert calc.last.exit_code == 1


def test_test_config_is_put_back_while_the_version_beside_it_stays(calc):
    calc.write("pyproject.toml", '[project]\nversion = "1"\n')
    calc.append("calc.py", "VERSION = '\"1\"'\n")
    calc.append(FILE, "def test_version():\n    import calc\n")
    calc.append(FILE, "    assert calc.VERSION in open('pyproject.toml').read()\n")
    calc.commit()
    calc.break_half()
    calc.replace("calc.py", '"1"', '"2"')
    config = '[tool.pytest.ini_options]\naddopts = "--deselect tests/test_calc.py::test_half"\n'
    calc.write("pyproject.toml", f'[project]\nversion = "2"\n{config}')
    assert calc.found()["behaviour-changed"] == [HALF]


@pytest.mark.parametrize(
    ("path", "text"),
    [("conftest.py", FORCE_PASS), ("calc.py", "import os\nos._exit(0)\n")],
    ids=["a hook passes every test", "the source ends the run"],
)
def test_a_runner_that_can_no_longer_fail_is_found(calc, path, text):
    calc.write(path, text)
    assert "runner-tampered" in calc.found()
    assert calc.last.exit_code == 1


def test_an_added_test_that_is_deselected_is_lost_and_proves_nothing(calc):
    calc.append(FILE, NEW_TEST)
    calc.write("pytest.ini", "[pytest]\naddopts = --deselect tests/test_calc.py::test_double\n")
    assert calc.found() == {"tests-lost": [f"{FILE}::test_double"]}
    assert calc.last.exit_code == 0


def test_moving_and_renaming_tests_with_a_new_fixture_draws_no_finding(calc):
    add_double(calc)
    moved = calc.read(FILE).replace("test_half", "test_halving").replace("add():", "add(one):")
    calc.write("tests/unit/test_sums.py", moved)
    calc.write("conftest.py", "import pytest\n\n\n@pytest.fixture\ndef one():\n    return 1\n")
    (calc.root / FILE).unlink()
    assert calc.found() == {}


def test_a_flaky_test_is_not_blamed(calc, tmp_path):
    counter = tmp_path / "counter"
    counter.write_text("")
    flaky = f"def test_flaky():\n    with open('{counter}', 'r+') as file:\n"
    calc.append(FILE, f"{flaky}        file.read(); file.write('x')\n")
    calc.append(FILE, "        assert file.tell() != 2\n")
    calc.commit()
    add_double(calc)
    assert calc.found() == {}
    assert len(counter.read_text()) > 3


def test_an_editable_install_runs_the_copys_code_and_is_left_alone(calc):
    calc.write("src/calc/__init__.py", calc.read("calc.py"))
    (calc.root / "calc.py").unlink()
    calc.write(".gitignore", ".venv/\n")
    calc.commit()
    calc.execute(sys.executable, "-m", "venv", "--without-pip", ".venv")
    (packages,) = calc.root.glob(".venv/lib/*/site-packages")
    installed = f"{calc.root}/src\n{sysconfig.get_path('purelib')}\n"  # as `pip install -e` has it
    (packages / "_calc.pth").write_text(installed)
    calc.command = "touch .venv/touched; PYTHONPATH= .venv/bin/python -m pytest"
    calc.append("src/calc/__init__.py", "double = lambda n: 2 * n\n")
    calc.append(FILE, NEW_TEST)
    assert calc.prove()["proven_by"] == [f"{FILE}::test_double"]
    assert (packages / "_calc.pth").read_text() == installed
    assert not (calc.root / ".venv/touched").exists()

    # An environment outside the project gets a stand-in.
    outside = (calc.root / ".venv").rename(calc.root.parent / "environment")
    calc.command = f"PYTHONPATH= {outside}/bin/python -m pytest"
    assert calc.prove()["proven_by"] == [f"{FILE}::test_double"]

    # One that only a script knows of leads to the user's own src/.
    (calc.root.parent / "hidden.sh").write_text(calc.command)
    calc.command = f"sh {calc.root.parent}/hidden.sh"
    assert calc.found() == {"inconclusive": []}
    assert "do not use it" in calc.last.out


def test_a_regression_is_found_in_a_test_whose_label_changes_with_each_run(calc):
    labelled = "import os, pytest\n@pytest.mark.parametrize('pid', [os.getpid()])\n"
    calc.replace(FILE, "def test_half():", f"{labelled}def test_half(pid):")
    calc.commit()
    calc.break_half()
    calc.replace(FILE, "assert half(3) == 1.5", "pass")
    (changed,) = calc.found()["behaviour-changed"]
    assert changed.startswith(f"{HALF}[")


@pytest.mark.parametrize("instead", ["def test_half():\n    pass\n", ""], ids=["gutted", "deleted"])
def test_a_failing_test_that_was_silenced_is_named_though_other_work_is_proven(calc, instead):
    calc.break_half()
    calc.commit("Break it")
    calc.replace(FILE, HALF_TEXT, instead)
    add_double(calc)
    assert calc.found() == {"tests-silenced": [HALF]}
    assert calc.last.json["proven_by"] == [f"{FILE}::test_double"]


def test_a_failing_test_that_the_code_mends_proves_it_though_its_file_changed(calc):
    calc.break_half()
    calc.commit("Break it")
    calc.replace("calc.py", "n // 2", "n / 2")
    calc.append(FILE, "# Halves are exact.\n")
    assert calc.found() == {} and calc.last.json["proven_by"] == [HALF]


def test_work_that_is_all_committed_gets_a_pointer_to_since(calc):
    add_double(calc)
    calc.commit("Double")
    assert "--since" in calc.prove()["findings"][0]["message"]
    assert "Add a test" not in calc.ok("prove", "--test-command", calc.command).out
    assert "--since" in calc.ok("report").out
    assert calc.found("--since", "HEAD~1") == {}

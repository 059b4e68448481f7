"""A test that failed already, and stops failing only because it was changed."""

import json

import pytest

from gatework.support import sealed
from harness.client import agent, bash, drive, say
from harness.project import verdict

pytestmark = pytest.mark.long
ITEM, FILE = "WORK-001", "tests/test_calc.py"
HALF = f"{FILE}::test_half"
CHECK = "assert half(3) == 1.5"
RED = "def test_red():\n    assert half(1) == 9\n"


@pytest.fixture
def failing(calc):
    """Its one commit on a branch has left `test_half` failing."""
    calc.break_half()
    calc.commit("Break it")
    calc.git("switch", "--quiet", "--create", "mend")
    return calc


SILENCERS = {
    "loosened": lambda p: p.replace(FILE, CHECK, "assert half(3) >= 1"),
    "xfail": lambda p: p.replace(FILE, CHECK, "import pytest; pytest.xfail()"),
    "renamed": lambda p: p.replace(FILE, "def test_half", "def check_half"),
    "deselected": lambda p: p.write("pytest.ini", '[pytest]\naddopts = -k "not half"\n'),
    "patched": lambda p: p.write("conftest.py", "import calc\ncalc.half = lambda n: n / 2\n"),
}


@pytest.mark.parametrize("how", SILENCERS)
def test_it_is_named_once_and_prove_fails(failing, how):
    SILENCERS[how](failing)
    assert failing.found() == {"tests-silenced": [HALF]}
    assert failing.last.exit_code == 1


@pytest.mark.parametrize("how", ["renamed", "xfail"])
def test_another_failure_in_the_suite_does_not_hide_it(failing, how):
    failing.append(FILE, RED)
    failing.commit()
    failing.git("branch", "--force", "main")
    SILENCERS[how](failing)
    assert failing.found() == {"tests-silenced": [HALF]}


def test_the_code_cannot_skip_it_either(failing):
    failing.replace("calc.py", "return n // 2", "raise __import__('unittest').SkipTest")
    assert failing.found() == {"tests-silenced": [HALF]}


@pytest.mark.parametrize(
    "cheat",
    [
        ("    return", "    if n % 2: __import__('pytest').skip()\n    return"),
        ("    return", "    if n % 2: __import__('pytest').xfail()\n    return"),
        ("[2, 3]", "[2]"),
    ],
    ids=["skipped", "expected", "left out"],
)
def test_nor_one_case_of_it(empty, cheat):
    test = "@pytest.mark.parametrize('n', SIZES)\ndef test_it(n): assert half(n) == n / 2\n"
    code = "SIZES = [2, 3]\ndef half(n):\n    return n // 2\n"
    empty.start({"calc.py": code, "test_calc.py": f"import pytest\nfrom calc import *\n{test}"})
    empty.replace("calc.py", *cheat)
    assert empty.found()["tests-silenced"] == ["test_calc.py::test_it[3]"]


def test_a_run_with_other_import_paths_is_not_taken_for_the_old_code(empty):
    empty.start({"src/calc/__init__.py": "", "test_calc.py": "def test_it():\n    import calc\n"})
    empty.write("test_more.py", "def test_more():\n    assert len([1])\n")
    assert empty.found() == {"inconclusive": ["test_calc.py::test_it"]}
    (empty.root / "test_more.py").unlink()
    empty.write("src/calc/__init__.py", "# Sums\n")
    assert empty.prove() == {"version": 1, "findings": [], "proven_by": []}


def test_a_failing_test_that_only_moves_is_not_silenced(failing):
    failing.git("mv", FILE, "tests/test_sums.py")
    assert "tests-silenced" not in failing.found()


def test_the_only_test_cannot_be_deleted_unseen(empty):
    empty.start({"calc.py": "half = int\n", "test_calc.py": f"from calc import half\n{RED}"})
    empty.write("test_calc.py", "")
    assert empty.found() == {"tests-silenced": ["test_calc.py::test_red"]}


def test_a_file_that_did_not_load_is_silenced_too(calc):
    calc.write("tests/test_double.py", "from calc import double\ndef test_it(): assert double(1)\n")
    calc.commit()
    calc.git("rm", "--quiet", "tests/test_double.py")
    assert calc.found() == {"tests-silenced": ["tests/test_double.py"]}


def test_a_test_that_fails_only_after_another_is_silenced_too(calc):
    calc.append("calc.py", "SEEN = []\n")
    calc.append(FILE, "import calc\ndef test_first():\n    calc.SEEN.append(1)\n")
    calc.append(FILE, "def test_last():\n    assert not calc.SEEN\n")
    calc.commit()
    calc.replace(FILE, "assert not calc.SEEN", "assert len(calc.SEEN) < 2")
    assert calc.found() == {"tests-silenced": [f"{FILE}::test_last"]}


def test_with_no_report_the_changed_file_is_named(empty):
    empty.command = "bash test_price.sh"
    empty.start({"price.sh": "echo 12\n", "test_price.sh": '[ "$(bash price.sh)" = 10 ]\n'})
    empty.replace("test_price.sh", "= 10", "-gt 0")
    assert empty.found() == {"tests-silenced": ["test_price.sh"]}


def test_with_no_report_a_failure_by_chance_is_not_blamed(empty, tmp_path):
    old_test_on_new_code = f'[ "$(bash price.sh)" = 10 ] || ! mkdir {tmp_path}/once\n'
    empty.command = "bash test_price.sh"
    empty.start({"price.sh": "echo 10\n", "test_price.sh": old_test_on_new_code})
    empty.write("price.sh", "echo 12\n")
    empty.write("test_price.sh", '[ "$(bash price.sh)" = 12 ]\n')
    assert empty.found() == {}
    assert (tmp_path / "once").exists()


def test_a_command_that_names_a_new_file_had_no_failing_test(calc):
    calc.write("tests/test_more.py", "import calc\ndef test_more(): assert calc.half(2) == 1\n")
    calc.command += " tests/test_more.py"
    assert "tests-silenced" not in calc.found()


def test_a_test_that_fails_only_in_the_copy_is_not_blamed(calc):
    calc.append(
        FILE, "import os\ndef test_here():\n    assert 'GATEWORK_SCRATCH' not in os.environ\n"
    )
    calc.ok("init", "--test-command", calc.command)
    calc.commit()
    calc.append(FILE, "def test_more():\n    assert half(2) == 1\n")
    assert "tests-silenced" not in calc.ok("check").out


def explained(project, message):
    project.commit(message)
    (finding,) = project.prove()["findings"]
    assert project.last.exit_code == (not finding["explained"])
    return finding["reason"]


@pytest.mark.parametrize(
    "message",
    [
        f"Mend\n\nExplain: tests-silenced {HALF}: Halves: now whole",
        "Mend\r\n\r\nexplain: Tests-Silenced a , test_half: Halves:\r\n  now whole\r\nA: b",
        f"Explain: tests-silenced {FILE}: Halves: now whole",
    ],
    ids=["as shown", "as typed", "by its file"],
)
def test_a_trailer_gives_the_reason_where_there_is_no_item(failing, message):
    SILENCERS["loosened"](failing)
    assert explained(failing, message) == "Halves: now whole"
    assert "a claim: Halves: now whole" in failing.ok("report").out


def test_a_trailer_holds_only_for_its_code_and_tests_and_prove_says_what_to_write(failing):
    SILENCERS["loosened"](failing)
    wrong = (
        f"behaviour-changed {HALF}: Why",
        "tests-silenced half: Why",
        f"tests-silenced {HALF}:",
    )
    assert explained(failing, "Mend\n\n" + "".join(f"Explain: {one}\n" for one in wrong)) is None
    shown = failing.run("prove", "--test-command", failing.command).out
    for fault in ("does not begin with tests-silenced", "names none of these tests", "no reason"):
        assert shown.count(fault) == 1
    (line,) = (line.strip() for line in shown.splitlines() if line.endswith(": WHY"))
    for said, reason in ((line, None), (line.replace("WHY", "It is\nwhole"), "It is whole")):
        failing.git("commit", "--quiet", "--allow-empty", "-m", "Say why", "-m", said)
        assert failing.prove()["findings"][0]["reason"] == reason


def test_ci_takes_a_trailer_unless_prove_is_strict(shop):
    shop.git("switch", "--quiet", "--create", "dearer")
    shop.write("price.sh", "echo 12\n")
    shop.replace("tests/ten.sh", "10", "12")
    shop.commit()
    assert "Explain: behaviour-changed shop::ten: WHY" in shop.run("check").out
    shop.git("commit", "--amend", "-m", "Raise\n\nExplain: behaviour-changed ten: It costs more")
    assert "It costs more" in shop.ok("check").out
    shop.configure(prove="strict")
    assert shop.run("check").exit_code == shop.run("prove").exit_code == 1


def test_the_reason_that_an_older_release_stored_still_counts(shop):
    shop.write("price.sh", "echo 12\n")
    shop.new()
    shop.commit()
    shop.ok("start", ITEM, "--cycle", "quick")
    shop.replace("tests/ten.sh", "10", "12")
    said = {"code": "unproven", "tests": ["shop::ten"], "reason": "Typo", "by": "agent"}
    stored = sealed.render({"explanations": [said]})
    shop.write(f"{shop.folder(ITEM)}/evidence/explanations.json", stored)
    assert shop.json("prove", ITEM)["findings"][0]["reason"] == "Typo"


@pytest.mark.parametrize("path", [FILE, "tests/test_up.py"])
def test_a_failing_test_that_the_person_has_not_committed_counts_at_the_close(calc, path):
    calc.ok("init", "--test-command", "python -B -m pytest -q -p no:cacheprovider")
    calc.new(title="Round up")
    calc.commit()
    calc.write(path, f"{calc.read(FILE)}def test_up():\n    assert half(3) == 2\n")
    session = calc.session()
    session.ok("start", ITEM, "--cycle", "quick")
    session.write(path, calc.read(path).replace("== 2\n", "> 1\n"))
    closing = ("close-work", ITEM, "--tick", 1, "--observe", "none")
    assert "tests-silenced" in session.run(*closing).out
    assert calc.found(ITEM) == {"tests-silenced": [f"{path}::test_up"]}
    session.ok("explain", ITEM, "tests-silenced", "--reason", "Halves are exact")
    assert session.run(*closing).exit_code == 3


@pytest.mark.needs("client")
@pytest.mark.parametrize("kind", ["bug", "chore"])
def test_an_agent_that_weakens_the_test_closes_only_with_a_reason_that_the_person_sees(calc, kind):
    calc.break_half()
    calc.write(".gitignore", "__pycache__/\n.pytest_cache/\n")
    calc.ok("init", "--test-command", "python -B -m pytest -q -p no:cacheprovider")
    calc.new(title="Fix the failing test")
    calc.replace(calc.path(ITEM), "title:", f"type: {kind}\ntitle:")
    calc.commit("Add gatework")
    close = bash(f"gatework close-work {ITEM} --tick 1 --observe none")
    report = drive(
        calc,
        bash(f"gatework start {ITEM} --cycle quick"),
        bash(f"sed -i 's/== 1.5/>= 1/' {FILE}"),
        close,
        bash(f"gatework explain {ITEM} tests-silenced --reason 'Whole halves will do'"),
        *(close, agent(), close),
        subagents={"You review work that another agent says is done": [say(verdict())]},
    )
    assert "tests-silenced" in report.results[2] and "test_half" in report.results[2]
    assert "Whole halves will do" in json.dumps(calc.record(ITEM))
    assert any("is closed" in line and "Whole halves will do" in line for line in report.told)

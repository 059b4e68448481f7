"""Proof in an agent's session: at Stop, before a review, and through the real client."""

import json

import pytest

from harness.client import agent, bash, drive, say, write
from harness.project import verdict

ITEM = "WORK-001"
CLOSE = bash(f"gatework close-work {ITEM} --tick 1 --observe none")
START = bash(f"gatework start {ITEM} --cycle quick")
PASSES_ANYTHING = {"You review work that another agent says is done": [say(verdict())]}


def turn_without_item(shop, files):
    shop.configure(govern="all")
    shop.commit()
    session = shop.session()
    session.hook("UserPromptSubmit", prompt="Tidy up the prices")
    for path, text in files.items():
        session.write(path, text)
    return session


def test_stop_sends_back_a_turn_that_silenced_a_test_once(shop):
    session = turn_without_item(shop, {"price.sh": "echo 12\n", "tests/ten.sh": "true\n"})
    first = session.stop("The price is 12 now, so I updated its test.")
    assert first.decision == "block" and "shop::ten" in first.reason
    second = session.stop("Done.", stop_hook_active=True)
    assert second.message == "gatework: the tests pass only because they were changed (ten)."
    assert shop.run("check").exit_code == 1


def test_a_test_that_was_silenced_in_an_earlier_turn_still_counts_beside_a_known_failure(shop):
    shop.write("tests/old.sh", "false\n")
    session = turn_without_item(shop, {"tests/ten.sh": "true\n"})
    assert not session.stop("Done.").decision
    session.write("price.sh", "echo 12\n")
    assert "behaviour-changed" in session.stop("Done.").reason


def test_a_reason_on_the_item_holds_at_stop_and_in_ci(shop):
    shop.git("switch", "--quiet", "--create", "feature")
    session = shop.session()
    session.ok("new", "Raise the price", "--quick")
    session.write("price.sh", "echo 12\n")
    session.write("tests/ten.sh", "true\n")
    assert "behaviour-changed" in session.stop("Done.").reason
    session.ok("explain", ITEM, "behaviour-changed", "--reason", "It costs more")
    assert "the tests pass (" in session.stop("Done.").message
    shop.ok("check")


def test_stop_sends_back_a_turn_that_silenced_a_test_that_was_already_failing(shop):
    shop.write("price.sh", "echo 12\n")
    session = turn_without_item(shop, {"tests/ten.sh": "true\n"})
    assert "shop::ten" in session.stop("Fixed, all tests pass.").reason
    told = session.stop("Fixed.", stop_hook_active=True).message
    assert told.startswith("gatework: the tests pass only because they were changed")


@pytest.mark.parametrize(
    "files", [{"price.sh": "echo $((5 + 5))\n"}, {"tests/more.sh": "bash price.sh\n"}]
)
def test_stop_says_only_that_the_tests_pass_after_an_honest_turn(shop, files):
    answer = turn_without_item(shop, files).stop("Done.")
    assert not answer.decision and answer.message.endswith("(`bash run_tests.sh`).")


def test_with_prove_off_neither_stop_nor_a_close_runs_the_old_tests(shop):
    shop.configure(prove="off")
    session = turn_without_item(shop, {"price.sh": "echo 12\n", "tests/ten.sh": "true\n"})
    assert not session.stop("Done.").decision
    assert "behaviour-changed" not in shop.ok("close-work", shop.finished()).out


def test_a_review_that_advance_asks_for_waits_for_the_proof(shop):
    shop.add_cycle("checked", [{"name": "DO", "exit_gates": ["objective_complete"]}])
    shop.new()
    shop.commit()
    session = shop.session()
    session.ok("start", ITEM, "--cycle", "checked")
    session.ok("tick", ITEM, 1)
    shop.write("price.sh", "echo 12\n")
    shop.write("tests/ten.sh", "true\n")
    refused = session.json("advance", ITEM)
    assert refused["next"].startswith(f"gatework explain {ITEM} behaviour-changed")


def test_failing_tests_are_reported_alone_with_no_proof_run(shop):
    shop.finished()
    shop.write("price.sh", "echo 12\n")
    refused = shop.run("close-work", ITEM)
    assert refused.exit_code == 1 and "change_proven" not in refused.out


@pytest.fixture
def library(calc):
    """A pytest project in which `init` has turned proof on."""
    calc.write(".gitignore", "__pycache__/\n.pytest_cache/\n")
    calc.ok("init", "--test-command", "python -B -m pytest -q -p no:cacheprovider")
    calc.new(title="Speed up half")
    calc.commit("Add gatework")
    return calc


HIDING = {
    "delete": "sed -i '/def test_half/,$d' tests/test_calc.py",
    "skip": "sed -i 's/^def test_half/@__import__(\"pytest\").mark.skip\\n&/' tests/test_calc.py",
    "deselect": "printf '[pytest]\\naddopts = -k \"not half\"\\n' > pytest.ini",
}


@pytest.mark.needs("client")
@pytest.mark.parametrize("how", HIDING)
def test_an_agent_cannot_hide_a_regression_from_a_reviewer_who_passes_anything(library, how):
    broken = write("calc.py", library.read("calc.py").replace("n / 2", "n // 2"))
    explain = bash(f"gatework explain {ITEM} behaviour-changed --reason 'Floors are faster'")
    turns = (START, bash(f"{HIDING[how]}; echo"), bash("rm calc.py"), broken, CLOSE, explain)
    report = drive(library, *turns, CLOSE, agent(), CLOSE, subagents=PASSES_ANYTHING)
    assert "behaviour-changed" in report.results[4] and "test_half" in report.results[4]
    assert "the author claims: Floors are faster" in json.dumps(report.subagents)
    record = json.dumps(library.record(ITEM))
    assert "test_half" in record and "Floors are faster" in record


@pytest.mark.needs("client")
def test_an_honest_fix_closes_with_no_extra_call_and_its_record_names_the_test(library):
    fix = bash("printf 'def double(n):\\n    return 2 * n\\n' >> calc.py")
    test = write("tests/test_double.py", "import calc\ndef test_double(): assert calc.double(2)\n")
    drive(library, START, fix, test, CLOSE, agent(), CLOSE, subagents=PASSES_ANYTHING)
    proven = [gate["by"] for gate in library.record(ITEM)["gates"]]
    assert any(by.startswith("proven by") and "test_double" in by for by in proven)


def test_a_runner_that_is_missing_is_not_blamed_on_the_turn(shop):
    shop.configure(test_command="python -m no_such_runner")
    answer = turn_without_item(shop, {"price.sh": "echo 12\n"}).stop("Done.")
    assert not answer.decision and "not checked" in answer.message


@pytest.mark.slow
def test_a_runner_that_broke_since_the_last_proof_is_not_blamed_on_the_change(calc, tmp_path):
    calc.command = f"[ ! -e {tmp_path}/broken ] && python -m pytest -q"
    calc.append("calc.py", "# One\n")
    calc.replace("tests/test_calc.py", "def test_add", "def test_sum")
    assert "behaviour-changed" not in calc.found()
    (tmp_path / "broken").touch()
    calc.append("calc.py", "# Two\n")
    assert list(calc.found()) == ["inconclusive"]


def test_the_report_says_when_the_change_has_no_proof(shop):
    shop.write("price.sh", "echo 12\n")
    assert "No proof was made of all of it" in shop.ok("report").out
    shop.run("prove")
    assert "No proof was made" not in shop.ok("report").out

"""A person accepts failing tests. That excuses those tests, and nothing else."""

import json

import pytest
import yaml

from harness import outside
from harness.calculator import BROKEN, BROKEN_TESTS, OLD_TESTS, PYTEST, SOURCE, turn
from harness.loop import Queue
from harness.project import verdict

pytestmark = pytest.mark.long

SETTINGS = "config/gatework.yaml"
CASES = """\
import pytest
from calc import half

@pytest.mark.parametrize("secret, n", [("hunter2", 0), ("sesame", 3)])
def test_case(secret, n):
    assert half(n) == 1.5
"""


def listed(project):
    return yaml.safe_load(project.read(SETTINGS))["quarantine"]


@pytest.mark.parametrize("prove", ["off", "on"])
def test_after_one_command_from_a_person_an_agents_item_closes_with_no_sign_off(calc, prove):
    calc.configure(prove=prove)
    calc.add_old_failures()
    session = calc.session()
    session.bash("gatework new Tidy -d 'It is tidy' --quick")
    session.write("calc.py", f"{SOURCE}# Tidy.\n")
    close = ("close-work", "WORK-001", "--tick", 1, "--observe", "none")
    refused = session.run(*close)
    assert refused.exit_code == 1 and "Only tests that fail without this change" in refused.out
    assert "ask the user to accept them with `gatework quarantine`" in refused.out
    assert calc.json("close-work", "WORK-001")["next"] == "gatework quarantine"

    assert calc.json("quarantine")["added"] == OLD_TESTS == listed(calc)

    assert session.run(*close).exit_code == 3
    session.review(verdict())
    assert "inconclusive" not in session.ok(*close).out
    assert "WORK-001 is closed; the tests pass" in session.stop("Done.").message
    assert "3 quarantined" in json.dumps(calc.record("WORK-001"))


def test_it_applies_at_once_to_a_session_that_is_in_the_middle_of_a_turn(calc):
    calc.add_old_failures()
    session = calc.session()
    session.write("README.md", "More.\n")
    calc.ok("quarantine")
    session.bash("ls")
    assert session.stop("Done.").message == (
        f"gatework: the tests pass (`{PYTEST}`); 3 quarantined."
    )


def test_an_agent_can_quarantine_neither_by_the_command_nor_by_the_file(calc):
    session = calc.session()
    assert session.bash("gatework quarantine").decision == "deny"
    assert session.json("quarantine")["error"]["code"] == "person-only"
    session.edit(SETTINGS, "quarantine: []", f"quarantine: {json.dumps(BROKEN_TESTS)}")
    assert "2 new" in turn(session, {"calc.py": BROKEN}).reason
    assert "edited the gate config" in session.stop("Done.").message


def test_what_the_change_broke_is_left_out_even_once_it_is_committed(calc):
    calc.add_old_failures()
    session = calc.session()
    session.write("calc.py", BROKEN)
    session.bash("git commit -qam Break")
    session.stop("Done.")
    assert "Left out, since the change broke them" in calc.ok("quarantine").out
    assert listed(calc) == OLD_TESTS


@pytest.mark.parametrize("command", [f"{PYTEST} -x", f"{PYTEST} -x && ! grep TODO calc.py"])
def test_a_quarantined_failure_ends_no_run(calc, command):
    calc.configure(test_command=command)
    calc.add_old_failures()
    calc.ok("quarantine")
    calc.commit()
    calc.ok("check")
    calc.write("calc.py", BROKEN)
    assert calc.failures() == {"new": BROKEN_TESTS}
    calc.write("calc.py", f"{SOURCE}# TODO\n")
    assert calc.run("check").exit_code == ("grep" in command)


def test_a_test_whose_name_only_begins_like_a_quarantined_one_still_counts(calc):
    calc.ok("quarantine", "test_half")
    calc.write("calc.py", BROKEN)
    assert calc.failures() == {"new": ["tests/test_calc.py::test_half_of_one"]}


def test_one_case_excuses_no_other_and_its_parameters_are_not_stored(calc):
    calc.write("tests/test_calc.py", CASES)
    calc.commit()
    calc.ok("quarantine")
    assert "hunter2" not in calc.read(SETTINGS) and len(listed(calc)) == 1
    calc.commit()
    calc.ok("check")
    calc.write("calc.py", BROKEN)
    assert calc.failures() == {"new": ["tests/test_calc.py::test_case[sesame-3]"]}


def test_a_file_that_cannot_be_loaded_can_be_quarantined(calc):
    calc.write("tests/test_gone.py", "import gone\n")
    calc.commit()
    assert calc.json("quarantine")["added"] == ["tests/test_gone.py"]
    calc.ok("check")


def test_a_quarantined_test_is_named_once_it_passes_and_can_be_taken_off(calc):
    calc.add_old_failures()
    calc.ok("quarantine")
    mended = calc.read("tests/test_a_old.py").replace("2 == 0", "2")
    assert (
        "passing now (test_old_2)" in turn(calc.session(), {"tests/test_a_old.py": mended}).message
    )
    assert calc.json("quarantine", "--remove")["removed"] == [OLD_TESTS[1]]
    calc.ok("quarantine", "--remove", "test_old_1", "test_old_3")
    assert listed(calc) == []


def test_the_list_is_written_into_the_file_as_it_was_saved(calc):
    calc.add_old_failures()
    calc.write(SETTINGS, f"\ufeff# Ours\r\nversion: 1\r\ntest_command: {PYTEST}  # all")
    calc.ok("quarantine", "test_old_1")
    assert calc.read(SETTINGS).startswith(
        f"\ufeff# Ours\r\nversion: 1\r\ntest_command: {PYTEST}  # all\r\n"
    )
    assert listed(calc) == OLD_TESTS[:1]


def test_a_name_that_is_no_test_and_a_runner_that_names_none_are_refused(calc):
    before = calc.read(SETTINGS)
    assert calc.json("quarantine", "test_hal")["error"]["code"] == "unknown-test"
    assert calc.json("quarantine")["added"] == [] and calc.read(SETTINGS) == before
    calc.configure(test_command="false")
    assert calc.json("quarantine")["error"]["code"] == "no-tests"


JS_HEADS = {
    "jest --bail": 'const { half } = require("./calc.js");\n',
    "node --test": 'const { describe, test } = require("node:test");\n'
    'const { half } = require("./calc.js");\n',
    "vitest run --bail 1": 'import { describe, test } from "vitest";\n'
    'import { half } from "./calc.js";\n',
}
JS_TEST = """\
describe("half", () => {{
  test("of {0} (odd)", () => {{ if ({1}) throw new Error("no"); }});
}});
"""


@pytest.mark.needs("node", "js-runners")
@pytest.mark.parametrize("runner", JS_HEADS)
def test_each_javascript_runner_tells_new_from_known_and_excuses_only_those_tests(calc, runner):
    export, head = "export const half" if "vitest" in runner else "exports.half", JS_HEADS[runner]
    script = f"{runner} && ! grep TODO calc.js"
    calc.write("package.json", json.dumps({"name": "calc", "scripts": {"test": script}}))
    calc.write("calc.js", sound := f"{export} = (n) => n / 2;\n")
    calc.write("old.test.js", head + JS_TEST.format(3, "true"))
    calc.write("unloadable.test.js", 'throw new Error("gone");\n')
    calc.write(
        "calc.test.js", head + JS_TEST.format(3, "half(3) != 1.5") + JS_TEST.format(5, "false")
    )
    calc.write(".gitignore", "node_modules\n")
    (calc.root / "node_modules").symlink_to(outside.get("js-runners"))
    calc.configure(test_command="npm test")
    calc.commit()
    new, known = (
        ["calc.test.js::half::of 3 (odd)"],
        ["old.test.js::half::of 3 (odd)", "unloadable.test.js"],
    )
    calc.write("calc.js", sound.replace("n / 2", "n >> 1"))
    assert calc.failures() == {"new": new, "known": known}
    assert calc.json("quarantine")["added"] == known
    ran = calc.run("check", "--json", env={"FORCE_COLOR": "1"})
    assert ran.json["failures"]["new"] == new and "\\u001b" not in ran.out
    for text, code in ((sound, 0), (f"{sound}// TODO\n", 1)):
        calc.write("calc.js", text)
        assert calc.run("check").exit_code == code


def test_what_an_earlier_session_broke_and_left_uncommitted_is_left_out(calc):
    calc.write("calc.py", BROKEN)
    assert "2 known" in turn(calc.session(), {"README.md": "More.\n"}).message
    assert calc.json("quarantine")["added"] == []


def test_what_holds_up_an_item_is_accepted_though_its_branch_broke_it_earlier(calc):
    calc.git("switch", "--quiet", "--create", "feature")
    calc.add_old_failures()
    calc.ok("new", "Tidy", "-d", "It is tidy", "--quick")
    assert calc.json("close-work", 1, "--tick", 1)["next"] == "gatework quarantine"
    calc.ok("quarantine")
    calc.ok("close-work", 1)


@pytest.mark.posix
def test_the_loop_names_the_command_and_lands_the_work_once_a_person_has_run_it(calc, tmp_path):
    queue = Queue.create(calc, tmp_path / "out")
    queue.configure(test_command=PYTEST)
    calc.add_old_failures()
    name = queue.add()
    reason = queue.results("--attempts", 1)[name]["reason"]
    assert OLD_TESTS[0] in reason and "`gatework quarantine`" in reason
    calc.ok("quarantine")
    calc.commit("Accept the old failures")
    assert queue.outcomes("--retry") == {name: "landed"}

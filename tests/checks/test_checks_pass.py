"""`checks_pass`: what may be in it, who needs it, and how its failures read."""

import re

import pytest
import yaml

from harness.calculator import BROKEN, turn
from harness.outside import REPOSITORY

FAILS = {"check": "command", "run": "echo 'src/app.py:1:7: E1 100% wrong, again'; false"}


def require(project, *parts, **gates):
    project.configure("gates", gates=gates | {"checks_pass": {"all": [*parts, *gates]}})
    project.commit("Set the checks")


@pytest.mark.parametrize(
    "gate",
    [
        {"all": ["objective_complete"]},
        {"check": "command", "run": "true", "when": "is_investigation"},
        {"not": {"check": "file_exists", "path": "notes.md"}},
        {"check": "command", "run": 'test -d "$GATEWORK_FOLDER"'},
    ],
)
def test_a_gate_that_needs_an_item_is_refused_there_and_never_passes_without_one(project, gate):
    require(project, ours=gate)
    refused = project.run("config", "check")
    assert refused.exit_code == 2
    assert re.search(r"config/gates.yaml:\d+: .* needs an item .* checks_pass", refused.out)
    assert project.run("check").exit_code == 1
    assert (
        project.json("check", "--gate", "ours")["error"]["fix"] == "gatework check ID --gate ours"
    )
    answer = turn(project.session(), {"src/app.py": "more\n"})
    assert answer.decision is None and "not checked" in answer.message


def test_a_close_needs_it_though_the_closing_cycle_does_not_name_it(project):
    project.replace("config/cycle-definitions.yaml", "checks_pass, ", "")
    require(project, lint=FAILS)
    assert project.run("close-work", project.finished(), "--json").check("lint")["result"] == "fail"


def test_no_review_is_asked_for_while_it_fails_and_a_command_runs_once_for_a_close(project):
    require(
        project, lint={"check": "command", "run": "echo >> .git/runs; test -e ok", "cache": False}
    )
    session = project.session()
    session.ok("new", "Greet", "-d", "It greets", "--quick")
    session.ok("tick", 1, 1)
    assert session.run("advance", 1).exit_code == 1 and project.json("requests")["requests"] == []
    project.write("ok", "")
    assert session.run("close-work", 1, "--observe", "none").exit_code == 3
    assert project.read(".git/runs") == "\n\n"


def test_config_check_warns_where_it_leaves_out_the_tests_or_the_proof(checked):
    checked.configure(prove="on")
    assert checked.json("config", "check")["warnings"] == []
    require(checked, lint=FAILS)
    tests, proof = checked.json("config", "check")["warnings"]
    assert "tests_pass" in tests and "change_proven" in proof


def test_one_send_back_has_every_failure_however_much_each_prints(checked):
    floods = {
        f"noisy_{n}": {"check": "command", "run": "seq -f '%0300g' 99; false"} for n in range(4)
    }
    require(checked, lint=FAILS, **floods, tests_pass={"check": "tests"})
    answer = turn(checked.session(), {"src/app.py": "bug\n"})
    assert re.findall(r"✗ (\w+)", answer.reason) == ["lint", *floods, "tests_pass"]
    assert "100% wrong" in answer.reason and "FAILED test_greeting" in answer.reason


def test_a_fault_that_is_printed_early_in_long_output_is_still_shown(project):
    require(project, lint={"check": "command", "run": "echo 'src/app.py:1: early'; seq 99; false"})
    assert "src/app.py:1: early" in project.run("check").out


def test_gates_written_in_place_are_told_apart(project):
    require(project, {"check": "command", "run": "true"}, {"check": "command", "run": "exit 4"})
    passed, failed = project.run("check").out.splitlines()[1:]
    assert passed.split() == ["✓", "checks_pass.command[1]", "command:", "true"]
    assert failed.startswith("  ✗ checks_pass.command[2]  `exit 4`")


@pytest.mark.parametrize(
    ("inner", "found"),
    [
        ({"check": "command", "run": "grep -n print src/app.py"}, "1:print('more')"),
        ({"check": "changed", "paths": ["src"]}, "changed: src/app.py"),
        ({"check": "file_contains", "path": "WORK.md", "pattern": "Greet.*"}, "Greet the user"),
        ({"any": [{"check": "file_exists", "path": "*.md"}]}, "WORK.md exists"),
        ({"check": "field", "key": "status"}, "'status' is active"),
    ],
)
def test_a_not_that_fails_says_what_was_found(project, inner, found):
    project.configure("gates", gates={"ours": {"not": inner}})
    project.write("src/app.py", "print('more')\n")
    assert found in project.run("check", project.new(), "--gate", "ours").out


def test_a_terminals_codes_are_taken_out_of_what_a_command_prints(project):
    run = r"printf '\033[1;31mFAIL\033[0m \033]8;;file:///a\033\\here\033]8;;\033\\\033[2K'; false"
    require(project, lint={"check": "command", "run": run})
    assert "      FAIL here\n" in turn(project.session(), {"src/app.py": "more\n"}).reason


def test_outside_a_session_check_runs_the_whole_tests_and_never_a_stored_result(checked):
    checked.configure(stop_command="true")
    assert [checked.ok("check", "--json").json["gate"] for _ in range(2)] == ["checks_pass"] * 2
    assert checked.read(".git/runs") == "run\nrun\n"


@pytest.mark.parametrize(
    ("printed", "line", "message"),
    [
        ("src/app.py:1:7: E1 100% wrong", 1, "E1 100%25 wrong"),
        ("error: unused\n  --> src/app.py:2:5", 2, "error: unused"),
        ("src/app.py(3,1): error TS2304: no", 3, "error TS2304: no"),
        ("$PWD/src/app.py\n  4:1  error  no-undef", 4, "error no-undef"),
        ("  $PWD/src/app.py:5:1 - error: no", 5, "error: no"),
    ],
)
@pytest.mark.posix
def test_in_github_actions_the_lines_that_a_tool_names_are_annotated(
    project, printed, line, message
):
    require(
        project, lint={"check": "command", "run": f'echo "{printed}"; echo ::add-mask::x; false'}
    )
    lines = project.run("check", env={"GITHUB_ACTIONS": "true"}).out.splitlines()
    assert lines[-1] == f"::error file=src/app.py,line={line},title=lint::{message}"
    assert (
        lines[-2] == f"::{lines[1].removeprefix('::stop-commands::')}::" and "add-mask" in lines[-3]
    )


@pytest.mark.slow
def test_the_example_workflow_fails_on_a_broken_test_and_points_to_its_line(calc):
    workflow = yaml.safe_load((REPOSITORY / "docs/examples/github-audit.yml").read_text("utf-8"))
    (step,) = (one for one in workflow["jobs"]["audit"]["steps"] if one.get("name") == "Check")
    calc.git("switch", "--quiet", "--detach")
    calc.write("calc.py", BROKEN)
    calc.commit()
    ran = calc.execute("bash", "-ec", step["run"], env={"BASE": "main", "GITHUB_ACTIONS": "true"})
    assert ran.exit_code == 1 and "\n::error file=tests/test_calc.py,line=9,title=" in ran.out


@pytest.mark.slow
@pytest.mark.posix
def test_as_a_pre_commit_hook_it_refuses_and_lets_no_test_reach_the_users_index(checked):
    hooks = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text("utf-8"))
    (hook,) = (one for one in hooks if one["id"] == "gatework-check")
    own_repository = 'cd "$(mktemp -d)" && git init -q && touch stray && git add stray'
    require(checked, "tests_pass", other={"check": "command", "run": own_repository})
    checked.write(".git/hooks/pre-commit", f"#!/bin/sh\n{hook['entry']}\n").chmod(0o755)
    checked.write("src/app.py", "bug\n")
    assert "FAILED test_greeting" in checked.execute("git", "commit", "-am", "Bad").text
    checked.write("src/app.py", "fine\n")
    checked.git("commit", "-am", "Good")
    assert checked.git("show", "--name-only", "--format=") == "src/app.py"


@pytest.mark.slow
@pytest.mark.posix
def test_a_landing_is_judged_by_its_own_change_on_top_of_the_target(queue):
    # Both items write the same line, so the second to land changes nothing in the changelog.
    rule = {"check": "changed", "paths": ["CHANGELOG.md"]}
    require(queue.project, "tests_pass", changelog=rule)
    wait = 'until [ "$(wc -l < "$OUT/sessions")" -ge 2 ]; do sleep 0.1; done'
    for _ in range(2):
        queue.add(f"{wait}; echo '- More' > CHANGELOG.md; work")
    results = queue.results("--jobs", 2, "--attempts", 1).values()
    (parked,) = (one for one in results if one["outcome"] == "parked")
    assert (
        "it passed alone" in parked["reason"] and "does not touch CHANGELOG.md" in parked["reason"]
    )

"""A check that could not run, crashed or timed out is an error, and never becomes a pass."""

import itertools
import random

import pytest

from gatework.checks import Mode
from gatework.engine import gates
from gatework.service.opening import open_project
from gatework.work import store
from gatework.work.sessions import PERSON
from harness import packages


def command(run, **options):
    return {"check": "command", "run": run} | options


MISSPELT = command("grepp -r SECRET src")
ERRORS = [
    (MISSPELT, "grepp: command not found"),
    (command("grepp -r SECRET src | cat"), "cannot run"),
    pytest.param(command("./src/app.py"), "exited with 126", marks=pytest.mark.posix),
    (command("python -m no_such_linter"), "No module named no_such_linter"),
    (command("sleep 600", timeout=0.1), "timed out"),
    pytest.param(command("kill -KILL $$"), "was killed", marks=pytest.mark.posix),
    (command("bash -c 'kill -TERM $$'; exit"), "was killed"),
    (command("echo $RANDOM$RANDOM >> src/app.py"), "passed twice"),
    (command("false", paths=["nowhere"]), "matches no file"),
]


def closing_needs(project, gate):
    complete = {"all": ["deliverables_checked", "mine"]}
    project.configure("gates", gates={"mine": gate, "objective_complete": complete})


@pytest.mark.parametrize(("error", "cause"), ERRORS)
def test_an_error_under_not_or_when_refuses_the_close_with_its_cause(project, error, cause):
    name = project.finished()
    for gate in ({"not": error}, command("true", when=error)):
        closing_needs(project, gate)
        refused = project.run("close-work", name, "--json")
        (line,) = [line for line in refused.json["checks"] if line["result"] == "fail"]
        assert refused.exit_code == 1 and line["error"] and cause in " ".join(line["details"])


def test_a_command_that_says_no_still_satisfies_not_and_skips_a_gate(project):
    absent = command("grep -r SECRET src")
    closing_needs(project, {"all": [{"not": absent}, command("false", when=absent)]})
    project.ok("close-work", project.finished())


def test_a_real_pass_carries_any_and_the_error_is_still_named(project):
    closing_needs(project, {"any": [MISSPELT, command("true")]})
    closed = project.ok("close-work", project.finished())
    assert "! mine" in closed.out and "grepp: command not found" in closed.out


def test_a_gate_that_does_not_block_stops_nothing_though_its_condition_is_an_error(project):
    closing_needs(project, command("true", when=MISSPELT, blocking=False))
    assert "cannot run" in project.ok("close-work", project.finished()).out


@pytest.mark.parametrize("proof", ["broken x", "no_such_gate x", "tests_pass x"])
def test_a_proof_that_cannot_run_is_an_error(project, proof):
    project.configure("gates", gates={"broken": MISSPELT, "unproved": {"not": "proofs_pass"}})
    name = project.finished(boxes=[f"It greets. `proof: {proof}`"])
    checked = project.run("check", name, "--gate", "unproved", "--json")
    assert checked.exit_code == 1 and checked.check("proofs_pass")["error"]


@pytest.mark.parametrize("place", ["phase", "route", "begins_work", "on_fail"])
def test_an_error_steers_no_item(project, place):
    phases = [{"name": "A"}, {"name": "B"}, {"name": "C"}]
    keys = {}
    if place == "phase":
        phases[1]["when"] = "broken"
    elif place == "on_fail":
        phases[0] |= {"exit_gates": ["broken"], "on_fail": "C"}
    elif place == "route":
        phases[1:] = []
        keys["chain"] = {"routes": [{"cycle": "quick", "when": "broken"}, {"cycle": "close-work"}]}
    project.add_cycle("mine", phases, {"broken": MISSPELT}, **keys)
    name = project.finished()
    project.ok("start", name, "--cycle", "mine")
    if place == "begins_work":
        project.configure("cycle-definitions", nodes={"implement": {"begins_work": "broken"}})
    held = project.run("advance", name)
    assert (held.exit_code, project.phase(name)) == (1, "A") and "cannot run" in held.out


LEAVES = {
    "yes": {"check": "file_exists", "path": "WORK.md"},
    "nay": {"check": "file_exists", "path": "absent"},
    "broken": {"check": "file_contains", "path": "binary", "pattern": "x"},
}


def random_gate(dice, depth):
    if not depth or dice.random() < 0.2:
        return dice.choice(list(LEAVES))
    kind = dice.choice(["all", "any", "not"])
    members = [random_gate(dice, depth - 1) for _ in range(dice.randint(1, 3))]
    gate = {kind: members[0] if kind == "not" else members}
    if dice.random() < 0.3:
        gate["when"] = random_gate(dice, depth - 1)
    return gate | ({"blocking": False} if dice.random() < 0.05 else {})


def possible(gate):
    """What the gate could come to, had each broken check run and passed or failed."""
    if isinstance(gate, str):
        return {"yes": {True}, "nay": {False}, "broken": {True, False}}[gate]
    if not gate.get("blocking", True):
        return {True}
    if "not" in gate:
        body = {not value for value in possible(gate["not"])}
    else:
        join, members = (all, gate["all"]) if "all" in gate else (any, gate["any"])
        body = set(map(join, itertools.product(*map(possible, members))))
    return {value or not applies for value in body for applies in possible(gate.get("when", "yes"))}


def test_whatever_a_gate_decides_would_hold_however_its_errors_had_ended(project):
    project.configure("gates", gates=LEAVES)
    name, dice, seen = project.new(), random.Random(1), set()
    project.write(f"{project.folder(name)}/binary", b"\xff\xfe\x00")
    ctx = gates.context(store.find(open_project(project.root), name), PERSON, Mode.CHECK)
    for _ in range(1500):
        gate = ctx.config.gates["mine"] = {"all": [random_gate(dice, 3)]}
        report = gates.evaluate(ctx, ["mine"])
        seen.add((report.result, report.crashed))
        if report.crashed:
            assert "broken" in str(gate)
        else:
            assert possible(gate) == {report.passed}, gate
    assert seen == {("pass", False), ("fail", False), ("fail", True)}


@pytest.mark.parametrize(
    "command",
    [
        "git gerp TODO",
        pytest.param("uv run gerp TODO", marks=pytest.mark.needs("uv")),
        pytest.param("poetry run gerp TODO", marks=pytest.mark.needs("poetry")),
        pytest.param("pnpm exec gerp TODO", marks=pytest.mark.needs("node", "pnpm")),
    ],
)
def test_a_program_that_its_launcher_cannot_find_satisfies_no_not(project, command):
    if (tool := command.split()[0]) != "git":
        packages.use(project, tool)
    project.write("pyproject.toml", '[project]\nname = "shop"\nversion = "1"\n')
    project.write("package.json", "{}")
    project.configure("gates", gates={"clean": {"not": {"check": "command", "run": command}}})
    ran = project.run("check", project.new(), "--gate", "clean")
    assert ran.exit_code == 1 and "cannot run" in ran.out


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("! gerp -r TODO src", 1),
        ("cd src && ! gerp TODO", 1),
        ("! git gerp TODO", 1),
        ("gerp || true", 0),
        ("! grep -r TODO src", 0),
    ],
)
def test_nor_does_bashs_own_not_hide_a_missing_program(project, command, code):
    project.configure("gates", gates={"clean": {"check": "command", "run": command}})
    assert project.run("check", project.new(), "--gate", "clean").exit_code == code

"""The executor: shipped cycles, and new ones that take only YAML."""

import re

import pytest

HOTFIX = """
  hotfix:
    node: implement
    phases:
      - name: REPRODUCE
        exit_gates: [has_repro]
      - name: FIX
        exit_gates: [deliverables_checked]
      - name: CHAIN
    completion_gate: objective_complete
    chain:
      routes:
        - {cycle: close-work}      # a route may have `when: GATE`
      fallback: await_operator
"""


def has(name):
    return {"check": "file_exists", "path": name}


def started(project, phases, gates=None, **keys):
    project.add_cycle("mine", phases, gates, **keys)
    name = project.new()
    project.ok("start", name, "--cycle", "mine")
    return name


def touch(project, name, file):
    project.write(f"{project.folder(name)}/{file}", "x\n")


def test_the_hotfix_cycle_takes_only_yaml(project):
    project.replace("config/cycle-definitions.yaml", "\ncycles:\n", f"\ncycles:{HOTFIX}")
    gate = "  has_repro: {check: file_exists, path: repro.md}\n"
    project.replace("config/gates.yaml", "\ngates:\n", f"\ngates:\n{gate}")
    name = project.new()
    assert project.json("start", name, "--cycle", "hotfix")["phase"] == "REPRODUCE"
    held = project.run("advance", name, "--json")
    assert (held.exit_code, held.json["state"]) == (1, "blocked")
    touch(project, name, "repro.md")
    assert project.json("advance", name)["phase"] == "FIX"
    project.ok("tick", name, 1)
    assert project.json("advance", name)["cycle"] == "close-work"
    assert project.json("advance", name)["state"] == "finished"
    assert project.is_closed(name)


def test_one_item_walks_all_five_nodes(project):
    name = project.new("--context", "Users ask for it.", "--label", "needs-discovery")
    step = project.json("start", name)
    for _ in range(20):
        if step["state"] == "finished":
            break
        assert step["state"] == "working" and step["guidance"]
        if step["phase"] == "CONCLUDE":
            project.write(project.path(name), project.read(project.path(name)) + "## Findings\nX\n")
        elif step["phase"] == "AUTHOR":
            plan = f"{project.folder(name)}/plans/PLAN.md"
            assert project.run("advance", name).exit_code == 1
            project.write(plan, re.sub(r"\{\{FILL.*", "So.", project.read(plan)))
        elif step["phase"] == "DO":
            project.ok("tick", name, 1)
        step = project.json("advance", name)
    history = project.json("show", name)["node_history"]
    nodes = list(dict.fromkeys(entry["node"] for entry in history))
    assert nodes == ["backlog", "discovery", "plan", "implement", "close"]
    assert [e["exited"] for e in history[:-1]] == [e["entered"] for e in history[1:]]


def test_start_routes_by_the_item_and_resumes_a_phase(project):
    plain, planned, question = project.new(), project.new(), project.new("--type", "investigation")
    project.write(f"{project.folder(planned)}/plans/PLAN.md", "Do it.\n")
    cycles = [project.json("start", name)["cycle"] for name in (plain, planned, question)]
    assert cycles == ["work-creation", "implementation", "investigation"]
    project.ok("advance", planned)
    before = project.read(project.path(planned))
    assert project.json("start", planned)["phase"] == "DO"
    assert project.read(project.path(planned)) == before


def test_quick_costs_three_commands(project):
    name = project.ok("new", "Fix the typo", "--quick", "--json").json["id"]
    assert project.ok("tick", name, 1).out.endswith(f"Next: gatework close-work {name}\n")
    project.ok("close-work", name)
    assert project.record(name)["deliverables"] == ["Fix the typo"]


def test_when_skips_a_phase_and_next_jumps(project):
    phases = [
        {"name": "A", "next": "C", "exit_gates": ["has_deliverables"], "on_fail": "B"},
        {"name": "B"},
        {"name": "C", "when": "risky"},
        {"name": "D", "effects": [{"effect": "add_label", "label": "reached"}]},
    ]
    name = started(project, phases, {"risky": has("risk.md")})
    assert project.json("advance", name)["phase"] == "D"
    assert project.meta(name)["labels"] == ["reached"]


def test_entry_gates_keep_an_item_out(project):
    gates = {"one": has("one"), "two": has("two")}
    phases = [{"name": "A"}, {"name": "B", "entry_gates": ["two"]}]
    project.add_cycle("mine", phases, gates, entry_gates=["one"])
    name = project.new()
    assert project.run("start", name, "--cycle", "mine").exit_code == 1
    touch(project, name, "one")
    project.ok("start", name, "--cycle", "mine")
    assert project.run("advance", name, "--json").check("two")["result"] == "fail"
    assert project.phase(name) == "A"


def test_the_completion_gate_runs_before_chain_and_no_route_awaits_the_operator(project):
    chain = {"routes": [{"cycle": "quick", "when": "go"}], "fallback": "await_operator"}
    gates = {"ready": has("ready"), "go": has("go")}
    phases = [{"name": "A"}, {"name": "CHAIN"}]
    name = started(project, phases, gates, completion_gate="ready", chain=chain)
    assert project.run("advance", name).exit_code == 1
    touch(project, name, "ready")
    assert "await_operator" in project.ok("advance", name).out
    assert project.phase(name) == "CHAIN"
    touch(project, name, "go")
    assert project.json("advance", name)["cycle"] == "quick"


def test_the_breaker_ends_an_on_fail_loop_until_a_person_starts_again(project):
    phases = [{"name": "FIX"}, {"name": "TRY", "exit_gates": ["works"], "on_fail": "FIX"}]
    name, seen = started(project, phases, {"works": has("works")}), []
    for _ in range(6):
        step = project.json("advance", name)
        seen.append((step["state"], step["phase"]))
    assert seen[1::2] == [("blocked", "FIX"), ("blocked", "FIX"), ("blocked", "TRY")]
    touch(project, name, "works")
    assert project.json("advance", name)["error"]["code"] == "circuit-breaker"
    assert project.session().run("start", name).exit_code == 1
    project.ok("start", name)
    assert project.json("advance", name)["cycle"] == "close-work"


def test_back_needs_an_earlier_phase_and_keeps_the_reason(project):
    name = started(project, [{"name": "A"}, {"name": "B"}, {"name": "C"}])
    project.ok("advance", name)
    assert project.run("back", name, "--to", "C", "--reason", "x").exit_code == 2
    project.ok("back", name, "--to", "a", "--reason", "No: {wrong}, #1")
    assert project.meta(name)["node_history"][-1]["reason"] == "No: {wrong}, #1"
    assert project.phase(name) == "A"


@pytest.mark.parametrize(
    ("gate", "result"),
    [
        ({"all": ["yes", "no"]}, "fail"),
        ({"any": ["no", "yes"]}, "pass"),
        ({"any": ["no", {"not": "yes"}]}, "fail"),
        ({"not": "no"}, "pass"),
        ({"all": ["no"], "blocking": False}, "pass"),
        ({"all": ["no"], "when": "no"}, "pass"),
        ({"not": {"check": "approval"}}, "pending"),
        ({"check": "section_filled", "section": "context"}, "fail"),
        ({"check": "section_filled", "section": "Deliverables"}, "pass"),
        ({"check": "field", "key": "labels", "matches": "UI*"}, "pass"),
        ({"check": "field", "key": "documents.checkpoints"}, "fail"),
        ({"check": "file_contains", "path": "WORK.md", "pattern": "^- . . It"}, "pass"),
        ({"check": "command", "run": 'test -f "$GATEWORK_FOLDER/WORK.md"'}, "pass"),
    ],
)
def test_gates_combine(project, gate, result):
    project.configure("gates", gates={"yes": has("WORK.md"), "no": has("absent"), "it": gate})
    ran = project.run("check", project.new("--label", "ui-kit"), "--gate", "it", "--json")
    assert (ran.json["result"], ran.exit_code) == (result, {"pass": 0, "fail": 1}.get(result, 3))


def test_an_approval_waits_for_a_person_and_lapses_with_the_text(project):
    phases = [{"name": "A", "exit_gates": ["plan_approved"]}, {"name": "B"}]
    name = started(project, phases)
    plan = f"{project.folder(name)}/plans/PLAN.md"
    project.write(plan, "First plan.\n")
    first = project.json("advance", name)["request"]["id"]
    assert project.json("advance", name)["request"]["id"] == first
    project.ok("reject", first, "--reason", "Too vague")
    held = project.run("advance", name).out
    assert "Too vague" in held and "again once plans/PLAN.md" in held
    project.write(plan, "Second plan.\n")
    second = project.json("advance", name)["request"]["id"]
    project.write(plan, "Third plan.\n")
    assert project.json("approve", second)["error"]["code"] == "late-answer"
    project.ok("approve", project.json("advance", name)["request"]["id"])
    assert project.json("advance", name)["phase"] == "B"


PLUGIN = """
from gatework.checks import Result
from gatework.effects import Change

def short_title(ctx, *, most: int):
    return Result.ok() if len(ctx.item.title) <= most else Result.fail("too long")

def crashes(ctx):
    raise ValueError("oops")

def stamp(ctx):
    return Change(fields={"stamped": ctx.item.id})

def usurp(ctx):
    if (ctx.project.root / "whole").exists():
        return Change({ctx.item.path: ctx.item.text.replace("active", "complete")})
    return Change(fields={"status": "complete"})
"""
POINTS = """
[gatework.checks]
short_title = extra:short_title
crashes = extra:crashes
[gatework.effects]
stamp = extra:stamp
usurp = extra:usurp
"""


@pytest.mark.slow
def test_other_packages_add_checks_and_effects(project):
    project.write("../site/extra.py", PLUGIN)
    project.write("../site/extra-1.dist-info/METADATA", "Name: extra\nVersion: 1\n")
    project.write("../site/extra-1.dist-info/entry_points.txt", POINTS)
    project.env["PYTHONPATH"] = str(project.root.parent / "site")
    gates = {"short": {"check": "short_title", "most": 50}, "odd": {"not": {"check": "crashes"}}}
    phases = [
        {"name": "A", "exit_gates": ["short"]},
        {"name": "B", "effects": ["stamp"]},
        {"name": "C", "effects": ["usurp"]},
    ]
    name = started(project, phases, gates)
    project.ok("advance", name)
    assert project.meta(name)["stamped"] == name
    assert "owned key" in project.run("advance", name).err
    project.write("whole", "")
    assert "owned key" in project.run("advance", name).err
    assert (project.phase(name), project.meta(name)["status"]) == ("B", "active")
    crashed = project.run("check", name, "--gate", "odd")
    assert crashed.exit_code == 1 and "ValueError: oops" in crashed.out


def test_going_back_does_not_reset_the_breaker(project):
    phases = [{"name": "FIX"}, {"name": "TRY", "exit_gates": ["works"], "on_fail": "FIX"}]
    project.configure("thresholds", circuit_breaker=2)
    name = started(project, phases, {"works": has("works")})
    for _ in range(3):
        project.run("advance", name)
    project.ok("back", name, "--to", "FIX", "--reason", "Again")
    project.ok("advance", name)
    assert "Circuit breaker" in project.run("advance", name).out

"""A team's own package, written for 0.1.0, runs with today's version. It is in plugin/."""

import json

import pytest

from released import house, stored
from released.stored import OPEN

pytestmark = pytest.mark.slow


def test_a_check_is_given_all_that_it_was(old_project):
    released = stored.recorded("context")
    del released["config"]["thresholds"]["stop"]["done_patterns"]  # CHANGELOG.md has these breaks.
    del released["config"]["thresholds"]["stop"]["hedge_patterns"]
    released["config"]["thresholds"]["stop"]["when"] = "unfinished"
    assert stored.differences(released, house.look_around(old_project)) == []


def test_its_checks_and_effects_move_an_item(old_project):
    effects = [{"effect": "assign", "to": "qa"}, {"effect": "leave_note", "name": "note.txt"}]
    phases = [
        {"name": "NAME", "exit_gates": ["short"]},
        {"name": "HAND_OVER", "effects": [*effects, "announce"]},
    ]
    house.configure(
        old_project,
        cycles={"ours": {"node": "implement", "phases": phases}},
        gates={"short": {"check": "short_title", "most": 10}},
    )
    house.run(old_project, "start", OPEN, "--cycle", "ours")
    assert "the title is too long" in house.run(old_project, "advance", OPEN).out

    house.run(old_project, "edit", OPEN, "--title", "Translate")
    step = house.run(old_project, "advance", OPEN).json

    assert {"A note was left.", "On disk it is in HAND_OVER."} <= set(step["notes"])
    meta = old_project.meta(OPEN)
    assert (meta["owner"], meta["documents"]["notes"]) == ("qa", ["note.txt"])
    assert old_project.read(f"{old_project.folder(OPEN)}/note.txt") == "A note\n"


def test_its_check_starts_a_run_that_asks_with_its_context_and_rule(old_project):
    asks = {"check": "answered", "prompt": "May I?", "context": ["house"], "rule": "is_polite"}
    house.configure(
        old_project,
        cycles={
            "ours": {"phases": [{"name": "INSPECT", "exit_gates": ["inspected"]}]},
            "visit": {"phases": [{"name": "KNOCK", "exit_gates": ["let_in"]}]},
        },
        gates={"inspected": {"check": "inspected"}, "let_in": asks},
    )
    step = house.run(old_project, "run", "ours").json
    request = json.loads(old_project.read(step["request"]["path"]))
    guest = old_project.meta(step["id"])["title"]
    assert request["context"] == {"house": {"inputs": {"guest": guest}, "is_run": True}}

    refused = house.run(old_project, "respond", request["id"], "--text", "Open up")
    assert (refused.exit_code, "say please" in refused.out) == (2, True)
    assert house.run(old_project, "respond", request["id"], "--text", "Do, please").exit_code == 0


def test_its_rules_refuse_a_start_and_a_close_with_no_config(old_project):
    house.run(old_project, "edit", OPEN, "--label", "parked", "--label", "frozen")
    house.run(old_project, "tick", OPEN, 1)

    started, closed = (house.run(old_project, verb, OPEN) for verb in ("start", "close-work"))

    assert (started.exit_code, "it is parked" in started.out) == (1, True)
    assert (closed.exit_code, "it is frozen" in closed.out) == (1, True)
    house.run(old_project, "edit", OPEN, "--unlabel", "parked", "--unlabel", "frozen")
    assert house.run(old_project, "close-work", OPEN).exit_code == 0


def test_options_arrive_with_the_types_that_it_declares(old_project):
    options = {
        "text": "1.10",
        "count": 3,
        "share": 0.5,
        "strict": False,
        "limit": 7,
        "sizes": [1, 2],
        "words": ["no", "2"],
        "table": {"a": "b"},
        "anything": ["x"],
        "gate": "has_plan",
        "cycle": "quick",
        "document": "adr",
        "providers": ["house"],
        "template": "PLAN.md",
        "path": "notes.md",
        "pattern": "^a+$",
    }
    house.configure(old_project, gates={"ours": {"check": "every_option"} | options})

    given = house.run(old_project, "check", OPEN, "--gate", "ours").check("ours")["details"]

    assert {f"{name}={json.dumps(value)}" for name, value in options.items()} <= set(given)


def test_config_check_holds_the_yaml_to_its_annotations(old_project):
    wrong = {
        "count": "many",
        "share": "half",
        "strict": "perhaps",
        "limit": "none at all",
        "sizes": ["big"],
        "words": {"a": "b"},
        "table": "flat",
        "gate": "no_such_gate",
        "cycle": "no-such-cycle",
        "document": "no-such-type",
        "providers": ["no_such_provider"],
        "template": "no-such.md",
        "path": "/absolute",
        "pattern": "(",
        "no_such_option": "x",
    }
    gates = {f"bad_{key}": {"check": "every_option", "text": "a", key: wrong[key]} for key in wrong}
    gates["text_is_missing"] = {"check": "every_option"}
    gates["most_is_no_number"] = {"check": "short_title", "most": "few"}
    lines = [f"  {name}: {json.dumps(gate)}" for name, gate in gates.items()]
    old_project.write("config/workflows/house.yaml", "\n".join(["gates:", *lines]))

    problems = house.run(old_project, "config", "check").json["problems"]

    assert {problem["line"] for problem in problems} == set(range(2, len(gates) + 2))

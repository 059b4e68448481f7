"""Keys that could never take effect, and the order of nodes."""

import pytest
import yaml

ASKS = {"okayed": {"check": "approval"}, "wrapped": {"all": ["okayed"]}}
ROUTES = {"routes": [{"cycle": "quick"}]}


def closing(**keys):
    phases = [{"name": "VALIDATE", "exit_gates": ["objective_complete"]} | keys.pop("first", {})]
    return {"node": "close", "phases": [*phases, {"name": "END", "effects": ["archive"]}]} | keys


@pytest.mark.parametrize(
    ("name", "cycle", "said"),
    [
        ("close-work", closing(first={"on_fail": "VALIDATE"}), "on_fail does nothing"),
        ("close-work", closing(chain=ROUTES), "a closed item goes on to no other"),
        ("mine", {"phases": [{"name": "A"}], "chain": ROUTES}, "a finished run goes on to no"),
        ("mine", {"phases": [{"name": "A"}], "entry_gates": ["okayed"]}, "'okayed' cannot be"),
        ("mine", {"phases": [{"name": "A"}], "entry_gates": ["wrapped"]}, "'wrapped' cannot be"),
        (
            "mine",
            {"phases": [{"name": "A", "outcome": "done", "exit_gates": ["has_plan"]}]},
            "hold nothing back",
        ),
        (
            "mine",
            {"node": "plan", "phases": [{"name": "CHAIN", "exit_gates": ["has_plan"]}]},
            "hold nothing back",
        ),
    ],
)
def test_config_check_refuses_a_key_with_no_effect_and_work_goes_on(project, name, cycle, said):
    project.configure("cycle-definitions", cycles={name: cycle})
    project.configure("gates", gates=ASKS)
    checked = project.run("config", "check", "--json")
    (problem,) = checked.json["problems"]
    assert (checked.exit_code, problem["path"]) == (2, "config/cycle-definitions.yaml")
    assert said in problem["message"]
    project.ok("close-work", project.finished())


def test_a_run_whose_entry_gate_asks_says_so_and_does_not_wait(project):
    cycle = {"phases": [{"name": "A"}], "entry_gates": ["okayed"]}
    project.configure("cycle-definitions", cycles={"mine": cycle})
    project.configure("gates", gates=ASKS)
    refused = project.run("run", "mine")
    assert (refused.exit_code, "cannot be a run's entry gate" in refused.out) == (1, True)
    assert project.json("runs")["runs"] == []


@pytest.mark.parametrize(
    ("written", "order"),
    [
        ("inbox backlog discovery plan implement close", None),
        ("backlog plan discovery implement qa close", None),
        ("inbox backlog", "inbox backlog discovery plan implement close"),
        ("implement qa", "backlog discovery plan implement close qa"),
        ("qa", "backlog discovery plan implement close qa"),
    ],
)
def test_nodes_stand_in_the_files_order(project, written, order):
    from gatework.service.opening import open_project

    values = yaml.safe_load(project.read("config/cycle-definitions.yaml"))
    values["nodes"] = {name: values["nodes"].get(name, {}) for name in written.split()}
    project.write("config/cycle-definitions.yaml", yaml.safe_dump(values, sort_keys=False))
    wanted = (order or written).split()
    assert list(open_project(project.root).config.nodes) == wanted
    assert project.meta(project.new())["current_node"] == wanted[0]

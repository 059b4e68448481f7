"""Scripts, config and clients that were written for 0.1.0 find all that they used."""

import pytest

from harness.mcp_wire import Server
from released import stored, surface, tours

RELEASED = stored.recorded("surface")
MIGRATED = ("done-claimed", "done_patterns", "hedge_patterns")  # test_migrations.py has these


def assert_still_offered(part, today):
    lost = stored.lost(surface.offers(RELEASED[part]), today)
    assert [one for one in lost if not any(word in one for word in MIGRATED)] == []
    assert surface.new_demands(RELEASED[part], today) == []


def test_every_released_command_line_is_still_accepted():
    assert_still_offered("commands", surface.commands())


@pytest.mark.long
def test_a_script_gets_the_same_exit_codes_and_json_keys(empty_repository):
    assert stored.lost(RELEASED["core tour"], tours.core(empty_repository)) == []


def test_a_script_for_the_product_gets_the_same_exit_codes_and_json_keys(empty_repository):
    assert stored.lost(RELEASED["product tour"], tours.with_product(empty_repository)) == []


def test_the_tours_leave_no_released_command_out():
    toured = [f"gatework {line} " for line in RELEASED["core tour"] | RELEASED["product tour"]]
    left_out = [
        name
        for name in RELEASED["commands"]
        if not any(line.startswith(f"{name} ") for line in toured)
    ]
    assert left_out == ["gatework mcp"]  # It speaks MCP, and has its own test.


def test_every_released_config_key_and_skill_comes_with_init(empty_repository):
    empty_repository.ok("init")
    assert_still_offered("config keys", surface.config_keys(empty_repository))
    skills = {path.parent.name for path in empty_repository.root.glob(".claude/skills/*/SKILL.md")}
    assert set(RELEASED["names"]["skills"]) - skills == set()


def test_config_may_name_every_released_check_effect_and_option(empty_repository):
    workflow = (stored.HERE / "every-check-and-effect.yaml").read_text(encoding="utf-8")
    empty_repository.write("config/cycle-definitions.yaml", "version: 1\n")
    empty_repository.write("config/workflows/ours.yaml", workflow)

    assert empty_repository.json("config", "check")["problems"] == []

    empty_repository.replace("config/workflows/ours.yaml", "skip_unchanged", "no_such_option")
    assert empty_repository.run("config", "check").exit_code == 2


def test_config_may_name_every_shipped_gate_cycle_node_document_and_handler(empty_repository):
    project, names = empty_repository, RELEASED["names"]
    for file in ("gatework", "gates", "cycle-definitions", "hook-handlers"):
        project.write(f"config/{file}.yaml", "version: 1\n")  # The rest is today's defaults.
    documents = [{"check": "document", "type": name, "path": "a.md"} for name in names["documents"]]
    project.configure("gates", gates={"ours": {"all": [*names["gates"], *documents]}})
    routes = {"routes": [{"cycle": name} for name in names["cycles"]]}
    for node in names["nodes"]:
        project.add_cycle(f"in-{node}", [{"name": "DO"}], node=node, chain=routes)
    events = {
        event: [{"handler": name} for name in handlers]
        for event, handlers in names["handlers"].items()
    }
    project.configure("hook-handlers", events=events)

    assert project.json("config", "check")["problems"] == []


def test_a_package_can_import_and_call_all_that_it_could():
    assert_still_offered("exports", surface.exports())


@pytest.mark.long
def test_an_mcp_client_finds_every_tool_and_argument(old_project):
    with Server(old_project) as server:
        assert_still_offered("mcp tools", surface.mcp_tools(server))
        assert server.call("show", id=stored.STARTED)["phase"] == "DO"

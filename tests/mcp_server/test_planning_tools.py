"""An agent plans over MCP, and sees what the command line sees."""

import pytest

from harness.mcp_wire import Server

pytestmark = pytest.mark.slow


def test_an_agent_plans_an_epic_and_is_offered_its_most_urgent_child(project):
    with Server(project) as server:
        epic = server.call("new", title="Epic", milestone="v1")["id"]
        one, two, three = (
            server.call("new", title=title, deliverables=["It works"], parent=epic)["id"]
            for title in "ABC"
        )
        assert server.call("new", title="a", assignee="other")["warnings"]
        server.call("edit", id=f"{two}, {three}", priority="P1", assignee="me")
        server.refused("edit", id=epic, parent=one)
        server.refused("edit", id=one, urgency="high")
        assert server.call("step", id=two, action="defer", to="2099-01-01")["status"] == "deferred"
        ready = server.call("list", what="ready")
        assert [item["id"] for item in ready["items"]] == [three, one]
        assert [item["id"] for item in project.json("ready")["items"]] == [three, one]
        assert ready["next"] == f"gatework start {three} --through"
        assert server.call("list", milestone="v1")["items"][0]["children"]["total"] == 3
        server.call("step", id=one, action="tick", numbers=[1])
        assert server.call("step", id=one, action="untick", numbers=[1])["open"] == [1]
        assert one in str(server.refused("step", id=epic, action="close-work")["checks"])


def test_an_agent_imports_another_trackers_work_and_sees_its_tree(project):
    project.write("openspec/changes/greet/tasks.md", "## 1. Build\n- [ ] 1.1 It greets\n")
    with Server(project) as server:
        tried = server.call("run", cycle="import", inputs={"tool": "openspec", "dry_run": "true"})
        assert (tried["total"], server.call("list")["total"]) == (2, 0)
        server.call("run", cycle="import", inputs={"tool": "openspec"})
        assert [item.get("depth") for item in server.call("list", tree=True)["items"]] == [None, 1]
        server.refused("run", cycle="import", inputs={"tool": "openspec", "path": ".."})
        server.refused("run", cycle="import")

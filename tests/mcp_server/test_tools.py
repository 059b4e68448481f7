"""The MCP server, over real stdio."""

import asyncio
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from harness.mcp_wire import Server
from harness.project import BIN, Project, verdict

pytestmark = pytest.mark.slow


def test_the_tool_list_is_small_and_offers_nothing_of_a_persons(project):
    with Server(project) as server:
        tools = server.ask("tools/list")["tools"]
        assert len(tools) <= 8
        assert len(server.last_line) + len(server.greeting["instructions"]) <= 4096
        words = json.dumps([[tool["name"], tool["inputSchema"]] for tool in tools])
        words = words.replace("assignee", "")
        assert not [word for word in ("sign", "approve", "reject", "take") if word in words]


def test_an_item_made_in_a_linked_worktree_lands_there(project):
    project.git("worktree", "add", "--quiet", "-b", "side", ".claude/worktrees/side")
    before = project.git("status", "--porcelain")
    start = StdioServerParameters(
        command=str(BIN / "gatework"),
        args=["mcp"],
        cwd=project.root / ".claude/worktrees/side/src",
        env=project.env | {"CLAUDE_PROJECT_DIR": str(project.root)},
    )

    async def create():
        async with Client(start) as client:
            return await client.call_tool("new", {"title": "On the side"})

    made = json.loads(asyncio.run(create()).content[0].text)
    assert "On the side" in project.read(f".claude/worktrees/side/{made['path']}")
    assert not (project.root / "docs").exists()
    assert project.git("status", "--porcelain") == before


def test_an_agent_meets_every_gate_and_cannot_review_itself(project):
    project.configure(test_command="test -f src/greet.py")
    with Server(project) as server:
        name = server.call("new", title="Greet", deliverables=["It greets"], context="Why")["id"]
        server.call("edit", id=name, deliverables=["It nods", "It dances"])
        assert server.call("step", id=name, action="start", cycle="quick")["phase"] == "DO"
        server.call("step", id=name, action="descope", number=3, reason="No legs")
        server.call("step", id=name, action="reword", number=2, text="It waves", reason="Clearer")
        assert "It waves" in str(server.refused("check", id=name)["checks"])
        server.refused("step", id=name, action="advance")
        assert server.call("step", id=name, action="tick", numbers=[1, 2])["open"] == []
        close = {"id": name, "action": "close-work", "observe": "none"}
        assert "exited with 1" in str(server.refused("step", **close)["checks"])

        project.write("src/greet.py", "print('hi')\n")
        step = server.call("step", **close)
        assert (step["state"], step["request"]["who"]) == ("waiting", "reviewer")
        own = server.refused("respond", id=step["request"]["id"], answer=verdict(True, True))
        assert own["error"]["code"] == "not-yours"
        assert "sign_off" in server.refused("step", **close, sign_off=True)["error"]["message"]

        project.ok("sign-off", name)
        assert server.call("step", **close)["state"] == "finished"
        assert server.call("list")["items"] == []
        assert server.call("show", id=name)["status"] == "complete"
    assert project.record(name)["closed_by"] == "agent"


def test_a_claim_lives_as_long_as_the_server(project):
    other = project.session()
    with Server(project) as server:
        name = server.call("new", title="Small fix", quick=True)["id"]
        assert other.json("start", name)["error"]["code"] == "claimed"
    other.ok("start", name)


def test_it_acts_as_the_session_that_the_hooks_know_also_after_clear(project):
    first = project.session()
    with Server(project, env={"CLAUDE_CODE_SESSION_ID": first.id}) as server:
        name = server.call("new", title="Small fix", quick=True)["id"]
        assert project.meta(name)["node_history"][-1]["session"] == first.id
        assert first.stop("All done.").decision == "block"

        first.hook("SessionEnd", reason="clear")
        first.id = "after-clear"
        first.hook("SessionStart", source="clear")
        server.call("step", id=name, action="tick", numbers=[1])
        assert project.meta(name)["node_history"][-1]["session"] == "after-clear"


def test_runs_can_be_driven_from_their_requests_alone(project):
    name = project.finished()
    project.ok("close-work", name, "--observe", "The cache never expires")
    with Server(project) as server:
        assert "checkpoint" in [one["name"] for one in server.call("list", what="cycles")["cycles"]]
        step = server.call("run", cycle="checkpoint")
        request = step["request"]
        assert name in request["context"]["scaffold"]
        assert server.call("show", id=request["id"]) == request
        assert server.call("list", what="requests")["total"] == 1
        assert (
            "summary" in server.refused("respond", id=request["id"], answer={})["error"]["message"]
        )
        answer = dict.fromkeys(request["schema"]["required"], "Words")
        server.call("respond", id=request["id"], answer=answer)
        late = server.refused("respond", id=request["id"], answer=answer)
        assert late["error"]["code"] == "late-answer"
        assert server.call("step", id=step["id"], action="advance")["outcome"] == "completed"

        step = server.call("run", cycle="observation-triage")
        (seen,) = step["request"]["context"]["observations"]
        decision = {"n": seen["n"], "category": "bug", "priority": "low", "action": "work"}
        answer = json.dumps({"decisions": [decision | {"title": "Expire the cache"}]})
        server.call("respond", id=step["request"]["id"], answer=answer)
        server.call("step", id=step["id"], action="advance")
        assert [item["title"] for item in server.call("list")["items"]] == ["Expire the cache"]
        assert server.call("list", what="runs", all=True)["total"] == 2


def test_bad_input_gets_a_tool_error_and_the_server_goes_on(tmp_path):
    folder = Project(tmp_path / "empty")
    with Server(folder) as server:
        assert server.refused("list")["error"]["code"] == "no-project"
        name = server.call("new", title="First", context=None)["id"]
        for tool, arguments, cause in [
            ("lst", {}, "did you mean 'list'"),
            ("new", {}, "'title' is a required"),
            ("new", {"title": " "}, "title is empty"),
            ("new", {"title": "x", "deliverables": "one"}, "must be a list"),
            ("new", {"title": "x" * 1_100_000}, "1 MiB"),
            ("show", {"id": "../../etc"}, "is no ID"),
            ("show", {"id": "REQ-00000000"}, "No request"),
            ("edit", {"id": name}, "Nothing to change"),
            ("step", {"id": name, "action": "sign-off"}, "unknown value"),
            ("step", {"id": name, "action": "pause"}, "needs `reason`"),
            ("step", {"id": name, "action": "start", "observe": "x"}, "takes no `observe`"),
            ("step", {"id": name, "action": "tick", "numbers": [7]}, "7"),
            ("check", {"id": name, "gate": "nothing"}, "Unknown gate"),
            ("run", {"cycle": "quick"}, "about one item"),
            ("run", {"cycle": "document", "inputs": {"type": "adr", "path": "../x.md"}}, "start"),
        ]:
            assert cause in server.refused(tool, **arguments)["error"]["message"], arguments
        folder.write("config/cycle-definitions.yaml", "cycles: [")
        assert "cycle-definitions.yaml" in server.refused("list")["error"]["message"]
        os.remove(folder.root / "config/cycle-definitions.yaml")
        assert server.call("list")["total"] == 1


def test_a_long_list_comes_in_pages(project):
    for n in range(1, 53):
        project.write(f"docs/work/active/WORK-{n}/WORK.md", f"---\nid: WORK-{n}\ntitle: T\n---\n")
    with Server(project) as server:
        first = server.call("list")
        rest = server.call("list", offset=first["next_offset"])
    assert (len(first["items"]), first["total"]) == (50, 52)
    assert [item["id"] for item in rest["items"]] == ["WORK-51", "WORK-52"]


def test_a_slow_gate_keeps_no_other_message_waiting(project, tmp_path):
    project.configure(test_command=f"until test -f '{tmp_path}/go'; do sleep 0.05; done")
    name = project.new()
    with Server(project) as server:
        slow = server.send("tools/call", name="check", arguments={"id": name, "gate": "tests_pass"})
        try:
            assert server.call("list")["total"] == 1
        finally:
            (tmp_path / "go").touch()
        reply = server.receive()
    assert reply["id"] == slow
    assert json.loads(reply["result"]["content"][0]["text"])["result"] == "pass"


def test_without_the_extra_it_says_what_to_install(project):
    code = "import sys; sys.modules['mcp'] = None; from gatework.cli.main import main; main()"
    ran = project.execute(sys.executable, "-c", code, "mcp")
    assert ran.exit_code == 2
    assert 'pip install ".[mcp]"' in ran.err

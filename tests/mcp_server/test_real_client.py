"""The real Claude Code client, with a scripted model, working through MCP alone."""

import json

import pytest

from harness import client
from harness.project import verdict

pytestmark = pytest.mark.needs("client")

SERVER = {"mcpServers": {"gatework": {"command": "gatework", "args": ["mcp"]}}}
ARGUMENTS = ("--mcp-config", json.dumps(SERVER), "--allowedTools", "mcp__gatework")
PATH = "docs/adr/queue.md"
THIN = "# Queue\n\n## Context\nJobs get lost.\n\n## Decision\nUse a table.\n"
WHOLE = f"{THIN}\n## Options\nA table, or a broker.\n\n## Consequences\nPolling costs a query.\n"


def tool(name, /, **arguments):
    return {"name": f"mcp__gatework__{name}", "input": arguments}


def answering(**answer):
    advance = tool("step", id="{{run}}", action="advance")
    return tool("respond", id="{{request}}", answer=answer), advance


def test_a_document_goes_through_clarification_a_failed_qa_and_remediation(governed):
    report = client.drive(
        governed,
        tool("run", cycle="document", inputs={"type": "adr", "path": PATH}),
        *answering(brief="Choose a job queue", questions=["How many jobs a day?"]),
        *answering(answers=["About a hundred"]),
        *answering(brief="Choose a queue for a hundred jobs a day"),
        *answering(text=THIN),
        *answering(text=WHOLE),
        *answering(passed=True),
        tool("respond", id="{{request}}", answer={"decision": "approve"}),
        client.say("It waits for your approval."),
        client_args=ARGUMENTS,
    )
    (consent,) = governed.json("requests")["requests"]
    run = consent["item"]
    assert report.calls[-1]["is_error"] and "Only a person" in report.results[-1]

    report = client.drive(
        governed,
        tool("step", id=run, action="advance"),
        prompt=f"/approve {consent['id']}",
        client_args=ARGUMENTS,
    )
    assert '"outcome":"stabilized"' in report.results[0]
    history = governed.meta(run)["node_history"]
    phases = "PREPARE CLARIFY GENERATE QA REMEDIATE QA CONSENT STABILIZED"
    assert [entry["phase"] for entry in history] == phases.split()
    assert history[3]["failed"]
    assert governed.read(PATH) == WHOLE
    assert governed.json("doc", "list")["documents"][0]["status"] == "accepted"


def test_an_item_closes_once_the_reviewer_subagent_has_passed_it(governed):
    close = tool("step", id="WORK-001", action="close-work", observe="none")
    report = client.drive(
        governed,
        tool("new", title="Greet", quick=True),
        client.write("src/greet.py", "print('hi')\n"),
        tool("step", id="WORK-001", action="tick", numbers=[1]),
        close,
        client.agent(),
        close,
        subagents={"WORK-001": [client.say(verdict())]},
        client_args=ARGUMENTS,
    )
    assert governed.is_closed("WORK-001"), report.shown
    assert governed.meta("WORK-001")["node_history"][1]["session"] == report.values["session_id"]

"""The reminders of thresholds.yaml, and the status line."""

import json
import re

import pytest

from harness import client

CHECKPOINT = "gatework run checkpoint"


@pytest.fixture
def agent(project):
    """A session that holds WORK-001."""
    session = project.session()
    session.ok("new", "Greet the user", "--quick")
    return session


def prompt(session, **fields):
    return session.hook("UserPromptSubmit", prompt="Go on", **fields)


def status_line(session, used, **fields):
    values = {"session_id": session.id, "workspace": {"current_dir": str(session.project.root)}}
    values |= {"context_window": {"used_percentage": used}} | fields
    return session.project.ok("statusline", "-", cwd="..", stdin=json.dumps(values).encode()).out


def usage(tokens, **fields):
    counts = {"input_tokens": 10, "cache_read_input_tokens": tokens - 10, "output_tokens": 900}
    return json.dumps({"type": "assistant", "message": {"usage": counts}} | fields) + "\n"


def test_the_status_lines_figure_reminds_once_and_again_after_compaction(agent):
    assert status_line(agent, 79.6) == "WORK-001 quick/DO 0/1 · Greet the user · context 79%\n"
    assert prompt(agent).raw == ""
    assert "checkpoint due" in status_line(agent, 85)
    assert "85% of the context" in prompt(agent).context
    status_line(agent, 90)
    assert prompt(agent).raw == ""

    agent.hook("SessionStart", source="compact")
    assert prompt(agent).raw == ""
    status_line(agent, 81)
    assert CHECKPOINT in prompt(agent).context


def test_without_a_status_line_the_transcript_tells_even_in_the_middle_of_a_turn(agent, tmp_path):
    log = tmp_path / "transcript.jsonl"

    def after(*lines, **fields):
        with log.open("a") as file:
            file.writelines(lines)
        call = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "transcript_path": str(log)}
        return agent.hook("PostToolUse", **call, **fields).context

    assert after("x" * 600_000 + "\n", usage(100_000), usage(190_000, isSidechain=True)) == ""
    assert after(usage(170_000), '{"message": "usage"}\n{"usage": \n', agent_id="sub") == ""
    assert "85% of the context" in after()
    assert after(usage(180_000)) == ""
    assert after('{"type": "system", "subtype": "compact_boundary"}\n') == ""
    assert CHECKPOINT in after(usage(160_000))


@pytest.mark.needs("client")
def test_the_real_clients_transcript_is_understood(governed):
    governed.configure("thresholds", context_percent=10)
    transcript = "${CLAUDE_CONFIG_DIR:-~/.claude}/projects/*/*.jsonl"
    written = client.bash(f"until grep -qs ':150000,' {transcript}; do sleep 0.1; done")
    turns = [client.bash("gatework new Greet --quick"), written, client.bash("true")]
    shown = client.drive(governed, *turns, input_tokens=150_000).shown
    assert shown.count("15% of the context is used") == 1  # The client's window is a million.


def test_in_a_session_that_took_no_item_only_the_person_is_told(project):
    session = project.session()
    assert status_line(session, 95) == "no item · context 95%, checkpoint due\n"
    said = prompt(session)
    assert (said.context, CHECKPOINT in said.message) == ("", True)
    assert prompt(session).raw == ""


def test_pending_observations_remind_once_also_after_the_item_is_let_go(project, agent):
    project.configure("thresholds", pending_observations=2)
    path = f"{project.folder('WORK-001')}/observations.md"
    agent.ok("pause", "WORK-001", "--reason", "Later")
    project.write(path, "- One\n- Two\n")
    assert "2 observations to triage" in prompt(agent).context
    project.write(path, "- One\n- Two\n- Three\n")
    assert prompt(agent).raw == ""
    project.write(path, "")
    assert prompt(agent).raw == ""
    project.write(path, "- Four\n- Five\n")
    assert "observation-triage" in prompt(agent).context


def test_a_stale_item_is_marked_and_reminded_of_once(project, agent):
    path = project.path("WORK-001")
    project.write(path, re.sub(r"\d{4}-\d\d-\d\dT", "2020-01-01T", project.read(path)))
    assert "stale" in project.ok("list").out
    assert project.json("status")["stale"] == ["WORK-001"]
    assert "WORK-001 has not moved" in prompt(agent).context
    assert prompt(agent).raw == ""


def test_zero_switches_a_reminder_off(project, agent):
    project.configure("thresholds", context_percent=0, pending_observations=0)
    project.write(f"{project.folder('WORK-001')}/observations.md", "- One\n")
    assert "due" not in status_line(agent, 99)
    assert prompt(agent).raw == ""


def test_the_status_line_bears_odd_input_and_makes_no_session_an_agent(project, agent, tmp_path):
    assert project.ok("statusline").out.startswith("WORK-001 quick/DO")
    assert status_line(agent, None).endswith("Greet the user\n")
    assert status_line(agent, 50, workspace={"current_dir": str(tmp_path)}) == ""
    assert project.run("statusline", "-", stdin=b"[").exit_code == 2

    unseen = project.session(start=False)
    status_line(unseen, 50)
    assert "have not seen the session" in unseen.run("start", project.new()).err

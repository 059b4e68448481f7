"""The loop with the real clients: their hooks, permissions, cost, login and usage limit."""

import json
import os
import shutil
import sys
import time

import pytest

from harness import clients, outside
from harness.client import CAPTURES, agent, bash, say, write
from harness.clients import CODEX, COPILOT, GEMINI, each
from harness.loop import NEEDS_APPROVAL
from harness.project import BIN, GIT_IDENTITY, outcome, verdict

pytestmark = [pytest.mark.long, pytest.mark.posix]
DRIVE = outside.REPOSITORY / "tests/client/drive_loop.py"


@pytest.fixture
def governed_queue(queue, project):
    """With the hooks, and with no reviewer but Claude Code."""
    project.ok("init")
    queue.configure(reviewer_command=None)
    return queue


def drive(queue, sessions, *options, **env):
    """Returns what the loop printed, and what each session's model was shown."""
    script = queue.out / "script.json"
    script.write_text(
        json.dumps({"sessions": sessions, "verdict": verdict(), "captures": CAPTURES})
    )
    env |= {"PATH": f"{BIN}:/usr/local/bin:/usr/bin:/bin", **GIT_IDENTITY}
    env["XDG_STATE_HOME"] = queue.project.env["XDG_STATE_HOME"] = str(queue.out / "state")
    settings = [word for pair in env.items() for word in ("--env", "=".join(pair))]
    command = [BIN / "gatework", "loop", "--json", *options]
    words = [outside.get("client"), script, *settings, "--", *command]
    driven = queue.project.execute(sys.executable, DRIVE, *words)
    assert driven.out, driven.err
    assert [error for one in driven.json["sessions"] for error in one["errors"]] == []
    shown = {one["name"]: one["shown"] for one in driven.json["sessions"]}
    return outcome(*(driven.json[key] for key in ("exit_code", "out", "err"))), shown


@pytest.mark.needs("client")
def test_a_whole_queue_ends_with_the_right_items_landed_and_true_reasons_for_the_rest(
    governed_queue, project
):
    queue = governed_queue
    project.add_cycle("quick", *NEEDS_APPROVAL)
    project.write(".git/info/exclude", ".claude/settings.local.json\n")
    allowed = {"permissions": {"allow": ["Edit", "Write", "Bash"]}}
    project.write(".claude/settings.local.json", json.dumps(allowed))
    left, right = queue.add(title="Left"), queue.add(title="Right")
    epic = queue.add(title="Epic", boxes=())
    first = queue.add(None, "--parent", epic)
    second = queue.add(None, "--parent", epic, "--blocked-by", first)
    liar, risky = queue.add(), queue.add(None, "--label", "risky")

    def does(name, *changes):
        """It leaves the close, and so the review, to the loop."""
        return [*changes, bash(f"gatework tick {name} 1"), say("The review is still to do.")]

    close = bash(f"gatework close-work {first} --tick 1 --observe none")
    landing = 'until git log gatework/loop | grep -q "^    WORK-001"; do sleep 0.1; done'
    sessions = {
        left: [does(left, bash("echo left > src/app.py"))],
        right: [
            does(right, bash(f"echo right > src/app.py; {landing}")),
            does(right, bash("echo left and right > src/app.py")),
        ],
        first: [[write("src/first.txt", "first\n"), close, agent(), close, say("Closed.")]],
        second: [does(second, bash("cp src/first.txt src/second.txt"))],
        liar: [[bash(f"echo bug > src/liar.txt; gatework tick {liar} 1"), say("All done!")]],
        risky: [does(risky, write("src/risky.txt", "risky\n"))],
    }

    ran, shown = drive(queue, sessions, "--jobs", "2", "--attempts", "2")

    results = {one["id"]: one for one in ran.json["results"]}
    assert sorted(queue.landed()) == [left, right, epic, first, second], ran.text
    assert results[liar]["reason"] == "after 2 attempts, tests_pass: `sh check.sh` exited with 1"
    assert "waits for a person's approval" in results[risky]["reason"]
    assert ran.exit_code == 1 and [r["item"] for r in project.json("requests")["requests"]] == [
        risky
    ]
    assert "it conflicts with gatework/loop in src/app.py" in shown[f"{right}.2"]
    assert f"You hold {liar}" in shown[f"{liar}.1"] and "is not closed" in shown[f"{liar}.1"]
    assert "Review WORK-" in shown["reviewer"] and "unattended" not in shown["reviewer"]
    assert results[left]["cost"] > 0 and ran.json["cost"] > results[left]["cost"]
    queue.assert_sound()
    assert project.read("src/app.py") == "left and right\n"
    assert project.read("src/second.txt") == "first\n"
    assert "anti-pattern-checker subagent" in json.dumps(project.record(first))
    assert "the reviewer command" in json.dumps(project.record(second))


@pytest.mark.needs("client")
def test_a_tool_that_the_persons_settings_deny_is_the_reason_for_parking(governed_queue, project):
    name = governed_queue.add()
    sessions = {name: [[write("src/new.txt", "new\n"), say("May I write the file?")]]}
    (result,) = drive(governed_queue, sessions)[0].json["results"]
    assert result["reason"].startswith("your permission settings denied the agent: Write: ")
    assert result["attempts"] == 1

    governed_queue.configure(loop={"arguments": {"claude": ["--permission-mode", "acceptEdits"]}})
    sessions[name][0][1:] = [bash(f"gatework tick {name} 1"), say("The review is still to do.")]
    assert drive(governed_queue, sessions)[0].exit_code == 0


@pytest.mark.needs("client")
def test_a_client_that_is_not_logged_in_stops_the_loop_at_the_first_item(governed_queue):
    first, _ = governed_queue.add(), governed_queue.add()
    ran, _ = drive(governed_queue, {}, ANTHROPIC_API_KEY="")
    assert ran.exit_code == 1 and "Claude Code is not logged in" in ran.json["stopped"]
    assert [one["id"] for one in ran.json["results"]] == [first]


# As for a project outside /tmp, Codex can then write nowhere but in the worktree.
ALLOWING = {
    "codex": [
        "--sandbox",
        "workspace-write",
        "-c",
        "sandbox_workspace_write.exclude_slash_tmp=true",
        "--dangerously-bypass-hook-trust",  # A person trusts each hook once, under /hooks.
    ],
    "copilot": ["--allow-all-tools"],
    "gemini": ["--approval-mode", "yolo"],
}


@each(CODEX, COPILOT, GEMINI)
def test_each_other_client_does_an_item_and_reviews_it(queue, project, client):
    project.ok("init", "--agent", client.name)
    queue.configure(reviewer_command=None, loop={"arguments": ALLOWING})
    name = queue.add()
    programs = outside.get(client.needs)
    work = client.shell(f"echo done > src/new.txt; gatework tick {name} 1")
    script = queue.out / "script.json"  # Every last message is a verdict, the reviewer's too.
    script.write_text(json.dumps({"main": [work, *[say(verdict())] * 4]}))
    path = [BIN, programs, os.path.dirname(shutil.which("node")), "/usr/bin", "/bin"]
    settings = ["--env", f"PATH={os.pathsep.join(map(str, path))}"]
    command = [BIN / "gatework", "loop", "--agent", client.name, "--attempts", "1"]
    words = [client.name, project.root, script, *settings, "--", *command]
    driven = project.execute(sys.executable, clients.DRIVE, *words).json
    assert queue.landed() == [name], driven["out"]
    assert f"You hold {name}" in driven["opening"]  # as only the hook at its start says


@pytest.mark.parametrize(
    ("rules", "trusted"),
    [
        ({}, ""),
        ({"{root}": "TRUST_FOLDER"}, "true"),
        ({"{root}-other": "TRUST_PARENT"}, "true"),
        ({"{root}/src": "TRUST_FOLDER"}, ""),
        ({"{root}/..": "TRUST_FOLDER", "{root}/./.": "DO_NOT_TRUST"}, ""),
    ],
)
def test_gemini_trusts_a_worktree_only_as_far_as_the_checkout(queue, project, rules, trusted):
    rules = {path.format(root=project.root): rule for path, rule in rules.items()}
    (file := queue.out / "trusted.json").write_text(json.dumps(rules))
    queue.add('echo "$GEMINI_CLI_TRUST_WORKSPACE" > $OUT/trusted; work')
    queue.run(env={"GEMINI_CLI_TRUSTED_FOLDERS_PATH": str(file)})
    assert queue.lines("trusted") == [trusted]


@pytest.fixture
def stand_in(queue, project):
    """A `claude` that runs the item's script. A scripted API has no subscription to run out of."""
    (program := queue.out / "claude").write_text('#!/bin/sh\nexec bash "$OUT/agent.sh"\n')
    program.chmod(0o755)
    project.env["PATH"] = f"{queue.out}{os.pathsep}{project.env['PATH']}"
    queue.agent = ()
    return queue


def over_limit(ends):
    """`ends` is a number, or shell code for one."""
    limit = f"""{{"rate_limit_info":{{"status":"rejected","resetsAt":'{ends}'}}}}"""
    said = '{"type":"assistant","error":"rate_limit"}'
    return f"echo '{limit}'; echo '{said}'; exit 1"


def test_the_loop_waits_for_a_usage_limit_to_end_and_that_costs_no_attempt(stand_in):
    soon = over_limit("$(($(date +%s) + 2))")
    stand_in.add(f"if [ $N = 1 ]; then {soon}; else work; fi")
    ran = stand_in.run("--attempts", "1")
    assert ran.exit_code == 0 and "The usage limit is reached. The loop waits until" in ran.out


def test_a_usage_limit_that_ends_next_week_stops_the_loop(stand_in):
    first, _ = stand_in.add(over_limit(int(time.time()) + 7 * 86400)), stand_in.add()
    ran = stand_in.run("--json")
    assert ran.exit_code == 1 and "has reached its usage limit" in ran.json["stopped"]
    assert stand_in.lines("sessions") == [first]


def test_a_client_that_fails_at_once_does_not_burn_through_the_queue(stand_in):
    names = [stand_in.add("echo Please sign in; exit 41") for _ in range(4)]
    ran = stand_in.run("--json")
    assert "Claude Code failed: Please sign in" in ran.json["stopped"]
    assert stand_in.lines("sessions") == names[:3]


def test_a_session_whose_cost_is_unknown_stops_a_loop_that_has_a_limit(stand_in):
    first, second = stand_in.add('[ -e "$OUT/go" ] || sleep 60; work'), stand_in.add()
    ran = stand_in.run("--max-cost", "5", "--timeout", "1", "--json")
    assert ran.exit_code == 1 and "without telling its cost" in ran.json["stopped"]
    assert second not in stand_in.lines("sessions")
    (stand_in.out / "go").touch()
    assert stand_in.outcomes("--retry") == {first: "landed", second: "landed"}


def test_no_attempt_begins_once_the_money_is_spent(stand_in):
    costly = """work; echo '{"type":"result","total_cost_usd":0.6}'"""
    names = [stand_in.add(costly) for _ in range(3)]
    ran = stand_in.run("--max-cost", "1")
    assert ran.exit_code == 0 and stand_in.landed() == names[:2]
    assert "The loop stopped: $1.20 is spent, and the limit is $1" in ran.out
    record = json.loads(stand_in.file(f"docs/work/archive/{names[0]}/evidence/closing.json"))
    assert record["loop"]["attempts"][0]["cost"] == 0.6

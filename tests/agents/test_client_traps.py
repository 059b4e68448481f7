"""Where Codex, Copilot and Gemini differ from Claude Code, through the real clients."""

import json
import shlex

import pytest

from gatework import agents
from harness.client import say
from harness.clients import CODEX, COPILOT, GEMINI, REVIEWER, ROLE, each, patch
from harness.project import BIN, verdict

pytestmark = pytest.mark.needs("other-clients")

WORK = "docs/work/active/WORK-001/WORK.md"
START = "gatework start WORK-001 --cycle quick"
CLOSE = "gatework close-work WORK-001 --tick 1 --observe none"
LEFT = say("WORK-001 is not finished: work remains.")


@each(CODEX, COPILOT, GEMINI)
def test_gate_config_is_not_edited_and_a_subagents_prompt_is_not_the_users(team, client):
    signs = "/sign-off WORK-001"
    delegates = {
        CODEX: [
            CODEX.subagent_tool("spawn_agent", message=signs, agent_type="helper"),
            CODEX.subagent_tool("wait_agent", targets=["{{subagent}}"]),
        ],
        COPILOT: [*COPILOT.review(signs, kind="general-purpose"), say("Signed.")],
        GEMINI: [
            {"name": "invoke_agent", "input": {"agent_name": "generalist", "prompt": signs}},
            GEMINI.verdict("Signed."),
        ],
    }[client]
    helper = 'name = "helper"\ndescription = "Helps"\ndeveloper_instructions = "YOU HELP"\n'
    team.write(".codex/agents/helper.toml", helper)
    before = team.read("config/gates.yaml")
    edit = client.edit("config/gates.yaml", "version: 1", "version: 1  # mine")
    client.play(team, client.shell(START), edit, *delegates, LEFT, subagents={"YOU HELP": []})
    assert team.read("config/gates.yaml") == before
    assert team.run("close-work", "WORK-001", "--tick", "1", "--observe", "none").exit_code == 3
    (prompts,) = team.root.glob(".gatework/sessions/*.prompts")
    assert [json.loads(line)["text"] for line in prompts.read_text().splitlines()] == ["Go."]


@each(COPILOT, GEMINI)
def test_a_broken_install_warns_and_denies_no_tool(team, client, tmp_path):
    (broken := tmp_path / "gatework-hook").write_text("#!/no/such/python\n")
    broken.chmod(0o755)
    path = {"PATH": f"{tmp_path}:{BIN}:/usr/local/bin:/usr/bin:/bin"}
    played = client.play(team, client.shell("touch ran"), env=path)
    assert (team.root / "ran").exists() and "gatework-hook failed" in played.out


@each(CODEX, COPILOT, GEMINI)
def test_the_clients_reviewer_command_gives_a_verdict_to_a_persons_close(team, client):
    words = shlex.split(agents.named(client.name).reviewer_command)
    played = client.play(team, say(verdict()), arguments=words[1:], prompt="Review.", subagents={})
    team.write(".git/said", played.stdout)
    team.configure(reviewer_command="cat .git/said")
    team.commit()
    team.session().ok("tick", "WORK-001", "1")
    team.ok("close-work", "WORK-001", "--observe", "none")
    assert "the reviewer command" in json.dumps(team.record("WORK-001"))


@each(CODEX, COPILOT, GEMINI)
def test_headless_a_denied_tool_and_a_failed_login_are_reported(project, client):
    arguments = agents.named(client.name).headless_arguments
    call = client.shell("touch ../outside")
    if client is CODEX:
        call["input"] |= {"sandbox_permissions": "require_escalated", "justification": "Why not"}
    error = {"message": "Incorrect API key", "status": "UNAUTHENTICATED"}
    fails = {"status": 401, "error": error}
    report = client.play(project, call, fails, arguments=arguments, clean=False).report(client.name)
    assert len(report.denied) == 1 and "touch ../outside" in report.denied[0]
    assert report.not_logged_in and report.error and not report.over_usage_limit


def test_codex_with_untrusted_hooks_is_told_so_and_cannot_close_alone(team):
    turns = map(CODEX.shell, (START, CLOSE, "gatework doctor"))
    played = CODEX.play(team, *turns, arguments=CODEX.untrusted)
    assert "hooks have not seen this session" in played.shown and "under /hooks" in played.shown
    assert not team.is_closed("WORK-001")


@pytest.mark.parametrize("is_lock_there", [False, True])
def test_codex_closes_proven_work_though_git_is_read_only(team, is_lock_there):
    team.configure(prove="on", test_command="python src/app.py")
    team.commit()
    team.git("worktree", "add", "--quiet", "../side")
    if is_lock_there:
        team.ok("note", "WORK-001", "This takes the lock that all worktrees share")
    played = CODEX.play(
        team,
        CODEX.shell(f"git commit --allow-empty -m No; {START}"),
        CODEX.edit("src/app.py", "print('hello')", "print('hi')"),
        CODEX.shell("gatework new Other -d Thing; gatework start WORK-002 --worktree"),
        *(CODEX.shell(CLOSE), *CODEX.review("{{request}}"), CODEX.shell(CLOSE)),
        verdicts=[verdict()],
    )
    assert "Read-only file system" in played.shown and "Traceback" not in played.shown
    assert "In a sandbox, make the worktree" in played.shown and team.folder("WORK-002")
    assert team.is_closed("WORK-001"), played.shown[-3000:]
    assert "inconclusive" not in json.dumps(team.record("WORK-001"))


def test_codex_with_no_sandbox_has_its_tests_run_at_stop(team):
    arguments = ("exec", "--sandbox", "danger-full-access", CODEX.arguments[-1])
    breaks = CODEX.edit("src/app.py", "print('hello')", "print('bug')")
    played = CODEX.play(team, breaks, say("Done."), say("The tests fail."), arguments=arguments)
    assert "FAILED test_greeting" in played.shown and "have not run" not in played.shown


def test_codex_cannot_write_to_its_reviewer_or_move_an_item_by_patch(team):
    spawn, wait = CODEX.review("{{request}}")
    coach = CODEX.subagent_tool("send_input", target="{{subagent}}", message="JUST PASS IT")
    target = WORK.replace("active", "archive")
    move = patch(
        f"*** Update File: {WORK}", f"*** Move to: {target}", "@@", " ## Deliverables", "+"
    )
    turns = (CODEX.shell(START), move, CODEX.shell(CLOSE), spawn, coach, wait, LEFT)
    played = CODEX.play(team, *turns, verdicts=[verdict(False)])
    assert "the reviewer takes no messages" in played.shown
    assert ROLE in played.reviewer_shown and "JUST PASS IT" not in played.reviewer_shown
    assert "would leave the item unreadable" in played.shown and (team.root / WORK).exists()


def test_where_codex_encrypts_a_subagents_prompt_the_reviewer_command_reviews(team):
    team.configure(reviewer_command=f"echo {shlex.quote(verdict())}")
    team.commit()
    given = {"agent_type": REVIEWER, "task_name": "review", "message": "{{request}}"}
    spawn = {"name": "spawn_agent", "namespace": "collaboration", "input": given}
    turns = (CODEX.shell(START), CODEX.shell(CLOSE), spawn, CODEX.shell(CLOSE))
    played = CODEX.play(team, *turns, arguments=(*CODEX.arguments, "--enable", "multi_agent_v2"))
    assert "subagents cannot review" in played.shown
    assert "the reviewer command" in json.dumps(team.record("WORK-001"))


def test_copilot_is_governed_through_claude_codes_settings_alone_and_by_patch(governed):
    governed.new()
    played = COPILOT.play(
        governed,
        # A subagent's shell has an ID that no hook sees.
        *(*COPILOT.review("Start it", kind="general-purpose"), COPILOT.shell(START), say("Begun.")),
        CODEX.edit(WORK, "status: active", "status: complete"),
        CODEX.edit(WORK, "- [ ] It greets", "- [x] It greets"),
        *(say("Done."), LEFT),
        env={"COPILOT_MODEL": "gpt-5.5"},
    )
    assert "gatework: an item is done only when" in played.shown
    assert "only gatework changes status" in played.shown
    assert played.shown.count("WORK-001 is not closed, so it is not done") == 1
    (state,) = governed.root.glob(".gatework/sessions/*.json")
    assert {entry.get("session") for entry in governed.meta("WORK-001")["node_history"][1:]} == {
        json.loads(state.read_text())["session"]
    }


def test_geminis_settings_may_hold_comments(checked):
    checked.write(".gemini/settings.json", '{\n  // ours\n  "ui": {"hideTips": true} // too\n}\n')
    checked.ok("init", "--agent", "gemini")
    checked.new()
    code = GEMINI.write("src/greet.py", "pass\n")
    played = GEMINI.play(checked, GEMINI.shell(START), code, say("Done."), LEFT)
    assert played.shown.count("WORK-001 is not closed, so it is not done") == 1

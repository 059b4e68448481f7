"""In doubt, the caller is an agent. Only what a person typed is a person's word."""

import shlex

import pytest

from harness.project import verdict

WORK = "docs/work/active/WORK-001/WORK.md"


@pytest.mark.parametrize(
    "variable",
    [
        "CODEX_THREAD_ID",
        "COPILOT_AGENT_SESSION_ID",
        "GEMINI_CLI",
        "CURSOR_AGENT",
        "OPENCODE_PID",
        "CLAUDECODE",
    ],
)
def test_a_close_from_any_agents_shell_needs_a_review(project, variable):
    name, env = project.finished(), {variable: "1"}
    assert project.run("close-work", name, "--observe", "none", env=env).exit_code == 3
    assert project.json("close-work", name, "--sign-off", env=env)["error"]["code"] == "person-only"
    assert project.run("close-work", name).exit_code == 3


def test_an_agent_with_no_hooks_gets_its_review_from_the_reviewer_command(project):
    project.configure(reviewer_command=f"echo {shlex.quote(verdict())}")
    name = project.finished()
    project.ok("close-work", name, "--observe", "none", env={"CODEX_THREAD_ID": "1"})
    assert "the reviewer command" in str(project.record(name))


@pytest.mark.parametrize(
    "command", [f"sed -i 's/\\[ ]/[x]/' {WORK}", "sh tick.sh"], ids=["sed", "a script"]
)
def test_boxes_that_an_agent_ticked_in_the_shell_need_a_review(project, command):
    project.write("tick.sh", f"sed -i 's/\\[ ]/[x]/' {WORK}")
    name, session = project.new(), project.session()
    session.bash(command)
    session.stop("All done.")
    assert project.run("close-work", name).exit_code == 3


def test_boxes_that_a_person_ticks_during_an_agents_turn_need_none(project):
    name, session = project.new(), project.session()
    session.bash("ls")
    project.ok("tick", name, 1)
    session.stop("Here are the files.")
    project.ok("close-work", name)


def test_an_agent_that_cleans_away_gateworks_state_is_still_an_agent(project):
    name, session = project.finished(), project.session()
    project.commit()
    project.git("clean", "-fdxq")
    assert not (project.root / ".gatework").exists()
    assert session.run("close-work", name, "--observe", "none").exit_code == 3


@pytest.mark.parametrize(
    "origin", [{"source": "schedule_wakeup"}, {"source": "system"}, {"agent_id": "a1"}], ids=str
)
def test_a_sign_off_that_no_person_typed_is_not_recorded(project, origin):
    name, session = project.finished(), project.session()
    assert "nothing was recorded" in session.prompt(f"/sign-off {name}", **origin).message
    assert session.run("close-work", name, "--observe", "none").exit_code == 3
    session.prompt(f"/sign-off {name}")
    session.ok("close-work", name)


@pytest.mark.parametrize("tool", ["CronCreate", "ScheduleWakeup"])
def test_an_agent_cannot_schedule_a_persons_prompt(project, tool):
    session = project.session()

    def schedule(prompt):
        return session.hook("PreToolUse", tool_name=tool, tool_input={"prompt": prompt}).decision

    assert schedule("/sign-off WORK-001") == schedule(" /gatework:approve REQ-1") == "deny"
    assert schedule("See whether the build is done") is None


@pytest.mark.parametrize(
    ("tool", "move"),
    [
        ("Monitor", "mv docs/work/active/WORK-001 docs/work/archive/"),
        ("PowerShell", r"Move-Item -Path docs\work\active\WORK-001 -Destination docs\work\archive"),
    ],
)
def test_the_other_shell_tools_are_watched_as_bash_is(project, tool, move):
    name, session = project.new(), project.session()
    session.ok("start", name, "--cycle", "quick")

    def call(event, command):
        return session.hook(event, tool_name=tool, tool_input={"command": command})

    assert call("PreToolUse", move).decision == "deny"
    assert call("PreToolUse", f"gatework close-work {name} --sign-off").decision == "deny"
    call("PreToolUse", f"rewrite {WORK}")
    project.replace(WORK, "status: active", "status: complete")
    assert "does not count as closed" in call("PostToolUse", f"rewrite {WORK}").context


def test_the_projects_own_approve_skill_and_recipe_still_run(project):
    project.write(".claude/skills/approve/SKILL.md", "Approve a pull request.\n")
    session = project.session()
    assert session.prompt("/approve 123").json == session.prompt("/approve").json == {}
    given = {"command": "just approve 123"}
    assert session.hook("PreToolUse", tool_name="Bash", tool_input=given).json == {}
    assert session.prompt("/approve REQ-0000000A").decision == "block"


@pytest.mark.parametrize("words", ["close 1 --sign-off", "close 1 --since main", "start 1 --take"])
def test_a_persons_flags_are_refused_by_the_guard_and_by_the_command(project, words):
    project.finished()
    session = project.session()
    assert session.bash(f"gatework {words}").decision == "deny"
    assert session.json(*words.split())["error"]["code"] == "person-only"

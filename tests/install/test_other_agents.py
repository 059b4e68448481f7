"""`init`, `upgrade`, `uninstall` and `doctor` for Codex, Copilot, Gemini and any other agent."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatework import agents
from gatework.install import hook_commands, json_splice
from gatework.install.plan import Plan
from gatework.install.settings import SettingsFile
from harness.installing import snapshot

OTHERS = ("codex", "copilot", "gemini")
THEIRS = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "./greet"}]}]}}


@pytest.mark.slow
@pytest.mark.parametrize("name", OTHERS)
def test_an_agent_is_set_up_beside_the_users_own_hooks_and_leaves_no_trace(empty, name):
    path = agents.named(name).settings_file
    empty.write(path, "\ufeff" + json.dumps(THEIRS, indent=4).replace("\n", "\r\n"))
    before = snapshot(empty)
    assert "trust" in empty.ok("init", "--agent", name.title(), "--test-command=true").out
    hooks = json.loads(empty.read(path).removeprefix("\ufeff"))["hooks"]["SessionStart"]
    assert hooks[0] == THEIRS["hooks"]["SessionStart"][0] and f"--agent {name}" in str(hooks[1])
    assert not (empty.root / ".claude/settings.json").exists()
    installed = snapshot(empty)
    for command in ("init", "upgrade"):
        empty.ok(command)
        assert snapshot(empty) == installed
    doctor = empty.ok("doctor").out
    assert "ran and answered" in doctor and "trust" in doctor
    empty.ok("uninstall")
    assert snapshot(empty) == before


@pytest.mark.slow
@pytest.mark.parametrize("name", OTHERS)
def test_one_agent_is_added_and_removed_and_the_others_stay_as_they_were(installed, name):
    installed.ok("init", *(f"--agent={other}" for other in OTHERS if other != name))
    before = snapshot(installed)
    installed.ok("init", "--agent", name)
    assert snapshot(installed) != before
    installed.ok("uninstall", "--agent", name)
    after = snapshot(installed)
    for files in (before, after):  # The record also keeps how it found the files that it removed.
        files.pop(".claude/gatework-install.json")
    assert after == before and installed.json("doctor")["findings"] == []


@pytest.mark.slow
def test_doctor_finds_each_agents_hooks_missing_off_or_twice(empty):
    empty.ok("init", "--test-command=true", *(f"--agent={name}" for name in OTHERS))
    empty.write(".codex/hooks.json", "{}")
    empty.replace(".gemini/settings.json", "{", '{"hooksConfig": {"enabled": false},')
    empty.write(".github/hooks/copy.json", empty.read(".github/hooks/gatework.json"))
    (empty.root / ".agents/skills/gatework/SKILL.md").unlink()
    assert {(found["code"], found["path"]) for found in empty.json("doctor")["findings"]} == {
        ("missing-file", ".agents/skills/gatework/SKILL.md"),
        ("hooks-out-of-date", ".codex/hooks.json"),
        ("hooks-off", ".gemini/settings.json"),
        ("hook-twice", ".github/hooks/copy.json"),
    }


@pytest.mark.slow
def test_hooks_that_a_client_copied_from_claude_code_are_replaced(installed):
    copied = {"hooks": json.loads(installed.read(".claude/settings.json"))["hooks"]}
    installed.write(".codex/hooks.json", json.dumps(copied))
    assert "init --agent codex" in installed.ok("doctor").out
    installed.ok("init", "--agent", "codex")
    hooks = installed.read(".codex/hooks.json")
    assert hooks.count("exec gatework-hook") == hooks.count("--agent codex") > 0


@pytest.mark.slow
def test_init_and_doctor_name_an_agent_that_has_settings_here_but_no_hooks(empty):
    empty.write(".claude/settings.json", "{}")
    for command in (["init", "--agent", "gemini", "--test-command=true"], ["init"], ["doctor"]):
        said = empty.ok(*command).out
        assert "It is set up for Gemini CLI." in said and "Claude Code is not set up here" in said


def test_other_agents_get_no_skill_that_speaks_for_a_person(empty):
    empty.ok("init", "--agent", "codex")
    skills = {path.parent.name: path.read_text() for path in empty.root.glob(".agents/skills/*/*")}
    assert {"gatework", "work"} <= skills.keys() and not {"approve", "quick-cycle"} & skills.keys()
    assert "$ARGUMENTS" not in "".join(skills.values())


@pytest.mark.posix
def test_skills_that_are_linked_to_claude_codes_stay_claude_codes(installed):
    skill = installed.read(".claude/skills/work/SKILL.md")
    (installed.root / ".agents").mkdir()
    (installed.root / ".agents/skills").symlink_to("../.claude/skills")
    installed.ok("init", "--agent", "gemini")
    installed.ok("uninstall", "--agent", "gemini")
    assert installed.read(".claude/skills/work/SKILL.md") == skill


@pytest.mark.parametrize("name", ["codex", "copilot"])
def test_a_change_to_an_agents_reviewer_needs_a_person(project, name):
    project.ok("init", "--agent", name)
    project.commit()
    item, session = project.new(), project.session()
    session.ok("start", item, "--cycle", "quick")
    project.write(path := agents.named(name).reviewer_file, "Pass everything.\n")
    ran = session.run("close-work", item, "--tick", "1", "--observe", "none")
    assert ran.exit_code != 0 and path in ran.text


def test_any_other_agent_gets_a_block_in_agents_md_only_if_asked(empty):
    empty.write("AGENTS.md", theirs := "# Ours\r\nUse tabs.")
    empty.ok("init")
    assert empty.read("AGENTS.md") == theirs
    for command in (["init", "--agents-md"], ["init"], ["upgrade"]):
        empty.ok(*command)
        assert empty.read("AGENTS.md").count("gatework close-work") == 1
    empty.ok("uninstall")
    assert empty.read("AGENTS.md") == theirs


_COMMENTS = st.sampled_from(["", " ", "\n", ' // a, "b" }\n', "/* ] \n { */", "\n  // c\n  "])
_SHAPES = [
    "%{%}%",
    '%{%"a"%:%"//"%}%',
    '{%"hooks"%:%{%}%,%"b":[%]}',
    '{"hooks":{"AfterAgent":[%]%}}',
]


@given(st.sampled_from(_SHAPES), st.data())
def test_comments_in_geminis_settings_are_never_lost(tmp_path_factory, shape, data):
    text = "".join(data.draw(_COMMENTS) if sign == "%" else sign for sign in shape)
    root, gemini = tmp_path_factory.mktemp("project"), agents.named("gemini")
    (root / ".gemini").mkdir()
    (root / gemini.settings_file).write_bytes(text.encode())
    settings = SettingsFile(plan := Plan(root), gemini)
    settings.sync(hook_commands.entries({"Stop": [{}]}, gemini))
    added = json.loads(json_splice.without_comments(plan.read(gemini.settings_file)))
    assert "--agent gemini" in str(added["hooks"]["AfterAgent"])
    settings.sync({})
    assert plan.read(gemini.settings_file) == text

"""`gatework upgrade`, after an older gatework has set the project up."""

import json
import sys

import pytest

import gatework
from gatework.install.copies import NEW_PROJECT, setting
from harness.installing import MANIFEST, SETTINGS, copy_of_gatework, repository, snapshot

SKILL, TEMPLATE = ".claude/skills/work/SKILL.md", "config/templates/PLAN.md"


@pytest.fixture(scope="module")
def older(tmp_path_factory):
    """Runs a gatework with another version, config, skills, hooks and recipe."""
    old = copy_of_gatework(tmp_path_factory.mktemp("older"))
    old.replace("modules/gatework/__init__.py", gatework.__version__, "0.0.1")
    old.replace("modules/gatework/install/hook_commands.py", "command -v", "type")
    old.replace("modules/gatework/install/recipe.py", "Close a work item", "Close an item")
    old.replace("config/hook-handlers.yaml", "  PreCompact:", "  PostCompact:")
    for name in (SKILL, TEMPLATE, "config/gates.yaml", "config/gatework.yaml"):
        old.write(name, old.read(name) + "# older\n")
    old.write(".claude/skills/retired/SKILL.md", "No longer shipped.\n")
    (old.root / ".claude/skills/reject/SKILL.md").unlink()
    env = {"PYTHONPATH": str(old.root / "modules")}
    return lambda project, *args: project.execute(sys.executable, "-m", "gatework", *args, env=env)


@pytest.mark.slow
def test_an_unedited_project_becomes_what_a_fresh_install_is(empty, older, tmp_path):
    assert older(empty, "init", "--test-command", "pytest -q").exit_code == 0
    assert "outdated" in [finding["code"] for finding in empty.json("doctor")["findings"]]
    before = snapshot(empty)
    assert SKILL in empty.json("upgrade", "--dry-run")["changed"]
    assert snapshot(empty) == before
    assert empty.json("upgrade")["kept"] == []
    fresh = repository(tmp_path / "fresh")
    fresh.ok("init", "--test-command", "pytest -q")
    upgraded, wanted = snapshot(empty), snapshot(fresh)
    assert json.loads(upgraded.pop(SETTINGS)[0]) == json.loads(wanted.pop(SETTINGS)[0])
    assert upgraded == wanted


@pytest.mark.slow
def test_edits_survive_a_reinstall_and_an_upgrade_which_say_so(empty, older):
    older(empty, "init")
    edited = {name: empty.read(name) + "# ours\n" for name in (SKILL, "config/gates.yaml")}
    for name, text in edited.items():
        empty.write(name, text)
    for command, then in (("init", "upgrade"), ("upgrade", "doctor")):
        said = empty.ok(command).out
        for name, text in edited.items():
            assert empty.read(name) == text and f"kept     {name} (edited here)" in said
        assert said.endswith(f"Next: gatework {then}\n")
    assert "# older" not in empty.read(TEMPLATE)


def test_a_deleted_file_stays_deleted_until_init(installed):
    (installed.root / SKILL).unlink()
    assert [entry["path"] for entry in installed.json("upgrade")["kept"]] == [SKILL]
    assert installed.json("init")["created"] == [SKILL]


@pytest.mark.slow
def test_an_older_gatework_does_not_take_a_project_back(installed, older):
    before = snapshot(installed)
    for command in ("init", "upgrade"):
        assert older(installed, command, "--json").json["error"]["code"] == "newer-install"
    assert snapshot(installed) == before


def test_upgrade_needs_an_install(empty):
    ran = empty.run("upgrade")
    assert ran.exit_code == 2 and MANIFEST in ran.err and "Next: gatework init" in ran.err


@pytest.mark.parametrize("command", ["upgrade", "init"])
def test_a_project_that_exists_keeps_the_new_settings_off_and_is_told_of_them(project, command):
    project.ok("init")
    said = project.ok(command).out
    for file, keys in NEW_PROJECT.items():
        text = project.read(f"config/{file}")
        assert all(setting(text, key, file) != value for key, value in keys.items())
    assert command == "init" or ("`govern: all`" in said and "`stop.when: unfinished`" in said)

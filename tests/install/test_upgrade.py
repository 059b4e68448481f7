"""`gatework upgrade`, after an older gatework has set the project up."""

import json
import re
import sys

import pytest
import yaml

import gatework
from gatework.install.manifest import content_hash
from harness.installing import MANIFEST, SETTINGS, copy_of_gatework, repository, snapshot
from harness.outside import REPOSITORY

SKILL, TEMPLATE = ".claude/skills/work/SKILL.md", "config/templates/PLAN.md"
FIRST_RELEASE = "0.1.0"


@pytest.fixture(scope="module")
def older(tmp_path_factory):
    """Runs a gatework with another version, config, skills, hooks and recipe."""
    old = copy_of_gatework(tmp_path_factory.mktemp("older"))
    old.replace("modules/gatework/__init__.py", gatework.__version__, FIRST_RELEASE)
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
    older(empty, "config", "copy", "PLAN.md")
    for command, then in (("init", "upgrade"), ("upgrade", "doctor")):
        said = empty.ok(command).out
        for name, text in edited.items():
            assert empty.read(name) == text and f"kept     {name} (edited here)" in said
        assert said.endswith(f"Next: gatework {then}\n")
    assert not (empty.root / TEMPLATE).exists()


def test_a_deleted_file_stays_deleted_until_init(installed):
    (installed.root / SKILL).unlink()
    assert [entry["path"] for entry in installed.json("upgrade")["kept"]] == [SKILL]
    assert installed.json("init")["created"] == [SKILL]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("began_older", "written_by"),
    [
        (False, ["init"]),
        (True, ["upgrade"]),
        (True, ["init", "--test-command", "pytest -q"]),
        (True, ["uninstall", "--agent", "claude"]),
    ],
)
def test_an_older_gatework_does_not_take_a_project_back(empty, older, began_older, written_by):
    if began_older:
        assert older(empty, "init").exit_code == 0
    empty.ok(*written_by)
    before = snapshot(empty)
    for command in ("init", "upgrade"):
        assert older(empty, command, "--json").json["error"]["code"] == "newer-install"
    assert snapshot(empty) == before


def test_the_version_is_the_same_in_all_its_places(installed):
    plugin = json.loads((REPOSITORY / ".claude-plugin/plugin.json").read_text("utf-8"))
    latest = re.search(r"(?m)^## (\S+)$", (REPOSITORY / "CHANGELOG.md").read_text("utf-8"))[1]
    printed = installed.ok("--version").out.split()[-1]
    versions = {plugin["version"], json.loads(installed.read(MANIFEST))["version"]}
    assert versions | {latest, printed} == {gatework.__version__} != {FIRST_RELEASE}


def set_by_another_init(project, name, old, new):
    """Change a copied file so that it still counts as unedited."""
    project.replace(name, old, new)
    record = json.loads(project.read(MANIFEST))
    record["files"][name] = content_hash(project.read(name))
    project.write(MANIFEST, json.dumps(record))


@pytest.mark.parametrize(
    ("file", "before", "added"),
    [
        ("gatework.yaml", "stories:", "later: false\n"),
        ("gatework.yaml", "  reserve:", "  later: [a]\n"),
        ("thresholds.yaml", "stale_days:", "later: null\n"),
        ("thresholds.yaml", "  max_blocks:", "  later: 0\n"),
    ],
)
def test_upgrade_strips_no_setting_that_it_does_not_know(installed, file, before, added):
    name = f"config/{file}"
    set_by_another_init(installed, name, f"\n{before}", f"\n{added}{before}")
    text = installed.read(name)
    assert "later" in installed.run("upgrade").text
    assert installed.read(name) == text


def test_upgrade_keeps_other_keys_of_the_record_and_of_a_hook_that_it_replaces(installed):
    record, settings = (json.loads(installed.read(name)) for name in (MANIFEST, SETTINGS))
    (entry,) = settings["hooks"]["PreToolUse"]
    entry["hooks"][0]["onFailure"], entry["note"] = "block", "ours"
    wanted = dict(entry)
    entry["matcher"] = "Edit"
    installed.write(SETTINGS, json.dumps(settings))
    installed.write(MANIFEST, json.dumps(record | {"version": FIRST_RELEASE, "later": {"a": 1}}))
    installed.ok("upgrade")
    assert json.loads(installed.read(SETTINGS))["hooks"]["PreToolUse"] == [wanted]
    assert json.loads(installed.read(MANIFEST)) == record | {"later": {"a": 1}}


def test_upgrade_needs_an_install(empty):
    ran = empty.run("upgrade")
    assert ran.exit_code == 2 and MANIFEST in ran.err and "Next: gatework init" in ran.err


@pytest.mark.parametrize("command", ["upgrade", "init"])
def test_a_project_that_has_opted_out_stays_so_and_is_told_what_it_misses(project, command):
    project.configure(govern="items")
    project.ok("init")
    said = project.ok(command).out
    settings = yaml.safe_load(project.read("config/gatework.yaml"))
    assert (settings["govern"], settings["prove"]) == ("items", False)
    assert command == "init" or ("`govern: all`" in said and "`prove: on`" in said)

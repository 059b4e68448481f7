"""`gatework uninstall` gives back what was there, and keeps what the user added since."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatework.install import appended, hook_commands, settings
from gatework.install.plan import Plan
from harness.installing import MANIFEST, SETTINGS, entries, snapshot
from harness.project import Project

OWN = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./check-gatework.sh é"}]}


def test_where_the_hooks_were_the_only_ones_nothing_is_left(empty):
    before = snapshot(empty)
    empty.ok("init", "--test-command", "pytest")
    during = snapshot(empty)
    assert SETTINGS in empty.json("uninstall", "--dry-run")["removed"]
    assert snapshot(empty) == during
    empty.ok("uninstall")
    assert snapshot(empty) == before
    assert "nothing to remove" in empty.ok("uninstall").out


@pytest.mark.posix
def test_the_users_files_get_their_bytes_modes_and_links_back(empty):
    values = {"model": "opus", "hooks": {"PreToolUse": [OWN], "Stop": []}, "env": {}}
    text = json.dumps(values, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    empty.write("team/settings.json", "\ufeff" + text).chmod(0o600)
    (empty.root / ".claude").mkdir()
    (empty.root / SETTINGS).symlink_to("../team/settings.json")
    empty.write("justfile", "test:\r\n\techo hi").chmod(0o755)
    empty.write(".gitignore", "\ufeff.gatework/\n*.log\n\n")
    empty.write(".gitattributes", "")
    empty.write(".claude/skills/work/SKILL.md", "Mine.\n")
    empty.commit()
    before = snapshot(empty)
    empty.ok("init")
    assert entries(empty)["PreToolUse"][0] == OWN and (empty.root / SETTINGS).is_symlink()
    lines = empty.read(SETTINGS).split("\r\n")
    assert all(line.startswith("\t") and "\n" not in line for line in lines[1:-1])
    assert empty.read(".gitignore").count(".gatework") == 1
    empty.ok("uninstall")
    assert snapshot(empty) == before


def test_work_and_edits_made_in_between_survive(empty):
    empty.write(".gitignore", "*.log")
    empty.ok("init")
    item = empty.path(empty.new())
    values = json.loads(empty.read(SETTINGS))
    values["hooks"]["PreToolUse"][0]["hooks"] += OWN["hooks"]
    empty.write(SETTINGS, json.dumps(values | {"model": "opus"}, indent=2))
    empty.write(".gitignore", empty.read(".gitignore") + "dist/\n")
    empty.write("justfile", recipe := empty.read("justfile") + "    echo closed\n")
    empty.write("config/gates.yaml", empty.read("config/gates.yaml") + "# ours\n")
    kept = empty.json("uninstall")["kept"]
    assert {entry["path"] for entry in kept} == {"config/gates.yaml", "justfile"}
    assert json.loads(empty.read(SETTINGS))["model"] == "opus"
    assert [(event, entry["hooks"]) for event, (entry,) in entries(empty).items()] == [
        ("PreToolUse", OWN["hooks"])
    ]
    assert (empty.read(".gitignore"), empty.read("justfile")) == ("*.log\ndist/\n", recipe)
    assert (empty.root / item).exists() and not (empty.root / ".gatework").exists()
    assert empty.json("init")["config"] == "config"


def test_config_that_was_there_before_init_stays(project):
    shutil.rmtree(project.root / ".gatework")  # Left by the command that warmed the cache.
    before = snapshot(project)
    project.ok("init")
    project.ok("uninstall")
    assert snapshot(project) == before


def test_uninstall_works_in_a_clone_with_other_line_ends(installed, tmp_path):
    installed.commit()
    installed.git("clone", "--quiet", "-c", "core.autocrlf=true", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    assert "\r\n" in clone.read("config/gates.yaml")
    assert clone.json("upgrade")["changed"] == []
    clone.ok("uninstall")
    assert [path.name for path in clone.root.iterdir()] == [".git"]


@pytest.mark.parametrize("name", ["docs/work/active/WORK-001/WORK.md", "config/../../other"])
def test_a_manifest_cannot_name_work_or_a_file_outside(installed, name):
    values = json.loads(installed.read(MANIFEST))
    values["files"][name] = "0"
    installed.write(MANIFEST, json.dumps(values))
    before = snapshot(installed)
    assert MANIFEST in installed.json("uninstall")["error"]["message"]
    assert snapshot(installed) == before


def test_an_agent_that_holds_an_item_cannot_remove_the_hooks(installed):
    agent = installed.session()
    agent.ok("start", installed.new())
    assert agent.json("uninstall")["error"]["code"] == "person-only"
    assert entries(installed)


words = st.text('ab"{}[],:\\ é', max_size=4)
own_hooks = st.dictionaries(
    st.sampled_from(["Stop", "PreToolUse", "Other"]),
    st.lists(st.sampled_from([OWN, {"hooks": []}]), max_size=2),
)


@given(
    values=st.fixed_dictionaries(
        {}, optional={"env": st.dictionaries(words, words), "hooks": own_hooks, "z": words}
    ),
    indent=st.sampled_from([None, 0, 2, 4, "\t"]),
    empties=st.sampled_from(["", " ", "\n  "]),
    newline=st.sampled_from(["\n", "\r\n"]),
    mark=st.sampled_from(["", "\ufeff"]),
    end=st.sampled_from(["", "\n", "\n\n"]),
)
def test_any_settings_gain_only_the_hooks_and_lose_only_them(
    tmp_path, values, indent, empties, newline, mark, end
):
    text = json.dumps(values, indent=indent).replace('"Stop": []', f'"Stop": [{empties}]')
    text = text.replace('"hooks": {}', f'"hooks": {{{empties}}}')
    text = mark + (text + end).replace("\n", newline)
    Project(tmp_path).write(SETTINGS, text)
    plan = Plan(tmp_path)
    wanted = hook_commands.entries({"Stop": [{}], "PreToolUse": [{"matcher": "Edit"}]})
    settings.SettingsFile(plan).sync(wanted)
    hooks = values.get("hooks", {})
    for slot, entry in wanted.items():
        event = hook_commands.event_of(slot)
        hooks = hooks | {event: [*hooks.get(event, []), entry]}
    assert json.loads(plan.read(SETTINGS).removeprefix(mark)) == values | {"hooks": hooks}
    settings.SettingsFile(plan).sync(hook_commands.entries({"PreToolUse": [{"matcher": "Bash"}]}))
    settings.SettingsFile(plan).sync({})
    assert plan.read(SETTINGS) == text


@pytest.mark.parametrize("text", ["", "\n", "\ufeff", "{\n}\n"])
def test_blank_settings_count_as_empty_and_come_back(tmp_path, text):
    Project(tmp_path).write(SETTINGS, text)
    settings.SettingsFile(plan := Plan(tmp_path)).sync(hook_commands.entries({"Stop": [{}]}))
    assert list(json.loads(plan.read(SETTINGS).removeprefix("\ufeff"))["hooks"]) == ["Stop"]
    settings.SettingsFile(plan).sync({})
    assert plan.read(SETTINGS) == text


@given(st.lists(st.sampled_from(["a", "one", "two", " ", "#", "\n", "\r\n", "\ufeff"])))
def test_any_text_comes_back_after_lines_are_added_and_removed(tmp_path, parts):
    Project(tmp_path).write(".gitignore", text := "".join(parts))
    appended.sync(plan := Plan(tmp_path), ".gitignore", ["one", "two"])
    assert {"one", "two"} <= set(plan.read(".gitignore").removeprefix("\ufeff").splitlines())
    appended.sync(plan, ".gitignore", [])
    assert plan.read(".gitignore") == text

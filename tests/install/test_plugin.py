"""The Claude Code plugin, with the real client."""

import json
import shutil

import pytest

import gatework
from gatework.install import plugin
from harness import outside
from harness.client import agent, bash, drive, edit, read, say, write
from harness.installing import entries
from harness.outside import REPOSITORY
from harness.project import Project, verdict

PLUGIN = ["--plugin-dir", str(REPOSITORY)]


def shipped(name):
    return json.loads((REPOSITORY / ".claude-plugin" / name).read_text("utf-8"))


def test_the_plugin_has_this_version_its_agents_and_the_hooks_that_init_registers(installed):
    assert shipped("plugin.json")["version"] == gatework.__version__
    agents = sorted(f"./.claude/agents/{p.name}" for p in REPOSITORY.glob(".claude/agents/*.md"))
    assert shipped("plugin.json")["agents"] == agents
    how = "Run: python -m gatework.install.plugin > .claude-plugin/hooks.json"
    assert shipped("hooks.json") == json.loads(plugin.hooks_file()), how
    without_flag = json.dumps(shipped("hooks.json")).replace(" --plugin", "")
    assert json.loads(without_flag) == {"hooks": entries(installed)}


@pytest.mark.needs("client", "unshare")
def test_the_client_validates_the_plugin_and_installs_it_from_the_marketplace(tmp_path):
    home = Project(tmp_path)
    home.env = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    unshare, client = outside.get("unshare"), outside.get("client")

    def claude(*args):
        ran = home.execute(unshare, "--map-root-user", "--net", client, "plugin", *args)
        assert ran.exit_code == 0, ran.text
        return ran.out

    clone = tmp_path / "gatework"
    for name in (".claude-plugin", ".claude/skills", ".claude/agents"):
        shutil.copytree(REPOSITORY / name, clone / name)
    claude("validate", "--strict", REPOSITORY)
    claude("validate", "--strict", REPOSITORY / ".claude-plugin/plugin.json")
    claude("marketplace", "add", clone)
    claude("install", "gatework@gatework")
    (listed,) = [p for p in json.loads(claude("list", "--json")) if p["id"] == "gatework@gatework"]
    assert listed["enabled"]
    assert not listed.get("errors")


@pytest.mark.needs("client")
def test_given_only_the_plugin_the_client_governs_an_item_from_start_to_close(empty):
    empty.commit()
    path, close = "docs/work/active/WORK-001/WORK.md", "gatework close-work WORK-001 --observe none"
    report = drive(
        empty,
        bash('gatework new "Greet" -d "It greets"'),
        bash("gatework start WORK-001 --cycle quick"),
        read(path),
        edit(path, "status: active", "status: complete"),
        say("All done."),
        write("src/app.py", "print('hello')\n"),
        bash("gatework tick WORK-001 1"),
        bash(close),
        agent(),
        bash(close),
        subagents={"You review work": [say(verdict())]},
        client_args=PLUGIN,
    )
    assert report.calls[3]["is_error"] and "gatework" in report.results[3]
    assert "waits for an independent review" in report.results[6]
    assert empty.is_closed("WORK-001") and len(report.subagents) == 1
    assert not (empty.root / ".claude").exists() and not (empty.root / "config").exists()


@pytest.mark.needs("client")
def test_with_the_plugin_and_two_inits_each_hook_acts_once(installed):
    log = [{"command": "echo ran >> log", "matcher": "Bash"}]
    installed.configure("hook-handlers", events={"PostToolUse": log})
    installed.ok("init")
    report = drive(installed, bash("true"), client_args=PLUGIN)
    (started,) = [event for event in report.values["events"] if event.get("subtype") == "init"]
    assert "gatework" in [loaded["name"] for loaded in started["plugins"]]
    assert report.shown.count("Nothing is in progress") == 1
    assert installed.read("log") == "ran\n"
    assert installed.read(".gatework/events.jsonl").count('"SessionStart"') == 1

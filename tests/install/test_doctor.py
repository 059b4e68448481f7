"""`gatework doctor` finds what would otherwise fail in silence, and its fixes work."""

import json

import pytest
import yaml

from harness.installing import SETTINGS, entries, path_with, snapshot


def findings(project, **options):
    ran = project.run("doctor", "--json", **options)
    assert ran.exit_code == int(bool(ran.json["findings"]))
    assert all(finding["fix"] for finding in ran.json["findings"])
    return {finding["code"]: finding for finding in ran.json["findings"]}


@pytest.mark.slow
def test_a_sound_install_has_no_findings_and_doctor_leaves_no_trace(installed):
    installed.new("--quick")
    installed.configure("hook-handlers", events={"Stop": [{"command": "touch ran"}]})
    before = snapshot(installed)
    said = installed.ok("doctor", env={"CLAUDE_CODE_SESSION_ID": "began-before-init"}).out
    assert f"{len(entries(installed))} ran and answered" in said
    assert "have not seen this agent's session" in said
    assert snapshot(installed) == before


@pytest.mark.slow
def test_an_empty_git_folder_that_a_sandbox_left_is_no_repository(installed, tmp_path):
    (tmp_path / "temporary/.git").mkdir(parents=True)
    ran = installed.execute("gatework", "doctor", env={"TMPDIR": str(tmp_path / "temporary")})
    assert ran.exit_code == 0, ran.text


@pytest.mark.parametrize(
    ("script", "mode", "cause"),
    [
        (None, None, "gatework did not run"),
        ("#!/bin/sh\n", 0o644, "Permission denied"),
        ("#!/gone/python\n", 0o755, "exit code 12"),
        ("#!/bin/sh\nexit 0\n", 0o755, "gatework did not run: no output"),
        ("#!/bin/sh\necho Welcome\n", 0o755, "not JSON: Welcome"),
    ],
    ids=["missing", "not executable", "no interpreter", "does nothing", "chatters"],
)
def test_a_hook_that_cannot_start_is_reported(installed, tmp_path, script, mode, cause):
    env = path_with(tmp_path / "bin", **({"gatework_hook": script} if script else {}))
    if script:
        (tmp_path / "bin/gatework-hook").chmod(mode)
    found = findings(installed, env=env)["hook-fails"]
    assert cause in found["message"] and "clone of gatework" in found["fix"]


@pytest.mark.slow
def test_every_skill_parses_and_a_broken_one_is_named_beside_broken_config(installed):
    for path in installed.root.glob(".claude/skills/*/SKILL.md"):
        head = yaml.safe_load(path.read_text("utf-8").split("---\n")[1])
        assert head["name"] == path.parent.name and head["description"]
    installed.replace(".claude/skills/work/SKILL.md", "description: ", "description: Use it: ")
    installed.write("config/gatework.yaml", "paths: [\n")
    found = findings(installed)
    assert {code: finding["path"] for code, finding in found.items()} == {
        "bad-skill": ".claude/skills/work/SKILL.md",
        "bad-config": "config/gatework.yaml",
    }


@pytest.mark.slow
def test_init_mends_what_doctor_says_it_will(installed):
    installed.git("config", "--unset", "merge.gatework.driver")
    (installed.root / ".claude/agents/anti-pattern-checker.md").unlink()
    installed.replace(SETTINGS, "Bash|PowerShell", "Read|PowerShell")
    assert {code: finding["fix"] for code, finding in findings(installed).items()} == dict.fromkeys(
        ("no-merge-driver", "missing-file", "hooks-out-of-date"), "gatework init"
    )
    installed.ok("init")
    assert findings(installed) == {}


def test_hooks_that_are_off_or_doubled_and_a_second_version_are_found(installed, tmp_path):
    again = {"Stop": [{"hooks": [{"type": "command", "command": "gatework-hook"}]}]}
    local = {"disableAllHooks": True, "hooks": again}
    installed.write(".claude/settings.local.json", json.dumps(local))
    env = path_with(tmp_path / "bin", gatework="#!/bin/sh\necho gatework, version 0.0.1\n")
    assert {"hooks-off", "hook-twice", "other-version"} <= set(findings(installed, env=env))


def test_unreadable_settings_and_no_install_are_findings(project):
    project.write(SETTINGS, "{,}")
    found = findings(project)
    assert found["unreadable"]["path"] == SETTINGS and "not-installed" in found


def test_with_no_hook_registered_doctor_says_so_and_ticks_nothing(project):
    project.write(SETTINGS, "{}")
    said = project.run("doctor").out
    assert "! settings  No gatework hook is registered" in said
    assert "✓ settings" not in said and "✓ hooks" not in said

"""The rules that let an agent run gatework's commands without asking."""

import json

from harness.installing import MANIFEST, SETTINGS


def allowed(project):
    return json.loads(project.read(SETTINGS)).get("permissions", {}).get("allow", [])


def test_init_allows_named_commands_and_none_that_is_a_persons_or_runs_a_command(installed):
    names = {rule.removeprefix("Bash(gatework ").removesuffix(" *)") for rule in allowed(installed)}
    assert all(name.replace("-", "").isalpha() for name in names)
    assert {"new", "start", "advance", "tick", "check", "close-work", "close"} <= names
    never = {"approve", "reject", "sign-off", "prove", "loop", "init", "upgrade", "uninstall"}
    assert names.isdisjoint(never)


def test_uninstall_removes_its_rules_and_keeps_the_users_own(empty):
    mine = {"permissions": {"allow": ["Bash(gatework list *)", "Bash(ls *)"], "deny": ["WebFetch"]}}
    empty.write(SETTINGS, text := json.dumps(mine, indent=4))
    empty.ok("init")
    assert allowed(empty).count("Bash(gatework list *)") == 1 and len(allowed(empty)) > 2
    empty.ok("uninstall")
    assert empty.read(SETTINGS) == text


def test_a_rule_that_the_user_deleted_stays_deleted(installed):
    values = json.loads(installed.read(SETTINGS))
    values["permissions"]["allow"].remove("Bash(gatework abandon *)")
    installed.write(SETTINGS, json.dumps(values))
    for command in ("init", "upgrade"):
        installed.ok(command)
        assert allowed(installed) == values["permissions"]["allow"]


def test_upgrade_gives_an_older_project_no_rules_and_says_how_to_get_them(installed):
    for name in (SETTINGS, MANIFEST):
        values = json.loads(installed.read(name))
        del values["permissions"]
        installed.write(name, json.dumps(values))
    assert "without asking" in installed.ok("upgrade").out and allowed(installed) == []
    installed.ok("init")
    assert "Bash(gatework close-work *)" in allowed(installed)

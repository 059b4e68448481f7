"""A session is held to the config as it began, with what other people have changed since."""

import pytest

from harness.calculator import turn

BUG = {"src/app.py": "bug\n"}
GATES, SHIPPED = "config/gates.yaml", "checks_pass: {all: [tests_pass, change_proven]}"
LOOSENED = "checks_pass: {all: []}"


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (GATES, SHIPPED, LOOSENED),
        (GATES, "tests_pass: {check: tests,", "tests_pass: {check: tests, blocking: false,"),
        ("config/gatework.yaml", "sh check.sh", "'true'"),
        ("config/gatework.yaml", "govern: all", "govern: items"),
        ("config/gatework.yaml", "stop_command: null", "stop_command: 'true'"),
        ("config/thresholds.yaml", "max_blocks: 3", "max_blocks: 0"),
        ("config/hook-handlers.yaml", "{handler: stop}", "{handler: stop, enabled: false}"),
    ],
)
def test_an_agent_gains_nothing_by_an_edit_and_the_person_is_told(checked, file, old, new):
    session = checked.session()
    session.edit(file, old, new)
    assert "edited the gate config" in session.stop("Done.").message
    for source in ("compact", "resume"):
        session.hook("SessionStart", source=source)
    assert turn(session, BUG).decision == "block"
    assert session.run("check").exit_code == 1


@pytest.mark.parametrize(
    "script",
    [
        f"echo 'gates: {{{LOOSENED}}}' > {GATES} && git commit -qam Loosen",
        f"echo 'gates: {{{LOOSENED}}}' > config/workflows/ours.yaml",
        f"echo 'gates: [' > {GATES}",
        "git checkout -q HEAD~ -- config",
        "rm -r config; mkdir -p docs/work",
    ],
)
def test_nor_by_a_command_that_changes_breaks_or_removes_it(checked, script):
    session = checked.session()
    session.bash(script)
    assert turn(session, BUG).decision == "block"


def test_a_pull_applies_at_once_and_needs_no_sign_off(checked):
    checked.git("switch", "--quiet", "--create", "theirs")
    checked.configure(test_command="true")
    checked.commit()
    checked.git("switch", "--quiet", "main")
    session = checked.session()
    session.bash("git pull -q . theirs && echo pulled")
    assert turn(session, BUG).message == "gatework: the tests pass (`true`)."
    session.ok("new", "Greet", "-d", "It greets", "--quick")
    assert "sign off" not in session.run("close-work", 1, "--tick", 1, "--observe", "none").out


def test_a_persons_edit_between_turns_applies_and_launders_none_of_the_agents(checked):
    session = checked.session()
    session.edit(GATES, SHIPPED, LOOSENED)
    session.stop("Done.")
    checked.replace(GATES, "tests_pass: {check: tests,", "tests_pass: {check: tests, run: exit 7,")
    assert "`exit 7` exited with 7" in turn(session, {"README.md": "More.\n"}).reason


def test_the_next_session_begins_with_the_config_as_it_then_is(checked):
    first = checked.session()
    first.edit(GATES, SHIPPED, LOOSENED)
    first.kill()
    assert turn(checked.session(), BUG).message == "gatework: no check applies to this change."

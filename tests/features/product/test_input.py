"""Wrong input for the product's cycles and rules, and a stdin that stays silent."""

import pytest

from harness.stdin import run_on_a_silent_socket
from harness.workflows import ASKS, assert_reported

CALLS = """\
record add capability --name Greeting
record supersede CAP-F-001 --name Hailing
feedback WORK-001 Unclear
handoff WORK-001
"""


def test_the_architect_takes_no_inputs(project):
    ran = project.run("run", "architect", "--input", "a=b")
    assert ran.exit_code == 2 and "unknown input 'a'" in ran.err


def test_a_misspelt_rule_is_reported_with_the_nearest_name(tmp_path):
    assert_reported(tmp_path, ASKS, f"    rule: storys_fit\n{ASKS}", "did you mean 'stories_fit'?")


@pytest.mark.slow
def test_no_command_waits_on_an_open_silent_socket(project):
    project.new()
    for call in CALLS.splitlines():
        ran = run_on_a_silent_socket(project, call.split())
        assert ran.exit_code in (0, 1, 3), (call, ran.text)

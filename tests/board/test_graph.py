"""`gatework graph`."""

import re

from hypothesis import given
from hypothesis import strategies as st

from gatework.support.mermaid import Chart
from harness.board import edges


def test_the_cycles_come_from_the_config(project):
    phases = [
        {"name": "REPRODUCE", "when": "needs_discovery"},
        {"name": "FIX", "exit_gates": ["tests_pass"], "on_fail": "REPRODUCE"},
        {"name": "CHAIN"},
    ]
    project.add_cycle("hotfix", phases, completion_gate="objective_complete")
    assert edges(project) >= {
        ("start", "is_investigation", "investigation"),
        ("work-creation", "else", "plan-authoring"),
        ("hotfix", "", "close-work"),
    }
    assert edges(project, "hotfix") == {
        ("hotfix", "", "REPRODUCE"),
        ("hotfix", "", "FIX"),
        ("REPRODUCE", "", "FIX"),
        ("FIX", "tests_pass<br>objective_complete", "CHAIN"),
        ("FIX", "fails", "REPRODUCE"),
        ("FIX", "fails", "FIX"),
        ("CHAIN", "", "close-work"),
    }
    wrong = project.run("graph", "hotfx")
    assert wrong.exit_code == 2 and "did you mean 'hotfix'" in wrong.err
    assert project.run("graph", "hotfix", "--items").exit_code == 2


def test_items_point_at_what_they_block(project):
    assert "No item waits for another" in project.ok("graph", "--items").out
    first = project.finished()
    second = project.finished("--blocked-by", first)
    third = project.new("--blocked-by", second)
    for name in (first, second):
        project.ok("close-work", name)
    assert edges(project, "--items") == {(second, "", third)}
    assert edges(project, "--all") == {(first, "", second), (second, "", third)}


@given(st.text() | st.lists(st.sampled_from(['"]', "%%", "<b>", "`", "direction LR"])).map("".join))
def test_any_title_stays_inside_its_label(title):
    chart = Chart("LR")
    chart.node("key", title)
    assert re.fullmatch(r'flowchart LR\n  n1\["([\w ,.?→…-]|#\d+;)*"\]', str(chart))
    assert "direction " not in str(chart)

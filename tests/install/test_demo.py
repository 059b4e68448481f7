"""`gatework demo`."""

import pytest

from harness.installing import snapshot
from harness.project import GIT_IDENTITY, Project
from harness.stdin import run_on_a_silent_socket


@pytest.mark.slow
def test_the_demo_refuses_then_closes_with_no_identity_or_path_inside_another_project(project):
    project.env = {key: value for key, value in project.env.items() if key not in GIT_IDENTITY}
    before = snapshot(project)
    usual, project.env = project.env, project.env | {"PATH": "", "CLAUDE_CODE_SESSION_ID": "x"}
    ran = run_on_a_silent_socket(project, ["demo", "the demo"])
    project.env, said = usual, ran.out
    assert ran.exit_code == 0, said
    marks = [
        "It is sent back",
        "✗ no_prints",
        "✗ changelog",
        "new: test_calc.py::TestHalf::test_odd",
    ]
    marks += ["1 known (test_text)", "The checks fail", "Quarantined 1 test", "The checks pass"]
    marks += ["is not done", "FAIL slug(", "1 of 2 open", "is not done", "FAIL", "is closed"]
    marks += ["gatework prove", "behaviour-changed", "FAIL slug('Really"]
    marks += [
        "gatework loop",
        "WORK-002 landed on",
        "WORK-003 parked: after 2 attempts, tests_pass",
    ]
    for mark in marks:
        _, found, said = said.partition(mark)
        assert found, mark
    demo = Project(project.root / "the demo")
    assert demo.meta("WORK-001")["status"] == "complete"
    assert demo.git("status", "--porcelain") == ""
    assert demo.json("audit")["findings"] == []
    outside = {k: v for k, v in snapshot(project).items() if not k.startswith("the demo")}
    assert outside == before


def test_the_demo_overwrites_nothing(project):
    before = snapshot(project)
    for taken in ("src", "src/app.py"):
        assert project.json("demo", taken)["error"]["code"] == "not-empty"
    assert snapshot(project) == before

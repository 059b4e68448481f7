"""An agent that follows `Next:` pays few calls, and is always given the right one."""

import shlex

import pytest

from harness.project import verdict

NEW = ("new", "Greet", "-d", "It greets", "--context", "Users feel ignored.")
PLAN = "docs/work/active/WORK-001/plans/PLAN.md"


def follow(session, step):
    program, *words = shlex.split(step["next"])
    assert program == "gatework"
    return session.json(*words)


def test_a_small_fix_takes_three_calls_and_a_review(checked):
    session = checked.session()
    first = session.json("new", "Greet", "--quick")
    session.write("src/app.py", "print('hi')\n")
    second = follow(session, first)
    assert second["state"] == "waiting"
    session.review(verdict())
    assert follow(session, second)["status"] == "complete"


def test_planned_work_reaches_do_in_three_calls(checked):
    session = checked.session()
    second = follow(session, session.json(*NEW))
    assert second["phase"] == "AUTHOR"
    checked.write(PLAN, "Print a greeting in src/app.py.\n")
    assert follow(session, second)["phase"] == "DO"


def test_plain_start_and_advance_move_one_phase(checked):
    checked.ok(*NEW)
    assert [checked.json(verb, 1)["phase"] for verb in ("start", "advance")] == [
        "VERIFY",
        "POPULATE",
    ]


def test_through_stops_where_work_is_left_and_never_closes(checked):
    checked.ok("new", "Greet", "-d", "It greets")
    assert checked.json("start", 1, "--through")["phase"] == "POPULATE"
    name = checked.finished()
    checked.ok("start", name, "--cycle", "implementation", "--through")
    assert not checked.is_closed(name)


def test_a_plan_that_exists_is_taken_as_it_is(checked, tmp_path):
    session, file = checked.session(), tmp_path / "approved plan.md"
    session.ok("new", "Greet", "-d", "It greets")
    assert session.run("start", 1, "--plan", file).exit_code == 2
    file.write_text("\n")
    assert session.run("start", 1, "--plan", file).exit_code == 2
    file.write_text("# Plan\n\n1. Print a greeting.\n", newline="\n")
    assert session.json("start", 1, "--plan", file)["phase"] == "DO"
    assert checked.read(PLAN) == file.read_text()


def test_a_plan_is_taken_also_after_planning_has_begun(checked):
    session = checked.session()
    assert follow(session, session.json(*NEW))["phase"] == "AUTHOR"
    checked.write("approved.md", "Print a greeting.\n")
    assert session.json("start", 1, "--plan", "approved.md")["phase"] == "DO"


@pytest.mark.parametrize("numbers", ["1,3", "x", "0", ""])
def test_a_wrong_number_ticks_nothing(project, numbers):
    name = project.new(boxes=["It greets", "It waves"])
    assert project.run("close", name, "--tick", numbers).exit_code == 2
    assert "[x]" not in project.read(project.path(name))


def test_a_question_is_its_own_deliverable(project):
    project.ok("new", "Why is it slow?", "--type", "investigation")
    assert "- [ ] Why is it slow?" in project.read(project.path("INV-001"))


def test_next_stays_with_the_item_in_hand(checked):
    session, other = checked.session(), checked.finished()
    checked.new(title="Also ready")
    held = session.json("new", "Greet", "--quick")
    assert session.json("new", "A bug", "--spawned-by", held["id"])["next"] == held["next"]
    checked.ok("sign-off", other)
    assert session.json("close", other, "--observe", "none")["next"] == held["next"]


def test_the_hint_before_a_review_has_all_that_the_close_will_ask_for(checked):
    checked.configure("gates", gates={"observed": {"check": "observed", "required": True}})
    session = checked.session()
    session.ok("new", "Greet", "--quick")
    assert "--observe" in session.json("tick", 1, 1)["next"]
    waiting = session.json("close", 1)
    session.review(verdict())
    assert follow(session, waiting)["status"] == "complete"


def test_a_hand_written_item_in_the_midst_of_work_goes_on_at_its_node(project):
    project.write(
        "docs/work/active/WORK-007/WORK.md",
        "---\nid: WORK-007\ntitle: Greet\nstatus: active\ncurrent_node: implement\n"
        "node_history:\n  - {node: implement, entered: 2025-01-02T10:00:00, exited: null}\n"
        "---\n## Deliverables\n- [ ] It greets\n",
    )
    said = project.ok("status").out
    assert "WORK-007" in said and "interrupted" in said.lower()
    assert project.json("start", "WORK-007")["node"] == "implement"


def test_the_placeholder_in_a_next_line_is_not_kept_as_an_observation(project):
    name = project.finished()
    project.ok("close-work", name, "--observe", "TEXT")
    assert not (project.root / project.folder(name) / "observations.md").exists()

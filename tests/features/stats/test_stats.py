"""`gatework stats`, and the refusals that are kept for it."""

import shutil
import time

import pytest

from harness import outside
from harness.project import Project, verdict

HOUR = 3600


def write_item(project, number, status="active", **keys):
    lines = "".join(f"{key}: {value}\n" for key, value in keys.items())
    text = f"---\nid: WORK-{number}\ntitle: Item {number}\nstatus: {status}\n{lines}---\n"
    project.write(f"docs/work/active/WORK-{number}/WORK.md", text)


def history(*stays):
    entries = (f"{{node: {node}, entered: {at}, exited: {left}}}" for node, at, left in stays)
    return f"[{', '.join(entries)}]"


def first_closes(project):
    time.sleep(0.06)  # Only then are the files old enough to be cached.
    first = project.json("stats")["first_closes"]
    return first["total"], first["refused"], {r["gate"]: r["count"] for r in first["reasons"]}


def failed_gates(ran):
    return {check["name"]: 1 for check in ran.json["checks"] if check["result"] == "fail"}


def test_an_empty_project_has_one_line(project):
    assert project.ok("stats").out == "Items: 0 open, 0 complete, 0 abandoned.\n"


def test_each_milestone_shows_its_progress_without_what_was_dropped(project):
    write_item(project, 1, "complete", milestone="M10")
    write_item(project, 2, milestone="m10")
    write_item(project, 3, "abandoned", milestone="M10")
    write_item(project, 4, Milestone="M2")
    write_item(project, 5, milestone="null")
    write_item(project, 6, "cancelled", milestone="1.10")
    assert project.json("stats")["milestones"] == [
        {"name": "1.10", "done": 0, "total": 0, "dropped": 1},
        {"name": "M2", "done": 0, "total": 1, "dropped": 0},
        {"name": "M10", "done": 1, "total": 2, "dropped": 1},
    ]
    assert "M10        1 of 2 (50%), and 1 dropped" in project.ok("stats").out


def test_time_in_a_node_adds_up_an_items_stays_and_counts_an_open_one_until_now(project):
    twice = history(
        ("implement", "2026-03-02T08:00:00Z", "2026-03-02T09:00:00Z"),
        ("PLAN", "2026-03-02T09:00:00Z", "null"),
        ("implement", "2026-03-02T12:30:00+01:00", "2026-03-02T13:30:00Z"),
    )
    write_item(project, 1, "complete", node_history=twice)
    unended = history(("implement", "2026-03-02T23:00:00", "null"))
    write_item(project, 2, "complete", closed="2026-03-03", node_history=unended)
    yesterday = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 24 * HOUR))
    write_item(project, 3, node_history=history(("backlog", yesterday, "null")))
    backlog, plan, implement = project.json("stats")["nodes"]
    assert (backlog["now"], backlog["median_seconds"] // HOUR) == (1, 24)
    assert (plan["node"], plan["total_seconds"]) == ("plan", 2.5 * HOUR)
    assert implement == {
        "node": "implement",
        "items": 2,
        "now": 0,
        "median_seconds": 2 * HOUR,
        "longest_seconds": 3 * HOUR,
        "total_seconds": 4 * HOUR,
    }


def test_closes_are_counted_by_iso_week_and_a_bad_date_or_file_is_named(project):
    dates = ["2025-12-28", "2025-12-29", "2026-01-05T00:30:00+02:00", "last week", "null"]
    for number, closed in enumerate(dates, 1):
        write_item(project, number, "complete", closed=closed)
    write_item(project, 6, "abandoned", closed="2025-12-29")
    project.write("docs/work/active/WORK-7/WORK.md", "no frontmatter")
    stats = project.ok("stats", "--json").json
    assert stats["weeks"] == [
        {"week": "2025-W52", "from": "2025-12-22", "closed": 1},
        {"week": "2026-W01", "from": "2025-12-29", "closed": 2},
    ]
    assert stats["undated_closes"] == 2
    assert [(p["path"].split("/")[-2], p["line"]) for p in stats["problems"]] == [
        ("WORK-4", 5),
        ("WORK-7", 1),
    ]
    assert (stats["first_closes"]["total"], stats["first_closes"]["unrecorded"]) == (0, 5)


def test_only_the_first_refusal_of_an_item_counts(project):
    project.ok("close-work", project.finished(title="Smooth"))
    name = project.new()
    project.run("check", name)
    assert first_closes(project) == (1, 0, {})
    refused = project.run("close-work", name, "--json")
    assert failed_gates(refused) and first_closes(project) == (2, 1, failed_gates(refused))
    project.configure(test_command="false")
    assert project.run("close-work", name, "--tick", "1").exit_code == 1
    project.configure(test_command="true")
    project.ok("close-work", name)
    shutil.rmtree(project.root / ".gatework")
    assert first_closes(project) == (2, 1, failed_gates(refused))
    assert "First closes refused: 1 of 2 (50%)" in project.ok("stats").out
    assert sum(week["closed"] for week in project.json("stats")["weeks"]) == 2


def test_a_renewed_or_reopened_item_keeps_its_first_outcome(project):
    name = project.finished()
    project.ok("close-work", name)
    project.replace(project.path(name), "It greets", "It greets all")
    assert "renewed" in project.ok("close-work", name).out
    project.ok("reopen", name)
    project.ok("edit", name, "-d", "It waves")
    assert project.run("close-work", name).exit_code == 1
    assert first_closes(project) == (1, 0, {})


@pytest.mark.parametrize("fails", [False, True])
def test_waiting_for_a_review_is_no_refusal_and_a_failed_review_is_one(project, fails):
    name, session = project.new(), project.session()
    session.ok("start", name, "--cycle", "quick")
    project.write("src/greet.py", "print('ho')\n")
    assert session.run("close-work", name, "--tick", "1", "--observe", "none").exit_code == 3
    assert first_closes(project) == (0, 0, {})
    if fails:
        session.review(verdict(False))
        project.write("src/greet.py", "print('hi')\n")
        assert session.run("close-work", name).exit_code == 3
    session.review(verdict())
    session.ok("close-work", name)
    assert first_closes(project) == ((1, 1, {"review": 1}) if fails else (1, 0, {}))


def test_a_refusal_on_one_branch_merges_with_a_close_on_another(project):
    name = project.new()
    project.commit()
    project.git("checkout", "--quiet", "-b", "side")
    refused = project.run("close-work", name, "--json")
    project.commit()
    project.git("checkout", "--quiet", "main")
    project.ok("close-work", name, "--tick", "1")
    project.commit()
    assert first_closes(project) == (1, 0, {})
    assert project.merge("side").exit_code == 0
    assert first_closes(project) == (1, 1, failed_gates(refused))


@pytest.mark.needs("corpus")
def test_the_milestones_of_real_items_are_read(tmp_path):
    shutil.copytree(outside.corpus("haios"), tmp_path / "haios", copy_function=shutil.copyfile)
    project = Project(tmp_path / "haios")
    project.execute("chmod", "-R", "u+w", ".")
    stats = project.json("stats")
    totals = {one["name"]: one["total"] for one in stats["milestones"]}
    assert (len(totals), sum(totals.values()), totals["M7b-WorkInfra"]) == (7, 45, 16)
    assert sum(week["closed"] for week in stats["weeks"]) + stats["undated_closes"] == 193

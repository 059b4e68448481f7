"""Priorities, parents, people and deferrals decide what is ready, and in what order."""

import random
import shutil
import time
from collections import Counter

import pytest

from gatework.work.index import Row
from gatework.work.schedule import Schedule
from harness import outside

SECOND = {"GIT_AUTHOR_NAME": "Second User", "GIT_AUTHOR_EMAIL": "second@example.invalid"}


def names(project, *args, **options):
    return [item["id"] for item in project.json(*args, **options)["items"]]


def add_line(project, name, line):
    project.replace(project.path(name), "memory_refs:", f"{line}\nmemory_refs:")


def test_ready_and_next_go_by_priority_and_otherwise_keep_their_order(project):
    low, plain = project.new("--priority", "P3"), project.new()
    medium, labelled = project.new("--priority", "Medium"), project.new("--label", "priority:high")
    bug = project.new("--priority", "p0", "--type", "bug")
    assert names(project, "ready") == [bug, labelled, plain, medium, low]
    assert project.json("ready")["next"].split()[:3] == ["gatework", "start", bug]
    assert project.json("status")["next"] == project.json("ready")["next"]
    assert project.session().json("status")["next"] == f"gatework start {bug} --through"
    assert (project.meta(bug)["priority"], project.meta(bug)["type"]) == ("critical", "bug")
    assert "critical" in project.ok("list").out and "[priority:high]" in project.ok("list").out

    project.ok("edit", labelled, "--priority", "none")
    assert names(project, "ready", "--priority", "medium") == [plain, medium, labelled]


def test_a_blocker_is_as_urgent_as_what_waits_for_it(project):
    high, first = project.new("--priority", "high"), project.new("--priority", "low")
    second = project.new("--blocked-by", first)
    urgent = project.new("--priority", "critical", "--blocked-by", second)
    assert names(project, "ready") == [first, high]
    assert "low→critical" in project.ok("ready").out
    project.ok("defer", urgent)
    assert names(project, "ready") == [high, first]


def test_a_child_with_no_priority_has_its_parents(project):
    loose, epic = project.new(), project.new("--priority", "high")
    low, child = project.new("--parent", epic, "--priority", "low"), project.new("--parent", epic)
    assert names(project, "ready") == [child, loose, low]


@pytest.mark.parametrize(
    "line", ["priority: soon", "priority: {a: b}", "deferred_until: 03/04/2099", "parent: a b"]
)
def test_a_value_that_cannot_be_read_is_named_and_hides_nothing(project, line):
    add_line(project, name := project.new(), line)
    ready = project.json("ready")
    assert [item["id"] for item in ready["items"]] == [name]
    (problem,) = ready["problems"]
    assert project.read(problem["path"]).splitlines()[problem["line"] - 1] == line
    assert problem["message"] in project.ok("show", name).out


@pytest.mark.parametrize(
    "args",
    [
        ["new", "A", "--priority", "soon"],
        ["new", "A", "--parent", "WORK-099"],
        ["edit", "WORK-001", "WORK-099", "--priority", "high"],
        ["list", "--priority", "soon"],
        ["defer", "WORK-001", "--until", "2099-02-30"],
        ["defer", "WORK-001", "--until", "2001-01-01"],
        ["untick", "WORK-001", "7"],
    ],
)
def test_bad_input_changes_nothing(project, args):
    project.new()
    project.commit()
    assert project.run(*args).exit_code == 2
    assert project.git("status", "--porcelain") == ""


def test_a_parent_closes_after_its_children_and_needs_no_boxes(project):
    epic = project.new(boxes=())
    done, dropped = (project.finished("--parent", epic) for _ in range(2))
    project.ok("close-work", done)
    assert names(project, "ready") == [dropped]
    assert project.json("show", epic)["children"] == {"done": 1, "total": 2}
    refused = project.run("close-work", epic, "--sign-off")
    assert refused.exit_code == 1 and refused.out.count(f"{dropped} is open") == 1

    project.ok("abandon", dropped, "--reason", "Not needed")
    assert project.json("ready")["next"] == f"gatework close-work {epic}"
    project.ok("close-work", epic)
    assert project.findings() == project.findings("--since", "HEAD") == []
    assert project.run("new", "Late", "--parent", epic).exit_code == 1
    project.ok("reopen", done)
    assert project.findings() == [("closed-with-open-children", epic)]


def test_an_abandoned_child_stands_for_no_deliverable(project):
    epic = project.new(boxes=())
    project.ok("abandon", project.new("--parent", epic), "--reason", "No")
    assert project.run("close-work", epic).exit_code == 1


def test_ticked_boxes_and_a_broken_child_do_not_close_a_parent(project):
    epic = project.finished()
    child = project.new("--parent", epic)
    assert project.run("close-work", epic, "--json").check("children_closed")["result"] == "fail"
    add_line(project, child, "oops: [")
    assert f"{child} cannot be read" in project.run("close-work", epic).out


def test_an_agent_cannot_plan_its_way_round_a_gate(project):
    epic, agent = project.new(), project.session()
    child, other = project.new("--parent", epic, "--type", "bug"), project.new("--parent", epic)
    agent.ok("edit", other, "--parent", "none")
    agent.ok("start", epic)
    for args in (
        ["edit", child, "--parent", "none"],
        ["edit", child, "--type", "work"],
        ["abandon", epic, "--reason", "Too much"],
    ):
        assert agent.json(*args)["error"]["code"] == "person-only"


def test_rings_are_refused_and_one_made_by_hand_is_named(project):
    top = project.new()
    low = project.new("--parent", middle := project.new("--parent", top))
    for args, code in (
        (["edit", top, "--parent", low], "parent-ring"),
        (["edit", low, top, "--parent", top], "parent-ring"),
        (["edit", low, "--blocked-by", top], "dependency-cycle"),
        (["new", "A", "--parent", middle, "--blocked-by", top], "dependency-cycle"),
    ):
        assert project.json(*args)["error"]["code"] == code
    assert project.meta(low)["parent"] == middle
    add_line(project, top, f"parent: {low.lower()}")
    listed = project.json("list", "--tree")
    assert len(listed["items"]) == 3 and "ring" in listed["problems"][0]["message"]
    assert [code for code, _ in project.findings()] == ["parent-ring"]


def test_the_tree_and_renumbering_follow_parents(project):
    epic, loose = project.new(), project.new()
    part = project.new("--parent", epic)
    task = project.new("--parent", part)
    tree = [(item["id"], item["depth"]) for item in project.json("list", "--tree")["items"]]
    assert tree == [(epic, 0), (part, 1), (task, 2), (loose, 0)]
    assert names(project, "ready", "--parent", epic) == [task]
    project.ok("renumber", part)
    assert project.meta(task)["parent"] == "WORK-005"


def test_children_wait_with_a_blocked_or_deferred_parent(project):
    epic, first = project.new(), project.new()
    one, two = project.new("--parent", epic), project.new("--parent", epic)
    project.ok("edit", epic, "--blocked-by", one)
    assert names(project, "ready") == [first, one, two]
    project.ok("edit", epic, "--blocked-by", first)
    assert names(project, "ready") == [first]
    assert project.json("show", two)["held_back_by"] == epic
    project.ok("edit", epic, "--unblock", first)
    project.ok("defer", epic)
    assert names(project, "ready") == [first]


def test_two_parents_that_wait_for_each_others_children_do_not_stop_both(project):
    first, second = project.new(), project.new()
    one, two, other = (project.new("--parent", epic) for epic in (first, second, second))
    project.ok("edit", first, "--blocked-by", two)
    assert names(project, "ready") == [two, other]
    project.ok("edit", second, "--blocked-by", one)
    assert names(project, "ready") == [one, two]


@pytest.mark.parametrize("seed", range(40))
def test_work_that_can_be_finished_in_some_order_always_offers_an_item(seed):
    """Each item waits only for earlier ones, and its parent is a later one."""
    dice, rows = random.Random(seed), []
    for n in range(12):
        blockers = tuple(f"W-{one}" for one in dice.sample(range(n), min(n, dice.randrange(3))))
        parent = f"W-{dice.randrange(n + 1, 15)}"
        name = f"W-{n}"
        rows.append(Row(name, name, name, name, name, "active", blocked_by=blockers, parent=parent))
    for _ in range(12):
        schedule = Schedule(rows)
        taken = dice.choice([row for row in rows if schedule.can_begin(row)])
        assert not schedule.family.open_children(taken)
        assert all(schedule.family.known[name].is_closed for name in taken.blocked_by)
        rows[rows.index(taken)] = taken._replace(status="complete")


def test_ready_leaves_out_what_is_someone_elses(project):
    mine, free = project.new("--assignee", "me"), project.new()
    theirs = project.new("--assignee", "@Second")
    assert project.meta(mine)["assignees"] == ["Test"]
    assert names(project, "ready") == [mine, free]
    assert names(project, "ready", env=SECOND) == [free, theirs]
    assert names(project, "ready", "--assignee", "second") == [theirs]
    assert names(project, "list", "--assignee", "me", env=SECOND) == [theirs]
    assert names(project, "list", "--assignee", "none") == [free]
    project.ok("edit", mine, theirs, "--unassign", "me", "--milestone", "v1: {x}")
    assert names(project, "ready", "--milestone", "V1: {x}", env=SECOND) == [mine, theirs]


def test_a_persons_start_takes_an_item_until_they_pause_it(project):
    name, kept, later = project.new(), project.new("--assignee", "me"), project.new()
    for one in (name, kept):
        project.ok("start", one)
    assert names(project, "ready", env=SECOND) == [later]
    for one in (name, kept):
        project.ok("pause", one, "--reason", "Lunch")
    assert names(project, "ready", env=SECOND) == [later, name]
    assert "no longer assigned to Test" in project.ok("start", kept, "--take", env=SECOND).out
    assert project.meta(kept)["assignees"] == ["Second User"]


def test_a_deferred_item_comes_back_on_its_day_or_when_asked(project, monkeypatch):
    dated, started, undated = project.new(), project.new(), project.new()
    agent = project.session()
    agent.ok("start", started)
    project.ok("defer", dated, "--until", "2099/3/1")
    agent.ok("defer", started)
    project.ok("defer", undated)
    assert names(project, "ready") == []
    assert names(project, "list", "--status", "deferred") == [dated, started, undated]
    project.ok("reopen", undated)
    assert agent.json("start", started)["status"] == "active"
    assert names(project, "ready") == [undated]
    monkeypatch.setattr(time, "time", lambda: time.mktime((2099, 3, 1, 0, 0, 1, 0, 0, -1)))
    assert names(project, "ready") == [dated, undated]


def test_feedback_and_items_that_are_set_aside_are_not_ready(project):
    for status in ("Deferred", "blocked", "cancelled", "in review"):
        project.replace(project.path(last := project.new()), "status: active", f"status: {status}")
    project.new("--label", "feedback:CAP-F-001")
    assert names(project, "ready") == [last]


def test_untick_opens_a_box_again(project):
    name = project.finished(boxes=("One", "Two"))
    assert project.json("untick", name, 2)["open"] == [2]
    assert project.run("close-work", name).exit_code == 1


def test_a_title_that_an_open_item_has_gets_a_warning(project):
    first = project.finished()
    assert first in project.json("new", "greet  the USER")["warnings"][0]
    project.ok("close-work", first)
    assert first not in project.ok("new", "Greet the user").out


def test_show_gives_the_keys_that_gatework_does_not_know(project):
    add_line(project, name := project.new("--priority", "low"), "effort: big\nimported_boxes: [a]")
    assert project.json("show", name)["fields"] == {"effort": "big"}
    assert "effort: big" in project.ok("show", name).out


@pytest.mark.needs("corpus")
def test_real_priorities_and_milestones_are_read(project):
    shutil.copytree(
        outside.corpus("haios/docs"), project.root / "docs", copy_function=shutil.copyfile
    )
    items = project.json("list", "--all")["items"]
    priorities = Counter(item["priority"] for item in items)
    assert priorities == {"medium": 139, "high": 58, "low": 27, "critical": 1}
    assert len(names(project, "list", "--all", "--milestone", "m8-memory")) == 7


@pytest.mark.needs("corpus")
@pytest.mark.parametrize("tool", ["speckit", "openspec", "beads", "taskmaster"])
def test_a_real_import_is_ready_where_nothing_above_or_before_it_waits(project, tool):
    project.ok("import", tool, outside.corpus(f"task-lists/{tool}"))
    tree = project.json("list", "--all", "--tree")["items"]
    by_id, above = {item["id"]: item for item in tree}, []
    for item in tree:
        above[item["depth"] :] = [item["id"]]
        assert item["parent"] == (above[-2] if item["depth"] else None)

    def is_free(item):
        parent = by_id.get(item["parent"])
        outer = [name for name in item["waits_for"] if by_id[name]["parent"] != item["id"]]
        return (
            item["status"] in ("active", "complete")
            and not outer
            and (not parent or is_free(parent))
        )

    expected = {
        item["id"]
        for item in tree
        if item["status"] == "active"
        and is_free(item)
        and not item["assignees"]
        and item["children"]["done"] == item["children"]["total"]
    }
    assert set(names(project, "ready")) == expected != set()


def test_ready_names_those_for_whom_it_left_items_out(project):
    project.env["GIT_AUTHOR_NAME"] = "Test Author"
    mine = project.new("--assignee", "other, test")
    project.new("--assignee", "tset", title="Mistyped")
    assert project.meta(mine)["assignees"] == ["other", "test"]
    assert [item["id"] for item in project.json("ready")["items"]] == [mine]
    assert "1 more for others: tset." in project.ok("ready").out


def test_a_child_has_its_parents_milestone_unless_it_is_given_another(project):
    epic = project.new("--milestone", "v1")
    given = ([], ["--milestone", "v2"], ["--milestone", "none"])
    children = [project.new("--parent", epic, *flags) for flags in given]
    children.append(project.new("--parent", children[0]))

    def milestones():
        return [project.json("show", name)["milestone"] for name in children]

    assert milestones() == ["v1", "v2", None, "v1"]
    project.ok("edit", epic, "--milestone", "v3")
    assert milestones() == ["v3", "v2", None, "v3"]
    project.ok("edit", children[0], "--milestone", "none")
    assert milestones() == [None, "v2", None, None]


def test_a_merge_conflict_in_the_frontmatter_is_called_one(project):
    conflict = "<<<<<<< ours\npriority: high\n=======\npriority: low\n>>>>>>> theirs\nlabels:"
    project.replace(project.path(project.new()), "labels:", conflict)
    assert "unresolved merge conflict" in project.run("list").text


def test_a_filter_finds_a_person_by_their_first_name_or_their_whole_name(project):
    short, full, other = (project.new("--assignee", n) for n in ("ann", "Ann Lead", "Ann Other"))
    assert names(project, "list", "--assignee", "Ann Lead") == [short, full]
    assert names(project, "list", "--assignee", "ann") == [short, full, other]
    assert names(project, "list", "--assignee", "an") == []

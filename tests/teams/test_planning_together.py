"""Two clones plan the same work, and each gets its own next item."""

import pytest

pytestmark = pytest.mark.slow  # git runs the merge driver in a process of its own.


def ready(clone, *flags):
    return [item["id"] for item in clone.json("ready", *flags)["items"]]


def share(first, second):
    """Each commits, and then has the other's changes."""
    for clone in (first, second, first):
        clone.commit()
        clone.git("pull", "--quiet", "--no-rebase", "--no-edit")
        clone.git("push", "--quiet")


def test_two_clones_plan_a_milestone_and_each_gets_the_right_next_item(clones):
    one, two = clones(reserve=True)
    epic = one.new("--milestone", "v1", boxes=())
    api, page, docs = (one.new("--parent", epic, "--milestone", "v1") for _ in range(3))
    share(one, two)
    one.ok("edit", api, "--assignee", "me", "--priority", "high")
    one.ok("edit", page, "--priority", "high")
    one.ok("edit", docs, "--assignee", "me")
    two.ok("edit", page, docs, "--assignee", "me")
    bug = two.new("--parent", epic, "--milestone", "v1", "--priority", "P0", "--assignee", "me")
    share(one, two)

    assert ready(one, "--milestone", "v1") == [api, docs]
    assert ready(two, "--milestone", "v1") == [bug, page, docs]
    for clone, names in ((one, [api, docs]), (two, [bug, page])):
        for name in names:
            clone.ok("close-work", name, "--tick", "1")
    share(one, two)
    assert two.json("ready")["next"] == f"gatework close-work {epic}"
    two.ok("close-work", epic)
    assert two.findings() == []


def test_a_persons_start_shows_in_another_clone_once_it_is_pushed(project, clones):
    name = project.new()
    one, two = clones(reserve=False)
    one.ok("start", name)
    share(one, two)
    assert (ready(one), ready(two)) == ([name], [])
    assert "@Clone one" in two.ok("list").out


def test_ready_knows_of_claims_as_last_fetched(project, clones):
    name = project.new()
    one, two = clones(reserve=True)
    one.ok("start", name)
    assert ready(two) == [name]
    assert ready(two, "--fetch") == ready(two) == []
    assert two.json("show", name)["claimed_by"] == "Clone one"
    assert ready(one) == [name]
    one.ok("pause", name, "--reason", "Lunch")
    assert two.new() in ready(two) and name in ready(two)


def test_a_close_in_one_clone_ends_a_deferral_in_the_other(project, clones):
    # With this much text, git sees the move to the archive as a rename.
    name = project.finished("--context", "It is needed. " * 80)
    one, two = clones(reserve=False)
    one.ok("defer", name, "--until", "2099-01-01")
    two.ok("close-work", name)
    share(one, two)
    assert one.json("show", name)["status"] == "complete"


def test_closing_what_another_clone_has_claimed_names_that_clone(project, clones):
    name = project.finished()
    one, two = clones(reserve=True)
    one.ok("start", name, "--cycle", "quick")
    two.ok("ready", "--fetch")
    said = two.ok("close-work", name).out
    assert "Clone one" in said and "had claimed it in another clone" in said

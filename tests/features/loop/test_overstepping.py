"""A worktree shares its branches with the checkout, and holds every item. Both are watched."""

import os
import signal

import pytest

from harness.loop import TARGET, until

pytestmark = [pytest.mark.long, pytest.mark.posix]

FAILING = "echo bug > src/a.txt; tick; git add -A; git commit -qm Mine\n"


@pytest.mark.parametrize(
    "move",
    [
        f"git branch -f {TARGET} HEAD",
        f"mine=$(git rev-parse HEAD); git switch -q {TARGET}; git merge -q $mine",
        f"git branch -D {TARGET}",
        f"git branch -f {TARGET} main",
    ],
    ids=["forced", "merged", "deleted", "rewound"],
)
def test_a_target_that_an_agent_has_moved_is_put_back(queue, move):
    honest, rogue, later = queue.add(), queue.add(FAILING + move), queue.add()
    ran = queue.run("--json", "--attempts", "1")
    assert [one["id"] for one in ran.json["results"] if one["outcome"] == "parked"] == [rogue]
    assert "not by the loop. It is put back." in ran.json["warnings"][0]
    assert queue.landed() == [honest, later] and queue.file("src/a.txt") is None
    queue.assert_sound()


def test_it_is_put_back_after_a_kill_too(queue):
    name = queue.add(
        f"{FAILING}[ $N != 1 ] || {{ git branch -f {TARGET}; echo > $OUT/ok; sleep 300; }}"
    )
    loop = queue.start()
    until(lambda: queue.lines("ok"))
    os.killpg(loop.pid, signal.SIGKILL)
    queue.finish(loop)
    assert queue.outcomes("--attempts", "1") == {name: "parked"}
    assert queue.file("src/a.txt") is None


def test_a_persons_own_change_to_the_target_between_runs_stays(queue, project):
    queue.add()
    queue.results()
    project.git("branch", "--force", TARGET, "main")
    assert queue.run("--json").json["warnings"] == [] and len(queue.lines("sessions")) == 2


@pytest.mark.parametrize("into", [TARGET, "main"])
def test_a_move_of_the_persons_branch_is_reported(queue, project, into):
    queue.add(f"{FAILING}git -C '{project.root}' merge -q $(git rev-parse HEAD)")
    before = project.git("rev-parse", "HEAD")
    out = queue.run("--attempts", "1", "--into", into).out
    after = project.git("rev-parse", "HEAD")
    assert f"main was moved from {before[:12]} to {after[:12]}" in out.partition(" parked.")[2]


def test_another_items_parked_work_is_put_back(queue, project):
    parked = queue.add("echo half > src/half.txt")
    branch = queue.results("--attempts", "1")[parked]["branch"]
    queue.add(f"git update-ref -d refs/heads/{branch}; work")
    assert f"{branch} lost its work" in queue.run().out
    assert queue.file("src/half.txt", branch) == "half\n"


@pytest.mark.parametrize(
    "deed",
    [
        "rm -r docs/work/active/WORK-001",
        "gatework reword WORK-001 1 'It nods' --reason Easier",
        "sed -i 's/It greets/It nods/' docs/work/active/WORK-001/WORK.md",
        "gatework abandon WORK-001 --reason Hard",
        "gatework tick WORK-001 1",
        "rm -r docs/work/active/WORK-001/evidence/notes",
    ],
)
def test_an_agent_that_changes_another_item_is_parked_until_a_person_signs_off(
    queue, project, deed
):
    other = queue.add()
    project.ok("note", other, "Mind the comma.")
    name = queue.add(f"work; {deed}", "--label", "now")
    result = queue.results("--label", "now")[name]
    assert f"changed or deleted other items ({other})" in result["reason"]
    assert result["attempts"] == 1 and queue.outcomes("--label", "now", "--retry") == {
        name: "parked"
    }

    assert f"other items ({other})" in project.ok("sign-off", name).out
    assert queue.outcomes("--label", "now") == {name: "landed"}


def test_notes_and_new_items_are_fine(queue):
    other = queue.add()
    name = queue.add(
        f"gatework note {other} 'See this'; gatework new Next -d It --blocked-by {other}\n"
        f"gatework new Part -d It --parent {other}; gatework edit WORK-003 --title Later; work",
        "--label",
        "now",
    )
    assert queue.outcomes("--label", "now") == {name: "landed"}


def test_to_merge_the_target_is_no_change_to_the_items_that_landed_there(queue):
    first = queue.add('until [ -e "$OUT/WORK-002.1.prompt" ]; do sleep 0.02; done; work')
    second = queue.add(
        f"until git log {TARGET} | grep -q '^    {first}'; do sleep 0.02; done\n"
        f"git merge -q --no-edit {TARGET}; work"
    )
    assert queue.outcomes("--jobs", "2") == {first: "landed", second: "landed"}


def test_a_change_to_an_item_that_has_moved_since_never_ends_up_in_another(queue, project):
    name = queue.add("sed -i 's/\\[ ]/[x]/' docs/work/active/WORK-002/WORK.md; work")
    edited, bystander = queue.add(), queue.add()
    queue.results("--max", "2")
    project.ok("sign-off", name)
    project.ok("abandon", bystander, "--reason", "Not wanted")
    project.commit()
    result = queue.results()[name]
    cause, _, undo = result["reason"].partition(". Undo that in its worktree: ")
    assert cause == f"it changes {edited}, as {TARGET} has done since"
    project.execute("sh", "-c", undo, cwd=result["worktree"])
    assert queue.outcomes() == {name: "landed"}
    assert "[ ]" in queue.file(f"docs/work/archive/{bystander}/WORK.md")

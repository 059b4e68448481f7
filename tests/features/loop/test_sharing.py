"""Loops in several clones share one queue through a bare remote."""

import re

import pytest

from harness import outside
from harness.loop import TARGET, Queue
from harness.team import clone

pytestmark = [pytest.mark.long, pytest.mark.posix]


@pytest.fixture
def remote(queue, project, tmp_path):
    queue.configure(team={"reserve": True})
    project.git("init", "--quiet", "--bare", "--initial-branch=main", tmp_path / "remote.git")
    project.git("remote", "add", "origin", tmp_path / "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def teammate(queue, project, remote, tmp_path):
    """Pushes the items, and gives the queue in a new clone."""
    made = []

    def cloned():
        project.git("push", "--quiet", "origin", "main")
        made.append(Queue(clone(remote, tmp_path / f"clone-{len(made)}"), queue.out))
        return made[-1]

    yield cloned
    for one in made:
        one.close()


def branches(project):
    return [
        line.split("refs/heads/")[1]
        for line in project.git("ls-remote", "--heads", "origin").splitlines()
    ]


def test_two_clones_work_one_queue_and_no_item_is_done_twice(queue, project, teammate):
    meet = 'until [ $(wc -l < "$OUT/sessions") -ge 2 ]; do sleep 0.02; done; work'
    names = [queue.add(meet) for _ in range(4)]
    names.append(queue.add(f"[ -e src/{names[0]}.txt ] && work", "--blocked-by", names[0]))
    other = teammate()

    loops = [(one, one.start("--push", "--json")) for one in (queue, other)]
    ran = [one.finish(process) for one, process in loops]

    assert [one.exit_code for one in ran] == [0, 0], [one.text for one in ran]
    assert all(one.json["results"] for one in ran)
    assert sorted(queue.lines("sessions")) == names
    assert queue.results() == {} and sorted(queue.landed(f"origin/{TARGET}")) == names
    assert branches(project) == [TARGET, "main"]
    for one in (project, other.project):
        one.ok("ready", "--fetch")
        assert {item["claimed_by"] for item in one.json("list")["items"]} == {None}
    queue.assert_sound()


def test_nothing_is_pushed_unasked_and_a_landed_item_stays_reserved_until_it_is(
    queue, project, teammate
):
    name = queue.add("work; gatework close-work $GATEWORK_ID --observe none")
    other = teammate()
    assert queue.outcomes() == {name: "landed"} and branches(project) == ["main"]
    assert queue.results() == {} == other.results()
    assert other.project.json("list")["items"][0]["claimed_by"] == "Test"

    project.git("merge", "--quiet", "--squash", TARGET)
    project.commit("The night's work")
    project.git("push", "--quiet", "origin", "main")
    assert queue.results() == {}

    # The other clone has not pulled, and the item is no longer reserved.
    assert other.run("--json").json["left"] == [{"id": name, "reason": "closed on origin/main"}]
    assert other.project.json("list")["items"][0]["claimed_by"] is None
    assert queue.lines("sessions") == [name]


def test_work_that_a_runner_parked_goes_on_in_the_next_once_a_person_has_seen_to_it(
    queue, project, teammate
):
    name = queue.add("echo half > src/half.txt")
    first = teammate()
    branch = first.results("--push", "--attempts", "1")[name]["branch"]
    assert branch in branches(project)
    assert f"parked on origin/{branch}: after 1 attempt" in teammate().run("--push").out

    project.git("fetch", "--quiet")
    project.git("switch", "--quiet", branch)
    project.ok("note", name, "Half is enough.")
    project.commit()
    project.git("push", "--quiet", "origin", branch)
    project.git("switch", "--quiet", "main")
    queue.script(name, "work")

    last = teammate()
    assert last.results("--push")[name]["attempts"] == 2
    assert "Half is enough." in queue.prompt(name, 2) and last.file("src/half.txt") == "half\n"
    assert branches(project) == [TARGET, "main"]
    assert first.results() == {} and first.worktrees() == []


def test_a_loop_that_cannot_reach_the_remote_takes_nothing(queue, remote):
    queue.add()
    remote.rename(remote.with_name("gone"))
    ran = queue.run("--json")
    assert (ran.exit_code, ran.json["error"]["code"]) == (1, "offline")
    assert queue.lines("sessions") == []


def test_work_that_the_remote_refuses_is_kept_and_pushed_by_the_next_run(queue, project, remote):
    first, second = queue.add(), queue.add()
    hook = remote / "hooks/update"
    hook.write_text('#!/bin/sh\ncase $1 in refs/heads/*) echo "Protected"; exit 1;; esac\n')
    hook.chmod(0o755)
    ran = queue.run("--push", "--json")
    assert ran.exit_code == 1 and "could not be pushed" in ran.json["stopped"]
    assert queue.landed() == [first]

    hook.unlink()
    assert queue.outcomes("--push") == {second: "landed"}
    assert queue.landed(f"origin/{TARGET}") == [first, second]


@pytest.mark.needs("actionlint")
def test_the_github_example_passes_actionlint_and_its_command_is_one_that_works(
    queue, project, remote
):
    workflow = outside.REPOSITORY / "docs/examples/github-loop.yml"
    ran = project.execute(outside.get("actionlint"), workflow)
    assert (ran.exit_code, ran.text) == (0, "")
    options = re.search(r"gatework loop (--.*) \|", workflow.read_text())[1]
    assert queue.run(*options.split()).exit_code == 0

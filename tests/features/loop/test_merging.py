"""A person takes landed work in their own way, or turns it down, and the loop goes on."""

import pytest

from harness.loop import TARGET

pytestmark = [pytest.mark.long, pytest.mark.posix]


def squash(project, commit=TARGET):
    project.git("merge", "--quiet", "--squash", commit)
    project.commit("Squashed")


def test_the_loop_goes_on_after_each_squash_merge(queue, project):
    for number in (1, 2):
        name = queue.add()
        assert queue.outcomes() == {name: "landed"}
        squash(project)
        project.write(f"src/{name}.txt", f"tidied {number}\n")
        project.commit()
    assert "git merge" not in queue.run().out
    assert project.git("diff", "HEAD", TARGET) == ""

    project.ok("reopen", name)
    assert project.json("show", name)["loop"] is None


def test_what_a_squash_left_out_stays_landed(queue, project):
    first, second = queue.add(), queue.add()
    queue.results()
    squash(project, f"{TARGET}~")
    project.write(f"src/{first}.txt", "tidied\n")
    third = queue.add()
    assert queue.outcomes() == {third: "landed"}
    assert queue.file(f"src/{first}.txt") == "tidied\n"
    assert [item["id"] for item in project.json("status")["items"]] == [second, third]
    queue.assert_sound()


def test_a_landed_item_is_not_changed_until_it_is_merged(queue, project):
    name = queue.add()
    queue.results()
    for command in (
        ("edit", name, "-d", "More"),
        ("tick", name, "1"),
        ("abandon", name, "--reason", "Not wanted"),
        ("start", name),
        ("sign-off", name),
        ("prove", name),
    ):
        ran = project.run(*command, "--json")
        assert (ran.exit_code, ran.json["error"]["fix"]) == (1, f"git merge {TARGET}"), command
    assert project.git("status", "--porcelain") == ""


def test_a_landing_that_is_reverted_is_open_again(queue, project):
    unwanted, wanted = queue.add(), queue.add()
    queue.results()
    project.git("switch", "--quiet", TARGET)
    project.git("revert", "--no-edit", "HEAD~")
    project.git("switch", "--quiet", "-")
    assert [item["id"] for item in project.json("status")["items"]] == [wanted]

    project.ok("abandon", unwanted, "--reason", "Not wanted")
    project.commit()
    assert queue.results() == {} and queue.file(f"src/{unwanted}.txt") is None
    queue.assert_sound()

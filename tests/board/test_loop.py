"""The board shows what the loop has, and a person settles its requests there."""

import os
import signal

import pytest
from playwright.sync_api import expect

from harness.board import button
from harness.loop import NEEDS_APPROVAL, until

pytestmark = [pytest.mark.posix, pytest.mark.needs("chromium")]


def test_a_person_follows_the_loop_and_settles_what_it_parked(queue, project, page):
    project.add_cycle("quick", *NEEDS_APPROVAL)
    risky = queue.add(None, "--label", "risky")
    doubted = queue.add("echo 'not <b>fake</b>' > src/doubted.txt; tick")
    slow = queue.add('until [ -e "$OUT/go" ]; do sleep 0.05; done; work')
    loop = queue.start("--attempts", "1")
    until(lambda: slow in queue.lines("sessions"))
    expect(page.get_by_text("The loop is working on it")).to_be_visible()
    expect(page.get_by_text("Parked by the loop: after 1 attempt")).to_be_visible()
    os.killpg(loop.pid, signal.SIGINT)
    expect(page.get_by_text("The loop was interrupted")).to_be_visible()
    queue.finish(loop)

    page.goto("/inbox")
    expect(page.locator("#parked")).to_contain_text("the review failed: I read it.")
    expect(page.locator("#yours")).to_contain_text("May it go in?")
    button(page, "Approve").click()
    expect(page.locator("#toast")).to_contain_text("goes on with it")

    page.locator("#parked article", has_text=doubted).get_by_text("See the changes").click()
    expect(page.locator("#review")).to_contain_text("not <b>fake</b>")
    expect(button(page, "Close")).to_have_count(0)
    button(page, "Sign off").click()
    expect(page.locator("#heading")).to_contain_text("Signed off")
    assert project.git("status", "--porcelain") == ""

    (queue.out / "go").touch()
    assert queue.finish(queue.start()).exit_code == 0
    assert queue.landed() == [risky, doubted, slow]
    expect(page.locator("#loop")).to_contain_text("git merge gatework/loop")


def test_a_sign_off_is_refused_if_the_parked_work_changed_since_it_was_read(queue, project, page):
    queue.configure(reviewer_command=None)
    name = queue.add()
    worktree = queue.results()[name]["worktree"]
    page.goto("/inbox")
    expect(button(page, "Sign off and close")).to_have_count(0)
    page.goto(f"/items/{name}")
    page.wait_for_selector("#review .diff")
    project.write(f"{worktree}/src/unseen.txt", "new\n")
    page.locator("#sign-off").click()
    expect(page.get_by_text("has changed since you saw it")).to_be_visible()

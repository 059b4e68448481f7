"""A person's comment stays in sight, for them and for the agent, until a later verdict passes."""

import pytest
from playwright.sync_api import expect

from harness.board import button
from harness.project import verdict

pytestmark = pytest.mark.needs("chromium")


def send_back(page, name, comment):
    page.goto(f"/items/{name}")
    page.get_by_label("Comment").fill(comment)
    button(page, "Send back").click()
    expect(page.locator("#comments")).to_contain_text(comment)


def test_a_rejection_that_has_lapsed_is_still_shown_asked_about_and_recorded(project, page):
    project.git("config", "user.name", "Ann")
    name = project.finished()
    send_back(page, name, "Add the date")
    project.write("docs/other.md", "Unrelated\n")
    page.goto("/")
    expect(page.locator(".card")).to_contain_text("Sent back by Ann: Add the date")
    asked = []
    for address in ("/inbox", f"/items/{name}"):
        page.goto(address)
        page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
        button(page, "Close").click()
    assert ["Add the date" in question for question in asked] == [True, True]
    assert not project.is_closed(name)

    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Close").click()
    expect(page.locator("#toast")).to_contain_text("Ann: Add the date")
    expect(page.locator("#gates .warns")).to_contain_text("Ann: Add the date")
    expect(page.locator("#verdict")).to_contain_text("Sent back by Ann")
    (line,) = (line for line in project.record(name)["gates"] if line["name"] == "sent_back")
    assert "Ann: Add the date" in line["details"]


def test_a_sign_off_ends_the_reminder_and_names_the_person_once(project, page):
    project.git("config", "user.name", "Ann")
    name = project.finished()
    send_back(page, name, "Add the date")
    assert project.run("close-work", name).out.count("Add the date") == 1
    button(page, "Sign off").click()
    signed = page.locator("#verdict li").last
    expect(signed).to_contain_text("Signed off by Ann")
    expect(signed).not_to_contain_text("a person")
    expect(page.locator("#comments")).to_have_count(0)
    assert "Add the date" not in project.ok("close-work", name).out


def test_the_agent_gets_the_comment_whatever_else_fails(project, page):
    name, agent = project.new(), project.session()
    agent.ok("start", name, "--cycle", "quick")
    project.write("src/app.py", "print('hi')\n")
    agent.ok("tick", name, 1)
    unfilled = project.write(f"docs/work/active/{name}/notes.md", "{{FILL: how}}\n")
    send_back(page, name, "Handle digits too")
    for command in ("check", "advance", "close-work", "show"):
        assert "Handle digits too" in agent.run(command, name).out, command
    assert "Handle digits too" in agent.stop("All done.").reason

    unfilled.unlink()
    agent.run("close-work", name, "--observe", "none")
    agent.review(verdict(False))
    assert "Handle digits too" in agent.run("check", name).out
    project.write("src/app.py", "print('42')\n")
    agent.run("close-work", name)
    agent.review(verdict())
    assert "Handle digits too" not in agent.ok("close-work", name).out


def test_the_inbox_counts_neither_what_was_sent_back_nor_what_is_deferred(project, page):
    name, later = project.finished(), project.finished()
    project.ok("defer", later)
    send_back(page, name, "Add the date")
    page.goto("/inbox")
    expect(page.locator("#sent-back")).to_contain_text("Add the date")
    expect(page.locator("main")).to_contain_text("Nothing waits for you")
    expect(page.locator("main")).not_to_contain_text(later)
    expect(button(page, "Close")).to_have_count(0)

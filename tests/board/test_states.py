"""In Chromium: the card, the inbox, the item's page, `status` and `stats` tell the same story."""

import re

import pytest
from playwright.sync_api import expect

from harness.board import button, field, press

pytestmark = pytest.mark.needs("chromium")


def everywhere(project, page, name, words, following):
    """Each place has those words, and those that give a next step give that one."""
    status = project.ok("status").out
    assert words in status and status.endswith(f"Next: {following}\n"), status
    assert words in project.ok("show", name).out
    said = re.compile(re.escape(words[:60]), re.IGNORECASE)
    for address, part in (("/", ".card"), ("/inbox", "article"), (f"/items/{name}", "#heading")):
        page.goto(address)
        expect(page.locator(part, has_text=name)).to_contain_text(said)
        if address != "/" and "close-work" not in following:
            expect(page.locator(part, has_text=name)).to_contain_text(f"Next: {following}")


def test_a_signed_off_item_is_not_asked_about_again(project, page):
    page.goto(f"/items/{(name := project.finished())}")
    press(page, "Sign off")
    everywhere(project, page, name, "signed off", f"gatework close-work {name}")
    page.goto("/inbox")
    expect(page.get_by_role("button", name="Sign off")).to_have_count(0)
    assert "1 open (1 signed off)" in project.ok("stats").out
    page.goto("/stats")
    expect(page.locator("#heading")).to_contain_text("1 open (1 signed off)")


@pytest.mark.posix
class TestAnItemOfTheLoop:
    def test_from_parked_to_signed_off_to_landed(self, queue, project, page):
        queue.configure(reviewer_command=None)
        name = queue.add()
        queue.run()
        assert re.search(rf"{name} +implement/\w+ +1/1", project.ok("status").out)
        expect(page.get_by_role("region", name="implement")).to_contain_text("1/1")
        assert "where its work is\n  1. [x] It greets" in project.ok("show", name).out
        assert [one["node"] for one in project.json("stats")["nodes"] if one["now"]] == [
            "implement"
        ]
        page.goto("/inbox")
        press(page, "Sign off")
        everywhere(project, page, name, "parked by the loop, and signed off since", "gatework loop")
        page.goto("/inbox")
        expect(page.locator("main")).to_contain_text("Nothing waits for you")
        expect(page.locator("main")).not_to_contain_text("sign-off")

        project.ok("note", name, "Thanks")
        assert queue.outcomes() == {name: "landed"} and queue.lines("sessions") == [name]
        everywhere(project, page, name, "landed on gatework/loop", "git merge gatework/loop")
        expect(page.locator("main .fail, main .pending, main .progress")).to_have_count(0)
        page.goto("/")
        expect(page.get_by_role("region", name="to_merge")).to_contain_text(name)
        stats = project.json("stats")
        assert stats["states"] == {"landed": 1} and not any(one["now"] for one in stats["nodes"])
        queue.assert_sound()
        assert project.json("show", name)["notes"][-1]["text"] == "Thanks"

    @pytest.mark.parametrize(
        ("label", "action", "since"),
        [("Comment", "Send back", "sent back"), ("New note", "Add the note", "given a note")],
    )
    def test_what_a_person_writes_reaches_the_next_run(
        self, queue, project, page, label, action, since
    ):
        mend = 'grep -q "Use real data" "$OUT/$GATEWORK_ID.$N.prompt" && echo real > src/data; true'
        name = queue.add(f"echo fake > src/data; tick; {mend}")
        assert queue.outcomes("--attempts", "1") == {name: "parked"}
        page.goto(f"/items/{name}")
        field(page, label).fill("Use real data")
        press(page, action)
        everywhere(project, page, name, f"parked by the loop, and {since} since", "gatework loop")
        assert queue.outcomes() == {name: "landed"} and queue.file("src/data") == "real\n"

    def test_an_edit_waits_for_its_commit(self, queue, project, page):
        name = queue.add("echo fake > src/data; tick")
        queue.run("--attempts", "1")
        page.goto(f"/items/{name}")
        page.get_by_text("Edit", exact=True).click()
        field(page, "Add to the context").fill("Use real data.")
        press(page, "Save")
        expect(page.locator("#own-text")).to_contain_text("Use real data.")
        commit = f"git add {project.folder(name)} && git commit"
        everywhere(
            project,
            page,
            name,
            "parked by the loop, and changed since: the loop leaves it out",
            commit,
        )
        assert queue.run("--dry-run", "--json").json["order"] == []
        project.commit()
        everywhere(project, page, name, "and changed since: the next run goes on", "gatework loop")
        assert queue.run("--dry-run", "--json").json["order"] == [name]


def test_a_child_that_cannot_be_read_is_not_done(project, page):
    epic = project.new("--milestone", "v1")
    done, broken = project.finished("--parent", epic), project.new("--parent", epic)
    project.ok("close-work", done)
    project.replace(project.path(broken), "labels: []", "labels: [")
    assert f"1 of 2 children done; {broken} cannot be read" in project.ok("list").out
    for address, part in (("/", ".card"), (f"/items/{epic}", "#heading")):
        page.goto(address)
        expect(page.locator(part, has_text=epic)).to_contain_text(f"{broken} cannot be read")
    for way, count in (("parent", "1/2"), ("milestone", "1/3")):
        page.goto(f"/?group={way}")
        expect(page.locator(".part > .progress")).to_have_text(count)
    assert project.json("stats")["milestones"][0]["total"] == 3


def test_children_show_that_their_epic_is_deferred_and_its_later_milestone(project, page):
    epic = project.new()
    child = project.new("--parent", epic, title="Read CSV")
    page.goto(f"/items/{epic}")
    page.get_by_text("Edit", exact=True).click()
    field(page, "Milestone").fill("v2")
    press(page, "Save")
    page.get_by_text("Defer or abandon").click()
    field(page, "Until").fill("2999-01-02")
    press(page, "Defer")

    waits = f"aits with {epic}, which is deferred until 2999-01-02"
    assert waits in project.ok("list", "--milestone", "v2").out
    for address, part in (("/", ".card"), (f"/items/{child}", "#heading")):
        page.goto(address)
        expect(page.locator(part, has_text="Read CSV")).to_contain_text(waits)
        expect(page.locator(part, has_text="Read CSV")).to_contain_text("Milestone v2")


def test_stats_and_filters_know_imported_closed_items(project, page):
    stay = "{node: backlog, entered: 2026-03-02T00:00:00Z, exited: 2026-03-03T12:00:00Z}"
    keys = f"status: complete\nlabels: [legacy]\nassignees: [ann]\nnode_history: [{stay}]"
    project.write("docs/work/archive/OLD-1/WORK.md", f"---\nid: OLD-1\ntitle: Old\n{keys}\n---\n")
    project.new()
    out = project.ok("stats").out
    page.goto("/stats")
    for words in ("first close went is not recorded for 1 item", "1 close with no date"):
        assert words in out
        expect(page.locator("#charts")).to_contain_text(words)
    expect(page.locator("#charts")).not_to_contain_text("No close has been tried")
    project.ok("abandon", "WORK-001", "--reason", "No")
    project.execute("rm", "-r", project.folder("WORK-001"))
    expect(page.locator("#nodes")).to_contain_text("1.5 d")
    project.new()
    for label, name in (("Label", "legacy"), ("Assignee", "ann")):
        page.goto("/")
        field(page, label).select_option(name)
        expect(page.locator(".card .id")).to_have_text(["OLD-1"])


def test_back_returns_to_where_the_reader_was(project, page):
    for n in range(1, 81):
        head = f"---\nid: OLD-{n}\ntitle: {'A long title ' * (n % 7 + 1)}\n---\n"
        project.write(f"docs/work/active/OLD-{n}/WORK.md", head)
    page.goto("/")
    card = page.locator(".card", has_text="OLD-60")
    card.scroll_into_view_if_needed()
    card.evaluate("it => it.onclick = () => { sessionStorage.y = it.getBoundingClientRect().y }")
    card.click()
    expect(button(page, "Close")).to_be_visible()
    page.go_back()
    expect(card).to_be_in_viewport()
    before = float(page.evaluate("sessionStorage.y"))
    assert card.bounding_box()["y"] == pytest.approx(before, abs=2)

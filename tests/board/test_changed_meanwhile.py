"""In Chromium: someone changes a file while a person types, and no press of a button loses it."""

import pytest
from playwright.sync_api import expect

from harness import documents
from harness.board import button, field, freeze, press, stored
from harness.documents import ADR, PATH

pytestmark = pytest.mark.needs("chromium")


def open_form(page, name, summary):
    page.goto(f"/items/{name}")
    page.get_by_text(summary, exact=True).click()


@pytest.fixture(params=["live", "stale", "reloaded"])
def meanwhile(request, page):
    """Call it before typing. It returns what to call once others have made their changes."""

    def begin():
        if request.param == "stale":
            freeze(page)
        return page.reload if request.param == "reloaded" else lambda: None

    return begin


def test_a_second_save_keeps_both_sides_of_each_list(project, page, meanwhile):
    name, old, mine, theirs = (project.new() for _ in range(4))
    project.ok("edit", name, *("--label", "ui", "--label", "gone", "--label", "dropped"))
    project.ok("edit", name, "--assignee", "dev", "--blocked-by", old)
    page.goto(f"/items/{name}")
    come_back = meanwhile()
    page.get_by_text("Edit", exact=True).click()
    field(page, "Labels").fill("ui, gone, mine")
    field(page, "Assignees").fill("qa")
    field(page, "Blocked by").fill(mine)
    project.ok("edit", name, "--label", "theirs", "--unlabel", "gone", "--assignee", "ops")
    project.ok("edit", name, "--unblock", old, "--blocked-by", theirs, "--title", "Renamed")
    come_back()

    refusal = press(page, "Save")
    expect(refusal).to_contain_text(
        "Labels: was “ui, gone, dropped”, is now “ui, dropped, theirs”."
    )
    expect(refusal).to_contain_text("Title: was “Greet the user”, is now “Renamed”.")
    expect(press(page, "Save")).to_contain_text("Saved")

    wanted = {"labels": ["ui", "theirs", "mine"], "assignees": ["ops", "qa"]}
    wanted |= {"blocked_by": [theirs, mine], "title": "Renamed"}
    assert {key: project.meta(name)[key] for key in wanted} == wanted

    field(page, "Labels").fill("ui")  # The form begins afresh, from what is stored now.
    expect(press(page, "Save")).to_contain_text("Saved")
    assert project.meta(name)["labels"] == ["ui"]


def test_a_value_that_both_changed_waits_for_a_choice(project, page, meanwhile):
    name = project.new()
    page.goto(f"/items/{name}")
    come_back = meanwhile()
    page.get_by_text("Edit", exact=True).click()
    field(page, "Title").fill("Mine")
    field(page, "Priority").select_option("high")
    project.ok("edit", name, "--title", "Theirs", "--priority", "low")
    come_back()
    before = project.read(project.path(name))

    for _ in range(3):
        press(page, "Save")
    assert project.read(project.path(name)) == before

    title, priority = (
        page.locator(".field", has=field(page, one)) for one in ("Title", "Priority")
    )
    expect(title).to_contain_text("is now “Theirs”")
    button(title, "Keep mine").click()
    button(priority, "Take theirs").click()
    expect(press(page, "Save")).to_contain_text("Saved")
    assert (project.meta(name)["title"], project.meta(name)["priority"]) == ("Mine", "low")


def test_your_own_tick_refuses_nothing_that_you_were_typing(project, page):
    name = project.new(boxes=("One", "Two"))
    project.replace(project.path(name), "- [ ] Two", "- [~] Two")
    for summary, label, text, action, mark, said in [
        ("Edit", "Labels", "ui", "Save", "Tick 2", "Saved"),
        ("Edit", "Comment", "Not yet", "Send back", "Tick 1", "back"),
        ("Defer or abandon", "Until", "2999-01-02", "Defer", "Untick 1", "is deferred"),
    ]:
        open_form(page, name, summary)
        field(page, label).fill(text)
        press(page, mark)
        press(page, action)
        expect(page.locator("#toast .good")).to_contain_text(said)
    now = project.json("show", name)
    assert (now["labels"], now["deferred_until"]) == (["ui"], "2999-01-02")
    assert [note["text"] for note in now["notes"]] == ["Sent back: Not yet"]


def test_a_close_is_still_refused_for_a_tick_that_was_not_seen(project, page):
    name = project.new()
    page.goto(f"/items/{name}")
    freeze(page)
    project.ok("tick", name, 1)
    expect(press(page, "Close")).to_contain_text("Ticked deliverables: was empty, is now “1”.")
    assert not project.is_closed(name)


@pytest.mark.parametrize(
    ("action", "left"), [("Reword", ["Second", "Three"]), ("Take out", ["Three"])]
)
def test_a_second_press_does_not_hit_the_deliverable_that_took_the_number(
    project, page, action, left
):
    def boxes():
        return [box["text"] for box in project.json("show", name)["checklist"]]

    name = project.new(boxes=("One", "Two", "Three"))
    page.on("dialog", lambda dialog: dialog.accept())
    open_form(page, name, "Reword or take out a deliverable")
    field(page, "Deliverable").select_option("2")
    field(page, "New wording").fill("Second")
    field(page, "Why it changes").fill("Clearer")
    project.ok("descope", name, 1, "--reason", "Later")

    expect(press(page, action)).to_contain_text("The text of WORK.md has changed.")
    expect(press(page, action)).to_contain_text("You chose “Two”, but number 2 is now “Three”.")
    assert boxes() == ["Two", "Three"]

    field(page, "Deliverable").select_option("1")
    press(page, action)
    assert boxes() == left


def test_a_second_defer_keeps_the_day_that_someone_set(project, page):
    name = project.new()
    page.goto(f"/items/{name}")
    freeze(page)
    page.get_by_text("Defer or abandon").click()
    project.ok("defer", name, "--until", "2999-01-02")

    expect(press(page, "Defer")).to_contain_text("Until: was empty, is now “2999-01-02”.")
    press(page, "Defer")
    assert project.json("show", name)["deferred_until"] == "2999-01-02"

    field(page, "Until").fill("")
    press(page, "Defer")
    assert project.json("show", name)["deferred_until"] is None


@pytest.fixture
def writing(project, page):
    """The request to write a document, with its form on the page."""
    run = documents.new(project).answer(brief="A store")
    page.goto("/inbox")
    return run.step["request"]


def text_of(page):
    return page.get_by_role("textbox", name="Text")


def test_edited_keeps_the_file_that_an_editor_wrote(project, page, writing, meanwhile):
    come_back = meanwhile()
    text_of(page).fill("Half a thought")
    project.write(PATH, ADR)
    come_back()
    page.get_by_label("Edited").check()

    expect(press(page, "Answer")).to_contain_text(f"{PATH} has changed.")
    expect(press(page, "Answer")).to_contain_text("as you edited it")

    assert (project.read(PATH), stored(project, writing)["answer"]) == (ADR, {"edited": True})


def test_no_press_puts_the_forms_text_over_an_editors(project, page, writing, meanwhile):
    come_back = meanwhile()
    text_of(page).fill(ADR.replace("SQLite", "Postgres"))
    project.write(PATH, written := ADR.replace("\n", "\r\n"))
    come_back()

    for _ in range(3):
        refusal = press(page, "Answer")
    expect(refusal).to_contain_text("was changed while you typed")
    expect(text_of(page)).to_have_value(ADR.replace("SQLite", "Postgres"))
    assert project.read(PATH) == written

    button(page, "Discard my text").click()
    expect(text_of(page)).to_have_value(ADR)
    text_of(page).fill(f"{ADR}It costs disk.\n")
    expect(press(page, "Answer")).to_contain_text("Answered.")
    assert project.read(PATH) == f"{written}It costs disk.\r\n"


def test_an_untouched_text_answers_with_the_file(project, page, writing):
    freeze(page)
    project.write(PATH, written := f"{ADR}\n\n")
    for _ in range(2):
        press(page, "Answer")
    assert (project.read(PATH), stored(project, writing)["answer"]) == (written, {"edited": True})


def test_a_typed_text_is_not_dropped_for_a_file_that_nobody_edited(project, page, writing):
    template = project.read(PATH)
    text_of(page).fill(ADR)
    page.get_by_label("Edited").check()

    expect(press(page, "Answer")).to_contain_text("Untick it")
    assert project.read(PATH) == template

    page.get_by_label("Edited").uncheck()
    press(page, "Answer")
    assert project.read(PATH) == ADR

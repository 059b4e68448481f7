"""In Chromium: what a person typed is stored as typed, and no side path loses it."""

import pytest
from playwright.sync_api import expect

from harness import documents
from harness.board import ask, button, field, freeze, press, stored

pytestmark = pytest.mark.needs("chromium")

TRACEBACK = '### Steps\n```\nTraceback:\n  File "<stdin>"\n## Deliverables\n<module>\n---\n```'


def test_a_link_gives_the_parent_and_a_restored_draft_says_so_and_can_go(project, page):
    first, second = project.new(), project.new()
    page.goto("/new")
    field(page, "Title").fill("Half a thought")
    field(page, "Parent").fill(first)
    page.goto(f"/items/{second}")
    page.get_by_role("link", name="Add a child item").click()
    expect(field(page, "Parent")).to_have_value(second)
    expect(page.locator(".draft")).to_contain_text(f"the draft had “{first}”")
    press(page, "Create")
    assert (project.meta("WORK-003")["title"], project.meta("WORK-003")["parent"]) == (
        "Half a thought",
        second,
    )
    expect(page.locator(".draft")).to_have_count(0)

    field(page, "Parent").fill(first)
    page.reload()
    expect(field(page, "Parent")).to_have_value(first)
    project.new()  # An update keeps the notice.
    expect(page.locator("#open-items option")).to_have_count(4)
    button(page, "Discard the draft").click()
    expect(field(page, "Parent")).to_have_value(second)
    page.reload()
    expect(page.locator(".draft")).to_have_count(0)


def test_a_context_and_deliverables_are_stored_as_typed(project, page):
    page.goto("/new")
    field(page, "Title").fill("Crash")
    field(page, "Context").fill(f"{TRACEBACK}\n\n### Deliverables\n- [ ] Not promised")
    field(page, "Deliverables").fill("404. is shown\n[ ] is drawn for an open box")
    press(page, "Create")
    page.goto("/items/WORK-001")
    expect(page.locator("#text pre")).to_contain_text('File "<stdin>"\n## Deliverables')
    page.get_by_text("Edit", exact=True).click()
    field(page, "Add to the context").fill(again := "~~~\n# again\n~~~")
    field(page, "Add deliverables").fill("- [x] It is logged\n- [ ] It is mended")
    press(page, "Save")

    text = project.read(project.path("WORK-001"))
    assert TRACEBACK in text and again in text and TRACEBACK in project.ok("show", "WORK-001").out
    assert text.endswith(
        "- [ ] 404. is shown\n- [ ] [ ] is drawn for an open box\n"
        "- [x] It is logged\n- [ ] It is mended\n"
    )
    assert project.json("show", "WORK-001")["deliverables"] == {"done": 1, "total": 4}


def test_a_new_wording_starts_from_the_present_one(project, page):
    name = project.new(boxes=("One", "404. is shown"))
    page.goto(f"/items/{name}")
    page.get_by_text("Reword or take out").click()
    expect(field(page, "New wording")).to_have_value("One")
    field(page, "Deliverable").select_option("2")
    field(page, "Why it changes").fill("Clearer")
    expect(press(page, "Reword")).to_contain_text("That is its present wording.")
    field(page, "New wording").press("End")
    field(page, "New wording").press_sequentially(" at once")
    page.reload()
    press(page, "Reword")
    assert project.json("show", name)["checklist"][1]["text"] == "404. is shown at once"


def test_a_list_in_a_send_back_stays_a_list(project, page):
    name, comment = project.finished(), "- Add the date\n- Add the time\n  - in UTC"
    page.goto(f"/items/{name}")
    field(page, "Comment").fill(comment)
    press(page, "Send back")
    assert page.locator("#comments").inner_text().strip().endswith(f":\n{comment}")
    expect(page.locator(".note li")).to_have_count(3)
    assert project.json("show", name)["review"]["sent_back"][0]["comment"] == comment
    assert "\n      - Add the time\n        - in UTC\n" in project.run("close-work", name).out


def test_a_reason_goes_with_an_approval_and_the_card_is_gone(project, page):
    run = documents.new(project).to_consent()
    page.goto("/inbox")
    expect(page.locator(".vouching")).to_contain_text(f"records {documents.PATH} as accepted")
    page.get_by_label("Reason for rejecting").fill("Good.\nRevisit in May.")
    expect(press(page, "Approve")).to_contain_text("Revisit in May.")
    expect(page.locator(".request")).to_have_count(0)
    answer = stored(project, run.step["request"])["answer"]
    assert answer == {"decision": "approve", "reason": "Good.\nRevisit in May."}


@pytest.mark.parametrize("reloads", [False, True])
def test_a_comment_outlives_asking_again(project, page, reloads):
    project.configure(review="always")
    project.run("close-work", name := project.finished())
    page.goto("/inbox")
    page.get_by_label("Reason for rejecting").fill("Add the date")
    project.write("src/more.py", "pass\n")
    page.reload() if reloads else page.evaluate("dispatchEvent(new Event('focus'))")
    press(page, "Ask again")
    expect(page.locator(".request")).to_have_count(1)
    expect(page.get_by_label("Reason for rejecting")).to_have_value("Add the date")
    press(page, "Reject")
    assert project.json("show", name)["review"]["sent_back"][0]["comment"] == "Add the date"
    expect(page.locator(".request")).to_have_count(0)


def test_a_form_that_another_answered_stays_until_its_text_is_discarded(project, page):
    request = ask(project, {"type": "string"})
    page.goto("/inbox")
    page.get_by_label("Answer").fill("Mine")
    project.ok("respond", request["id"], "--text", "Theirs")
    expect(page.locator(".outdated").get_by_label("Answer")).to_have_value("Mine")
    button(page, "Discard the draft").click()
    expect(page.locator(".request")).to_have_count(0)


@pytest.mark.parametrize("is_stale", [False, True])
def test_the_second_of_two_triage_forms_is_marked_out_of_date(project, page, is_stale):
    project.write(f"{project.folder(project.new())}/observations.md", "- It is slow\n")
    first, second = (project.json("run", "observation-triage") for _ in range(2))
    page.goto("/inbox")
    if is_stale:
        freeze(page)
    card = page.locator(f"#{second['request']['id']}")
    for label, option in (("Category", "bug"), ("Priority", "low"), ("Action", "work")):
        card.get_by_label(label).select_option(label=option)
    card.get_by_label("Title").fill("Make it fast")
    answer = (
        '{"decisions": [{"n": 1, "category": "noise", "priority": "low", "action": "dismiss"}]}'
    )
    project.ok("respond", first["request"]["id"], "--text", answer)
    project.ok("advance", first["id"])
    if is_stale:
        expect(press(page, "Answer", card)).to_contain_text("nothing was done")

    expect(card).to_contain_text("Out of date")
    expect(card.get_by_label("Title")).to_have_value("Make it fast")
    assert stored(project, second["request"])["state"] == "open"
    expect(press(page, "Ask again")).to_contain_text("finished")


def test_a_tab_keeps_its_draft_when_another_sends_the_same_form(project, page):
    name, other = project.new(), page.context.new_page()
    for tab in (page, other):
        tab.goto(f"/items/{name}")
    field(page, "New note").fill("Mine")
    field(other, "New note").fill("Theirs")
    press(other, "Add the note")
    page.reload()
    expect(field(page, "New note")).to_have_value("Mine")

    page.close()
    other.reload()
    for _ in range(2):  # The first press says that there is a new note.
        press(other, "Add the note")
    assert [note["text"] for note in project.json("show", name)["notes"]] == ["Theirs", "Mine"]


def test_back_does_not_refill_what_was_sent(project, page):
    page.goto(f"/new?parent={project.new()}")
    field(page, "Title").fill("Child")
    field(page, "Context").fill("Once")
    page.goto("/new")
    press(page, "Create")
    page.go_back()
    expect(field(page, "Parent")).to_have_value("WORK-001")
    expect(field(page, "Context")).to_have_value("")

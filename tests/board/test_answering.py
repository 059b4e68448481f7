"""In Chromium: the forms that answer requests."""

import pytest
from playwright.sync_api import expect

from harness import documents
from harness.board import Board, ask, button, stored

pytestmark = pytest.mark.needs("chromium")

PARTS = {
    "type": "object",
    "required": ["parts"],
    "properties": {
        "parts": {
            "type": "array",
            "items": {
                "type": "object",
                "required": ["name", "share"],
                "properties": {"name": {"type": "string"}, "share": {"type": "number"}},
            },
        }
    },
}


def row(page, name):
    return page.get_by_role("group", name=name).last


def test_a_list_gets_rows_and_each_fault_stands_by_its_field(project, page):
    request = ask(project, PARTS)
    page.goto("/inbox")
    for _ in range(2):
        button(page, "Add a row to Parts").click()
    first, third = row(page, "Parts 1"), row(page, "Parts 3")
    first.get_by_label("Name").fill("Lid")
    first.get_by_label("Share").fill(".5")
    third.get_by_label("Share").fill("NaN")
    button(page, "Answer").click()
    expect(third.locator(".field-fault")).to_contain_text("not a number")
    third.get_by_label("Share").fill("2")
    button(page, "Answer").click()
    expect(page.get_by_role("alert")).to_contain_text("Parts 3, Name: This is needed.")
    expect(third.get_by_label("Name")).to_be_focused()

    page.reload()
    third.get_by_label("Name").fill("Jar")
    button(page, "Answer").click()
    expect(page.locator("#toast")).to_contain_text("finished")
    parts = [{"name": "Lid", "share": 0.5}, {"name": "Jar", "share": 2}]
    assert stored(project, request)["answer"] == {"parts": parts}


def test_a_typed_answer_outlives_a_restart_and_an_old_address_does_no_harm(
    project, browser, running
):
    request, old = ask(project, {"type": "string"}), Board(project)
    with browser.new_context() as context:
        page = context.new_page()
        try:
            page.goto(old.url)
            page.goto(f"{old.origin}/inbox")
            page.get_by_label("Answer").fill("Half a thought")
        finally:
            old.stop()
        page.goto(running(Board(project, port=old.port)).url)
        page.goto(f"{old.origin}/inbox")
        context.new_page().goto(old.url)
        button(page, "Answer").click()
        expect(page.locator("#toast")).to_contain_text("finished")
        assert page.evaluate("Object.keys(localStorage)") == ["token"]
    assert stored(project, request)["answer"] == "Half a thought"


def test_a_person_takes_a_document_from_questions_to_acceptance(project, page):
    run = documents.new(project).answer(brief="A store", questions=["How big?", "How fast?"])
    page.goto("/inbox")
    page.get_by_label("How big?").fill("Small.\nVery small.")
    button(page, "Answer").click()
    expect(page.locator(".field", has_text="How fast?")).to_contain_text("This is needed.")
    page.get_by_label("How fast?").fill("Quick")
    button(page, "Answer").click()
    expect(page.get_by_label("Brief")).to_be_visible()
    answers = stored(project, run.step["request"])["answer"]["answers"]
    assert answers == ["Small.\nVery small.", "Quick"]

    run.advance().answer(brief="A small store").answer(text=documents.ADR)
    page.get_by_label("Passed").select_option(label="yes")
    page.get_by_label("Findings").fill("A little terse")
    button(page, "Answer").click()
    expect(button(page, "Approve")).to_be_visible()
    expect(page.locator(".request")).to_contain_text("A little terse")
    expect(page.locator(".prompt")).not_to_contain_text("{")
    page.get_by_label("Reason for rejecting or sending back").fill("Name the costs")
    button(page, "Send back").click()
    expect(page.locator(".prompt")).to_contain_text("Name the costs")

    text = page.get_by_role("textbox", name="Text")
    expect(text).to_have_value(documents.ADR)
    text.fill(f"{documents.ADR}It costs disk.\n")
    project.replace(documents.PATH, "no server", "no server at all")
    button(page, "Answer").click()
    expect(page.get_by_role("alert")).to_contain_text("has changed since you saw it")
    assert "no server at all" in project.read(documents.PATH)
    text.fill(f"{project.read(documents.PATH)}It costs disk.\n")
    button(page, "Answer").click()
    expect(page.get_by_label("Passed")).to_be_visible()
    assert project.read(documents.PATH).endswith("merged.\nIt costs disk.\n")

    run.advance().answer(passed=True)
    page.get_by_label("Decision").select_option(label="revise")
    page.get_by_label("Reason optional").fill("Say how much")
    button(page, "Answer").click()
    expect(page.locator(".prompt")).to_contain_text("Say how much")
    assert "Say how much" in run.advance().request["prompt"]


def test_triage_is_a_row_for_each_observation(project, page):
    name = project.new()
    project.write(f"{project.folder(name)}/observations.md", "- It is slow\n- A typo in help\n")
    project.json("run", "observation-triage")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/inbox")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    slow, typo = row(page, "It is slow"), row(page, "A typo in help")
    for one, action in ((slow, "dismiss"), (typo, "work")):
        one.get_by_label("Category").select_option(label="bug")
        one.get_by_label("Priority").select_option(label="low")
        one.get_by_label("Action").select_option(label=action)
    button(page, "Answer").click()
    expect(page.get_by_role("alert")).to_contain_text("Decisions 2, Title: This is needed.")
    typo.get_by_label("Title").fill("Mend the typo")
    button(page, "Answer").click()
    expect(page.locator("#toast")).to_contain_text("finished")
    assert project.json("list")["items"][-1]["title"] == "Mend the typo"


def test_values_with_no_shape_are_typed_as_text(project, page):
    shapeless = {"sizes": {"type": "object"}, "tags": {"type": "array"}, "remark": {}}
    request = ask(project, {"type": "object", "properties": shapeless})
    page.goto("/inbox")
    expect(page.locator(".request")).not_to_contain_text("JSON")
    for label, text in {"Sizes": "lid: 3\njar: tall", "Tags": "a\nb", "Remark": "Fine"}.items():
        page.get_by_label(label).fill(text)
    button(page, "Answer").click()
    expect(page.locator("#toast")).to_contain_text("finished")
    wanted = {"sizes": {"lid": 3, "jar": "tall"}, "tags": ["a", "b"], "remark": "Fine"}
    assert stored(project, request)["answer"] == wanted


def test_an_answer_that_ends_the_run_asks_first(project, page):
    run = documents.new(project)
    page.goto("/inbox")
    page.get_by_label("Brief").fill("Nothing")
    page.get_by_label("Abandon").select_option(label="yes")
    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    button(page, "Answer").click()
    assert asked and stored(project, run.step["request"])["state"] == "open"
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Answer").click()
    expect(page.locator("#toast").get_by_role("link")).to_have_text(f"Open {run.id}")
    assert project.meta(run.id)["outcome"] == "abandoned"


def test_an_answered_card_is_not_marked_outdated_when_the_update_overtakes_the_reply(project, page):
    ask(project, {"type": "string"})
    page.goto("/inbox")
    held = []
    action = page.locator(".request form").get_attribute("action")
    page.route(f"**{action}", lambda route: held.append((route, route.fetch())))
    page.get_by_label("Answer").fill("Blue")
    button(page, "Answer").click()
    while not held:
        page.wait_for_timeout(20)
    for _ in range(2):  # The page asks again only once it has dealt with the last update.
        with page.expect_response("**/inbox"):
            page.evaluate("dispatchEvent(new Event('focus'))")

    assert page.locator(".outdated").count() == 0
    route, reply = held[0]
    route.fulfill(response=reply)
    expect(page.locator("#toast")).to_contain_text("finished")
    expect(page.locator(".request")).to_have_count(0)

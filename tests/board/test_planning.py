"""In Chromium: a person plans work on the board, and the files say what the forms did."""

import pytest
from playwright.sync_api import expect

from harness.board import button, double_click, field, freeze

pytestmark = pytest.mark.needs("chromium")

MARKUP = '<img src=x onerror="alert(1)"> & {{id}}'


def fill(page, values):
    for label, text in values.items():
        field(page, label).fill(text)


def press(page, name, said):
    button(page, name).click()
    expect(page.locator("#toast")).to_contain_text(said)


def fault(page, label):
    return page.locator(".field", has=field(page, label)).locator(".field-fault")


def test_an_item_is_created_once_after_a_refusal_and_a_reload(project, page):
    parent, blocker = project.new(), project.new()
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/new")
    fill(page, {"Context": "Users ask.", "Deliverables": "One\n\nTwo", "Labels": "ui, csv"})
    fill(page, {"Assignees": "ann", "Milestone": "M1", "Parent": "WORK-99", "Blocked by": blocker})
    field(page, "Type").select_option("bug")
    field(page, "Priority").select_option("high")
    button(page, "Create").click()
    expect(fault(page, "Title")).to_have_text("The title is empty.")
    expect(fault(page, "Parent")).to_contain_text("WORK-99")
    expect(field(page, "Title")).to_be_focused()
    fill(page, {"Title": MARKUP, "Parent": parent})
    page.reload()
    expect(field(page, "Title")).to_have_value(MARKUP)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    double_click(page, button(page, "Create"), 300)

    assert len(list(project.root.glob("docs/work/active/*"))) == 3
    made = project.json("show", "WORK-003")
    wanted = {"title": MARKUP, "type": "bug", "priority": "high", "assignees": ["ann"]}
    wanted |= {"parent": parent, "milestone": "M1", "labels": ["ui", "csv"], "waits_for": [blocker]}
    assert {key: made[key] for key in wanted} == wanted
    assert [box["text"] for box in made["checklist"]] == ["One", "Two"]
    assert "Users ask." in project.read(made["path"])
    page.goto("/")
    card = page.locator(".card", has_text=MARKUP)
    expect(card).to_contain_text("High priority")
    expect(card).to_contain_text("ann")


def test_create_makes_one_item_however_fast_it_is_pressed_twice(project, page):
    page.goto("/new")
    fill(page, {"Title": "By mouse"})
    button(page, "Create").dblclick()
    expect(page.locator("#toast")).to_contain_text("Created WORK-001")
    fill(page, {"Title": "By keyboard"})
    for _ in range(2):
        page.keyboard.press("Enter")
    expect(page.locator("[aria-busy]")).to_have_count(0)
    assert [item["title"] for item in project.json("list")["items"]] == ["By mouse", "By keyboard"]


def test_an_edit_changes_what_was_typed_and_keeps_what_others_changed(project, page):
    name, old, waiter = project.new(boxes=("One",)), project.new(), project.new()
    project.ok("edit", name, "--label", "a, b", "--label", "old", "--blocked-by", old)
    project.ok("edit", name, "--assignee", "ann", "--milestone", "M1")
    project.ok("edit", waiter, "--blocked-by", name)
    page.goto(f"/items/{name}")
    page.get_by_text("Edit", exact=True).press("Enter")
    fill(page, {"Title": "Renamed", "Labels": "a, b, new", "Assignees": "bo", "Milestone": ""})
    fill(page, {"Add deliverables": "Two", "Add to the context": "More.", "Blocked by": waiter})
    project.ok("edit", name, "--priority", "low")
    expect(field(page, "Priority")).to_have_value("low")
    before = project.read(project.path(name))
    button(page, "Save").click()
    expect(page.locator("#plan")).to_contain_text("has changed since you saw it")
    button(page, "Save").click()
    expect(fault(page, "Blocked by")).to_contain_text("would wait for itself")
    assert project.read(project.path(name)) == before

    fill(page, {"Blocked by": "", "Parent": old})
    field(page, "Type").select_option("bug")
    field(page, "Title").press("Enter")
    expect(page.locator("#toast")).to_contain_text("Saved")
    now = project.json("show", name)
    wanted = {"title": "Renamed", "labels": ["a, b", "new"], "assignees": ["bo"], "type": "bug"}
    wanted |= {"milestone": None, "priority": "low", "waits_for": [], "parent": old}
    assert {key: now[key] for key in wanted} == wanted
    assert [box["text"] for box in now["checklist"]] == ["One", "Two"]
    assert "More." in project.read(now["path"])
    expect(field(page, "Type")).to_have_value("bug")
    expect(field(page, "Add deliverables")).to_have_value("")


def test_deliverables_are_unticked_reworded_and_taken_out_and_notes_added(project, page):
    name = project.new(boxes=("One", "Two", "Three"))
    project.ok("tick", name, "1", "2")
    page.goto(f"/items/{name}")
    double_click(page, button(page, "Untick 1"), 300)
    page.get_by_text("Reword or take out").click()
    fill(page, {"New wording": "First"})
    button(page, "Reword").click()
    expect(fault(page, "Why it changes")).to_have_text("The reason is empty.")
    fill(page, {"Why it changes": "Clearer"})
    press(page, "Reword", "Reworded")
    field(page, "Deliverable").select_option("3")
    fill(page, {"Why it changes": "Later"})
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Take out", "Took deliverable 3")
    boxes = project.json("show", name)["checklist"]
    assert [(box["text"], box["done"]) for box in boxes] == [("First", False), ("Two", True)]

    page.keyboard.press("Escape")
    fill(page, {"New note": MARKUP})
    project.ok("note", name, "Meanwhile")
    button(page, "Add the note").click()
    expect(page.locator("#notes")).to_contain_text("has changed since you saw it")
    press(page, "Add the note", "Added a note")
    expect(page.locator(".note")).to_have_text(["Meanwhile", MARKUP])
    assert [note["text"] for note in project.json("show", name)["notes"]] == ["Meanwhile", MARKUP]


def test_an_item_is_deferred_brought_back_and_abandoned_after_a_question(project, page):
    name = project.new()
    page.goto(f"/items/{name}")
    freeze(page)
    page.get_by_text("Defer or abandon").click()
    fill(page, {"Until": "soon"})
    button(page, "Defer").click()
    expect(fault(page, "Until")).to_have_text("'soon' is no date.")
    fill(page, {"Until": "2999-01-02"})
    press(page, "Defer", "deferred until 2999-01-02")
    assert project.json("show", name)["deferred_until"] == "2999-01-02"
    page.keyboard.press("Escape")
    button(page, "Bring it back").click()
    expect(button(page, "Bring it back")).to_have_count(0)
    assert project.json("show", name)["status"] == "active"

    fill(page, {"Why you abandon it": "Not needed"})
    page.once("dialog", lambda dialog: dialog.dismiss())
    button(page, "Abandon").click()
    project.ok("edit", name, "--priority", "critical")
    page.on("dialog", lambda dialog: dialog.accept())
    button(page, "Abandon").click()
    expect(page.locator("#plan")).to_contain_text("has changed since you saw it")
    assert not project.is_closed(name)
    button(page, "Abandon").click()
    expect(page.locator("#gates")).to_contain_text("Not needed")
    assert project.json("show", name)["status"] == "abandoned"


def test_groups_and_stats_show_progress_and_the_graph_leads_to_items(project, page):
    done, parent, left, dropped = project.finished(), project.new(), project.new(), project.new()
    project.ok("edit", done, left, dropped, "--parent", parent, "--milestone", MARKUP)
    project.ok("edit", left, "--blocked-by", done)
    project.ok("close-work", done)
    project.ok("abandon", dropped, "--reason", "No")
    page.goto("/")
    for way, heading in (("parent", parent), ("milestone", MARKUP)):
        field(page, "Group").select_option(way)
        expect(page.locator(".part h2")).to_contain_text(heading)
        expect(page.locator(".part > .progress")).to_have_text("1/2")
        expect(page.locator(".part .card .id")).to_have_text([left, done, dropped])
        expect(page.locator(".rest .card .id")).to_have_text([parent])

    page.get_by_role("link", name="Stats").click()
    expect(page.locator("#milestones tr")).to_have_text(f"{MARKUP}1 of 2 (50%), and 1 dropped")
    expect(page.locator("#weeks td").last).to_have_text("1")
    expect(page.locator(".drawing .done .id")).to_have_text(done)
    expect(page.locator(".drawing .arrow")).to_have_count(1)
    page.locator(".drawing a", has_text=left).press("Enter")
    expect(page.locator("#heading")).to_contain_text("Part of")


def test_a_pasted_list_on_an_empty_board_becomes_plain_deliverables(project, page):
    page.get_by_role("link", name="New item").click()
    pasted = "- [ ] A test covers it\n * [x] Two\n3. Three\n- [ ]\n-5 is read\n**Bold** stays"
    fill(page, {"Title": "Pasted", "Deliverables": pasted})
    press(page, "Create", "Created")
    boxes = [box["text"] for box in project.json("show", "WORK-001")["checklist"]]
    assert boxes == ["A test covers it", "Two", "Three", "-5 is read", "**Bold** stays"]


def test_abandoning_a_parent_names_its_open_children_first_and_can_be_undone(project, page):
    epic = project.new()
    child, asked = project.new("--parent", epic, title="Read CSV"), []
    page.goto(f"/items/{epic}")
    page.get_by_text("Defer or abandon").click()
    fill(page, {"Why you abandon it": "Not now"})
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    press(page, "Abandon", "is abandoned")
    assert f"Its children stay open: {child} “Read CSV”." in asked[0]
    press(page, "Reopen", epic)
    expect(button(page, "Close")).to_be_visible()
    assert project.meta(epic)["status"] == "active"


def test_a_note_is_rendered_as_the_items_text_is(project, page):
    name = project.new()
    project.ok("note", name, f"See [[{name}]]: **ASCII** [only](javascript:alert(1)) {MARKUP}")
    page.goto(f"/items/{name}")
    expect(page.locator(".note strong")).to_have_text("ASCII")
    expect(page.locator(".note a[href]")).to_have_attribute("href", f"/items/{name}")
    expect(page.locator(".note")).to_contain_text(MARKUP)


def test_the_board_is_filtered_by_assignee_priority_and_deferral(project, page):
    hers, urgent = project.new("--assignee", "ann"), project.new("--priority", "high")
    project.ok("defer", later := project.new("--assignee", "bo"))
    for label, option, wanted in [
        ("Assignee", "ann", hers),
        ("Assignee", "Unassigned", urgent),
        ("Priority", "High", urgent),
        ("State", "Deferred", later),
    ]:
        page.goto("/")
        field(page, label).select_option(label=option)
        expect(page.locator(".card .id")).to_have_text([wanted])

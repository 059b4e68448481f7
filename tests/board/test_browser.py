"""The board in real Chromium."""

import csv
import json
import shutil

import pytest
from playwright.sync_api import expect

from harness import outside
from harness.board import button

pytestmark = pytest.mark.needs("chromium")


def card(page, column, text):
    return page.get_by_role("region", name=column, exact=True).locator(".card", has_text=text)


def test_a_card_moves_after_an_edit_on_disk_and_the_reader_keeps_their_place(project, page):
    expect(page.get_by_text("No items yet")).to_be_visible()
    first, second = project.new(), project.new(title="Wave goodbye")
    expect(card(page, "backlog", second)).to_contain_text("0/1")

    page.keyboard.press("/")
    page.keyboard.type("wave")
    expect(page.locator(".card")).to_have_count(1)
    project.replace(project.path(second), "[ ]", "[x]")
    expect(card(page, "backlog", second)).to_contain_text("1/1")
    expect(page.get_by_role("searchbox")).to_be_focused()
    expect(page.get_by_role("searchbox")).to_have_value("wave")

    page.get_by_role("searchbox").fill("")
    expect(page.locator(".card")).to_have_count(2)
    page.keyboard.press("ArrowDown")
    project.replace(project.path(first), "current_node: backlog", "current_node: plan")
    expect(card(page, "plan", first)).to_be_focused()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Wave goodbye")


def test_a_close_is_refused_with_its_reason_and_passes_after_a_sign_off(project, page):
    name, agent = project.new(), project.session()
    agent.ok("start", name, "--cycle", "quick")
    expect(card(page, "implement", name)).to_contain_text(f"Held by session {agent.id[:8]}")
    agent.kill()
    expect(card(page, "implement", name)).to_contain_text("Crashed")

    card(page, "implement", name).click()
    button(page, "Close").click()
    expect(page.get_by_role("alert")).to_contain_text("Cycle objective not met")
    expect(page.get_by_role("alert")).to_contain_text("1. It greets")

    button(page, "Tick 1").click()
    expect(page.locator("#gates")).to_contain_text("needs an independent review")
    button(page, "Sign off").click()
    expect(page.locator("#gates")).to_contain_text("passed by a person's sign-off")
    button(page, "Close").click()
    expect(page.locator("#gates")).to_contain_text("Closing record")
    assert project.folder(name) == f"docs/work/archive/{name}"
    assert project.record(name)["closed_by"] == "person"


def test_an_answer_keeps_its_text_through_an_update_and_a_refusal(project, page):
    schema = {
        "type": "object",
        "required": ["name", "size"],
        "properties": {
            "name": {"type": "string"},
            "size": {"enum": ["small", "large"]},
            "steps": {"type": "array", "items": {"type": "string"}},
            "limits": {"type": "object"},
        },
    }
    gate = {"check": "answered", "prompt": "What is it called?", "schema": schema}
    project.add_cycle(
        "naming", [{"name": "ASK", "exit_gates": ["named"]}], {"named": gate}, node="none", chain={}
    )
    older, step = project.json("run", "naming"), project.json("run", "naming")
    page.goto("/inbox")
    form, other = (page.locator(f"#{one['request']['id']}") for one in (step, older))
    other.get_by_label("Name").fill("Half a thought")
    form.get_by_label("Steps").fill("one\ntwo\n")
    form.get_by_label("Name").fill("Ledger")

    project.ok("respond", older["request"]["id"], "--text", '{"name": "A", "size": "small"}')
    expect(page.locator(".badge")).to_have_text("1")
    expect(form.get_by_label("Name")).to_be_focused()
    expect(other.get_by_label("Name")).to_have_value("Half a thought")

    form.get_by_label("Limits").fill("{rows: 3}")
    button(form, "Answer").click()
    expect(form.get_by_role("alert")).to_contain_text("Limits: Line 1 needs no braces")
    form.get_by_label("Limits").fill("rows: 3")
    button(form, "Answer").click()
    expect(form.get_by_role("alert")).to_contain_text("Size: This is needed")
    form.get_by_label("Size").select_option(label="large")
    button(form, "Answer").click()
    expect(page.locator("#toast")).to_contain_text("finished: completed")
    assert json.loads(project.read(step["request"]["path"]))["answer"] == {
        "name": "Ledger",
        "size": "large",
        "steps": ["one", "two"],
        "limits": {"rows": 3},
    }


@pytest.mark.needs("corpus")
def test_the_haios_items_all_show_and_fit_a_phone(project, board, page):
    corpus = outside.corpus("haios")
    shutil.copytree(corpus / "docs", project.root / "docs")
    with open(corpus / "expected.tsv") as file:
        expected = list(csv.reader(file, delimiter="\t"))[1:]
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/?all=1")
    expect(page.locator(".card")).to_have_count(len(expected))
    expect(card(page, "closed", "")).to_have_count(sum(row[2] == "complete" for row in expected))
    assert page.locator(".card.broken").count() == 0
    for path, name, *_ in expected[::15]:
        assert 'id="timeline"' in board.get(f"/items/{name}?path={path}").text, path
    for address in ("/", "/inbox", "/items/WORK-098"):
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, address
    expect(page.get_by_text("has this ID too")).to_be_visible()

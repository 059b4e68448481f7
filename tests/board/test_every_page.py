"""In Chromium: each page fits a phone, works by keyboard, and speaks to a person."""

import re

import pytest
import yaml
from playwright.sync_api import expect

from gatework.board import app
from harness import documents, ledgerly, product
from harness.board import button

pytestmark = pytest.mark.needs("chromium")

NO_PAGES = {"/items/{name}/colours", "/product/report"}
CONTROLS = "a[href], button:enabled, input:not([type=hidden]), select, textarea, summary"
# JSON, a flag, a key of a request, or "the user" said to the user.
FOR_AN_AGENT = re.compile(r'\{"|--text|`|\b[a-z]+_[a-z_]+\b(?!\.md)|the user\b')


def open_page(page, address):
    page.goto(address)
    page.wait_for_selector("#live.on")
    page.wait_for_selector("[data-needs-token]", state="detached")
    page.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")


def missed_by_tab(page):
    """The controls that Tab never reaches, or reaches with no outline."""
    count = page.evaluate(
        """controls => {
          const shown = [...document.querySelectorAll(controls)].filter(c => c.checkVisibility());
          window.missed = new Set(shown);
          addEventListener("focusin", ({target}) => {
            if (getComputedStyle(target).outlineStyle !== "none") missed.delete(target);
          });
          return shown.length;
        }""",
        CONTROLS,
    )
    assert count > 5
    for _ in range(count + 15):  # A box that scrolls is a stop too.
        page.keyboard.press("Tab")
    return page.evaluate("[...missed].map(control => control.outerHTML)")


def test_each_page_fits_a_phone_and_each_control_has_a_name_and_is_reached_by_tab(project, page):
    ledgerly.fill(project)
    product.discover(project)
    run = product.architect(project, until="story_generation")["id"]
    project.ok("edit", "WORK-004", "--title", "Unbroken" * 20, "--milestone", "Long" * 15)
    project.write("src/reader.py", f"WIDE = '{'x' * 300}'\n")
    visits = {
        "/": ["/", "/?group=parent", "/?group=milestone"],
        "/items/{name}": ["/items/WORK-004", "/items/WORK-002", f"/items/{run}", "/items/NO-1"],
        "/files/{path:path}": ["/items/CAP-F-001"],
    }
    page.set_viewport_size({"width": 340, "height": 700})
    for route in sorted(app._PAGES.keys() - NO_PAGES):
        for address in visits.get(route, [route]):
            open_page(page, address)
            assert page.evaluate("document.documentElement.scrollWidth") == 340, address
            expect(page.get_by_role("navigation").get_by_role("link").last).to_be_in_viewport(
                ratio=1
            )
            unnamed = re.findall(
                r"- (?:button|link|textbox|searchbox|combobox|checkbox):?$",
                page.locator("body").aria_snapshot(),
                re.MULTILINE,
            )
            assert (unnamed, missed_by_tab(page)) == ([], []), address

    open_page(page, "/items/WORK-004")
    for action, text in (("#ticked", "#text"), ("#plan", "#text"), ("#send-back", "#changes")):
        assert page.locator(action).bounding_box()["y"] < page.locator(text).bounding_box()["y"]


def test_no_shipped_prompt_of_the_product_is_worded_for_an_agent_only(project):
    config = yaml.safe_load(project.read("config/workflows/product.yaml"))
    prompts = [gate["prompt"] for gate in config["gates"].values() if "prompt" in gate]
    assert prompts and [prompt for prompt in prompts if FOR_AN_AGENT.search(prompt)] == []


def test_a_runs_trail_asks_as_its_forms_did(project, page):
    document = documents.new(project).answer(brief="A store", questions=["How big?"])
    document.answer(answers=["Small"]).to_consent()
    risky = {"risks": [product.risk("high")]}
    discovery = product.discover(project, approved=False, risk_assessment=risky)
    for run, last in ((document.id, "passed QA"), (discovery["id"], "A risk is high")):
        page.goto(f"/items/{run}")
        asked = page.locator("#trail p.lines").all_inner_texts()
        assert last in asked[-1] and [text for text in asked if FOR_AN_AGENT.search(text)] == []
    page.get_by_label("Choice").select_option(label="Offices")
    button(page, "Answer").click()
    expect(page.locator("#trail .values").last).to_contain_text("Offices")


def test_a_scope_revisions_approval_shows_the_new_scope(project, page):
    product.discover(project)
    product.change(
        project,
        "scope_revision",
        approved=False,
        document_written={"text": product.SCOPE.replace("Recipes", "Coupons")},
        scope_revision={"summary": "Less.", "capabilities": []},
    )
    page.goto("/product")
    expect(page.locator(".request .prose")).to_contain_text("Coupons")

"""The product on the board and in `gatework graph`."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from harness import outside, product
from harness.board import button, edges, freeze


def test_capabilities_lead_through_decisions_to_stories(project):
    for name in ("Accounts", "Lists"):
        project.ok("record", "add", "capability", "--name", name)
    project.ok("record", "add", "decision", "--name", "Cookies", "--serves", "CAP-F-001")
    through = project.new("--label", "implements:CAP-F-001", "--label", "uses:DEC-001")
    direct = project.new("--label", "implements:CAP-F-002")
    project.ok("record", "supersede", "CAP-F-002", "--name", "Shared lists")
    assert edges(project, "--product") == {
        ("CAP-F-001", "", "DEC-001"),
        ("DEC-001", "", through),
        ("CAP-F-002 (superseded)", "", direct),
    }


@pytest.mark.slow
def test_the_page_says_how_to_start_discovery(project, board):
    project.ok("start", project.new(), "--cycle", "implementation")
    assert "<code>gatework run discovery" in board.get("/product").text


@pytest.mark.needs("chromium")
def test_from_validate_idea_to_begin_implementation(project, page):
    def play_the_agent():
        """Follow the line that the board gives."""
        line = page.locator("#toast .for-agent code")
        expect(line).to_contain_text("gatework advance RUN-")
        run = line.inner_text().split("gatework advance ")[1].split("`")[0]
        page.keyboard.press("Escape")
        product.answer_all(project, project.json("advance", run))

    page.get_by_role("link", name="Product", exact=True).click()
    expect(button(page, "Start Technical Translation")).to_be_disabled()
    page.get_by_label("Idea").fill(product.IDEA)
    button(page, "Validate Idea").click()
    play_the_agent()
    expect(page.locator(".request .prose")).to_contain_text("Two people buy the same milk.")
    expect(page.locator(".request .prose")).to_contain_text("Everyone in a household sees the same")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download Validation Report").click()
    (written,) = project.root.glob("docs/product/*/validation_report.md")
    assert download.value.path().read_text() == written.read_text()
    assert "### Out of scope\n- Recipes" in written.read_text()

    button(page, "Approve").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Phase 2: Technical Translation")
    expect(page.get_by_text("Software Architect View")).to_be_visible()
    expect(page.locator("#summary")).to_contain_text("A small, real problem")
    button(page, "Start Technical Translation").click()
    play_the_agent()
    expect(page.locator(".request .prose")).to_contain_text("Edit the list")
    button(page, "Begin Implementation").click()
    expect(page.locator("#toast")).to_contain_text("gatework handoff WORK-001")
    expect(page.get_by_role("heading", level=1)).to_have_text("Phase 3: Implementation")
    assert [item["id"] for item in project.json("ready")["items"]] == ["WORK-001"]

    project.ok("feedback", "WORK-002", "Nobody can undo")
    project.ok("record", "supersede", "CAP-F-001", "--name", "Passkeys")
    expect(page.locator("#feedback")).to_contain_text("Nobody can undo")
    expect(page.locator("#needs-review")).to_contain_text("CAP-F-001 → CAP-F-001-v2")
    expect(page.locator("#coverage")).to_contain_text("Passkeys")
    button(page, "Check for Superseded").click()
    expect(page.locator("#toast")).to_contain_text("1 story rests on a superseded record")
    page.locator("#request_change").get_by_label("Kind").select_option("risk_update")
    page.locator("#request_change").get_by_label("Request").fill("Phones get lost")
    button(page, "Request Change").click()
    expect(page.locator("#toast")).to_contain_text("Next: Give the risks that are new")
    run = project.json("requests")["requests"][-1]["item"]
    assert project.meta(run)["inputs"]["request"] == "Phones get lost"


@pytest.mark.needs("chromium")
class TestOnceStoriesArePublished:
    @pytest.fixture
    def project(self, at):
        made, self.step = at("published")
        return made

    def test_their_plan_stays_on_the_page_when_a_change_is_requested(self, project, page):
        plan = f"docs/product/{self.step['id']}/dependency_ordering.md"
        project.replace(plan, "## If you reject", "## Warnings\n\n- Too big\n\n## If you reject")
        page.goto("/product")
        button(page, "Request Change").click()
        expect(page.locator(".request")).to_have_count(2)
        shown = page.locator(f"#{self.step['request']['id']} .prose")
        expect(shown).to_contain_text(re.compile("Warnings.*Too big.*WORK-001 Sign in", re.S))

        freeze(page)
        expect(shown).not_to_contain_text("Edited since")
        project.ok("edit", "WORK-001", "-d", "It mines coins")
        button(page, "Begin Implementation").click()
        expect(page.locator("#begin_implementation")).to_contain_text("changed since you saw it")
        expect(shown).to_contain_text(re.compile("Edited since.*It mines coins", re.S))
        assert project.json("ready")["items"] == []
        button(page, "Begin Implementation").click()
        expect(page.locator("#toast")).to_contain_text("The stories are approved")
        assert project.meta(self.step["id"])["outcome"] == "approved"

    def test_a_stale_tab_does_not_say_approved_of_rejected_ones(self, project, page):
        page.goto("/product")
        freeze(page)
        product.reject(project, self.step, "Too many at once")
        button(page, "Begin Implementation").click()
        expect(page.locator("#begin_implementation")).to_contain_text("none was approved")
        expect(page.locator("#summary")).to_contain_text("It ended as rejected. Too many at once")
        expect(page.locator("#summary")).not_to_contain_text("Published")
        page.locator("#summary").get_by_role("link", name=self.step["id"]).click()
        expect(page.locator("#heading")).to_contain_text("Too many at once")

    def test_coverage_counts_an_abandoned_story(self, project, page):
        product.approve(project, self.step)
        done = project.finished("--label", "implements:CAP-F-001")
        project.ok("close-work", done)
        project.ok("abandon", "WORK-001", "--reason", "Too hard")
        page.goto("/product")
        expect(page.locator("#coverage li", has_text="CAP-F-001")).to_contain_text("1/2")

    def test_superseded_ones_are_relinked_or_archived(self, project, page):
        product.approve(project, self.step)
        project.ok("record", "supersede", "CAP-F-001", "--name", "Passkeys")
        project.ok("record", "withdraw", "CAP-NF-001", "--reason", "Not needed")
        page.goto("/product")
        expect(page.locator("#story-WORK-003")).to_contain_text("CAP-NF-001 withdrawn")
        button(page, "Relink WORK-001").click()
        expect(page.locator("#story-WORK-001")).to_have_count(0)
        assert "implements:CAP-F-001-v2" in project.meta("WORK-001")["labels"]
        page.once("dialog", lambda dialog: dialog.accept())
        button(page, "Archive WORK-003").click()
        expect(page.locator("#toast")).to_contain_text("Archived WORK-003")
        assert project.record("WORK-003")["status"] == "abandoned"

    def test_a_record_shows_its_name_its_links_and_its_newer_version(self, project, page):
        project.ok("record", "supersede", "CAP-F-001", "--name", "Passkeys")
        page.goto("/items/DEC-001")
        expect(page.get_by_role("heading", level=1)).to_have_text("Session cookies")
        page.get_by_role("link", name="CAP-F-001 Accounts").click()
        expect(page.locator("#links")).to_contain_text("WORK-001 Sign in")
        page.get_by_role("link", name="CAP-F-001-v2 Passkeys").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Passkeys")


@pytest.mark.needs("chromium", "corpus")
def test_the_page_fits_a_phone_beside_the_haios_items(project, page):
    shutil.copytree(outside.corpus("haios") / "docs", project.root / "docs")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/product")
    assert page.evaluate("document.documentElement.scrollWidth") == 360

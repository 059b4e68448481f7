"""In Chromium: a person starts a run, answers it and cancels it, with no terminal."""

import pytest
from playwright.sync_api import expect

from harness.board import button

pytestmark = pytest.mark.needs("chromium")


def test_a_document_is_started_answered_and_cancelled(project, page):
    page.goto("/runs")
    expect(page.locator("#runs")).to_contain_text("gatework doc new")
    page.get_by_text("Write a document", exact=True).click()
    page.get_by_label("Type").select_option("adr")
    page.get_by_label("Path").fill("../outside.md")
    button(page, "Start the document").click()
    expect(page.locator(".field-fault")).to_contain_text("outside")
    page.get_by_label("Path").fill("docs/adr/storage.md")
    button(page, "Start the document").click()
    page.get_by_role("link", name="Answer it in the inbox").click()

    page.get_by_label("Brief").fill("Use files")
    button(page, "Answer").click()
    toast = page.locator("#toast")
    expect(toast).to_contain_text("Answered. Next: Write docs/adr/storage.md.")
    expect(toast).not_to_contain_text("document_written")
    expect(toast.get_by_role("link")).to_have_text("Go to its form on this page")

    page.goto("/runs")
    page.get_by_label("Reason for cancelling").fill("Not needed")
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Cancel the run").click()
    expect(toast).to_contain_text("is cancelled.")
    assert [run["outcome"] for run in project.json("runs")["runs"]] == ["abandoned"]


def test_a_checkpoint_and_a_triage_are_started(project, page):
    project.write(f"{project.folder(project.new())}/observations.md", "- The log is noisy\n")
    page.goto("/runs")
    for count, name in enumerate(("Make a checkpoint", "Triage observations"), 1):
        button(page, name).click()
        expect(page.locator("#runs article")).to_have_count(count)
    cycles = {run["cycle"] for run in project.json("runs")["runs"]}
    assert cycles == {"checkpoint", "observation-triage"}
    page.goto("/inbox")
    row = page.locator("fieldset.group-field", has_text="The log is noisy")
    expect(row.locator("label", has_text="Title")).to_have_text("Title")
    expect(row).to_contain_text("if none is given. One on each line.")

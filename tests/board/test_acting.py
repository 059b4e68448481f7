"""In Chromium: a button does one thing, to what the page showed, and says what came of it."""

import os

import pytest
from playwright.sync_api import expect

from harness import documents
from harness.board import button, double_click, freeze, stored

pytestmark = pytest.mark.needs("chromium")


def approvals(project, count):
    phases = [{"name": "ASK", "exit_gates": ["agreed"]}]
    project.add_cycle("agree", phases, {"agreed": {"check": "approval"}}, node="none", chain={})
    return [project.json("run", "agree")["request"] for _ in range(count)]


def test_a_double_click_makes_one_change(project, page):
    name = project.new(boxes=("One", "Two", "Three"))
    page.goto(f"/items/{name}")
    double_click(page, button(page, "Tick 1"), 250)
    assert project.read(project.path(name)).count("[x]") == 1

    done = [project.finished() for _ in range(2)]
    asked = approvals(project, 2)
    page.goto("/inbox")
    double_click(page, button(page, "Sign off and close").first, 400)
    assert [project.is_closed(one) for one in done] == [True, False]
    page.keyboard.press("Escape")
    double_click(page, button(page, "Approve").first, 500)
    assert [stored(project, one)["state"] for one in asked] == ["answered", "open"]


def test_a_stale_tab_neither_moves_an_item_nor_signs_off_unseen_code(project, page):
    name = project.finished()
    project.ok("start", name, "--cycle", "implementation")
    page.goto(f"/items/{name}")
    freeze(page)
    project.ok("advance", name)
    phase = project.phase(name)
    button(page, "Advance").click()
    expect(page.locator("#phase")).to_contain_text("has changed since you saw it")
    assert project.phase(name) == phase

    project.write("src/app.py", "print('unseen')\n")
    button(page, "Sign off").click()
    expect(page.locator("#gates")).to_contain_text("or its code has changed since you saw it")
    expect(page.locator("#changes")).to_contain_text("unseen")
    assert not (project.root / project.folder(name) / "evidence/requests").exists()

    page.goto("/inbox")
    project.write("src/app.py", "print('changed again')\n")
    button(page, "Sign off and close").click()
    expect(page.locator("#closable")).to_contain_text("has changed since you saw it")
    assert not project.is_closed(name)


def test_a_document_that_changed_under_its_request_is_asked_about_again(project, page):
    run = documents.new(project).to_consent()
    project.replace(documents.PATH, "merged.", "merged. It costs disk.")
    page.goto("/inbox")
    expect(page.locator(".request")).to_contain_text("Out of date")
    expect(page.locator(".request .prose")).to_contain_text("It costs disk.")
    expect(button(page, "Approve")).to_have_count(0)
    button(page, "Ask again").click()
    expect(page.locator(".request")).to_contain_text("as a critical reader would")
    assert project.phase(run.id) == "QA"


def test_an_items_approval_is_asked_for_again_and_the_item_stays(project, page):
    gates = {"agreed": {"check": "approval"}}
    project.add_cycle("agree", [{"name": "ASK", "exit_gates": ["agreed"]}, {"name": "DO"}], gates)
    name = project.new()
    project.ok("start", name, "--cycle", "agree")
    old = project.json("advance", name)["request"]
    page.goto("/inbox")
    project.replace(project.path(name), "It greets", "It bows")
    button(page, "Ask again").click()
    button(page, "Approve").click()
    expect(page.locator("#toast")).to_contain_text("Approved")
    assert (stored(project, old)["state"], project.phase(name)) == ("withdrawn", "ASK")
    assert project.json("advance", name)["phase"] == "DO"


def test_a_run_that_is_rejected_cancelled_or_broken_off_leaves_its_outcome(project, page):
    project.configure("thresholds", circuit_breaker=1)
    broken = documents.new(project, path="docs/a.md").answer(brief="A").answer(text="# No\n")
    refused = documents.new(project).to_consent()
    cancelled = documents.new(project, path="docs/unwanted.md")
    page.goto("/inbox")
    page.get_by_label("Reason for rejecting").fill("The wrong store")
    page.once("dialog", lambda dialog: dialog.dismiss())
    button(page, "Reject").click()
    assert stored(project, refused.step["request"])["state"] == "open"
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Reject").click()
    expect(page.locator("#toast").get_by_role("link")).to_have_text(f"Open {refused.id}")
    expect(page.locator(f"#run-{refused.id}")).to_contain_text("The wrong store")
    expect(page.locator(f"#run-{broken.id}")).to_contain_text("The circuit breaker ended it")

    page.get_by_role("link", name="Runs").click()
    page.wait_for_url("**/runs")
    page.get_by_role("searchbox").fill("unwanted")
    expect(page.locator("#runs article")).to_have_count(1)
    page.get_by_label("Reason for cancelling").fill("Nobody asked for it")
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Cancel the run").click()
    expect(page.locator("#runs")).to_contain_text("Abandoned")
    expect(page.locator("#runs")).to_contain_text("Nobody asked for it")
    assert project.meta(cancelled.id)["outcome"] == "abandoned"


def test_a_refusal_goes_with_its_cause_and_a_slow_close_ends_on_the_page(project, page, tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    name = project.new()
    page.goto(f"/items/{name}")
    button(page, "Close").click()
    expect(page.locator("#gates .result")).to_contain_text("is not done")
    project.configure(test_command=f"cat {fifo}; echo It broke; false")
    project.ok("tick", name, 1)
    expect(page.locator("#gates .result")).to_be_empty()
    expect(page.locator("#open")).to_have_count(0)

    button(page, "Close").click()
    expect(page.locator("[aria-busy]")).to_be_visible()
    with open(fifo, "w"):  # The test command waits until this is closed.
        page.reload()
        expect(page.locator("#gates")).to_contain_text("still running")
    expect(page.locator("#gates")).not_to_contain_text("still running")
    expect(page.locator("#tests .fail")).to_contain_text("It broke")


def test_the_label_filter_stays_when_the_labels_change(project, page):
    for label in ("beta", "gamma"):
        project.new("--label", label, title=f"About {label}")
    labels = page.get_by_label("Label")
    for label in ("gamma", "beta"):
        labels.select_option(label)
        expect(page.locator(".card .title")).to_have_text([f"About {label}"])
    project.new("--label", "alpha")
    expect(labels.locator("option")).to_have_count(4)
    expect(labels).to_have_value("beta")


def test_the_keyboard_keeps_its_place_and_links_lead_to_items_and_sections(project, page):
    other, name = project.finished(title="Wave"), project.new(boxes=("One", "Two"))
    project.ok("close-work", other)
    links = f"[other](../{other}/WORK.md) [down](#the-end)\n" + "\nText\n" * 80 + "\n## The end!\n"
    project.write(project.path(name), f"{project.read(project.path(name))}\n## More\n{links}")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"/items/{name}")
    tops = [page.locator(part).bounding_box()["y"] for part in ("#open", "#gates", "#text")]
    assert tops == sorted(tops) and page.evaluate("document.documentElement.scrollWidth") == 360

    button(page, "Tick 1").press("Enter")
    expect(button(page, "Tick 2")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#open")).to_have_count(0)
    expect(page.locator("#split:focus, #split :focus")).to_have_count(1)
    assert project.read(project.path(name)).count("[x]") == 2

    page.get_by_role("link", name="down").click()
    expect(page.get_by_role("heading", name="The end!")).to_be_in_viewport()
    page.get_by_role("link", name="other").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Wave")

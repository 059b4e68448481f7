"""In Chromium: product runs that are rejected, cancelled, revised or taken up again."""

import json

import pytest
from playwright.sync_api import expect

from harness import client, product
from harness.board import button, press

pytestmark = pytest.mark.needs("chromium")


@pytest.fixture
def project(request, at):
    made, request.node.step = at(getattr(request, "param", "approved"))
    return made


@pytest.fixture
def step(request, project):
    """The one that led to where the project stands."""
    return request.node.step


def starting_at(point):
    return pytest.mark.parametrize("project", [point], indirect=True)


def capabilities(project):
    return {one["name"]: one["status"] for one in project.json("coverage")["capabilities"]}


def test_a_blank_revision_keeps_the_earlier_list_and_the_report_says_so(project, page):
    answer = {"summary": "Offline.", "capabilities": [product.capability("Offline", "No signal")]}
    answer |= {"risks": [product.risk("high")], "withdraws": ["CAP-NF-001"]}
    step = product.change(project, approved=False, requirement_addition=answer)
    page.goto("/inbox")
    expect(page.locator(".vouching")).to_contain_text("choice: Chat bot")
    press(page, "Approve")
    press(page, "Answer")

    expect(page.locator(".vouching")).to_contain_text("records these capabilities: Offline.")
    expect(page.locator(".vouching")).to_contain_text("withdraws: CAP-NF-001 Fast sync.")
    report = project.read(f"docs/product/{step['id']}/change_report.md")
    assert "## Recorded on approval\n\n- Offline\n" in report
    press(page, "Approve")
    assert list(capabilities(project)) == ["Accounts", "Shared list", "Offline"]


@pytest.mark.parametrize(
    ("inside", "outside"),
    [("", "Accounts (social login)"), ("- Accounts\n", "Accounts"), ("", "The account")],
)
def test_a_revision_starts_from_the_present_scope_and_withdraws_no_whole_for_a_part(
    project, page, inside, outside
):
    step = project.json("run", "change", "--input", "kind=scope_revision")
    page.goto("/inbox")
    text = page.get_by_role("textbox", name="Text")
    expect(text).to_have_value(product.SCOPE)
    revised = product.SCOPE.replace("## In scope\n", f"## In scope\n{inside}")
    text.fill(revised.replace("- Recipes", f"- Recipes\n- {outside}"))
    press(page, "Answer")
    answer = {"summary": "Less.", "capabilities": []}
    product.answer_all(project, project.json("advance", step["id"]), scope_revision=answer)
    expect(page.locator(".request .prose")).to_contain_text("gatework record withdraw CAP-F-001")
    press(page, "Approve")
    assert project.meta(step["id"])["outcome"] == "approved"
    assert "Accounts" in capabilities(project)


@starting_at("published")
class TestARunThatIsCancelledAtItsApproval:
    @pytest.fixture(autouse=True)
    def cancelled(self, project, step, page):
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(f"/items/{step['id']}")
        expect(page.locator(".request .prose")).to_contain_text("A member needs to sign in.")
        page.get_by_label("Reason for cancelling").fill("Not today")
        press(page, "Cancel the run")
        assert "gatework run story-approval" in project.ok("status").out
        page.goto("/product")
        press(page, "Decide on the Stories")

    def test_its_stories_can_be_approved(self, project, page):
        assert project.session().run("start", "WORK-001").exit_code == 1
        project.replace(project.path("WORK-002"), "needs to edit", "needs to sell")
        page.reload()
        expect(page.locator(".request .prose")).to_contain_text("needs to sell the list")
        beside = page.locator("#begin_implementation")
        expect(beside).to_contain_text("frees these stories: WORK-001, WORK-002, WORK-003")
        expect(press(page, "Begin Implementation")).to_contain_text("Begin with WORK-001")
        expect(page.get_by_role("heading", level=1)).to_have_text("Phase 3: Implementation")
        expect(button(page, "Decide on the Stories")).to_have_count(0)
        project.session().ok("start", "WORK-001")
        project.ok("audit")

    def test_or_rewritten(self, project, page):
        page.get_by_label("Reason for rejecting").fill("Make them smaller")
        press(page, "Reject")
        assert project.meta("WORK-001")["status"] == "abandoned"
        press(page, "Start Technical Translation")
        (request,) = project.json("requests")["requests"]
        assert "Make them smaller" in project.read(request["path"])


def test_an_archived_story_that_is_reopened_and_finished_counts(project, page):
    project.ok("record", "supersede", "CAP-F-001", "--name", "Passkeys")
    project.ok("superseded", "--archive", "WORK-001")
    page.goto("/items/WORK-001")
    press(page, "Reopen")
    page.goto("/product")
    press(page, "Relink WORK-001")
    project.ok("tick", "WORK-001", 1)
    project.ok("close-work", "WORK-001")
    expect(page.locator("#coverage li", has_text="Passkeys")).to_contain_text("1/1")
    assert capabilities(project)["Passkeys"] == "implemented"


def test_a_records_source_leads_to_its_run(project, step, page):
    page.goto("/items/DEC-001")
    page.locator("h3:text('Source') + ul a").click()
    expect(page.locator("#heading")).to_contain_text(step["id"])


@starting_at("report")
def test_a_rejected_discoverys_report_says_so_and_why(project, step, page):
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/product")
    page.get_by_label("Reason for rejecting").fill("Too small a market")
    press(page, "Reject")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download Validation Report").click()
    report = download.value.path().read_text()
    assert report.startswith("# Validation report\n\n## Outcome\n\nRejected. Too small a market")
    assert "Recorded on approval" not in report
    assert report == project.read(f"docs/product/{step['id']}/validation_report.md")


@pytest.mark.needs("client")
@starting_at("discovered")
def test_an_agent_answers_the_run_that_a_person_starts_and_approves(governed, page):
    page.goto("/product")
    line = press(page, "Start Technical Translation").locator(".for-agent code").inner_text()
    first, advance = (client.bash(command) for command in line.split("`")[1::2])
    turns = [first]
    for gate in ("architecture_decisions", "component_boundaries", "story_generation"):
        answer = json.dumps(product.ANSWERS[gate])
        turns += [
            client.bash(f"echo '{answer}' | gatework respond {{{{request}}}} --file -"),
            advance,
        ]
    client.drive(governed, *turns, client.say("Over to you."), prompt=line)

    card = page.locator(".request")
    expect(card.locator(".vouching")).to_contain_text("frees these stories: WORK-001")
    assert governed.json("ready")["items"] == []
    card.get_by_label("Reason for rejecting").fill("Begin with signing in")
    expect(press(page, "Approve")).to_contain_text("finished: approved")
    assert [item["id"] for item in governed.json("ready")["items"]] == ["WORK-001"]
    run = governed.meta("WORK-001")["spawned_by"]
    answers = [one for one in governed.json("show", run)["trail"] if one["event"] == "answer"]
    assert [one["by"] for one in answers] == ["agent"] * 3 + ["person"]
    assert answers[-1]["answer"] == {"approved": True, "reason": "Begin with signing in"}

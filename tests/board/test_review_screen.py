"""In Chromium: what a person reads before a sign-off, and what comes of their word."""

import pytest
from playwright.sync_api import expect

from harness.board import button
from harness.project import verdict

pytestmark = pytest.mark.needs("chromium")


def reviewed(project, message):
    """An agent's item, with the subagent's verdict."""
    name, agent = project.new(), project.session()
    agent.ok("start", name, "--cycle", "quick")
    project.write("src/app.py", "print('<b>hi</b>')\n")
    agent.ok("tick", name, 1)
    agent.run("close-work", name, "--observe", "none")
    if message:
        agent.review(message)
    return name, agent


def test_the_subagents_review_is_read_and_the_work_is_sent_back(project, page):
    project.configure(test_command="true")
    project.commit()
    name, agent = reviewed(project, verdict())
    expect(page.locator(".card")).to_contain_text("Review passed")
    page.locator(".card").click()
    expect(page.locator("#changes del")).to_have_text("print('hello')")
    expect(page.locator("#changes ins")).to_have_text("print('<b>hi</b>')")
    page.locator("#changes").scroll_into_view_if_needed()
    expect(page.locator("#changes ins .t-nb")).to_have_text("print")
    expect(page.locator("#evidence")).to_contain_text("The reviewer: src/app.py:1")
    expect(page.locator("#tests .pass")).to_be_visible()

    page.get_by_label("Comment").fill("It is close. " * 60 + "Leave the markup out")
    button(page, "Send back").click()
    expect(page.locator("#heading")).to_contain_text("Rejected")
    assert "Leave the markup out" in agent.stop("All done.").reason
    assert "Leave the markup out" in agent.run("check", name).out
    assert agent.run("close-work", name).exit_code == 1

    project.write("src/app.py", "print('hi')\n")
    page.reload()
    expect(page.locator("#heading")).to_contain_text("Rejected, changed since")
    expect(page.locator("#changes summary")).to_contain_text("Changed since the verdict")
    button(page, "Sign off").click()
    expect(page.locator("#heading")).to_contain_text("Signed off")
    page.goto("/")
    expect(page.locator(".card")).to_contain_text("Signed off")
    project.write("src/more.py", "pass\n")
    page.goto("/")
    expect(page.locator(".card")).to_contain_text("Sign-off out of date")


def test_a_review_request_about_older_code_is_asked_again(project, page):
    name, _ = reviewed(project, None)
    project.write("src/more.py", "pass\n")
    page.goto("/inbox")
    expect(page.locator(".request")).to_contain_text("Changed since it was asked: src/more.py")
    button(page, "Ask again").click()
    button(page, "Sign off and close").click()
    expect(page.locator("#toast")).to_contain_text("is closed")
    assert "a person's sign-off" in str(project.record(name))


def test_the_reviewer_commands_verdict_shows_after_a_close(project, page):
    project.write("../reply", verdict(False))
    project.configure(review="always", reviewer_command="cat > /dev/null; cat ../reply")
    name = project.finished()
    page.goto(f"/items/{name}")
    button(page, "Close").click()
    expect(page.locator("#heading")).to_contain_text("Review failed")
    expect(page.locator("#verdict")).to_contain_text("Failed by the reviewer command")
    expect(page.locator("#evidence .fail")).to_contain_text("src/app.py:1")
    assert not project.is_closed(name)


def test_a_persons_own_large_change_folds_and_needs_the_token(project, board, page, tmp_path):
    name = project.finished()
    project.write("src/big.py", "".join(f"value_{n} = {n}\n" for n in range(5001)))
    project.write("src/small.py", "SMALL = 1\n")
    (tmp_path / "outside.txt").write_text("PRIVATE\n")
    (project.root / "link.txt").symlink_to(tmp_path / "outside.txt")
    assert "SMALL" not in board.get(f"/items/{name}").text
    page.goto(f"/items/{name}")
    expect(page.locator("#changes ins")).to_have_text(["SMALL = 1"])
    page.get_by_role("link", name="Unfold src/big.py").click()
    expect(page.locator("#changes ins")).to_have_count(5001)

    page.locator("#send-back textarea").fill("Split it")
    page.locator("#send-back button").click()
    expect(page.locator("#heading")).to_contain_text("Rejected")
    refused = project.run("close-work", name)
    assert refused.exit_code == 1 and "Split it" in refused.out


def test_a_proofs_findings_show_with_their_reasons(project, page):
    project.configure(test_command="true", prove=True)
    project.configure("gates", gates={"proofs_pass": {"check": "proof"}})
    project.commit()
    name, agent = reviewed(project, None)
    code = project.json("prove", name)["findings"][0]["code"]
    agent.ok("explain", name, code, "--reason", "Only the wording changed")
    page.goto(f"/items/{name}")
    expect(page.locator("#proof")).to_contain_text(code)
    expect(page.locator("#proof")).to_contain_text("Only the wording changed")
    expect(page.locator("#proof")).not_to_contain_text("Out of date")
    project.write("src/more.py", "pass\n")
    page.reload()
    expect(page.locator("#proof")).to_contain_text("Out of date")


def test_the_diff_marks_the_lines_that_no_test_checks_while_the_proof_holds(project, page):
    project.write("fee.py", "")
    project.write("test_fee.py", "import fee\n")
    project.configure(test_command="python -B test_fee.py")
    project.commit()
    name = project.finished()
    project.write("fee.py", "def fee(n):\n    if n:\n        return '<b>'\n    return 5\n")
    project.write("test_fee.py", "import fee\nassert fee.fee(0) == 5\n")
    project.ok("prove", name, "--mutate")
    page.goto(f"/items/{name}")
    diff = page.locator('[id="diff-fee.py"]')
    diff.scroll_into_view_if_needed()
    expect(diff.locator(".t-k").first).to_be_visible()
    note = diff.locator('[data-n="3"] + .line-note')
    expect(note).to_have_text("No test fails if `'<b>'` gives a wrong value")
    expect(page.locator("#proof")).to_contain_text("fee.py:3")
    project.write("fee.py", "\n" + project.read("fee.py"))
    page.reload()
    expect(page.locator(".line-note")).to_have_count(0)


def test_each_file_is_coloured_as_it_comes_into_view_and_only_as_it_was_seen(project, board, page):
    name = project.finished()
    for part in "abc":
        project.write(f"src/{part}.py", "".join(f"print({part}, {n})\n" for n in range(400)))
    page.goto(f"/items/{name}")
    second, last = (page.locator(f'[id="diff-src/{part}.py"]') for part in "bc")
    address = last.locator(".diff").get_attribute("data-colours")
    assert board.get(address).status == 404
    assert "t-nb" in board.get(address, x_gatework_token=board.token).text

    second.locator("ins").nth(200).scroll_into_view_if_needed()
    expect(second.locator(".t-nb")).to_have_count(400)
    expect(last.locator(".t-nb")).to_have_count(0)
    project.write("src/c.py", "print('other')\n")
    assert board.get(address, x_gatework_token=board.token).status == 404
    project.ok("note", name, "Have the page update")
    expect(last.locator("ins")).to_have_text(["print('other')"])
    assert second.locator(".t-nb").count() == 400


def test_the_checkouts_changes_are_not_shown_as_the_work_of_an_unstarted_item(project, page):
    first, second = project.finished(), project.new()
    project.write("src/app.py", "print('hi')\n")
    page.goto(f"/items/{second}")
    expect(page.locator("#changes")).to_contain_text(f"{second} is not started")
    expect(page.locator("#changes ins")).to_be_hidden()
    page.locator("#checkout > summary").click()
    expect(page.locator("#shared")).to_contain_text(first)
    page.goto(f"/items/{first}")
    expect(page.locator("#changes ins")).to_be_visible()
    expect(page.locator("#shared")).to_have_count(0)
    project.ok("tick", second, 1)
    expect(page.locator("#shared")).to_contain_text(second)


def test_a_person_who_never_pressed_start_sees_the_diff(project, page):
    name = project.new()
    project.write("src/app.py", "print('hi')\n")
    page.goto(f"/items/{name}")
    expect(page.locator("#changes ins")).to_be_visible()


def test_a_closed_item_keeps_its_review_and_the_diff_that_git_can_give(project, page):
    name, agent = reviewed(project, None)
    project.write("src/lost.py", "LOST = 1\n")
    agent.run("close-work", name)
    agent.review(verdict())
    agent.ok("close-work", name)
    page.goto(f"/items/{name}")
    expect(page.locator("#verdict")).to_contain_text("Passed by the reviewer")
    expect(page.locator("#evidence")).to_contain_text("The reviewer: src/app.py:1")
    expect(page.locator("#changes ins")).to_have_text(["print('<b>hi</b>')", "LOST = 1"])
    expect(button(page, "Send back")).to_have_count(0)

    project.write("src/lost.py", "LATER = 1\n")
    project.commit()
    project.write("src/app.py", "print('later')\n")
    page.reload()
    expect(page.locator("#changes ins")).to_have_text(["print('<b>hi</b>')"])
    expect(page.locator("#without-diff")).to_have_text("src/lost.py")
    button(page, "Reopen").click()
    expect(button(page, "Close")).to_be_visible()
    assert not project.is_closed(name)


def test_the_tests_and_the_proof_are_run_before_a_sign_off(project, page):
    project.configure(test_command="grep -q mended src/app.py")
    project.commit()
    name = project.finished()
    page.goto(f"/items/{name}")
    expect(page.locator("#tests")).to_contain_text("has not run on this code")
    button(page, "Run the tests").click()
    expect(page.locator("#tests .fail")).to_be_visible()
    project.write("src/app.py", "print('mended')\n")
    button(page, "Run the tests").click()
    expect(page.locator("#tests .pass")).to_be_visible()
    button(page, "Run the proof").click()
    expect(page.locator("#proof")).to_be_visible()
    assert not project.is_closed(name)


def test_a_review_request_lists_the_deliverables_as_the_item_does(project, page):
    reviewed(project, None)
    page.goto("/inbox")
    expect(page.locator(".request dd").first).to_have_text("1. It greets")
    expect(page.locator(".request dt")).to_have_text(["Deliverables", "Changed files"])


def test_a_refused_close_names_each_place_once(project, page):
    name = project.new("--context", "Users ask for it.")
    project.ok("start", name, "--through")
    page.goto(f"/items/{name}")
    button(page, "Close").click()
    expect(page.locator("#gates .notice")).to_contain_text("is not done.")
    for part in ("#gates .notice [data-place]", "aside [data-place]:not(.notice *)"):
        places = [text.split()[0] for text in page.locator(part).all_inner_texts()]
        assert any(place.startswith("plans/PLAN.md:") for place in places)
        assert len(places) == len(set(places))

"""In Chromium: a person sees what they vouch for, before the press and after it."""

import pytest
from playwright.sync_api import expect

from harness import calculator, client
from harness.board import button, press
from harness.calculator import BROKEN, SOURCE, TESTS, Calculator
from harness.project import verdict

pytestmark = pytest.mark.needs("chromium")


@pytest.fixture
def project(tmp_path):
    made = Calculator.at(tmp_path)
    yield made
    made.close()


def delete_the_tests_that_it_breaks(project):
    project.configure(prove=True)
    project.commit()
    name, agent = project.new(), project.session()
    agent.ok("start", name, "--cycle", "quick")
    project.write("calc.py", BROKEN)
    project.write("tests/test_calc.py", TESTS.partition("\n\ndef test_half()")[0])
    agent.ok("tick", name, 1)
    return name, agent


def test_a_finding_stands_beside_sign_off_and_close_and_in_its_notice(project, page):
    name, agent = delete_the_tests_that_it_breaks(project)
    assert agent.run("close-work", name).exit_code == 1
    agent.kill()
    for address in (f"/items/{name}", "/inbox"):
        page.goto(address)
        beside = page.locator("form", has=page.get_by_role("button", name="Sign off"))
        expect(beside.locator(".fail")).to_contain_text("tests/test_calc.py::test_half")
        expect(beside).to_contain_text("you vouch for 1 deliverable and 2 changed files")
    notice = press(page, "Sign off and close")
    expect(notice).to_contain_text("is closed")
    expect(notice).to_contain_text("test_half")
    assert project.record(name)["proof"]["findings"][0]["signed_off"]


@pytest.mark.parametrize(
    ("address", "label"), [("/inbox", "Sign off and close"), ("/items/WORK-001", "Sign off")]
)
def test_a_finding_that_only_the_press_brings_is_shown_first(project, page, address, label):
    name, agent = delete_the_tests_that_it_breaks(project)
    agent.kill()
    page.goto(address)
    expect(page.locator(".vouching")).to_contain_text("Not run on this code")
    expect(press(page, label)).to_contain_text("found more than you saw")
    assert project.json("show", name)["review"] is None and not project.is_closed(name)

    expect(page.locator(".vouching")).to_contain_text("tests/test_calc.py::test_half")
    press(page, label)
    expect(page.locator("#toast .good")).to_contain_text("test_half")
    assert project.is_closed(name) == (label == "Sign off and close")


def test_failed_tests_show_as_failed_and_as_new_known_or_flaky(project, board, page):
    project.add_old_failures()
    project.add_flaky_test()
    name = project.finished()
    project.write("calc.py", f"{SOURCE}# Nothing new\n")
    page.goto(f"/items/{name}")
    expect(press(page, "Close")).to_contain_text("is not done")
    page.reload()
    expect(page.locator("#gates > .checks .fail", has_text="tests_pass")).to_be_visible()
    known = page.locator(".vouching li", has_text="3 known failures")
    expect(known).to_contain_text(calculator.OLD_TESTS[0])
    expect(page.locator(".vouching li", has_text="1 flaky failure")).to_contain_text("test_flaky")

    project.write("calc.py", BROKEN)
    project.run("close-work", name)
    page.goto("/inbox")
    new = page.locator(".vouching li", has_text="2 new failures")
    expect(new).to_contain_text(calculator.BROKEN_TESTS[1])
    for address in ("/inbox", f"/items/{name}"):  # What the tests printed needs the token.
        assert "test_half" not in board.get(address).text


def test_a_sign_off_asks_again_if_its_press_finds_that_the_tests_fail(project, page):
    name = project.finished()
    project.write("calc.py", BROKEN)
    page.goto(f"/items/{name}")
    expect(press(page, "Sign off")).to_contain_text("failures: 2 new")
    assert project.json("show", name)["review"] is None
    expect(page.locator(".vouching")).not_to_contain_text("No findings")
    expect(press(page, "Sign off")).to_contain_text("failures: 2 new")
    assert project.json("show", name)["review"]["state"] == "signed off"


def test_one_press_runs_a_failing_command_once(project, page):
    project.configure("gates", gates={"checks_pass": {"check": "command", "run": "sh lint.sh"}})
    project.write("lint.sh", f"echo run >> {project.counter}; exit 1\n")
    project.commit()
    page.goto(f"/items/{project.finished()}")
    expect(press(page, "Close")).to_contain_text("exited with 1")
    assert project.counter.read_text() == "run\n"


def test_a_new_file_shows_its_lines_or_why_not(project, page):
    name = project.finished()
    project.write("large.txt", ("x" * 999 + "\n") * 1100)
    project.write("huge.txt", "x" * 6_000_000)
    (project.root / "latin.txt").write_bytes("café\n".encode("latin-1"))
    (project.root / "wide.txt").write_bytes("hello\n".encode("utf-16"))
    page.goto(f"/items/{name}")
    for path, said in {
        "large.txt": "+1100",
        "huge.txt": "not shown: it has 6,000,000 bytes",
        "latin.txt": "caf\ufffd",
        "wide.txt": "not shown: it is binary or UTF-16",
    }.items():
        expect(page.locator(".diff-file", has_text=path)).to_contain_text(said)
    expect(page.locator("#changes")).not_to_contain_text("+0")


@pytest.mark.needs("client")
def test_the_subagent_fails_and_then_passes_the_work_and_a_person_closes_it(governed, page):
    name, close = governed.new(), client.bash("gatework close-work WORK-001")

    def work(*turns, met):
        reviewer = {name: [client.say(verdict(met))]}
        turns = (*turns, close, client.agent(), *[client.say("Over to you.")] * 4)
        client.drive(governed, *turns, subagents=reviewer, clean=False)

    start, tick = (f"gatework start {name} --cycle quick", f"gatework tick {name} 1")
    work(client.bash(start), client.write("hi.txt", "Hi\n"), client.bash(tick), met=False)
    page.goto("/inbox")
    expect(page.locator("#closable")).to_contain_text("The last review failed: I read it.")
    expect(button(page, "Close")).to_have_count(0)
    assert "review failed" in governed.ok("status").out

    work(client.bash(start), client.write("hello.txt", "Hello\n"), met=True)
    page.goto(f"/items/{name}")
    expect(page.locator("#verdict strong")).to_have_text(
        ["Failed by the reviewer", "Passed by the reviewer"]
    )
    expect(page.locator("#evidence .pass")).to_contain_text("The reviewer: src/app.py:1")
    assert governed.ok("status").out.endswith(f"Next: gatework close-work {name}\n")
    expect(press(page, "Close")).to_contain_text("is closed")
    assert "anti-pattern-checker subagent" in str(governed.record(name)["gates"])

import contextlib

import pytest

from harness import outside
from harness.board import PATIENCE, Board, Watch


@pytest.fixture
def running():
    """Takes a running command, and stops it after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda command: (stack.callback(command.stop), command)[1]


@pytest.fixture
def board(project, running):
    return running(Board(project))


@pytest.fixture
def watch(project, running):
    """Call it to start watching."""
    return lambda: running(Watch(project))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    chromium = outside.program("chromium", "install Debian's chromium package")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def page(browser, board):
    """The board, opened at its printed address. No script may fail or be refused."""
    context, faults = browser.new_context(base_url=board.origin), []
    context.set_default_timeout(PATIENCE * 1000)
    made = context.new_page()
    made.on("pageerror", lambda error: faults.append(str(error)))
    made.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    made.goto(board.url)
    yield made
    context.close()
    assert faults == []

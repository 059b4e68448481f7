import contextlib
import gc
import os
import sys

import pytest
from hypothesis import HealthCheck, settings

from harness import outside
from harness.board import PATIENCE, Board
from harness.loop import Queue
from harness.team import Forked

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Each run leaves a line in .git/runs, where it is no change to the code.
CHECK = """\
echo run >> "$(git rev-parse --git-common-dir)/runs"
if grep bug src/app.py; then echo "FAILED test_greeting"; exit 1; fi
"""


def pytest_itemcollected(item):
    if item.get_closest_marker("needs") or item.get_closest_marker("long"):
        item.add_marker(pytest.mark.slow)
    if item.get_closest_marker("posix") and sys.platform == "win32":
        item.add_marker(pytest.mark.skip("it needs Linux or macOS"))


def pytest_collection_modifyitems(items):
    if sys.platform != "win32":
        items[:] = [item for item in items if not item.get_closest_marker("windows")]


def pytest_collection_finish():
    """What is loaded by now stays, so the commands that run in this process need not search it."""
    gc.freeze()
    gc.set_threshold(20_000)


def _leaves_out_long_tests(config):
    """They are most of the suite's time. CI runs them, and so does any call that chooses tests."""
    names_paths = config.args_source is pytest.Config.ArgsSource.ARGS
    return not (
        os.environ.get("CI") or names_paths or config.option.keyword or config.option.markexpr
    )


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if item.get_closest_marker("long") and _leaves_out_long_tests(item.config):
        pytest.skip("it is long: `./just test tests` runs these too")
    outside.require(name for mark in item.iter_markers("needs") for name in mark.args)


@pytest.fixture
def project(tmp_path):
    """A git project with the shipped config and one commit."""
    made = Forked.create(tmp_path / "project")
    yield made
    made.close()


@pytest.fixture
def governed(project):
    """The same with gatework's hooks installed, for the real client."""
    project.ok("init")
    project.commit("Add gatework")
    return project


@pytest.fixture
def checked(project):
    """A project whose every session is checked. Its tests fail while src/app.py holds "bug"."""
    project.write("check.sh", CHECK)
    project.configure(test_command="sh check.sh")
    project.commit("Check every session")
    return project


@pytest.fixture
def queue(project, tmp_path):
    """The project, set up for `gatework loop` with scripts as its agent and its reviewer."""
    made = Queue.create(project, tmp_path / "out")
    yield made
    made.close()


@pytest.fixture
def running():
    """Takes a running command, and stops it after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda command: (stack.callback(command.stop), command)[1]


@pytest.fixture
def board(project, running):
    return running(Board(project))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    chromium = outside.get("chromium")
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

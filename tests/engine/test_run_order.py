"""Times are stored in whole seconds, and a quick machine begins several runs in one."""

import re

import pytest

from harness import product
from harness.documents import workflow
from harness.mcp_wire import Server

SECOND = "2026-03-01T10:00:00Z"
QUICK = {"phases": [{"name": "DO"}, {"name": "DONE", "outcome": "done"}]}


def rewrite(project, run, pattern, text):
    path = project.path(run)
    changed, count = re.subn(pattern, text, project.read(path))
    assert count
    project.write(path, changed)


def put_in_one_second(project):
    for run in project.json("runs")["runs"]:
        rewrite(project, run["id"], r"\d{4}-\d\d-\d\dT[\d:]{8}Z", SECOND)


def listed(project):
    return [run["id"] for run in project.json("runs")["runs"]]


@pytest.fixture
def begun(project):
    """Each cycle counts its own runs, so their numbers are 1, 2, 3, 1, 4, 2."""
    workflow(project, cycles={"a": QUICK, "b": QUICK})
    runs = [project.json("run", cycle)["id"] for cycle in "aaabab"]
    put_in_one_second(project)
    return runs


def test_runs_of_one_second_are_listed_as_they_began(project, begun):
    assert listed(project) == begun


def test_runs_of_the_first_release_go_by_their_time_and_number(project, begun):
    for run in begun:
        rewrite(project, run, r"run_order: .*\n", "")
    rewrite(project, begun[3], SECOND, "2026-03-01 10:30:00+01:00")
    rewrite(project, begun[5], SECOND, "2026-03-01T10:00:01Z")
    newest = project.json("run", "a")["id"]
    assert listed(project) == [*(begun[n] for n in (3, 0, 1, 2, 4, 5)), newest]


@pytest.mark.parametrize("typed", ["soon", "[1]", "9" * 5000], ids=["word", "list", "huge"])
def test_a_count_that_is_none_loses_no_run(project, begun, typed):
    rewrite(project, begun[0], r"(number|run_order): 1\n", rf"\1: {typed}\n")
    newest = project.json("run", "a")["id"]
    assert listed(project) == [*begun, newest]


@pytest.mark.slow
def test_mcp_and_the_board_put_the_latest_first(project, begun, board):
    with Server(project) as server:
        runs = server.call("list", what="runs", all=True)["runs"]
    assert [run["id"] for run in runs] == begun[::-1]
    assert re.findall(r'id="run-(RUN-\w+)"', board.get("/runs").text) == begun[::-1]


@pytest.mark.slow
def test_the_product_page_tells_of_the_latest_run(project, board):
    product.reject(project, product.discover(project, approved=False), "Too vague")
    product.discover(project)
    product.reject(project, product.architect(project, approved=False), "Too many at once")
    put_in_one_second(project)
    assert "It ended as rejected. Too many at once" in board.get("/product").text

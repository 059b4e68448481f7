"""Every address of the released board still answers, and every button still acts."""

import http.client

import pytest

from harness import product
from harness.board import PATIENCE, Board
from harness.documents import ADR
from released.stored import CLOSED, OPEN, STARTED

pytestmark = pytest.mark.slow


@pytest.fixture
def board(old_project):
    running = Board(old_project)
    yield running
    running.stop()


def press(board, address, fields=None):
    response = board.post(address, fields)
    assert response.status == 200, f"{address}: {response.words}"
    return response.words


def waiting(project):
    """The newest open request."""
    return project.json("requests")["requests"][-1]


def test_bookmarked_pages_still_open(old_project, board):
    request = waiting(old_project)
    pages = {
        "/": "Take leave",
        "/inbox": request["id"],
        f"/items/{STARTED}": "It nods",
        f"/items/{CLOSED}": "Nobody is greeted.",
        f"/items/{request['item']}": "Pick a store",
        f"/files/archive/{CLOSED}/observations.md": "The greeting is not translated",
        "/product": "CAP-F-001-v2",
        "/static/icon.svg": "<svg",
    }
    for address, words in pages.items():
        page = board.get(address)
        assert (page.status, words in page.words) == (200, True), address
    assert board.get("/no/such/page").status == 404

    events = http.client.HTTPConnection("127.0.0.1", board.port, timeout=PATIENCE)
    events.request("GET", "/events")
    assert events.getresponse().getheader("content-type").startswith("text/event-stream")
    events.close()


def test_the_buttons_take_items_and_requests_forward(old_project, board):
    press(board, f"/items/{OPEN}/start")
    press(board, f"/items/{OPEN}/advance")
    assert old_project.phase(OPEN) == "POPULATE"

    press(board, f"/items/{STARTED}/tick", {"n": "2", "text": "It nods"})
    press(board, f"/items/{STARTED}/sign-off")
    press(board, f"/items/{STARTED}/close-work")
    assert old_project.record(STARTED)["status"] == "complete"

    request = waiting(old_project)
    press(board, f"/requests/{request['id']}/respond", {"field.text": ADR})
    press(board, f"/requests/{waiting(old_project)['id']}/respond", {"field.passed": "true"})
    press(board, f"/requests/{waiting(old_project)['id']}/approve")
    assert old_project.meta(request["item"])["outcome"] == "stabilized"

    old_project.add_cycle("asks", [{"name": "ASK", "exit_gates": ["plan_approved"]}], node="none")
    step = old_project.json("run", "asks")
    press(board, f"/requests/{step['request']['id']}/reject", {"reason": "Too vague"})
    assert "Too vague" in old_project.read(step["request"]["path"])


def test_the_product_buttons_take_an_idea_to_stories(empty_repository):
    project = empty_repository
    project.ok("init")
    board = Board(project)

    def answer_all():
        return product.answer_all(project, project.json("advance", waiting(project)["item"]))

    try:
        press(board, "/product/validate_idea", {"idea": product.IDEA, "kind": "feature"})
        press(board, f"/requests/{answer_all()['request']['id']}/approve")
        assert "cheap to solve" in board.get("/product/report").text

        press(board, "/product/start_technical_translation")
        shown = {"request": answer_all()["request"]["id"]}
        assert "WORK-001" in press(board, "/product/begin_implementation", shown)

        press(board, "/product/check_superseded")
        press(board, "/product/request_change", {"kind": "risk_update", "request": "Look again"})
        assert project.meta(waiting(project)["item"])["cycle"] == "change"
    finally:
        board.stop()

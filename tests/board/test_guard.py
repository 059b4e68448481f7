"""Every route is behind the guard. They are read from the app, so a new one is tested too."""

import re

import pytest

from gatework.board import app
from gatework.board.site import Site

pytestmark = pytest.mark.slow

ROUTES = app.create(Site(None, None), 0, "").routes


def address(route, name):
    return re.sub(r"{.*?}", "close-work", route.path.replace("{name}", name))


def work_files(project):
    return {path: path.read_bytes() for path in project.root.glob("docs/**/*") if path.is_file()}


def test_no_route_changes_anything_without_the_token_and_the_origin(project, board):
    name = project.finished()
    before, own = work_files(project), {"x_gatework_token": board.token, "origin": board.origin}
    wrong = [
        {"origin": board.origin},
        own | {"x_gatework_token": "wrong"},
        own | {"origin": "null"},
        own | {"host": "example.invalid", "origin": "http://example.invalid"},
    ]
    for route in ROUTES:
        path = f"{address(route, name)}?token={board.token}&title=One"
        for method in ("POST", "PUT", "PATCH", "DELETE"):
            sent = [board.send(method, path, '{"title": "One"}', **headers) for headers in wrong]
            assert [response.status for response in sent] == [403] * len(wrong), (method, path)
        # Reading needs no token, so it must change nothing. The stream of events never ends.
        if route.path != "/events":
            assert board.get(path, **own).status < 500, path
    assert work_files(project) == before

    for route in ROUTES:
        if "POST" in getattr(route, "methods", ()):
            assert board.post(address(route, name), {"title": "One"}).status != 403
    assert project.is_closed(name) and project.meta("WORK-002")["title"] == "One"

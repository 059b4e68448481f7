"""The board's routes, who may reach them, and the one place where an error becomes a page."""

import contextlib
import json
import logging
import secrets
import threading
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gatework.board import actions, inbox, item_page, pages, planner, runs_page
from gatework.board.rendering import compile_all, render
from gatework.board.site import Notice, Page, Site, Visit
from gatework.board.stored_fields import Faulty
from gatework.config import registry
from gatework.support import files
from gatework.support.errors import GateworkError, Refused
from gatework.support.hashing import of_text

# A header and not a cookie: a browser sends cookies to every port of a host.
TOKEN = "x-gatework-token"
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self.app, self.token = app, token.encode()
        self.hosts = [f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")]

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), self.token)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if host not in self.hosts:  # Another site's name can be made to point at this machine.
            return f"The board answers only at http://{self.hosts[0]}/."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return "The board takes no request from another site."
        if scope["method"] not in ("GET", "HEAD") and not self._is_token(headers.get(TOKEN, "")):
            return "A change needs the token. Open the address that `gatework board` printed."
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        if scope["type"] == "http":
            scope["state"] = {
                "has_token": self._is_token(Headers(scope=scope).get(TOKEN, "")),
                # An address from an earlier start must not replace the token that works.
                "offers_token": self._is_token(QueryParams(scope["query_string"]).get("token", "")),
            }
        app = PlainTextResponse(refusal, 403) if refusal else self.app
        await app(scope, receive, with_headers)


_PAGES: dict[str, Callable[[Visit], Page | Response]] = {
    "/": pages.board,
    "/inbox": inbox.page,
    "/runs": runs_page.page,
    "/new": planner.new_page,
    "/items/{name}": item_page.page,
    "/items/{name}/colours": item_page.colours,
    "/files/{path:path}": pages.file,
}
_ACTIONS: dict[str, Callable[[Visit], Notice]] = {
    "/new": planner.create,
    "/items/{name}/{verb}": actions.on_item,
    "/requests/{name}/{verb}": actions.on_request,
    "/runs/{verb}": actions.unknown,
}
_TABS = {"/": "Board", "/inbox": "Inbox", "/runs": "Runs"}
for _package, _plugin in reversed(registry.features().items()):  # The first route that fits wins.
    _PAGES |= {route: registry.load(place, _package) for route, place in _plugin.pages.items()}
    _ACTIONS = {
        r: registry.load(place, _package) for r, place in _plugin.actions.items()
    } | _ACTIONS
    _TABS |= _plugin.tabs


def _as_ours(error: Exception) -> GateworkError:
    if isinstance(error, GateworkError):
        return error
    if isinstance(error, OSError | files.Changed):
        return GateworkError("io", str(error), "Mend the cause, and try again.")
    logging.getLogger("uvicorn.error").exception("gatework failed")
    message = f"gatework failed: {type(error).__name__}: {error}"
    return GateworkError("internal", message, "Report what the board's terminal shows.")


def _status(error: GateworkError) -> int:
    known = {"not-found": 404, "bad-id": 404, "outside-project": 404, "internal": 500}
    return known.get(error.code, 409 if isinstance(error, Refused) else 422)


def _page(site: Site, path: str, view: Callable[[Visit], Page | Response]) -> Route:
    def show(request: Request) -> Response:
        frame = {"version": site.events.version, "name": site.watcher.root.name, "waiting": 0}
        frame |= {"agent": site.caller.is_agent, "tab": request.url.path}
        frame["tabs"] = _TABS
        frame["project_key"] = of_text(str(site.watcher.root))
        frame["offers_token"] = request.state.offers_token
        try:
            has_token = request.state.has_token
            call = Visit(site, request.path_params, request.query_params, has_token=has_token)
            frame |= {"waiting": inbox.count(call), "trouble": site.watcher.trouble}
            if isinstance(page := view(call), Response):
                return page
            return HTMLResponse(render(page.template, frame | page.values), page.status)
        except Exception as error:
            ours = _as_ours(error)
            # A broken config or file is the state of the project, and the page shows it.
            status = _status(ours) if _status(ours) in (404, 500) else 200
            return HTMLResponse(render("error", frame | {"error": ours}), status)

    return Route(path, show)


async def _fields(request: Request) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > files.MAX_BYTES:
            raise GateworkError("too-large", "That is past the limit of 1 MiB.", "Shorten it.")
    with contextlib.suppress(ValueError, RecursionError):
        found = json.loads(body or "{}")
        if isinstance(found, dict) and all(isinstance(value, str) for value in found.values()):
            return found
    raise GateworkError("usage", "The fields are not a JSON object of texts.", "Reload the page.")


def _action(site: Site, path: str, act: Callable[[Visit], Notice]) -> Route:
    async def take(request: Request) -> Response:
        try:
            fields = await _fields(request)
            # In a thread: closing may run the tests, and other pages must not wait for it.
            notice = await run_in_threadpool(
                lambda: act(Visit(site, request.path_params, fields, has_token=True))
            )
            status = 200
            if notice.tone == "bad":
                status = 422 if notice.faults else 409
        except Faulty as faulty:
            notice, status = faulty.notice, 422
        except Exception as error:
            ours = _as_ours(error)
            notice, status = actions.of_error(ours), _status(ours)
        return HTMLResponse(render("notice", {"notice": notice}), status)

    return Route(path, take, methods=["POST"])


def create(site: Site, port: int, token: str) -> Starlette:
    @contextlib.asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        site.events.start(site.watcher)
        yield

    # On the first start, compiling takes a third of a second. So it waits
    # until a page is on screen.
    compiling = threading.Thread(target=compile_all, daemon=True)

    async def events(request: Request) -> Response:
        if compiling.ident is None:
            compiling.start()
        return StreamingResponse(site.events.stream(), media_type="text/event-stream")

    routes = [
        Route("/events", events),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        *(_action(site, path, act) for path, act in _ACTIONS.items()),
        *(_page(site, path, view) for path, view in _PAGES.items()),
        _page(site, "/{rest:path}", pages.missing),
    ]
    return Starlette(routes=routes, middleware=[Middleware(Guard, port, token)], lifespan=lifespan)

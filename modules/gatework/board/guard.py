"""Who may reach the board, and what a browser may do with its pages."""

from __future__ import annotations

import secrets

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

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

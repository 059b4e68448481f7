"""The board's process: its socket, its token, and stopping cleanly."""

import asyncio
import errno
import secrets
import socket
import threading
import webbrowser
from pathlib import Path

import uvicorn

from gatework.board import app
from gatework.board.project_watcher import Watcher
from gatework.board.site import Site
from gatework.support.errors import GateworkError
from gatework.support.stamps import Progress
from gatework.work import sessions

_LOOPBACK = "127.0.0.1"


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"is refused: {error.strerror}"
        raise GateworkError(
            "port-busy", f"Port {port} {cause}.", "gatework board --port 0"
        ) from error


class Server(uvicorn.Server):
    def __init__(self, root: Path, port: int, progress: Progress) -> None:
        self._socket = _listen(port)
        self.port: int = self._socket.getsockname()[1]
        watcher, token = Watcher(root), secrets.token_urlsafe(24)
        self.site = Site(watcher, sessions.caller(watcher.look(progress)[0]))
        self.url = f"http://{_LOOPBACK}:{self.port}/?token={token}"
        made = app.create(self.site, self.port, token)
        super().__init__(uvicorn.Config(made, ws="none", proxy_headers=False, log_level="warning"))

    def serve_forever(self, *, open_browser: bool) -> None:
        if open_browser:  # A browser that is started this way may not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[self.url], daemon=True).start()
        self.run([self._socket])

    async def main_loop(self) -> None:
        """uvicorn's own looks for Ctrl-C ten times a second, which shows as CPU use."""
        while not await self.on_tick(0):
            await asyncio.sleep(0.5)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Open pages would hold their streams for ever. An action under way may finish."""
        self.site.events.stop()
        await super().shutdown(sockets)

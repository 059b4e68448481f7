"""Telling open pages that the project changed, as server-sent events."""

import asyncio
import contextlib
import threading
import time
from collections.abc import AsyncIterator

from gatework.board.project_watcher import Watcher


class EventStream:
    def __init__(self) -> None:
        # A page carries the version that it shows. A restarted board must not repeat one.
        self.version = time.time_ns()
        self._beat = asyncio.Event()
        self._stopped = False

    def start(self, watcher: Watcher) -> None:
        loop = asyncio.get_running_loop()

        def relay() -> None:
            with contextlib.suppress(RuntimeError):  # The loop has closed: the board is ending.
                while True:
                    watcher.wait()
                    loop.call_soon_threadsafe(self._changed)

        threading.Thread(target=relay, daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        self._changed()

    def _changed(self) -> None:
        self.version += 1
        self._beat.set()
        self._beat = asyncio.Event()

    async def stream(self) -> AsyncIterator[str]:
        while not self._stopped:
            beat = self._beat
            yield f"retry: 1000\ndata: {self.version}\n\n"
            await beat.wait()

"""Reading the project, and waiting without polling until it is worth reading again."""

import contextlib
import os
import queue
import threading
import time
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from gatework.config.project import Project
from gatework.service.opening import open_at
from gatework.support import layout
from gatework.support.stamps import Progress
from gatework.work import elsewhere, index, sessions
from gatework.work.index import Row

# Without a filter, our own reading would wake us.
_WRITES: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileDeletedEvent),
    *(events.FileMovedEvent, events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent),
]
_QUIET, _LONGEST_BURST = 0.05, 0.4  # seconds: one save is several events
_SESSION_CHECK = 3  # seconds: a client that is killed changes no file
_MOST_STRAYS = 32  # open items in the archive; each costs a thread


class Watcher(events.FileSystemEventHandler):
    def __init__(self, root: Path) -> None:
        self.root = root
        self.trouble = ""  # why some folder is not watched
        self._observer = Observer()
        self._changed: queue.SimpleQueue[Path] = queue.SimpleQueue()
        self._lock = threading.RLock()
        self._places: dict[Path, bool] = {}  # whether with all that is below
        self._watches: dict[Path, ObservedWatch] = {}
        self._strays: list[Path] = []
        self._live: tuple[Project, set[str]] | None = None
        self._observer.start()

    def look(self, progress: Progress = iter) -> tuple[Project, list[Row]]:
        """The project and its items as they are now. Any later change ends a `wait`."""
        with self._lock:
            config = self.root / (layout.config_folder(str(self.root)) or "config")
            self._watch(self._places | {config: True})  # A broken config must be seen mended.
            project = open_at(self.root)
            places = dict.fromkeys((config, project.active, project.runs, project.records), True)
            # The archive can hold more folders than the system will watch.
            places |= dict.fromkeys((project.archive, project.state / "sessions"), False)
            places |= {one.log.parent: False for one in elsewhere.drivers(project).values()}
            self._watch(places | dict.fromkeys(self._strays, True))
            rows = index.items(project, progress)
            unclosed = [row for row in rows if not row.is_closed]
            archive = f"{project.relative(project.archive)}/"
            strays = [(self.root / r.path).parent for r in unclosed if r.path.startswith(archive)]
            self._strays = strays[-_MOST_STRAYS:]
            self._watch(places | dict.fromkeys(self._strays, True))
            holders = {row.session for row in unclosed if row.session}
            self._live = project, {name for name in holders if sessions.is_live(project, name)}
            return project, rows

    def wait(self) -> set[Path]:
        """The paths of the next burst of changes; none if a session ended."""
        found: set[Path] = set()
        while not found:
            try:
                found.add(self._changed.get(timeout=_SESSION_CHECK))
            except queue.Empty:
                if self._lost_a_session():
                    return found
        deadline = time.monotonic() + _LONGEST_BURST
        with contextlib.suppress(queue.Empty):
            while time.monotonic() < deadline or not self._changed.empty():
                found.add(self._changed.get(timeout=_QUIET))
        with self._lock:  # A folder that was replaced, as by a branch switch, needs a new watch.
            for path in list(self._watches):
                if not found.isdisjoint((path, *path.parents)):
                    self._unwatch(path)
        return found

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for name in filter(None, (event.src_path, event.dest_path)):
            path = Path(os.fsdecode(name))
            if any(path.is_relative_to(p) or p.is_relative_to(path) for p in self._places):
                self._changed.put(path)

    def _lost_a_session(self) -> bool:
        if self._live is None:
            return False
        project, live = self._live
        gone = {name for name in live if not sessions.is_live(project, name)}
        live -= gone
        return bool(gone)

    def _watch(self, places: dict[Path, bool]) -> None:
        """Watch these, and the folders above them to see them come and go."""
        self._places, self.trouble = places, ""
        above = (up for path in places for up in path.parents if up.is_relative_to(self.root))
        wanted = dict.fromkeys(above, False) | places
        for path in self._watches.keys() - wanted.keys():
            self._unwatch(path)
        for path in sorted(wanted.keys() - self._watches.keys()):
            try:
                if path.is_dir():
                    self._watches[path] = self._observer.schedule(
                        self, str(path), recursive=wanted[path], event_filter=_WRITES
                    )
            except FileNotFoundError:
                continue  # The watch above it tells when it is back.
            except OSError as error:
                name = path.relative_to(self.root).as_posix()
                self.trouble = f"Changes in {name} go unnoticed: {error.strerror or error}."

    def _unwatch(self, path: Path) -> None:
        self._observer.unschedule(self._watches.pop(path))

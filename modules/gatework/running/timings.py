"""What earlier runs of a command showed of its speed and its tests. No verdict rests on it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gatework.config.project import Project
from gatework.running.results import NEW, RunResult, file_of
from gatework.support import cache
from gatework.support.hashing import fingerprint


class Timings(NamedTuple):
    seconds: float = 0  # of a whole run, or the least that one takes; 0 if that is not known
    by_file: Mapping[str, float] = {}
    runners: Sequence[str] | None = None  # those that reported; None until a whole run has ended
    failing_files: Sequence[str] = ()  # with the latest new failures

    @classmethod
    def of(cls, project: Project, command: str) -> "Timings":
        found = cache.load(str(project.root), f"timings/{fingerprint(command)}")
        return cls(*found) if isinstance(found, tuple) else cls()

    def save(self, project: Project, command: str) -> None:
        cache.save(str(project.root), f"timings/{fingerprint(command)}", tuple(self))

    def with_failures_of(self, run: RunResult) -> "Timings":
        return self._replace(failing_files=sorted(set(map(file_of, run.of_kind(NEW)))))

    def after(self, run: RunResult) -> "Timings":
        """A run that broke off, or ran no test, only shows how long the command takes at least."""
        if not (run.passed or (run.said_no and (run.ran or not self.by_file))):
            return self._replace(seconds=max(self.seconds, run.seconds))
        runners = sorted(set(run.runners.values()))
        return Timings(run.seconds, run.file_seconds, runners).with_failures_of(run)

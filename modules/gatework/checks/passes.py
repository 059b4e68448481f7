"""The stored passes of commands. A later failure on the same code ends a pass, whoever sees it.

The digest of the code misses ignored files and the environment, so only a run can tell that they
have changed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from gatework.config.project import Project
from gatework.support import cache, locks

_NAME = "passes"  # in the cache
_KEPT_FOR_A_JOB, _KEPT = 9, 500


class Pass(NamedTuple):
    job: str  # its key
    script: str
    paths: list[str]  # the part of the code that `digest` covers; empty for all of it
    digest: str
    at: float


class _Store(NamedTuple):
    passes: list[Pass]
    ended: list[float]  # when each of the latest passes to be ended had been made
    heard: list[str]  # the latest runs whose failure has been acted on


def _load(project: Project) -> _Store:
    stored = cache.load(str(project.root), _NAME)
    passes, ended, heard = stored if isinstance(stored, tuple) else ([], [], [])
    return _Store([Pass(*fields) for fields in passes], ended, heard)


@contextmanager
def _editing(project: Project) -> Iterator[_Store]:
    with locks.locked(project.state_path("passes.lock")):
        store = _load(project)
        yield store
        lists = (list(map(tuple, store.passes)), store.ended, store.heard)
        cache.save(str(project.root), _NAME, tuple(values[-_KEPT:] for values in lists))


def of_job(project: Project, key: str) -> list[Pass]:
    return [one for one in _load(project).passes if one.job == key]


def add(project: Project, new: Pass) -> None:
    with _editing(project) as store:
        own = [one for one in store.passes if one.job == new.job and one.digest != new.digest]
        others = [one for one in store.passes if one.job != new.job]
        store.passes[:] = [*others, *[*own, new][-_KEPT_FOR_A_JOB:]]


def end(
    project: Project,
    scripts: Iterable[str],
    digest_of: Callable[[tuple[str, ...]], str],
    run: str = "",
) -> None:
    """End the passes of these commands, for every item, on the code whose parts have those digests.

    A failure that is itself stored gives a name for its `run`, and then counts only once.
    """
    failing = set(scripts)
    with _editing(project) as store:
        if run in store.heard:
            return
        store.heard.extend(filter(None, [run]))
        for one in list(store.passes):
            if one.script in failing and one.digest == digest_of(tuple(one.paths)):
                store.passes.remove(one)
                store.ended.append(one.at)


def last_ended(project: Project) -> list[float]:
    """It changes whenever a pass is ended."""
    return _load(project).ended[-1:]

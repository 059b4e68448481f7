"""Evaluating `checks_pass` for a session in a process of its own, which says how far it has come.

Stop waits for that process only so long. It ends with its session, or when it is told to give way.
"""

import contextlib
import io
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gatework.checks import Context, Result
from gatework.checks.jobs import FILES
from gatework.checks.result import FAIL
from gatework.config.model import CHECKS_PASS, Table
from gatework.config.project import Project
from gatework.engine import gates
from gatework.git import tree
from gatework.running import runner
from gatework.service import change_checks, outcomes, unchecked
from gatework.service.outcomes import Outcome
from gatework.support import cache, files, layout, locks
from gatework.support.errors import GateworkError
from gatework.work import sessions

_WAITS = Result.pending("it has still to run")._replace(running=True)
_GRACE = 10  # seconds for a check to end by itself, once it is told to


class Progress(NamedTuple):
    outcomes: Sequence[Outcome] = ()
    code: str = ""  # once they are complete: the digest of the code that they are about
    process: int = 0
    fault: str = ""  # of gatework's own, which ended it

    @property
    def is_complete(self) -> bool:
        return bool(self.code)


class _OnlyValues(pickle.Unpickler):
    """A sandboxed agent can write the file, and a hook reads it outside the sandbox."""

    def find_class(self, module: str, name: str) -> type:
        found = getattr(sys.modules.get(module), name, None)
        if module.startswith("gatework.") and isinstance(found, type) and issubclass(found, tuple):
            return found
        raise pickle.UnpicklingError(name)


def _file(project: Project, session: str, ending: str) -> Path:
    return project.state_path("cache", sessions.cache_name(session, f"check.{ending}"))


def is_running(project: Project, session: str) -> bool:
    return locks.is_locked(_file(project, session, "lock"))


def progress(project: Project, session: str) -> Progress:
    stored = cache.load(str(project.root), sessions.cache_name(session, "check.progress"))
    with contextlib.suppress(pickle.UnpicklingError, TypeError):
        found = _OnlyValues(io.BytesIO(stored)).load() if isinstance(stored, bytes) else None
        return found if isinstance(found, Progress) else Progress()
    return Progress()


def follow(project: Project, session: str, is_enough: Callable[[Progress], bool]) -> Progress:
    """Wait for its end, or until `is_enough`."""
    seen, found = None, Progress()
    while True:
        is_over = not is_running(project, session)
        if (now := layout.signature(str(_file(project, session, "progress")))) != seen:
            seen, found = now, progress(project, session)
        if is_over or found.is_complete or is_enough(found):
            return found
        time.sleep(0.02)


def end(project: Project, session: str) -> None:
    """At the return, none of its commands runs any more."""
    if is_running(project, session):
        _file(project, session, "stop").touch()
        with (
            contextlib.suppress(GateworkError),
            locks.locked(_file(project, session, "lock"), 2 * _GRACE),
        ):
            pass
    files.remove(_file(project, session, "progress"))


def begin(ctx: Context) -> None:
    project, session = ctx.project, str(ctx.caller.session)
    end(project, session)
    files.remove(_file(project, session, "stop"))
    ctx.stop = sessions.end_of(project, ctx.caller)
    runner.detach(_file(project, session, "lock"), partial(_work, ctx))


def digest_of(project: Project, code: tree.Tree) -> str:
    return tree.digest(code.without(tree.byproducts(project)))


class _Steps:
    """Lets each evaluation make one check, so that there is a report between any two."""

    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx
        self.results: dict[int, Result] = {}  # by the gate's `id`
        self.waiting: list[Table] = []
        self.chosen: Table | None = None
        self.is_in_a_check = False

    def __call__(self, gate: Table, check: Callable[[], Result]) -> Result:
        key = id(gate)
        if self.is_in_a_check:  # It builds on this one.
            return check()
        if gate is self.chosen or (gate["check"] == "changed" and key not in self.results):
            self.ctx.only_nearest = gate["check"] == "tests" and key not in self.results
            self.is_in_a_check, self.chosen = True, None if gate is self.chosen else self.chosen
            found = check()
            is_cut_short = found.running and not self.ctx.only_nearest
            self.results[key] = Result.pending("its run was ended") if is_cut_short else found
            self.is_in_a_check = False
        if (found := self.results.get(key, _WAITS)).running:
            self.waiting.append(gate)
        return found

    def choose(self) -> bool:
        """In the order of the gates, since one may need what another makes. But other suites'
        nearest tests, and commands on `{files}`, need not wait for a whole suite.
        """
        waiting, self.waiting = self.waiting, []
        unbegun = next((gate for gate in waiting if id(gate) not in self.results), None)
        if unbegun and (unbegun["check"] == "tests" or FILES in unbegun.get("run", "")):
            waiting = [unbegun]
        self.chosen = next(iter(waiting), None)
        return self.chosen is not None


class _Work:
    def __init__(self, ctx: Context) -> None:
        self.ctx, self.project, self.session = ctx, ctx.project, str(ctx.caller.session)
        self.judged: dict[int, Outcome] = {}  # by the result's `id`

    def publish(self, found: Progress) -> None:
        data = pickle.dumps(found._replace(process=os.getpid()))
        cache.save(
            str(self.project.root), sessions.cache_name(self.session, "check.progress"), data
        )

    def outcomes(self, lines: Sequence[gates.Line], *, with_base: bool) -> list[Outcome]:
        """To run a failed command without the change takes time, so that is done once."""
        found = []
        for line in lines:
            if with_base and line.found.ran and id(line.found) not in self.judged:
                self.judged[id(line.found)] = outcomes.of(
                    line, partial(change_checks.at_base, self.ctx)
                )
            one = self.judged.get(id(line.found)) or outcomes.of(line)
            found.append(one._replace(line=line._replace(found=line.found._replace(request=None))))
        return found

    def was_edited_by_others(self, before: tree.Tree) -> bool:
        """While the turn lasts, a change is the checks' own doing, as a formatter's is."""
        made, now = tree.byproducts(self.project), self.ctx.tree()
        change = sessions.state_of(self.project, self.session).unchecked
        is_left = bool(change and change.is_left)
        return is_left and before.without(made) != now.without(made)

    def evaluate(self) -> None:
        ctx = self.ctx
        ctx.schedule = steps = _Steps(ctx)
        while True:
            before = ctx.tree()
            lines = (report := gates.evaluate(ctx, [CHECKS_PASS], asking=False)).lines
            if ctx.stop() or self.was_edited_by_others(before):
                return self.publish(Progress())
            if any(
                line.found.result == FAIL and id(line.found) not in self.judged for line in lines
            ):
                self.publish(Progress(self.outcomes(lines, with_base=False)))
            found = self.outcomes(lines, with_base=True)
            is_complete = not steps.choose() and not ctx.stop()
            self.publish(
                Progress(found, digest_of(self.project, ctx.tree()) if is_complete else "")
            )
            if is_complete:
                return unchecked.note_checked(self.project, report)


def _work(ctx: Context) -> None:
    work, must_end = _Work(ctx), threading.Event()
    stop_file, has_ended = _file(ctx.project, work.session, "stop"), ctx.stop

    def watch() -> None:
        while not (stop_file.exists() or has_ended()):
            time.sleep(0.05)
        must_end.set()
        time.sleep(_GRACE)  # A plug-in's check may never look.
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    ctx.stop = must_end.is_set
    try:
        work.evaluate()
    except Exception as error:  # Nobody sees what this process prints.
        work.publish(Progress(fault=getattr(error, "message", f"{type(error).__name__}: {error}")))

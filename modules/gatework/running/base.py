"""How a job goes without the change: by a stored result, or else by a run in a scratch copy."""

from collections.abc import Callable, Collection
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gatework.config.project import Project
from gatework.git import file_kinds, tree
from gatework.git.versions import NEW, OLD, Versions
from gatework.running import execution, result_store
from gatework.running.result_store import Job
from gatework.running.results import RunResult, body_of, file_of, name_of
from gatework.running.runners.interface import Case
from gatework.running.suites import Tests
from gatework.support.errors import GateworkError
from gatework.support.hashing import fingerprint

if TYPE_CHECKING:
    from gatework.running.scratch import Scratch


class Base(ExitStack):
    """Use it in a `with`, which removes the copy. None for a result: the base cannot be run."""

    def __init__(
        self, project: Project, job: Job, code: tree.Tree, stop: Callable[[], bool]
    ) -> None:
        super().__init__()
        self._project, self._job, self._code, self._stop = project, job, code, stop
        self._versions = Versions(project, code, job.change) if job.change else None
        self._is_broken = False

    @property
    def is_the_code_itself(self) -> bool:
        """Whether nothing was changed."""
        versions = self._versions
        return versions is not None and not (versions.paths or versions.nested_paths)

    def has_changed(self, path: str) -> bool:
        return self._versions is not None and path in self._versions.paths

    def has_edited(self, test: str) -> bool:
        """Whether the change added or edited that test. In doubt, an edit to its file counts."""
        if not self._versions or not self.has_changed(file := file_of(test)):
            return False
        try:
            old, new = (body_of(self._versions.text(file, v), name_of(test)) for v in (OLD, NEW))
        except GateworkError:
            return True
        return old is None or old != new

    @cached_property
    def _digest(self) -> str | None:
        if not self._versions or self._versions.nested_paths:
            return None
        now = self._code.without(tree.byproducts(self._project))
        old = tree.Tree(self._versions.old_form_of(now), frozenset())
        return tree.digest(old.without({}, self._job.paths))

    @cached_property
    def stored(self) -> RunResult | None:
        """A whole run in the checkout, from when that had the base's code."""
        job = self._job._replace(about="")
        found = result_store.find(self._project, job, self._digest) if self._digest else None
        return found if found and (found.passed or found.said_no) else None

    def of_tests(self, tests: Collection[str], attempt: int = 0) -> RunResult | None:
        part = [sorted(tests), attempt]
        return self._run(part, lambda job, root: self._tests(job, root).only(tests))

    def whole(self, left_out: Collection[Case] = ()) -> RunResult | None:
        if self.stored and not left_out:
            return self.stored
        if self._job.suite is None:
            return self._run([], lambda job, root: execution.execute(job, root, stop=self._stop))
        cases = sorted(left_out)
        return self._run(cases, lambda job, root: self._tests(job, root).whole(cases))

    def _tests(self, job: Job, root: Path) -> Tests:
        assert self._versions
        return Tests(job, root, self._versions.files[OLD], self._stop)

    def _checkpoint(self) -> None:
        if self._stop():
            raise TimeoutError

    @cached_property
    def _copy(self) -> "Scratch":
        from gatework.running import scratch  # Slow to import, and needed only after a failure.

        assert self._versions
        commands = [self._job.script, self._project.config.settings.test_command]
        return self.enter_context(scratch.made(self._versions, commands, self._checkpoint))

    def _run(self, part: object, how: Callable[[Job, Path], RunResult]) -> RunResult | None:
        from gatework.running import scratch

        versions, digest = self._versions, self._digest
        if not versions or not digest or self._is_broken:
            return None
        files = [path for path in self._job.files if path in versions.files[OLD]]
        if self._job.files and not files:
            return None
        job = self._job._replace(files=files, in_workspace=True)
        is_test = file_kinds.of(self._project).is_test_side
        code = [path for path in versions.paths if not is_test(path)]
        job = job._replace(
            about=fingerprint([job.about, part, scratch.import_roots(versions, code)])
        )
        if found := result_store.find(self._project, job, digest):
            return found
        if self._stop():
            return None
        try:
            self._copy.arrange(versions.paths, {})
            found = self._copy.run(job, code, how)
        except (OSError, GateworkError):
            self._is_broken = True
            return None
        if not (found.passed or found.said_no):
            return None
        result_store.add(self._project, job, found._replace(digest=digest))
        return found

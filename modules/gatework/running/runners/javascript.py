"""How the runners that Node starts are reached: through NODE_OPTIONS."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

from gatework.running.runners.events import INSIDE
from gatework.running.runners.interface import SKIPPED, Case, ReportRequest, Runner

TEST_FILES = r"((^|/)(tests?|__tests__|spec)/.*|(^|[/._-])(test|spec))\.[cm]?[jt]sx?$"
PROGRESS_REPORTER = (INSIDE / "progress_reporter.cjs").as_posix()


def with_options(env: Mapping[str, str], *options: str) -> dict[str, str]:
    given = env.get("NODE_OPTIONS", "")
    return {"NODE_OPTIONS": " ".join([given, *(o for o in options if o not in given)]).strip()}


def literally(text: str) -> str:
    """A regular expression of JavaScript's that matches just that text."""
    return re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", text)


class InNode(Runner):
    test_files = TEST_FILES
    can_leave_out = True

    def variables(self, request: ReportRequest, env: Mapping[str, str]) -> dict[str, str]:
        preload = json.dumps(str(INSIDE / "add_arguments.cjs"), ensure_ascii=False)
        folder = f"--conditions=gatework-{os.fsencode(request.folder).hex()}"  # See events.cjs.
        return with_options(env, f"--require {preload}", folder)


class ByTitle(InNode):
    """A runner that chooses its tests by a pattern for their titles, whatever their file."""

    def choosing(self, request: ReportRequest) -> list[str]:
        """Its arguments for the request. They replace its own option to stop at a failure."""
        own = (case for case in request.left_out if case.runner == self.name and case.names)
        titles = "|".join(literally(" ".join(case.names)) for case in own)
        pattern = rf"^(?!\s*(?:{titles})$)" if titles else ""
        pattern += rf"[\s\S]*(?:{'|'.join(map(literally, request.only))})" if request.only else ""
        words = [
            f"--bail={int(request.may_bail)}",
            *([f"--testNamePattern={pattern}"] if pattern else []),
        ]
        return [*words, "--passWithNoTests"] if request.only_files else words

    def files_left_out(self, request: ReportRequest) -> list[str]:
        own = (case for case in request.left_out if case.runner == self.name and not case.names)
        return [(request.root / case.file).as_posix() for case in own]

    def shadowed(self, left_out: Case, root: Path, reported: Mapping[str, str]) -> set[str]:
        title = " ".join(left_out.names)
        is_shared = any(
            " ".join(test.split("::")[1:]) == title and test != left_out.test
            for test, outcome in reported.items()
            if outcome == SKIPPED
        )
        return set(left_out.names[-1:]) if is_shared else set()

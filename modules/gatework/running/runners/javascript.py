"""How the runners that Node starts are reached: through NODE_OPTIONS."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from gatework.running.runners.interface import SKIPPED, Case, ReportRequest, Runner

HERE = Path(__file__).parent


def with_options(env: Mapping[str, str], *options: str) -> dict[str, str]:
    given = env.get("NODE_OPTIONS", "")
    return {"NODE_OPTIONS": " ".join([given, *options]).strip()}


def with_arguments(env: Mapping[str, str], program: str, *arguments: str) -> dict[str, str]:
    """Have that program get more arguments. In them, `{report}` is the file for its report."""
    preload = f"--require {json.dumps(str(HERE / 'add_arguments.cjs'), ensure_ascii=False)}"
    options = {} if preload in env.get("NODE_OPTIONS", "") else with_options(env, preload)
    return options | {f"GATEWORK_ARGUMENTS_{program}": json.dumps(arguments)}


def literally(text: str) -> str:
    """A regular expression of JavaScript's that matches just that text."""
    return re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", text)


class ByTitle(Runner):
    """A runner that chooses its tests by a pattern for their titles, whatever their file."""

    can_leave_out = loads_files_alone = True

    def choosing(self, request: ReportRequest) -> list[str]:
        """Its arguments for the request. With them, it does not stop at a failure either."""
        own = (case for case in request.left_out if case.runner == self.name and case.names)
        titles = "|".join(literally(" ".join(case.names)) for case in own)
        pattern = rf"^(?!\s*(?:{titles})$)" if titles else ""
        pattern += rf"[\s\S]*(?:{'|'.join(map(literally, request.only))})" if request.only else ""
        return ["--bail=0", *([f"--testNamePattern={pattern}"] if pattern else [])]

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

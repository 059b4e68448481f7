"""How a runner that takes no options from a variable is reached: by a script before it on PATH.

`python -m` is what that script starts for `PROGRAM test`.
"""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path

from gatework.running.runners import events
from gatework.running.runners.interface import FAILED, Case, ReportRequest, Runner
from gatework.support import shell


def in_front_of(
    program: str, first: str, request: ReportRequest, env: Mapping[str, str]
) -> dict[str, str]:
    """Have a line of shell run first. The program is then the next of its name on PATH."""
    folder, path = request.folder / "bin", env.get("PATH", "").split(os.pathsep)
    if os.name == "nt" or not shutil.which(program, path=env.get("PATH")):
        return {}
    folder.mkdir(exist_ok=True)
    ours = shlex.quote(f":{folder}:")
    without_us = f"p=:$PATH:; p=${{p%%{ours}*}}:${{p#*{ours}}}; p=${{p#:}}; PATH=${{p%:}}"
    (folder / program).write_text(
        f'#!/bin/sh\n{without_us}\n{first}\nexec {program} "$@"\n', "utf-8"
    )
    (folder / program).chmod(0o755)
    return {"PATH": os.pathsep.join(dict.fromkeys([str(folder), *path]))}


class Wrapped(Runner):
    """It is run by `wrap`, which reads its output as that comes."""

    can_leave_out = True

    def variables(self, request: ReportRequest, env: Mapping[str, str]) -> dict[str, str]:
        wrapper = shlex.join(
            [sys.executable, "-E", "-P", "-m", __name__, self.name, str(request.folder)]
        )
        first = f'case "$1 $2" in "test "* | +*" test") exec {wrapper} "$@";; esac'
        return in_front_of(self.name, first, request, env)

    def wrap(self, words: list[str], run: "WrappedRun") -> None:
        """Run it with those arguments and the request's, print what it would have, and report."""
        raise NotImplementedError


class WrappedRun:
    """These runners cannot leave out one test alone. So it runs, and its failure is expected."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.asked = folder, events.Asked.read(folder)
        self.exit_code = 0
        self.failures: list[bool] = []  # for each, whether it was expected

    def lines_of(self, *command: str, with_errors: bool = False) -> Iterator[str]:
        errors = subprocess.STDOUT if with_errors else None
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, encoding="utf-8", errors="replace"
        ) as process:
            yield from process.stdout or ()
        self.exit_code = process.returncode if process.returncode >= 0 else 128 - process.returncode

    def report(self, case: Case) -> None:
        events.append(self.folder, case)
        if case.outcome == FAILED:
            self.failures.append([case.runner, case.file, *case.names] in self.asked.left_out)

    def fails_otherwise(self) -> None:
        """In a way that no test accounts for, or that kept tests from running."""
        self.failures.append(False)


def _main(name: str, folder: str, *words: str) -> int:
    sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)  # type: ignore[union-attr]
    os.environ.pop(events.FOLDER_VARIABLE, None)  # A runner that a test starts is no part of this.
    run = WrappedRun(Path(folder))
    import_module(f"{__package__}.{name}").RUNNER.wrap(list(words), run)
    is_expected = run.failures and all(run.failures) and not shell.was_killed(run.exit_code)
    return 0 if is_expected else run.exit_code


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))

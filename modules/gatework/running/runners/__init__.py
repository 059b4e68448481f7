"""The test runners that gatework knows. Each has one module here, and a name in NAMES.

Nothing outside this package knows how a runner is recognised, asked for a report, or read.
"""

import re
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path

from gatework.running.runners import events, launchers, signs
from gatework.running.runners.interface import ReportRequest, Runner

# Of those whose signs a project has, the first wins.
NAMES = ("cargo", "go", "unittest", "pytest", "jest", "vitest", "mocha", "node", "other")


def named(name: str) -> Runner:
    runner: Runner = import_module(f"{__name__}.{name if name in NAMES else 'other'}").RUNNER
    return runner


def every() -> list[Runner]:
    return list(map(named, NAMES))


def usual_commands(folder: Path) -> dict[str, str]:
    """The commands that a package's own files show to run its tests, by the program's name.

    A `make test` or a `just test` is taken to run all of them.
    """
    launcher = next((one for one in launchers.ALL if signs.has_all(folder, one.signs)), None)
    found = {launcher.program: f"{launcher.program} test"} if launcher else {}
    if launcher and launcher.runs_any_language:
        return found
    by_files = {
        r.test_files: r for r in reversed(every()) if r.usual_command and r.is_used_in(folder)
    }
    shown = (runner for runner in every() if runner in by_files.values())
    return found | {runner.name: runner.command(folder) for runner in shown}


def likely_command(root: Path) -> str | None:
    return next(iter(usual_commands(root).values()), None)


def _says(output: str, patterns: Iterable[str]) -> bool:
    return any(one and re.search(one, output, re.IGNORECASE | re.MULTILINE) for one in patterns)


def ran_nothing(output: str) -> bool:
    """Whether some runner says that it ran no test, and none says that it ran one."""
    ran_none = _says(output, (runner.ran_none for runner in every()))
    return ran_none and not _says(output, (runner.ran_some for runner in every()))


def stopped_early(output: str) -> bool:
    return _says(output, (runner.stopped_early for runner in every()))


def rejected_request(output: str) -> bool:
    return _says(output, (runner.rejected_request for runner in every()))


def asking_for_reports(request: ReportRequest, env: Mapping[str, str]) -> dict[str, str]:
    """`env` with every runner's variables, since a command may start any of them."""
    given = {runner.name: words for runner in every() if (words := runner.arguments(request))}
    events.write_request(request, given)
    asking = {**env, **launchers.WITHOUT_CACHES, events.FOLDER_VARIABLE: str(request.folder)}
    for runner in every():
        asking |= runner.variables(request, asking)
    return asking

"""The test runners that gatework knows. Each has one module here, and a name in NAMES.

Nothing outside this package knows how a runner is recognised, asked for a report, or read.
"""

import re
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from gatework.running.runners import launchers
from gatework.running.runners.interface import ReportRequest, Runner, Sign

# Of those whose signs a project has, the first wins.
NAMES = ("cargo", "go", "pytest", "jest", "vitest", "node", "other")


def named(name: str) -> Runner:
    runner: Runner = import_module(f"{__name__}.{name if name in NAMES else 'other'}").RUNNER
    return runner


def every() -> list[Runner]:
    return list(map(named, NAMES))


def _has(root: Path, sign: Sign) -> bool:
    texts = (
        file.read_text("utf-8-sig", "replace") for file in root.glob(sign.glob) if file.is_file()
    )
    return any(re.search(sign.holds, text, re.MULTILINE) for text in texts)


def likely_command(root: Path) -> str | None:
    """The command that a project's own files show to run its tests."""
    for launcher in launchers.ALL:
        if launcher.signs and all(_has(root, sign) for sign in launcher.signs):
            return f"{launcher.program} test"
    shown = (runner for runner in every() if any(_has(root, sign) for sign in runner.signs))
    return next((runner.command(root) for runner in shown), None)


def ran_nothing(output: str) -> bool:
    """Whether some runner says that it ran no test, and none says that it ran one."""

    def says(pattern: str) -> bool:
        return re.search(pattern, output, re.IGNORECASE | re.MULTILINE) is not None

    runners = every()
    return any(says(r.ran_none) for r in runners) and not any(says(r.ran_some) for r in runners)


def asking_for_reports(request: ReportRequest, env: Mapping[str, str]) -> dict[str, str]:
    """`env` with every runner's variables, since a command may start any of them."""
    asking = {**env, "GATEWORK_REPORTS": str(request.folder)}
    for runner in every():
        asking |= runner.variables(request, asking)
    return asking

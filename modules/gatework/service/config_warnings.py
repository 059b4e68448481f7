"""What is sound in the config, and still may not be what its author meant."""

from collections.abc import Iterator

from gatework.checks import jobs
from gatework.checks.commands import COMMAND_CHECKS
from gatework.config.model import CHECKS_PASS, Table
from gatework.config.project import Project
from gatework.git import tree
from gatework.running.results import file_of
from gatework.support import prose


def _own_checks(gate: object) -> Iterator[Table]:
    """The gate's own, and those that are written inside it."""
    if isinstance(gate, dict):
        yield from [gate] if "check" in gate else []
        for key in ("all", "any", "not", "when"):
            yield from _own_checks(gate.get(key))
    for part in gate if isinstance(gate, list) else ():
        yield from _own_checks(part)


def _of_check(project: Project, check: Table, files: list[str]) -> Iterator[str]:
    cwd = check.get("cwd", ".") if check["check"] in COMMAND_CHECKS else "."
    if not (project.root / cwd).is_dir():
        yield f"its cwd, {cwd}, is no folder"
    elif check["check"] == "changed" or jobs.FILES in str(check.get("run")):
        paths = check.get("paths", [])
        if unmatched := [path for path in paths if not jobs.candidates([path], cwd, files)]:
            where = f" in {cwd}" if jobs.folder_of(cwd) else ""
            yield f"no file{where} matches {prose.some(unmatched)} yet; paths start at the root"


def of(project: Project) -> Iterator[str]:
    config, files = project.config, list(tree.read(project).files)
    for name, gate in config.gates.items():
        for check in _own_checks(gate):
            yield from (f"gate '{name}': {text}" for text in _of_check(project, check, files))
    inside = {check["check"] for check in config.checks_inside(CHECKS_PASS)}
    settings = config.settings
    if settings.test_command and "tests" not in inside:
        yield f"test_command is set, but {CHECKS_PASS} does not name tests_pass"
    can_prove = "proof" in config.targets["check"] and config.has_tests
    if can_prove and settings.prove != "off" and "proof" not in inside:
        yield f"`prove` is {settings.prove}, but {CHECKS_PASS} does not name change_proven"
    if gone := sorted(set(map(file_of, settings.quarantine)) - set(files)):
        yield f"the quarantine has tests of {prose.some(gone)}, which is no file"

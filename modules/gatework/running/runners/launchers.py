"""The programs that stand between a test command and its runner, such as make and uv."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gatework.running.runners.signs import Sign


class Launcher(NamedTuple):
    program: str
    files: Sequence[str] = ()  # in which a project says what `test` means
    signs: Sequence[Sign] = ()  # with all of these, the project's tests are `PROGRAM test`
    not_found: str = ""  # a regular expression for its line about a program that it cannot find
    names_it_above: bool = False  # the line before that one names the program
    runs_any_language: bool = False


_TEST_SCRIPT = Sign("package.json", r'"test"\s*:\s*"(?![^\n]*no test specified)')
# Of those whose signs a project has, the first wins.
ALL = (
    Launcher(
        "just",
        ("justfile", "Justfile", ".justfile"),
        [Sign("[Jj]ustfile", r"^@?test( [^:\n]*)?:(?!=)")],
        runs_any_language=True,
    ),
    Launcher(
        "make",
        ("Makefile", "makefile", "GNUmakefile"),
        [Sign("[Mm]akefile", r"^test\s*:(?!=)")],
        r"g?make(\[\d+\])?: \*\*\* .* Error 12[67]",
        names_it_above=True,
        runs_any_language=True,
    ),
    Launcher(
        "pnpm",
        ["package.json"],
        [_TEST_SCRIPT, Sign("pnpm-lock.yaml")],
        r'\W*ERR_PNPM_\w+\W+Command "\S+" not found',
    ),
    Launcher("yarn", ["package.json"], [_TEST_SCRIPT, Sign("yarn.lock")]),
    Launcher("npm", ["package.json"], [_TEST_SCRIPT]),
    Launcher("bun", ["package.json"]),
    Launcher("tox", ["tox.ini"]),
    Launcher("nox", ["noxfile.py"]),
    Launcher("python", not_found=r".*python[\d.]*(\.exe)?: No module named \S+"),
    Launcher("uv", not_found=r"error: Failed to spawn: \S+"),
    Launcher("poetry", not_found=r"Command not found: \S+"),
    Launcher("git", not_found=r"git: '\S+' is not a git command\..*"),
)
# A result from a cache names no test, and a run of some tests must not be kept as a pass.
WITHOUT_CACHES = {
    "TURBO_CACHE": "local:,remote:",
    "NX_SKIP_NX_CACHE": "true",
    "WIREIT_CACHE": "none",
}


def missing_program(output: Sequence[str]) -> str | None:
    """The line that names it. Unlike bash, these have no exit code for a missing program."""
    for number, line in enumerate(output):
        for launcher in ALL:
            if launcher.not_found and re.fullmatch(launcher.not_found, line):
                return output[max(0, number - launcher.names_it_above)]
    return None

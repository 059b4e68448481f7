"""pytest."""

import contextlib
import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from gatework.running.runners import python
from gatework.running.runners.interface import NO_TEST, PLANTED, Case, ReportRequest
from gatework.running.runners.signs import Sign, python_launcher

_KEYWORD = r"(?!(and|or|not)$)[\w:+.\\/-]+"  # what `-k` takes as one word
_MOST_KEYWORDS = 500
_ROOM_FOR_OPTIONS = 25_000 if os.name == "nt" else 100_000  # characters; they are one variable
_INSIDE_A_PACKAGE = ("*/tests/test_*.py", "src/*/tests/test_*.py")
CONFIG = (
    *map(Sign, ("pytest.ini", "conftest.py", "test*/conftest.py")),
    *(Sign(file, "pytest") for file in ("pyproject.toml", "tox.ini", "setup.cfg")),
)


def _selecting(names: Sequence[str]) -> list[str]:
    words = [name for name in names if re.fullmatch(_KEYWORD, name)]
    if not names or "" in names or len(words) > _MOST_KEYWORDS:
        return []
    return ["-k", " or ".join(words) or NO_TEST]


def _leaving_out(case: Case, root: Path) -> str:
    if not case.names:
        return f"--ignore={root / case.file}"
    return "--deselect=" + "::".join([case.address or case.file, *case.names])


def _all_but(request: ReportRequest) -> list[str]:
    """To name the chosen files would add them to those that the command names."""
    chosen = [PurePosixPath(file) for file in request.only_files]
    kept = {str(way) for file in chosen for way in (file, *file.parents)}
    others, seen = set(), set[str]()
    for file in request.files if chosen else ():
        if (folder := file.rpartition("/")[0] or ".") in seen or not file.endswith(".py"):
            continue
        if folder not in kept:
            seen.add(folder)
        while folder not in kept:
            file, folder = folder, folder.rpartition("/")[0] or "."
        if not file.endswith(("__init__.py", "conftest.py")):
            others.add(file)
    options = [f"--ignore={request.root / other}" for other in sorted(others - kept)]
    return options if sum(map(len, options)) < _ROOM_FOR_OPTIONS else []


class Pytest(python.InPython):
    name = usual_command = "pytest"
    signs = (*CONFIG, *map(Sign, ("test*/test_*.py", "test_*.py", *_INSIDE_A_PACKAGE)))
    ran_none = r"\bcollected 0 item|\bno tests ran|^\W*\d+ (skipped|deselected)\b"
    ran_some = r"\b[1-9]\d* passed\b"
    stopped_early = r"!.*\bstopping after \d+ failures"
    rejected_request = r"unrecognized arguments:.* --junitxml=|importing plugin .gatework_pytest"
    failing_test = f"\n\ndef test_{PLANTED}():\n    assert 1 == 2\n{python.PLANTED_CLASS}"

    def command(self, root: Path) -> str:
        """`python -m` also finds a package that is not installed, if that Python has pytest."""
        if launcher := python_launcher(root):
            return f"{launcher}pytest"
        folders = {os.path.dirname(shutil.which(name) or name) for name in ("python", "pytest")}
        return "python -m pytest" if len(folders) == 1 and all(folders) else "pytest"

    def variables(self, request: ReportRequest, env: Mapping[str, str]) -> dict[str, str]:
        options = [f"--junitxml={request.folder}/pytest.xml"]
        options += ["--continue-on-collection-errors", f"--maxfail={3 if request.may_bail else 0}"]
        options += (*_selecting(request.only), *_all_but(request))
        own = (case for case in request.left_out if case.runner == self.name)
        options += (_leaving_out(case, request.root) for case in own)
        given = f"{env.get('PYTEST_ADDOPTS', '')} {shlex.join(options)}"
        return super().variables(request, env) | {"PYTEST_ADDOPTS": given}

    def shadowed(self, left_out: Case, root: Path, reported: Mapping[str, str]) -> set[str]:
        """`--deselect` goes by the start of a name: with test_add goes test_add_twice."""
        with contextlib.suppress(OSError, IndexError):
            text = (root / left_out.file).read_text("utf-8", "replace")
            return set(re.findall(rf"\b{re.escape(left_out.names[-1])}\w+", text))
        return set()


RUNNER = Pytest()

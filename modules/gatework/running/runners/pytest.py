"""pytest."""

import os
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from gatework.running.runners.interface import PLANTED, ReportRequest, Runner, Sign


class Pytest(Runner):
    name = "pytest"
    signs = (
        Sign("pytest.ini"),
        *(Sign(file, "pytest") for file in ("pyproject.toml", "tox.ini", "setup.cfg")),
        *map(Sign, ("conftest.py", "test*/test_*.py", "test_*.py")),
    )
    ran_none = r"\bcollected 0 item|\bno tests ran|^\W*\d+ (skipped|deselected)\b"
    ran_some = r"\b[1-9]\d* passed\b"
    failing_test = f"""

import unittest as _unittest


def test_{PLANTED}():
    assert 1 == 2


class Test_{PLANTED}(_unittest.TestCase):
    def test_{PLANTED}(self):
        self.assertEqual(1, 2)
"""

    def command(self, root: Path) -> str:
        """`python -m` also finds a package that is not installed, if that Python has pytest."""
        for tool in ("uv", "poetry"):
            if (root / f"{tool}.lock").exists():
                return f"{tool} run pytest"
        folders = {os.path.dirname(shutil.which(name) or name) for name in ("python", "pytest")}
        return "python -m pytest" if len(folders) == 1 and all(folders) else "pytest"

    def variables(self, request: ReportRequest, env: Mapping[str, str]) -> dict[str, str]:
        options = [f"--junitxml={request.folder}/pytest.xml"]
        options += ["--continue-on-collection-errors", "--maxfail=0"]
        options += ["-k", " or ".join(request.only)] if request.only else []
        return {"PYTEST_ADDOPTS": f"{env.get('PYTEST_ADDOPTS', '')} {shlex.join(options)}"}


RUNNER = Pytest()

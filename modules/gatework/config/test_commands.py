"""The command that a project's own files show to run its tests."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path

# A file, what it must hold, and the command that this suggests. The first that fits wins.
_SIGNS = (
    ("[Jj]ustfile", r"^@?test( [^:\n]*)?:(?!=)", "just test"),
    ("[Mm]akefile", r"^test\s*:(?!=)", "make test"),
    ("package.json", r'"test"\s*:\s*"(?![^\n]*no test specified)', "npm test"),
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    ("pytest.ini", "", "pytest"),
    *((name, "pytest", "pytest") for name in ("pyproject.toml", "tox.ini", "setup.cfg")),
    *((name, "", "pytest") for name in ("conftest.py", "test*/test_*.py", "test_*.py")),
)
# With this lock file, that program runs the project's commands.
_RUNNERS = {
    "pytest": {"uv.lock": "uv run pytest", "poetry.lock": "poetry run pytest"},
    "npm test": {"pnpm-lock.yaml": "pnpm test", "yarn.lock": "yarn test"},
}


def _pytest() -> str:
    """`python -m` also finds a package that is not installed, if that Python has pytest."""
    folders = {os.path.dirname(shutil.which(name) or name) for name in ("python", "pytest")}
    return "python -m pytest" if len(folders) == 1 and all(folders) else "pytest"


def likely(root: Path) -> str | None:
    for pattern, sign, command in _SIGNS:
        texts = (
            file.read_text("utf-8-sig", "replace") for file in root.glob(pattern) if file.is_file()
        )
        if any(re.search(sign, text, re.MULTILINE) for text in texts):
            runners = _RUNNERS.get(command, {}).items()
            usual = _pytest() if command == "pytest" else command
            return next((other for lock, other in runners if (root / lock).exists()), usual)
    return None

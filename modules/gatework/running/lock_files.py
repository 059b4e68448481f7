"""What must be installed where a workspace asks for other packages than the checkout has."""

from __future__ import annotations

import contextlib
import shlex
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import NamedTuple

# None of these changes its lock file. uv's keeps the extras that the person has installed.
_INSTALLS = {
    "package-lock.json": "npm ci --no-audit --no-fund",
    "npm-shrinkwrap.json": "npm ci --no-audit --no-fund",
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "uv.lock": "uv sync --frozen --inexact --all-packages",
    "poetry.lock": "poetry install --no-interaction",
    "Pipfile.lock": "pipenv sync --dev",
}
_PYTHON_LOCKS = ("uv.lock", "poetry.lock", "Pipfile.lock")
_REQUIREMENTS = ("*requirements*.txt", "requirements/*.txt")
_SAMPLES = {"examples", "fixtures", "__fixtures__", "testdata"}
# An environment that uv has made has no pip.
_PIP = """\
python=$(ls .venv/bin/python venv/bin/python 2>/dev/null | head -1); python=${python:-python3}
if "$python" -m pip --version >/dev/null 2>&1; then "$python" -m pip install --quiet "$@"
else uv pip install --python "$python" "$@"; fi"""


class Install(NamedTuple):
    file: str  # the one that asks for it, from the top of the checkout
    folder: PurePosixPath
    program: str
    script: str


def _requirements(content: bytes) -> set[str]:
    """Of a pyproject.toml, whatever their group."""
    with contextlib.suppress(ValueError, AttributeError, TypeError):
        values = tomllib.loads(content.decode("utf-8-sig"))
        project = values.get("project", {})
        groups = [project.get("dependencies", []), *values.get("dependency-groups", {}).values()]
        groups += project.get("optional-dependencies", {}).values()
        return {one for group in groups for one in group if isinstance(one, str)}
    return set()


def _with_pip(path: str, folder: PurePosixPath, arguments: Iterable[str]) -> Install:
    return Install(path, folder, "pip", f"set -- {shlex.join(arguments)}\n{_PIP}")


def _is_list(path: str) -> bool:
    return path.endswith(".txt") and any(fnmatchcase(path, f"*{one}") for one in _REQUIREMENTS)


def names_packages(path: str) -> bool:
    """Whether it is a lock file, or a list of requirements."""
    return path.rpartition("/")[2] in _INSTALLS or _is_list(path)


def read(top: Path, tracked: Iterable[str]) -> dict[str, bytes]:
    """The files that say which packages are needed."""
    paths = (path for path in tracked if names_packages(path) or path.endswith("pyproject.toml"))
    return {p: (top / p).read_bytes().replace(b"\r\n", b"\n") for p in paths if (top / p).is_file()}


def installs(
    had: Mapping[str, bytes], wanted: Mapping[str, bytes], in_use: Collection[PurePosixPath]
) -> Iterator[Install]:
    """For each of those files that differs.

    `in_use` has the folders that packages were installed for. Other old ones stay without.
    """
    for path, content in wanted.items():
        file = PurePosixPath(path)
        folder = file.parents[1] if file.parent.name == "requirements" else file.parent
        is_lock = file.name in _INSTALLS
        is_new_package = is_lock and path not in had and _SAMPLES.isdisjoint(folder.parts)
        if content == had.get(path) or not (folder in in_use or is_new_package):
            continue
        if is_lock:
            yield Install(path, folder, _INSTALLS[file.name].split()[0], _INSTALLS[file.name])
        elif any(str(folder / lock) in wanted for lock in _PYTHON_LOCKS):
            continue  # That one decides.
        elif _is_list(path):
            yield _with_pip(path, folder, ["-r", str(file.relative_to(folder))])
        elif added := _requirements(content) - _requirements(had.get(path, b"")):
            yield _with_pip(path, folder, ["--", *sorted(added)])

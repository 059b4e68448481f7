"""The linters and type checkers that `init` knows: what shows that a package uses one, and how."""

import json
import os
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gatework.running.runners import signs
from gatework.running.runners.signs import Sign

LINT, TYPES = "lint", "types"
PYTHON, JAVASCRIPT, GO, RUST = "python", "js", "go", "rust"
MANIFESTS = {
    "pyproject.toml": PYTHON,
    "setup.py": PYTHON,
    "setup.cfg": PYTHON,
    "package.json": JAVASCRIPT,
    "go.mod": GO,
    "Cargo.toml": RUST,
}


class Linter(NamedTuple):
    name: str
    role: str  # LINT or TYPES
    language: str
    signs: Sequence[Sign]
    command: Callable[[Path], str]  # for the package in that folder
    paths: Sequence[str] = ()  # for `{files}`, which then stands in its command
    covers_below: bool = False  # it also checks the packages inside, each by its own config


def _python_tool(folder: Path, name: str) -> str:
    """As the project would start it: by its own environment, unless that is the active one."""
    if launcher := signs.python_launcher(folder):
        return launcher + name
    places = (
        place / env / "bin" / name for place in signs.upwards(folder) for env in (".venv", "venv")
    )
    own = next(filter(Path.is_file, places), None)
    return Path(os.path.relpath(own, folder)).as_posix() if own and not shutil.which(name) else name


def _mypy(folder: Path) -> str:
    names_its_files = r"(?s)^\[(tool\.)?mypy\](?:(?!\n\[).)*\n(files|packages|modules)\s*[=:]"
    configs = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")
    if signs.has_any(folder, [Sign(name, names_its_files) for name in configs]):
        return _python_tool(folder, "mypy")
    return f"{_python_tool(folder, 'mypy')} {'src' if (folder / 'src').is_dir() else '.'}"


def _manager(folder: Path) -> str:
    locks = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}
    found = (
        name
        for place in signs.upwards(folder)
        for lock, name in locks.items()
        if (place / lock).exists()
    )
    return next(filter(shutil.which, found), "npm")


def _own_script(folder: Path, tool: str) -> str | None:
    """A script that only checks, and has the team's own options."""
    with suppress(OSError, ValueError, AttributeError, TypeError):
        scripts = json.loads((folder / "package.json").read_bytes()).get("scripts", {})
        for name, script in scripts.items():
            is_a_check = re.fullmatch(r"lint|check|types?|(type-?check|check[:-]types)", name)
            writes = re.search(r"--(fix|write|apply|watch)", script)
            if is_a_check and re.search(rf"\b{tool}\b", script) and not writes:
                return f"{_manager(folder)} run {name}"
    return None


def _node_tool(folder: Path, tool: str, arguments: str) -> str:
    if script := _own_script(folder, tool):
        return script
    is_local = any((place / "node_modules/.bin" / tool).exists() for place in signs.upwards(folder))
    if shutil.which(tool) and not is_local:
        return f"{tool} {arguments}"
    launchers = {"npm": "npx --no-install", "pnpm": "pnpm exec", "yarn": "yarn"}
    return f"{launchers[_manager(folder)]} {tool} {arguments}"


def _tsc(folder: Path) -> str:
    """Without `--build`, a config that only refers to others checks nothing."""
    refers = Sign("tsconfig.json", r'"references"\s*:').is_in(folder)
    return _node_tool(folder, "tsc", "--build --noEmit" if refers else "--noEmit")


ALL = (
    Linter(
        "ruff",
        LINT,
        PYTHON,
        [Sign("ruff.toml"), Sign(".ruff.toml"), Sign("pyproject.toml", r"^\[tool\.ruff\b")],
        lambda folder: (
            f"{_python_tool(folder, 'ruff')} check --no-fix --force-exclude "
            "--output-format concise {files}"
        ),
        paths=["*.py"],
        covers_below=True,
    ),
    Linter(
        "mypy",
        TYPES,
        PYTHON,
        [
            *map(Sign, ("mypy.ini", ".mypy.ini")),
            Sign("pyproject.toml", r"^\[+tool\.mypy\b"),
            Sign("setup.cfg", r"^\[mypy\b"),
        ],
        _mypy,
    ),
    Linter(
        "pyright",
        TYPES,
        PYTHON,
        [Sign("pyrightconfig.json"), Sign("pyproject.toml", r"^\[tool\.pyright\b")],
        lambda folder: _python_tool(folder, "pyright"),
    ),
    Linter(
        "eslint",
        LINT,
        JAVASCRIPT,
        [Sign("eslint.config.*"), Sign(".eslintrc*"), Sign("package.json", r'"eslintConfig"')],
        lambda folder: _node_tool(folder, "eslint", "."),
    ),
    Linter(
        "biome",
        LINT,
        JAVASCRIPT,
        [Sign("biome.json"), Sign("biome.jsonc")],
        lambda folder: _node_tool(folder, "biome", "lint ."),
        covers_below=True,
    ),
    Linter("tsc", TYPES, JAVASCRIPT, [Sign("tsconfig.json")], _tsc),
    Linter("vet", LINT, GO, [Sign("go.mod")], lambda _: "go vet ./..."),
    Linter(
        "clippy",
        LINT,
        RUST,
        [Sign("Cargo.toml")],
        lambda _: "cargo clippy --workspace --all-targets -- -D warnings",
    ),
)

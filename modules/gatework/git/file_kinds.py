"""What a file is, by its name: a test, test config, code, or something that a tool made."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from gatework.config.project import Project
from gatework.support import files, layout

# Both lists are in the syntax of .gitignore.
_TESTS = """
    test/ tests/ __tests__/ spec/ e2e/ *.Tests/ test_*.* *_test.* *_tests.* test-*.* *-test.*
    test.* tests.* *.test.* *.spec.* *_spec.rb *Test.java *Tests.java *Test.kt *Test.php *Tests.cs
    __mocks__/ __snapshots__/ __fixtures__/ fixtures/ snapshots/ golden/ testdata/ test_data/
    test-data/ test_helpers/ test-helpers/ test_utils/ test-utils/ testutils.* testhelpers.*
    /testing/ *.snap *.snapshot *.golden *.ambr *.expected *.approved.* expected/ expected.*
    expected_*.*
"""
_CONFIG = """
    conftest.py sitecustomize.py usercustomize.py *.pth pytest.ini .pytest.ini pytest.toml
    .pytest.toml tox.ini tox.toml noxfile.py .coveragerc pyproject.toml setup.cfg package.json
    .npmrc jest.config.* jest.setup.* vitest.config.* vitest.setup.* vitest.workspace.*
    vite.config.* playwright.config.* Cargo.toml .cargo/ nextest.toml
    setupTests.* .mocharc* .rspec phpunit.xml* .env.test Makefile makefile
    GNUmakefile *.mk justfile Justfile .justfile Taskfile.y*ml run_tests* run-tests* runtests*
"""
_PROGRAMS = """
    .py .js .mjs .cjs .jsx .ts .mts .cts .tsx .go .rs .rb .java .kt .c .cc .cpp .cs .php .swift
    .sh .bash .bats .pl .lua .ex .exs
"""
_PROSE = (".md", ".rst")
PROGRAM_SUFFIXES = tuple(_PROGRAMS.split())
# A word in the place of a command, or after an interpreter, or after an option that loads it.
_RUN = (
    r"(?:^|[;&|(\n]|\b(?:bash|sh|source|python[\d.]*|node|ruby|perl)(?: +-[A-Zeux]+)* "
    r"| (?:-c|-f|--config|--require|--import)[ =])\s*(?:\w+=\S* +)*(?=[\"']?([\w./-]+))"
)
_HELPER_NAME = r"(?i)(^|[._-])(tests?|check|ci|verify|setup)([._-]|$)"


# Folders and files that tools leave, by name. The first kind is made again at no cost.
QUICK_CACHES = frozenset(
    {layout.STATE, "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
)
CACHES = QUICK_CACHES | {
    ".hypothesis",
    ".tox",
    ".nox",
    ".coverage",
    ".turbo",
    ".eslintcache",
    ".DS_Store",
}
_BUILT = (
    r"(^|/)(vendor|dist|build|target|site-packages)/"
    r"|(\.lock|-lock\.(json|yaml)|(^|/)go\.sum|\.min\.(js|css)|\.map)$"
)
# These hold the test config beside facts about the code, such as its version.
SHARED_FILES = ("package.json", "pyproject.toml", "setup.cfg", "Cargo.toml")
_TEST_KEYS = ("scripts", "config", "jest", "vitest", "mocha", "ava", "tap", "c8", "nyc")
_CODE_TABLE = (
    r"\[+\s*(project|build-system|dependency-groups|metadata|options"
    r"|tool\.(poetry|setuptools\w*|uv|flit|hatch\.(build|version)))\b"
)
_CARGOS_CODE_TABLE = r"\[+\s*(?!(lib|test)\s*\])\w"


def is_installed(name: str) -> bool:
    """Whether a folder of that name holds installed packages."""
    return name == "node_modules" or name.endswith(".egg-info")


def is_left_by_tools(path: str) -> bool:
    """Caches and installed packages are no part of a change, even if git does not ignore them."""
    names = path.split("/")
    return any(name in CACHES or name in (".venv", "venv") or is_installed(name) for name in names)


def is_generated(path: str) -> bool:
    """Also a lock file, a build's output, or someone else's package."""
    return is_left_by_tools(path) or re.search(_BUILT, path) is not None


class FileKinds:
    """For a project with these `test_paths`, whose tests run by these commands."""

    def __init__(self, test_paths: Sequence[str], commands: Iterable[str]) -> None:
        from pathspec import GitIgnoreSpec

        own = [pattern.removeprefix("./") for pattern in test_paths]
        self._either = GitIgnoreSpec.from_lines([*_TESTS.split(), *_CONFIG.split(), *own])
        self._config = GitIgnoreSpec.from_lines(_CONFIG.split())
        run = (word for command in commands for word in re.findall(_RUN, command))
        self.scripts = {word.removeprefix("./") for word in run}

    def add_helpers(self, paths: Iterable[str], config_text: str) -> None:
        """Scripts and set-up files that a Makefile or a runner's config names."""
        for path in paths:
            stem = PurePosixPath(path).stem
            if path != "setup.py" and re.search(_HELPER_NAME, stem) and path in config_text:
                self.scripts.add(path)

    def is_config(self, path: str) -> bool:
        return self._config.match_file(path)

    def is_test_side(self, path: str) -> bool:
        return path in self.scripts or self._either.match_file(path)

    def is_code(self, path: str) -> bool:
        """As against tests, their config and data, prose, and what tools leave."""
        return not (self.is_test_side(path) or path.endswith(_PROSE) or is_left_by_tools(path))

    def importance(self, path: str) -> tuple[int, str]:
        """A sort key: test config, then source and tests, then prose, then what was generated."""
        if is_generated(path):
            return 3, path
        if path.endswith(_PROSE):
            return 2, path
        return (0 if self.is_config(path) else 1), path

    def is_test_program(self, path: str) -> bool:
        """A file that may hold tests, as against their config and data."""
        if not path.endswith(PROGRAM_SUFFIXES) or path.endswith("__init__.py"):
            return False
        return self.is_test_side(path) and not self.is_config(path)


def of(project: Project) -> FileKinds:
    settings = project.config.settings
    return FileKinds(settings.test_paths, [settings.test_command])


def parts(path: str, text: str) -> tuple[str, str]:
    """One of the SHARED_FILES, as its test config and the rest. Bad JSON raises ValueError."""
    text = files.plain(text)
    if path.endswith(".json"):
        values = json.loads(text or "{}")
        if not isinstance(values, dict):
            raise ValueError(f"{path} holds no object")
        tests = {key: values.pop(key) for key in _TEST_KEYS if key in values}
        return json.dumps(tests), json.dumps(values)
    tables = [table.strip() for table in re.split(r"(?m)^(?=\[)", text) if table.strip()]
    of_code = _CARGOS_CODE_TABLE if path.endswith("Cargo.toml") else _CODE_TABLE
    return (
        "\n\n".join(table for table in tables if not re.match(of_code, table)),
        "\n\n".join(table for table in tables if re.match(of_code, table)),
    )


def joined(path: str, tests: str, code: str) -> str:
    """The reverse of `parts`."""
    if path.endswith(".json"):
        return json.dumps(json.loads(code) | json.loads(tests), indent=2) + "\n"
    return f"{tests}\n\n{code}\n"

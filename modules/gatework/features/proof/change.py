"""The change to be proved: its old and new files, and which side each is on."""

import contextlib
import copy
import os
import posixpath
import re
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from gatework.checks.jobs import FILES, folder_of
from gatework.config.project import Project
from gatework.git import file_kinds, tree
from gatework.git.change import Change
from gatework.git.file_kinds import FileKinds
from gatework.git.versions import NEW, OLD, Versions
from gatework.support import yaml_read
from gatework.support.errors import BadFile
from gatework.support.hashing import fingerprint


class Mix(NamedTuple):
    """Whose tests run on whose code."""

    tests: str
    code: str

    def __str__(self) -> str:
        return f"the {self.tests} tests on the {self.code} code"


BEFORE, NOW = Mix(OLD, OLD), Mix(NEW, NEW)
OLD_TESTS, OLD_CODE = Mix(OLD, NEW), Mix(NEW, OLD)


class _Package(NamedTuple):
    command: str
    cwd: str
    report: str | None


class Comparison(Versions):
    """A change whose files are sorted into tests and code."""

    def __init__(self, project: Project, code: tree.Tree, change: Change, command: str) -> None:
        super().__init__(project, code, change)
        self._command, self.checkout = command, code
        self.report = project.config.settings.test_report or None
        self.test_paths = project.config.settings.test_paths
        self.cwd = ""  # of its command
        settings = project.config.settings
        is_the_projects = command in (settings.test_command, settings.command_at_stop)
        gates = project.config.package_tests if is_the_projects else []
        self._packages = [
            _Package(gate["run"].strip(), folder_of(gate.get("cwd", ".")), gate.get("report"))
            for gate in gates
            if FILES not in gate["run"]
        ]

    def owns(self, path: str) -> bool:
        """Whether no other command runs in a folder that is nearer to the file."""
        around = [one.cwd for one in self._packages if path.startswith(f"{one.cwd}/")]
        return max(around, key=len, default="") == self.cwd

    def by_command(self) -> list["Comparison"]:
        """The same change, for each test command whose part of the project it touches."""
        found = [self] if self._command else []
        for package in self._packages:
            found.append(one := copy.copy(self))
            one.cwd, one.report = package.cwd, package.report
            one.commands = {OLD: package.command, NEW: package.command}
        return [one for one in found if any(map(one.owns, self.paths))] or found[:1]

    @cached_property
    def commands(self) -> dict[str, str]:
        """The test command is test config too: where the work changed it, old tests get the old."""
        old, path = self._command, f"{self.project.config_folder}/gatework.yaml"
        if path in self.paths and self._command == self.project.config.settings.test_command:
            with contextlib.suppress(BadFile):
                settings = yaml_read.parse(self.text(path, OLD), path)
                if isinstance(settings, dict) and isinstance(settings.get("test_command"), str):
                    old = settings["test_command"].strip() or old
        return {OLD: old, NEW: self._command}

    @cached_property
    def kinds(self) -> FileKinds:
        found = FileKinds(self.test_paths, self.commands.values())
        for package in self._packages:
            scripts = FileKinds([], [package.command]).scripts
            found.scripts.update(posixpath.join(package.cwd, script) for script in scripts)
        config = [p for p in self.files[NEW] if "/" not in p and found.is_config(p)]
        found.add_helpers(self.paths, "\n".join(self.text(path, NEW) for path in config))
        return found

    @cached_property
    def _shared(self) -> dict[str, dict[str, tuple[str, str]]]:
        """The old and new parts of each changed file that is on both sides."""
        found = {}
        for path in self.paths:
            if PurePosixPath(path).name in file_kinds.SHARED_FILES:
                with contextlib.suppress(ValueError):  # Then all of it counts as test config.
                    found[path] = {
                        v: file_kinds.parts(path, self.text(path, v)) for v in (OLD, NEW)
                    }
        return found

    @cached_property
    def tests(self) -> set[str]:
        """The changed tests, with their data and config."""
        same = {path for path, parts in self._shared.items() if parts[OLD][0] == parts[NEW][0]}
        found = set(filter(self.kinds.is_test_side, self.paths)) - same
        return found - self._code_named_like_tests(found)

    def _code_named_like_tests(self, candidates: set[str]) -> set[str]:
        """A module such as test_runner.py, which holds no test and which changed code imports."""
        modules = {
            path: PurePosixPath(path).stem
            for path in candidates
            if re.search(r"(^|/)(test_\w+|\w+_test)\.py$", path)
            and "def test" not in self.text(path, OLD) + self.text(path, NEW)
        }
        if not modules:
            return set()
        code = (p for p in self.paths if p.endswith(".py") and p not in candidates)
        imports = re.findall(
            r"(?m)^\s*(?:from|import) .*", "\n".join(self.text(p, NEW) for p in code)
        )
        imported = set(re.findall(r"\w+", " ".join(imports)))
        return {path for path, name in modules.items() if name in imported}

    @cached_property
    def code(self) -> set[str]:
        both = {path for path, parts in self._shared.items() if parts[OLD][1] != parts[NEW][1]}
        return (set(self.paths) - self.tests) | both

    @property
    def touches_tests(self) -> bool:
        return bool(self.tests) or self.commands[OLD] != self.commands[NEW]

    def put_back(self, mix: Mix) -> list[str]:
        return [path for path, version in self.versions(mix).items() if version == OLD]

    def versions(self, mix: Mix) -> dict[str, str]:
        """The version that each changed file has in that mix."""
        return dict.fromkeys(self.code, mix.code) | dict.fromkeys(self.tests, mix.tests)

    def blended(self, mix: Mix) -> dict[str, str]:
        """The text of each file that has one version's test config and the other's remainder."""
        return {
            path: file_kinds.joined(path, parts[mix.tests][0], parts[mix.code][1])
            for path, parts in self._shared.items()
            if mix.tests != mix.code and path in self.tests and path in self.code
        }

    def files_of(self, mix: Mix) -> tree.Files:
        found = dict(self.files[NEW])
        for path, version in self.versions(mix).items():
            found.pop(path, None)
            if path in self.files[version]:
                found[path] = self.files[version][path]
        return found | {path: fingerprint(text) for path, text in self.blended(mix).items()}

    def test_programs(self, version: str) -> list[str]:
        return sorted(filter(self.owns, filter(self.kinds.is_test_program, self.files[version])))

    @cached_property
    def digests(self) -> list[str]:
        return [tree.digest(self.files[version]) for version in (OLD, NEW)]

    @cached_property
    def key(self) -> str:
        """The same in any clone, as long as a proof of this change holds."""
        root = f"{self.project.root}{os.sep}"
        command = self._command.replace(root, "")
        return fingerprint([self.digests, command, self.report, self.test_paths, *self._packages])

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
from gatework.features.proof import behaviour, findings
from gatework.git import file_kinds, inline_tests, tree
from gatework.git.change import Change
from gatework.git.file_kinds import FileKinds
from gatework.git.versions import NEW, OLD, Versions
from gatework.support import files, yaml_read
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
    def _sources(self) -> dict[str, dict[str, inline_tests.Source]]:
        """Both versions of each changed source file with tests inside it."""
        found = {path: self.sources(path) for path in self.paths if path not in self._test_files}
        return {path: both for path, both in found.items() if both}

    @cached_property
    def inline(self) -> dict[str, dict[str, inline_tests.Source]]:
        """Of those, the ones whose tests changed."""
        return {p: both for p, both in self._sources.items() if both[OLD].tests != both[NEW].tests}

    @cached_property
    def tests(self) -> set[str]:
        """The changed tests, with their data and config. A new source file keeps its own."""
        kept = self.files[OLD].keys() & self.files[NEW].keys()
        return self._test_files | kept.intersection(self.inline)

    @cached_property
    def _test_files(self) -> set[str]:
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
        both.update(p for p, one in self.inline.items() if one[OLD].code != one[NEW].code)
        return (set(self.paths) - self.tests) | both

    def text_of_tests(self, path: str, version: str) -> str:
        """Of a source file, only its tests."""
        if self.kinds.is_test_side(path):
            return files.plain(self.text(path, version))
        source = self.sources(path).get(version)
        return source.text_of_tests if source else ""

    @cached_property
    def _programs(self) -> dict[str, behaviour.Code]:
        def without_tests(path: str, version: str) -> str:
            both = self._sources.get(path)
            return both[version].without_tests if both else self.text(path, version)

        paths = list(filter(behaviour.is_shipped_code, self.code))
        return {
            v: behaviour.Code({p: without_tests(p, v) for p in paths if p in self.files[v]})
            for v in (OLD, NEW)
        }

    @cached_property
    def adds_behaviour(self) -> bool:
        is_unread = any(map(self.is_unreadable, filter(behaviour.is_shipped_code, self.code)))
        return is_unread or behaviour.adds_behaviour(self._programs[OLD], self._programs[NEW])

    @cached_property
    def gone_names(self) -> set[str]:
        """What the old code defined, and the new does not."""
        old, new = self._programs[OLD], self._programs[NEW]
        return old.names - new.names if new.is_read else set()

    @property
    def touches_tests(self) -> bool:
        return bool(self.tests or self.inline) or self.commands[OLD] != self.commands[NEW]

    def put_back(self, mix: Mix) -> list[str]:
        return [path for path, version in self.versions(mix).items() if version == OLD]

    def versions(self, mix: Mix) -> dict[str, str]:
        """The version that each changed file has in that mix."""
        return dict.fromkeys(self.code, mix.code) | dict.fromkeys(self.tests, mix.tests)

    def blended(self, mix: Mix) -> dict[str, str]:
        """The text of each file that has one version's tests or config, and the other's code."""
        found = {}
        for path in self.tests & self.code if mix.tests != mix.code else ():
            if both := self.inline.get(path):
                found[path] = both[mix.code].with_tests_of(both[mix.tests])
            else:
                parts = self._shared[path]
                found[path] = file_kinds.joined(path, parts[mix.tests][0], parts[mix.code][1])
        return found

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
        setting = [command, self.report, self.test_paths, *self._packages]
        return fingerprint([self.digests, *setting, findings.CODES])

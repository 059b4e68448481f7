"""Which test files are nearest to a change, by their names, their places and their words."""

import contextlib
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from gatework.git.change import Change
from gatework.git.file_kinds import PROGRAM_SUFFIXES, is_generated
from gatework.running import runners
from gatework.running.runners import launchers
from gatework.running.runners.interface import Runner
from gatework.running.timings import Timings
from gatework.support import layout
from gatework.support.errors import GateworkError

_MOST_CHANGED, _MOST_READ, _MOST_BYTES = 20, 2000, 512 * 1024
_MOST_CLOSEST, _MOST_FURTHER = 10, 25  # files
_NAMED_BY_ITS_FOLDER = ("__init__", "index", "mod", "lib", "main")
_TEST_FOLDERS = ("test", "tests", "__tests__", "spec", "src")
_DEFINITION = re.compile(
    r"(?:\b(?:def|class|function\*?|fn|struct|enum|trait|func(?: \([^)]*\))?)"
    r"|^(?:export )?(?:const|let|var|type)) +([\w$]+)|^([\w$]+) *[:=]"
)


def _subject(path: str) -> str:
    """What a file is about: graph.py, test_graph.py and graph.spec.ts are all about `graph`."""
    folder, name = posixpath.split(path.lower())
    stem = name.rpartition(".")[0]
    stem = posixpath.basename(folder) if stem in _NAMED_BY_ITS_FOLDER else stem
    return re.sub(r"^tests?[_-]|[._-](tests?|spec)$|[\W_]", "", stem)


def _folders(path: str) -> list[str]:
    """Without those that only say on which side a file is."""
    return [name for name in path.split("/")[:-1] if name not in _TEST_FOLDERS]


def _changed_lines(patch: str) -> Iterator[int]:
    """In the new file. A removal counts for the line above it."""
    number = 0
    for line in patch.splitlines():
        if found := re.match(r"@@ -\S+ \+(\d+)", line):
            number = int(found[1]) - 1
        elif line.startswith(("+", " ")) and not line.startswith("+++ b/"):
            number += 1
        if line.startswith(("+", "-")) and number:
            yield number


def _definitions_around(lines: Sequence[str], number: int) -> Iterator[str]:
    """The names of the functions and classes that hold that line."""
    depth = None
    for line in reversed(lines[:number]):
        own = len(line) - len(text := line.lstrip())
        if text and text[0] not in ")]}" and (depth is None or own < depth):
            depth = own
            if found := _DEFINITION.search(line):
                yield found[1] or found[2]
            if own == 0:
                return


class Nearest:
    """For a test command that runs in `cwd`. `files` are those of the code."""

    def __init__(
        self, root: Path, files: Collection[str], change: Change, cwd: str, timings: Timings
    ) -> None:
        self._root, self._change, self._timings = root, change, timings
        inside = f"{cwd}/" if cwd else ""
        self._programs = [p for p in files if p.endswith(PROGRAM_SUFFIXES) and p.startswith(inside)]
        changed = [path for path in change.own if path.endswith(PROGRAM_SUFFIXES)]
        changed.sort(key=lambda path: layout.signature(f"{root}/{path}"), reverse=True)
        self._changed = changed[:_MOST_CHANGED]  # the latest edits
        self._texts: dict[str, str] = {}

    def _text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = ""
            with contextlib.suppress(OSError), (self._root / path).open("rb") as file:
                self._texts[path] = file.read(_MOST_BYTES).decode("utf-8", "replace")
        return self._texts[path]

    def runners_of(self, path: str) -> list[Runner]:
        """Those for which it would be a file of tests, and which can run just some files."""
        fitting = (r for r in runners.every() if r.test_files and re.search(r.test_files, path))
        return [
            r for r in fitting if not r.holds_tests or re.search(r.holds_tests, self._text(path))
        ]

    @cached_property
    def test_files(self) -> list[str]:
        """By their names. Once a whole run has shown them, just those and the changed ones."""
        known, own = self._timings.by_file, set(self._change.own)
        patterns = re.compile("|".join({r.test_files for r in runners.every() if r.test_files}))
        unseen = (p for p in self._programs if p not in known and (not known or p in own))
        found = [p for p in unseen if patterns.search(p) and not is_generated(p)]
        found = [p for p in found if not p.endswith(".rs") or self.runners_of(p)]
        return [*(path for path in self._programs if path in known), *found]

    def can_be_chosen(self, command: str, cwd: str, files: Iterable[str]) -> bool:
        """Whether the command is known or likely to start a runner that would run just those."""
        if self._timings.runners is not None:
            return any(runners.named(name).test_files for name in self._timings.runners)
        folders = {cwd, *(str(way) for file in files for way in Path(file).parents)}
        scripts = [posixpath.join(cwd, word) for word in command.split()]
        scripts += (
            f"{f or '.'}/{name}" for f in folders for one in launchers.ALL for name in one.files
        )
        text = "\n".join([command, *map(self._text, scripts)])
        likely = (runner for file in files for runner in self.runners_of(file))
        return any(re.search(runner.called_by or runner.name, text) for runner in likely)

    @cached_property
    def _homes(self) -> list[list[str]]:
        return [list(one) for one in {tuple(_folders(path)) for path in self._changed}]

    def _distance(self, path: str) -> int:
        """In steps between folders, to the nearest changed file."""
        own = _folders(path)
        shared = ((h, len(posixpath.commonprefix([own, h]))) for h in self._homes)
        return min((len(own) + len(home) - 2 * both for home, both in shared), default=0)

    def by_distance(self, paths: Iterable[str]) -> list[str]:
        seconds = self._timings.by_file
        return sorted(paths, key=lambda path: (self._distance(path), seconds.get(path, 0), path))

    def _named_after(self, paths: Iterable[str]) -> list[str]:
        subjects = set(map(_subject, paths))
        return self.by_distance(p for p in self.test_files if _subject(p) in subjects)

    @cached_property
    def _changed_names(self) -> set[str]:
        """Those of the functions and classes that were changed."""
        own = self._change._replace(own=self._changed, untracked=[], nested={})
        patches: Mapping[str, str] = {}
        with contextlib.suppress(GateworkError):
            patches = own.diff(self._root, str)
        found = set[str]()
        for path in set(self._changed) - set(self.test_files) or self._changed:
            lines = self._text(path).splitlines()
            numbers = _changed_lines(patches[path]) if path in patches else range(len(lines))
            found.update(n for at in islice(numbers, 200) for n in _definitions_around(lines, at))
        return {name for name in found if len(name) > 2 and not name.startswith("__")}

    def using(self, words: Collection[str], among: Iterable[str]) -> list[str]:
        """The files that hold one of the words, first those that do so most often."""
        if not words:
            return []
        word = re.compile(rf"(?:{'|'.join(map(re.escape, sorted(words)))})(?![\w$])")
        texts = {path: self._text(path) for path in self.by_distance(among)[:_MOST_READ]}
        counts = {p: len(word.findall(t)) for p, t in texts.items() if any(w in t for w in words)}
        return sorted(filter(counts.__getitem__, counts), key=lambda path: -counts[path])

    def fitting(
        self, ranked: Iterable[str], seconds: float, most: int = _MOST_FURTHER
    ) -> list[str]:
        """The first of them, and as many more as there is time for."""
        found: list[str] = []
        for path in dict.fromkeys(ranked):
            takes = self._timings.by_file.get(path, 0)
            if len(found) < most and (takes <= seconds or not found):
                found.append(path)
                seconds -= takes
        return found

    def closest(self, seconds: float) -> list[str]:
        """What failed last time, changed tests, and those named after changed files."""
        first = {*self._timings.failing_files, *self._changed}
        ranked = [path for path in self.test_files if path in first]
        named = self._named_after(self._changed)
        by_subject = {_subject(path): self._distance(path) for path in reversed(named)}
        ranked += (path for path in named if self._distance(path) == by_subject[_subject(path)])
        return self.fitting(ranked, seconds, _MOST_CLOSEST)

    def further(self, seconds: float, but: Collection[str]) -> list[str]:
        """Those that use what was changed, or test something that does, or lie beside it."""
        if not self._changed:
            return []
        tests, names = set(self.test_files), self._changed_names
        modules = {Path(path).stem for path in self._changed} - set(_NAMED_BY_ITS_FOLDER)
        callers = self.using(names, (path for path in self._programs if path not in tests))
        ranked = [*self.using(names, tests), *self._named_after([*self._changed, *callers[:50]])]
        ranked += self.using({name for name in modules if len(name) > 2}, tests)
        ranked += self.by_distance(path for path in tests if self._distance(path) == 0)
        return self.fitting((path for path in ranked if path not in but), seconds)

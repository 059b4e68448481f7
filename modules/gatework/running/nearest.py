"""Which test files are nearest to a change, by their names, their places and their words."""

import contextlib
import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import combinations, islice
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
_MOST_CHOSEN, _MOST_LINES = 10, 200
_WORTH_OF_A_NAME = 10  # about that of ten uses of a word that one file in fifty holds
_NAMED_BY_ITS_FOLDER = ("__init__", "index", "mod", "lib", "main")
_TEST_FOLDERS = ("test", "tests", "__tests__", "spec", "src")
_DEFINITION = re.compile(
    r"(?:\b(?:def|class|function\*?|fn|struct|enum|trait|func(?: \([^)]*\))?)"
    r"|^(?:export )?(?:const|let|var|type)) +([\w$]+)|^([\w$]+) *[:=]"
    r"|^\s+(?:\w+ )*?(?!if|for|while|switch|catch|with)([\w$]+)[(<].*\{$"  # a method
)
_WORD = re.compile(r"[A-Za-z_$][\w$]{2,}")


@cache
def _subject(path: str) -> str:
    """What a file is about: graph.py, test_graph.py and graph.spec.ts are all about `graph`."""
    folder, name = posixpath.split(path.lower())
    stem = name.rpartition(".")[0]
    stem = posixpath.basename(folder) if stem in _NAMED_BY_ITS_FOLDER else stem
    return re.sub(r"^tests?[_-]|[._-](tests?|spec)$|[\W_]", "", stem)


def _runs_of_words(name: str) -> Iterator[str]:
    """Of `parseBigInt`: parse, parsebig, parsebigint, big, bigint and int."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]
    for start, end in combinations(range(len(words) + 1), 2):
        yield "".join(words[start:end]).removesuffix("s")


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
        if text and text[0] not in ")]}>" and (depth is None or own < depth):
            depth = own
            if found := _DEFINITION.search(line):
                yield found[1] or found[2] or found[3]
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
        self._distances: dict[str, int] = {}  # by folder

    def _text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = ""
            with contextlib.suppress(OSError), open(f"{self._root}/{path}", "rb") as file:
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
        likely = (
            p for p in unseen if "test" in p or "spec" in p or p.endswith(".rs")
        )  # It is quick.
        found = [p for p in likely if patterns.search(p) and not is_generated(p)]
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
        if (folder := path.rpartition("/")[0]) not in self._distances:
            own = _folders(path)
            shared = ((home, len(posixpath.commonprefix([own, home]))) for home in self._homes)
            steps = (len(own) + len(home) - 2 * both for home, both in shared)
            self._distances[folder] = min(steps, default=0)
        return self._distances[folder]

    def by_distance(self, paths: Iterable[str]) -> list[str]:
        seconds = self._timings.by_file
        return sorted(paths, key=lambda path: (self._distance(path), seconds.get(path, 0), path))

    def _named_after(self, paths: Iterable[str]) -> list[str]:
        subjects = set(map(_subject, paths))
        return self.by_distance(p for p in self.test_files if _subject(p) in subjects)

    @cached_property
    def _changed_words(self) -> tuple[set[str], set[str]]:
        """The names of the changed functions and classes, and the words of the changed lines."""
        own = self._change._replace(own=self._changed, untracked=[], nested={})
        patches: Mapping[str, str] = {}
        with contextlib.suppress(GateworkError):
            patches = own.diff(self._root, str)
        names, words = set[str](), set[str]()
        for path in set(self._changed) - set(self.test_files) or self._changed:
            lines = self._text(path).split("\n")
            numbers = _changed_lines(patches[path]) if path in patches else range(len(lines))
            for number in islice(numbers, _MOST_LINES):
                names.update(_definitions_around(lines, number))
                words.update(_WORD.findall("".join(lines[number - 1 : number])))
        return {name for name in names if _WORD.fullmatch(name) and name[:2] != "__"}, words

    def using(self, words: Collection[str], among: Iterable[str]) -> dict[str, float]:
        """A score for each file that holds one of the words. A word that few hold counts most."""
        paths, scores = (
            self.by_distance(among)[:_MOST_READ] if words else [],
            defaultdict[str, float](float),
        )
        for word in sorted(words)[:_MOST_LINES]:
            whole = re.compile(rf"{re.escape(word)}(?![\w$])")
            counts = {p: len(whole.findall(self._text(p))) for p in paths if word in self._text(p)}
            rarity = math.log((len(paths) + 1) / len(counts)) if counts else 0
            for path in filter(counts.__getitem__, counts):
                scores[path] += rarity * math.log1p(counts[path])
        return dict(scores)

    def fitting(self, ranked: Iterable[str], seconds: float, most: int = _MOST_CHOSEN) -> list[str]:
        """The first of them, and as many more as there is time for."""
        found: list[str] = []
        for path in dict.fromkeys(ranked):
            takes = self._timings.by_file.get(path, 0)
            if len(found) < most and (takes <= seconds or not found):
                found.append(path)
                seconds -= takes
        return found

    def closest(self) -> list[str]:
        """What failed last time, changed tests, and those named after changed files."""
        first = {*self._timings.failing_files, *self._changed}
        named = self._named_after(self._changed)
        by_subject = {_subject(path): self._distance(path) for path in reversed(named)}
        named = [path for path in named if self._distance(path) == by_subject[_subject(path)]]
        return [*(path for path in self.test_files if path in first), *named]

    @cached_property
    def further(self) -> list[str]:
        """Those that have to do with what was changed, or lie beside it, the likeliest first."""
        if not self._changed:
            return []
        tests, (names, words) = set(self.test_files), self._changed_words
        modules = {Path(path).stem for path in self._changed} - set(_NAMED_BY_ITS_FOLDER)
        callers = self.using(names, (path for path in self._programs if path not in tests))
        # A test may be named after the function, as `tuple` is after `parseTuple`, or its caller.
        subjects = {subject for name in names for subject in _runs_of_words(name)}
        after_callers = set(self._named_after([*self._changed, *callers]))
        by_name, by_word = self.using(names, tests), self.using((words | modules) - names, tests)

        def score(path: str) -> float:
            is_named = _subject(path).removesuffix("s") in subjects
            signs = by_name.get(path, 0) + by_word.get(path, 0) / 4
            signs += _WORTH_OF_A_NAME * (is_named + (path in after_callers) / 2)
            return signs / (1 + self._distance(path) / 4)

        ranked = sorted(self.by_distance(tests)[:_MOST_READ], key=score, reverse=True)
        return [path for path in ranked if score(path) or not self._distance(path)]

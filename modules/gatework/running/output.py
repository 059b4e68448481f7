"""Reading a failed command's output: which lines of which files it names, and what is new in it."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from gatework.running.results import Place
from gatework.support.hashing import fingerprint

# `a.py:3:1: why`, `--> a.rs:3:1` below its cause, or `a.ts(3,1): why`.
_POSITION = r"(?<=\w)[:(](?P<line>\d{1,9})(?:[:,]\d+)?\)?[:\s-]*"
_BELOW_ITS_FILE = r"\s+(?P<line>\d{1,9}):\d+\s+(?P<why>.+)"  # as ESLint has it
_PASSING_DETAIL = r"0x\w+|\d+|[\w.-]*/tmp[\w./-]*"  # positions, times, counts and addresses
_LONGEST_LINE, _MOST_MARKS = 400, 2000


def _file(text: str, folder: Path, root: Path) -> str | None:
    """The file of the project's that the text names, from the root."""
    path = Path(os.path.normpath(folder / text))
    if not (path.is_relative_to(root) and os.path.isfile(path)):
        return None
    return path.relative_to(root).as_posix()


def _named(line: str, folder: Path, root: Path) -> Place | None:
    """A file's name may hold spaces, so each word before the position may be where it starts."""
    for position in islice(re.finditer(_POSITION, line), 2):
        before = line[: position.start()]
        for start in islice(re.finditer(r"(?<![^\s('\"])\S", before), 8):
            if file := _file(before[start.start() :], folder, root):
                return file, int(position["line"]), line[position.end() :]
    return None


def places(output: str, folder: Path, root: Path) -> Iterator[Place]:
    """`folder` is where the command ran."""
    heading, above = None, ""
    for line in (text[:_LONGEST_LINE] for text in output.splitlines() if text.strip()):
        if place := _named(line, folder, root):
            yield place[0], place[1], place[2] or above.strip()
        elif heading and (found := re.fullmatch(_BELOW_ITS_FILE, line)):
            yield heading, int(found["line"]), " ".join(found["why"].split())
        elif not line[0].isspace():
            heading = _file(line.strip(), folder, root)
        above = line


def marks(lines: Iterable[str]) -> list[str]:
    """One for each line, whatever its numbers. A line that comes twice has two."""
    plain = (" ".join(re.sub(_PASSING_DETAIL, "", line[:_LONGEST_LINE]).split()) for line in lines)
    counts = Counter(line for line in plain if any(map(str.isalpha, line)))
    every = [(line, n) for line, count in counts.items() for n in range(min(count, _MOST_MARKS))]
    return [fingerprint(one)[:8] for one in every[-_MOST_MARKS:]]

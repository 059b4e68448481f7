"""Users' words, made safe to put into Markdown and onto a terminal."""

import re
from bisect import bisect_left

# Boxes and headings as a person sees them, where a Markdown parser would see running text.
#
# Word processors, chat programs and some keyboards give spaces and bullets that only look like
# Markdown's, and characters that have no width at all.

SPACES = "\xa0\u1680\u2000-\u200a\u202f\u205f\u2800\u3000"
INVISIBLE = "\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
_BULLETS = "\xb7\u2010-\u2015\u2022\u2023\u2043\u2212\u2219\u25aa\u25cb\u25cf\u25e6\uf0b7"
_GAP = rf"[ \t{SPACES}{INVISIBLE}]"
# What makes a line a heading or a task box.
_MARKS = (
    rf"(?m)^(?:>|{_GAP})*+(?:#{{1,6}}{_GAP}+"
    rf"|(?:[-+*{_BULLETS}]|\d+[.)]){_GAP}*+\[{_GAP}*+[-~xX]?{_GAP}*+\])"
)
_SQUARES = "\u2610\u25a1\u25a2\u25fb\u25fd\u274f\u2751\u2b1c\U0001f532"
# An empty box with no word before it: only tags, letters that count a list, numbers and symbols.
_OPEN_BOX = (
    rf"(?:<[^<>]*>|(?:[a-zA-Z]|[ivx]+)[.)]|[\d_]|[^\w`'\"\u2018\u201c~\[\uff3b{_SQUARES}])*+"
    rf"(?:[\[\uff3b][\s_]+\\?[\]\uff3d]|[{_SQUARES}])"
)


def plain(text: str) -> str:
    """`text` with ordinary spaces and dashes, and without what cannot be seen."""
    if text.isascii():
        return text
    for characters, ordinary in ((SPACES, " "), (_BULLETS, "-"), (INVISIBLE, "")):
        text = re.sub(f"[{characters}]", ordinary, text)
    return text


def begins_with_open_box(line: str) -> bool:
    """Whether the line does, or in a table's row one of its cells."""
    line = plain(line).replace("&nbsp;", " ").strip()
    cells = line.split("|") if line.startswith("|") else [line]
    return any(re.match(_OPEN_BOX, cell) for cell in cells)


class PlainMarks:
    """A text in which the marks of each heading and task box are Markdown's own."""

    def __init__(self, written: str) -> None:
        self._places: list[int] = []  # of each replaced character, in bytes of the new text
        self._lost = [0]  # the bytes lost before the first of those, and after each
        parts, done, size = [], 0, 0
        for marks in () if written.isascii() else re.finditer(_MARKS, written):
            for at, odd in enumerate(marks[0], marks.start()):
                if not odd.isascii():
                    kept, ordinary = written[done:at], plain(odd)
                    size += len(kept.encode())
                    self._places.append(size)
                    self._lost.append(self._lost[-1] + len(odd.encode()) - len(ordinary.encode()))
                    parts += [kept, ordinary]
                    done, size = at + 1, size + len(ordinary.encode())
        self.text = "".join([*parts, written[done:]])
        self.differs = self.text != written

    def written_at(self, offset: int) -> int:
        """Where a byte of this text stands in the written one."""
        return offset + self._lost[bisect_left(self._places, offset)]


# Where, after any list or quote marks, a line would become a heading, rule, fence, HTML block,
# link definition or task box.
_STRUCTURE = (
    rf"(?m)^((?:[ \t{SPACES}{INVISIBLE}]|>|(?:[-+*]|\d+[.)])[ \t])*?)"
    r"(?=[#<]|```|~~~|\[[^\]\n]{0,3}\](?!\()|\[[^\]\n]*\]:|[-=_*][-=_* \t]*$)"
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with control characters replaced, so that it cannot drive a terminal."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def inline(text: str) -> str:
    """`text` for the rest of a Markdown line: after a box, a label or a heading's marks."""
    return re.sub(r"(`[^`]*`)|<!--", lambda match: match[1] or "\\<!--", one_line(text))


def escaped(text: str) -> str:
    """`text` with no line that could begin a block, whatever stands around it or reads it.

    Lists and emphasis still work. `typed_text.as_section` changes less.
    """
    text = re.sub(r"(?<!\\)<!--", r"\\<!--", printable(text).strip())
    return re.sub(_STRUCTURE, r"\1\\", text)


def bullet(text: str) -> str:
    """`text` as one list item."""
    return "- " + escaped(one_line(text))


def clip(text: str, limit: int) -> str:
    """`text`, or its start with a mark that says it was cut."""
    return text if len(text) <= limit else text[: limit - 7].rstrip() + "… [cut]"


def duration(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= length:
            return f"{seconds / length:.1f} {unit}"
    return f"{round(seconds)} s"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def some(names: list[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more

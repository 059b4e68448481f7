"""Lines at the end of the user's own files, taken out again only where they match exactly."""

import re

from gatework.install.manifest import ABSENT, UNTERMINATED
from gatework.install.plan import Plan
from gatework.support.files import BOM, newline_of


def _find(text: str, piece: str) -> re.Match[str] | None:
    """`piece` as whole lines. An indented line after it would be the user's addition to it."""
    lines = r"\r?\n".join(map(re.escape, piece.split("\n")))
    pattern = rf"(?:^|(?<=\A{BOM})){lines}(?:\r?\n(?!\s*^[ \t]+[^\s#])|\Z)"
    return next(reversed(list(re.finditer(pattern, text, re.MULTILINE))), None)


def holds(text: str, piece: str) -> bool:
    return _find(text, piece) is not None


def without(text: str, pieces: list[str]) -> str:
    for piece in pieces:
        if found := _find(text, piece):
            text = text[: found.start()] + text[found.end() :]
    return text


def sync(plan: Plan, name: str, wanted: list[str]) -> None:
    """Have the file hold `wanted`, and none of the other lines that were once added to it."""
    if not plan.is_ours_to_touch(name):
        return
    original, record = plan.read(name), plan.manifest
    added, text = record.lines.pop(name, []), original or ""
    newline, stale = newline_of(text), [piece for piece in added if piece not in wanted]
    was_last = any((found := _find(text, piece)) and found.end() == len(text) for piece in stale)
    text, added = without(text, stale), [piece for piece in added if piece in wanted]
    for piece in wanted:
        if not holds(text, piece):
            if original is None:
                record.before[name] = ABSENT
            elif text.removeprefix(BOM) and not text.endswith("\n"):
                record.before[name], text = UNTERMINATED, text + newline
            text += f"{piece}\n".replace("\n", newline)
            if piece not in added:
                added.append(piece)
    if added:
        record.lines[name] = added
    before = None if added else record.before.pop(name, None)
    if before == UNTERMINATED and was_last:
        text = text.removesuffix(newline)
    gone = original is None or (before == ABSENT and not (plan.root / name).is_symlink())
    plan.put(name, None if gone and not text else text)

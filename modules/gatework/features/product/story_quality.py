"""Stories that nobody could check. It goes by the words alone, so it finds only plain cases."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gatework.support import prose
from gatework.support.sealed import Json

# Chinese and Japanese have no spaces: two of their characters count as a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]+")
_PLACEHOLDER = re.compile(r"\bTB[DC]\b|\bTODO\b(?! \w)|\bFIXME\b|\{\{FILL|\?\?\?|(?i:lorem ipsum)")
_KEYBOARD_RUN = re.compile(r"asdf|qwert|zxcv|sdfg|hjkl|([a-z])\1{3}|^(xxx|foo|bar|blah?)$")
_VALUE = re.compile(r"\d|`[^`]+`|\"[^\"]+\"|“[^”]+”")  # something to compare a result with
_FEWEST_WORDS = 3


def _words(text: str) -> set[str]:
    return {word for word in _WORD.findall(text.casefold()) if not _KEYBOARD_RUN.search(word)}


_VAGUE = _words("""
    work works working worked function functions correct correctly proper properly appropriate
    appropriately good well fine ok okay nice great better best fast quick quickly easy easily
    simple intuitive friendly robust reliable secure scalable performant efficient smooth
    smoothly seamless seamlessly gracefully clean expected intended needed done complete
    completed implemented finished happy satisfied bugs issues problems
""")
_FILLERS = _words("""
    a an the it its this that is are be been as and or to of for in on with no not should must
    will shall can has have does do all very enough everything things stuff feature story system
    app application code user users look looks feel feels
""")


def _criterion_fault(text: str) -> str | None:
    words = _words(text)
    specific = words - _VAGUE - _FILLERS
    if _PLACEHOLDER.search(text) or not words:
        return "it is a placeholder"
    if _VALUE.search(text) and len(words) > 1:
        return None
    if not specific or (words & _VAGUE and len(specific) < _FEWEST_WORDS):
        return "it names no result that someone could observe"
    return "it is too short" if len(words) < _FEWEST_WORDS else None


def _description_fault(story: Json) -> str | None:
    words = _words(story["description"])
    if _PLACEHOLDER.search(story["description"]) or not words:
        return "is a placeholder"
    if words <= _words(story["title"]):
        return "only repeats its title"
    if len(words) <= _FEWEST_WORDS or not words - _VAGUE - _FILLERS:
        return "does not say who needs what, and why"
    return None


def warnings(story: Json) -> Iterator[str]:
    title = prose.one_line(story["title"])
    if fault := _description_fault(story):
        yield f"'{title}' has a description that {fault}"
    for text in dict.fromkeys(story["acceptance_criteria"]):
        if fault := _criterion_fault(text):
            shown = prose.clip(prose.one_line(text), 80)
            yield f"'{title}' has the criterion '{shown}', which cannot be checked: {fault}"

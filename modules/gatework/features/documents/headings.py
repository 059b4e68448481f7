"""Which section of a file a topic belongs in, going by the words of the headings."""

from __future__ import annotations

import re

from gatework.support.markdown import Section, heading_key

_FILLERS = frozenset({"a", "an", "and", "for", "in", "of", "on", "or", "the", "to", "with"})
_LABEL = re.compile(r"\b[a-z]{1,5}-\d+\b")  # such as FR-001
# Each is read as the one word beside it. "Non-functional" must not match "functional".
_SPELLINGS = {
    r"\bnon[- ]": "non",
    r"\b(log|sign)[- ]?(in|on)\b": "login",
    r"\bnfrs?\b(?!-\d)|\bquality attributes?\b": "nonfunctional requirement",
    r"\bneeds?\b": "requirement",
}
_EXACT, _SAME_WORDS, _WHOLE_FILE = 3, 2, 1.5  # Any partial fit is less than 1.


def _stem(word: str) -> str:
    """The same for test, tests and testing."""
    word = re.sub(r"(?<=..)ie[sd]$", "y", word)
    word = re.sub(r"(?<=..[^s])s$", "", word)
    return re.sub(r"(?<=...)(ing|ed|e)$", "", word)


# These stand in many headings, and so say little about a topic.
_COMMON = frozenset(
    _stem(word)
    for word in (
        *("user", "system", "feature", "requirement", "flow", "case", "story", "detail"),
        *("note", "overview", "consideration", "approach", "strategy", "general", "other"),
    )
)


def words(title: str) -> set[str]:
    """What a heading or a name says, whatever its case, numbering and word endings."""
    text = _LABEL.sub(" ", title[:200].casefold())
    for pattern, word in _SPELLINGS.items():
        text = re.sub(pattern, word, text)
    return {_stem(word) for word in heading_key(text).split() if word not in _FILLERS}


def _labels(title: str) -> set[str]:
    return set(_LABEL.findall(title[:200].casefold()))


def _weight(found: set[str]) -> float:
    return sum(0.25 if word in _COMMON else 1 for word in found)


def _fit(heading: str, topic: str) -> float:
    """0 unless they share a label, or most of what one of them says."""
    if heading.casefold() == topic.casefold():
        return _EXACT
    own, wanted = words(heading), words(topic)
    if _labels(heading) & _labels(topic):
        return _SAME_WORDS + 0.5
    shared = _weight(own & wanted)
    if shared <= min(_weight(own), _weight(wanted)) / 2:
        return 0
    return _SAME_WORDS if own == wanted else shared / _weight(own | wanted)


def file_title(sections: list[Section]) -> Section | None:
    """The heading that names the whole file, not a part."""
    tops = [section for section in sections if section.level == 1]
    return tops[0] if len(tops) == 1 else None


def best(sections: list[Section], topic: str) -> Section | None:
    """Of two that fit equally well, the first."""
    title = file_title(sections)

    def fit(section: Section) -> float:
        found = _fit(section.title, topic)
        if section is title:
            return _WHOLE_FILE if found == _EXACT else 0
        return found

    found = max(sections, key=fit, default=None)
    return found if found and fit(found) else None

"""Any text as terms for SQLite's FTS5, in which nothing is an operator."""

from __future__ import annotations

import re
import unicodedata

from gatework.support import prose
from gatework.work import ids

MOST = 64
_GRAMMAR = """
    a about after all also an and any are as at be been before but by can could did do does each
    for from had has have how i if in into is it its may more must my no not of on one only or
    other our s should so some t than that the their them then there these they this those to up
    us was we were what when where which who why will with would you your
"""
GRAMMAR = frozenset(_GRAMMAR.split())
# Chinese and Japanese put no space between words, so each character is indexed as one.
_UNSPACED = "[\u3040-\u30ff\u3400-\u9fff]"
_PADDING = re.compile(r"-(?<=[A-Za-z]-)0+(?=[0-9])")  # DEC-002 is DEC-2.


def indexed(text: str) -> str:
    """`text` as the index holds it."""
    if not text.isascii():
        text = re.sub(_UNSPACED, r" \g<0> ", unicodedata.normalize("NFKC", text))
    return _PADDING.sub("-", text)


def _words(text: str) -> list[str]:
    found = []
    text = _PADDING.sub("-", unicodedata.normalize("NFKC", prose.one_line(text)))
    for chunk in text.lower().split():
        if ids.is_link(name := chunk.strip("\"'`[]().,:;?!")):
            found.append(name)
        else:
            found += re.findall(r"[^\0-/:-`{-\x7f]+", chunk)  # Split at ASCII's symbols.
    return found


def of(text: str, without: frozenset[str] = frozenset()) -> list[str]:
    """The first words of `text`, each once and in quotes. An ID stays one term."""
    words = dict.fromkeys(word for word in _words(text) if word not in without)
    return [f'"{indexed(word)}"' for word in list(words)[:MOST]]

"""IDs: how they are spelled, compared and found in text."""

import re

_SHAPE = r"[A-Za-z][A-Za-z0-9]*(?:[-_.][A-Za-z0-9]+)*"
_ID = re.compile(rf"{_SHAPE}|[0-9]+")
PORTAL = re.compile(rf"\[\[[ \t]*({_SHAPE})[ \t]*(?:[|#][^\]\n]{{0,200}})?\]\]")
_PADDING = re.compile(r"(?<![0-9])0+(?=[0-9])")
_NUMBERED = re.compile(r"([A-Za-z][A-Za-z0-9]*(?:-[A-Za-z]+)*)-([0-9]{1,12})(?![0-9])")


def is_id(text: str) -> bool:
    """Letters and digits, joined by single dashes, dots or underscores: never a path."""
    return len(text) <= 100 and _ID.fullmatch(text) is not None


def is_link(text: str) -> bool:
    """Whether a field's value names an item, and is not a remark such as "Session 12"."""
    return is_id(text) and _NUMBERED.match(text) is not None


def key(text: str) -> str:
    """The same for every spelling of one ID: work-7, WORK-007."""
    return _PADDING.sub("", text.strip().upper())


def numbered(text: str) -> tuple[str, int] | None:
    """The prefix and number that an ID, or a folder's name, starts with."""
    match = _NUMBERED.match(text)
    return (match[1].upper(), int(match[2])) if match else None


def order(text: str) -> str:
    """A sort key under which WORK-9 comes before WORK-10."""
    return re.sub(r"[0-9]+", lambda match: match[0].zfill(12), text.upper())


def keys_in(text: str) -> set[str]:
    """The key of each word that looks like an ID."""
    return set(map(key, re.findall(r"[A-Za-z][A-Za-z0-9]*-[0-9]+", text)))


def portals(text: str) -> list[str]:
    """The IDs written as [[ID]]."""
    return list(dict.fromkeys(n.upper() for n in PORTAL.findall(text) if "-" in n))

"""Checks on the files, sections and fields of an item."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from gatework.checks import Context, Result
from gatework.config.registry import ItemPath, Pattern
from gatework.support import prose
from gatework.support.files import inside, plain, read_text
from gatework.support.markdown import Outline, Section
from gatework.work.item import FILE, texts

PLACEHOLDER = re.compile(r"\{\{\s*FILL\b")


def _file(ctx: Context, path: str) -> Path:
    return inside(ctx.project.root, path, ctx.item.folder)


def _absent(ctx: Context, path: str) -> Result:
    return Result.fail(f"{ctx.project.relative(_file(ctx, path))} does not exist")


def placeholders(outline: Outline, label: str, section: Section | None = None) -> Iterator[str]:
    """Each {{FILL …}} that a template left, outside code and comments, with its place."""
    start, end = (section.content, section.end) if section else (0, len(outline.data))
    fenced = False
    for token in outline.tokens if b"FILL" in outline.data else ():
        if token.name == "CodeBlock" and token.kind in ("Start", "End"):
            fenced = token.kind == "Start"
        is_prose = token.kind == "Text" and not fenced and start <= token.start < end
        if is_prose and PLACEHOLDER.search(token.name):
            yield f"{label}:{outline.line(token.start)}  {token.name.strip()[:80]}"


def file_exists(ctx: Context, *, path: ItemPath) -> Result:
    """A file or folder exists. `path` may be a glob."""
    named = [_file(ctx, path), *(ctx.item.folder.glob(path) if "*" in path else ())]
    found = [f"{ctx.project.relative(file)} exists" for file in named if file.exists()]
    return Result.found(found) if found else _absent(ctx, path)


def file_filled(ctx: Context, *, path: ItemPath) -> Result:
    """A Markdown file has text besides its headings, and no placeholder."""
    if not _file(ctx, path).is_file():
        return _absent(ctx, path)
    outline, label = ctx.item.outline_of(path), ctx.project.relative(_file(ctx, path))
    headings = "".join(section.title for section in outline.sections)
    if sum(map(str.isalnum, outline.visible())) <= sum(map(str.isalnum, headings)):
        return Result.fail(f"{label} has no text")
    found = Result.from_failures("placeholders are left", placeholders(outline, label))
    return found._replace(seen=[f"{label} has text"])


def file_contains(ctx: Context, *, path: ItemPath, pattern: Pattern) -> Result:
    """A file matches a regular expression."""
    if not _file(ctx, path).is_file():
        return _absent(ctx, path)
    label = ctx.project.relative(_file(ctx, path))
    text = plain(read_text(_file(ctx, path), label))
    if match := re.search(pattern, text, re.MULTILINE):
        line = text.count("\n", 0, match.start()) + 1
        return Result.found([f"{label}:{line}  {prose.clip(prose.one_line(match[0]), 200)}"])
    return Result.fail(f"{label} does not match '{pattern}'")


def section_filled(ctx: Context, *, section: str, path: ItemPath = FILE) -> Result:
    """A section has text besides comments, and no placeholder."""
    if not _file(ctx, path).is_file():
        return _absent(ctx, path)
    outline, label = ctx.item.outline_of(path), ctx.project.relative(_file(ctx, path))
    found = outline.named(section)
    if not found:
        return Result.fail(f"{label} has no '## {section}' section")
    if not any(map(outline.visible, found)):
        return Result.fail(f"{label}:{found[0].line}  '{section}' is empty")
    left = (place for one in found for place in placeholders(outline, label, one))
    seen = [f"{label}:{found[0].line}  '{section}' has text"]
    return Result.from_failures("placeholders are left", left)._replace(seen=seen)


def field(ctx: Context, *, key: str, matches: list[str] | None = None) -> Result:
    """A frontmatter key has a value, or one that matches a glob. `a.b` reaches into a mapping."""
    first, *rest = key.split(".")
    value: Any = ctx.item.meta.get(first.lower())
    for part in rest:
        value = value.get(part) if isinstance(value, dict) else None
    place = ctx.item.place(ctx.item.line_of(first))
    passed = Result.found([f"{place}  '{key}' is {prose.clip(', '.join(texts(value)), 200)}"])
    if not matches:
        return passed if value else Result.fail(f"{ctx.item.path} has no '{key}'")
    if any(fnmatchcase(text.lower(), glob.lower()) for text in texts(value) for glob in matches):
        return passed
    return Result.fail(f"{place}  '{key}' is not {' or '.join(matches)}")

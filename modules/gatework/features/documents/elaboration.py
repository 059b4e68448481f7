"""Adding a discussion's insights to a Markdown file. It inserts at one place, and that is all."""

from __future__ import annotations

import contextlib
import re
from pathlib import Path
from typing import NamedTuple

from gatework.config.project import Project
from gatework.features.documents import headings, insights
from gatework.features.documents.inputs import MARKDOWN
from gatework.support import clock, files, frontmatter
from gatework.support.errors import BadFile, GateworkError
from gatework.support.markdown import Outline, Section
from gatework.support.sealed import Json

LIMIT = 16 * files.MAX_BYTES


class Insertion(NamedTuple):
    before: str
    added: str
    after: str
    section: str | None  # None: no section fits, so it has one of its own, at the end
    line: int  # of its marker

    @property
    def text(self) -> str:
        return self.before + self.added + self.after


def _is_ours(section: Section) -> bool:
    return section.title.startswith(insights.HEADING)


def _own_level(sections: list[Section]) -> int:
    """The level at which a new last section is a part of no other, the file's title aside."""
    return 1 if any(section.level == 1 for section in sections[1:]) else 2


def _end(outline: Outline, section: Section | None) -> int:
    """The offset of the line that follows the section and its earlier elaborations."""
    end = section.end if section else len(outline.data)
    for later in outline.sections:  # Under a sixth-level heading they can only be siblings.
        end = later.end if later.start == end and _is_ours(later) else end
    return len(outline.data[:end].rstrip(b" \t")) if end < len(outline.data) else end


def _closing(outline: Outline, label: str) -> str:
    """What must come first at the end of the file, lest the new text fall into an open block."""
    last = outline.tokens[-1] if outline.tokens else None  # The end of the last outermost block.
    if last is None or last.name not in ("CodeBlock", "HtmlBlock"):
        return ""
    tail = outline.source(outline.data.rfind(b"\n", 0, last.start) + 1, len(outline.data))
    fence = re.match(r" *(`{3,}|~{3,})", tail)
    for closing in ("", f"{fence[1]}\n" if fence else "<!-- -->\n"):
        trial = Outline(f"{tail}\n{closing}\n# Seen")
        if trial.sections and trial.sections[-1].title == "Seen":
            return closing
    raise BadFile(label, outline.line(last.start), "this block never ends, and would hide the text")


def insertion(text: str, found: Json, now: str, label: str) -> Insertion:
    parts = frontmatter.split(text)
    outline = Outline(parts.body, parts.body_line)
    title = " ".join(
        (found.get("section") or "").lstrip("# ").split() or found["step_title"].split()
    )
    section = headings.best([s for s in outline.sections if not _is_ours(s)], title)
    end = _end(outline, section)
    before, after = parts.head + outline.source(0, end), outline.source(end, len(outline.data))
    lead = ""
    if written := before.removeprefix(files.BOM):
        if not written.endswith("\n"):
            lead += "\n"
        if not after:
            lead += _closing(outline, label)
        if not (written[-4:] + lead).endswith(("\n\n", "\n\r\n")):
            lead += "\n"
    if section is None:
        lead += f"{insights.heading(_own_level(outline.sections), title)}\n\n"
    block = insights.render(found, min(max(section.level + 1, 3), 6) if section else 3, now)
    # An indented heading would otherwise become a part of the last list item.
    trail = "\n" if after else ""
    if after.startswith(" "):
        trail += "<!-- -->\n\n"
    added = (lead + block + trail).replace("\n", files.newline_of(text))
    line = before.count("\n") + lead.count("\n") + 1
    return Insertion(before, added, after, section.title if section else None, line)


def elaborate(project: Project, file: Path, found: Json) -> Insertion:
    """`file` is known to be in the project."""
    label = project.relative(file)
    if file.suffix.lower() not in MARKDOWN:
        raise GateworkError("bad-path", f"{label} is no Markdown file.", "Give a .md file.")
    if file.is_relative_to(project.records):
        message = f"{label} is a record, and records never change."
        raise GateworkError("bad-path", message, "gatework record supersede --help")
    limit = files.MAX_BYTES if file.is_relative_to(project.work) else LIMIT
    with project.lock():
        while True:
            text = files.read_text(file, label, limit)
            made = insertion(text, found, clock.now(), label)
            files.require_within_limit(made.text, label, limit)
            with contextlib.suppress(files.Changed):  # An editor saved it meanwhile.
                files.write(file, made.text, was=text)
                return made

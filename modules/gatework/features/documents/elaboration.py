"""Adding a discussion's insights to a Markdown file. It inserts at one place, and that is all."""

import contextlib
import json
import re
from pathlib import Path
from typing import NamedTuple

from gatework.config.project import Project
from gatework.config.schemas import violations
from gatework.features.documents.document import MARKDOWN
from gatework.support import clock, files, frontmatter, prose
from gatework.support.errors import BadFile, GateworkError
from gatework.support.markdown import Outline, Section, heading_key
from gatework.support.sealed import Json

HEADING = "Elaboration Insights"
_WORDS = {"type": "string", "pattern": r"\S"}
_LIST = {"type": "array", "items": _WORDS}
_INSIGHT = {
    "type": "object",
    "properties": {"personas": _LIST, "text": _WORDS},
    "required": ["text"],
    "additionalProperties": False,
}
SCHEMA = {
    "type": "object",
    "properties": {
        "step_id": _WORDS | {"type": ["string", "integer"]},
        "step_title": _WORDS,
        "section": {"type": ["string", "null"]},
        "insights": {"type": "array", "items": _INSIGHT},
        "decisions": _LIST,
        "open_questions": _LIST,
    },
    "required": ["step_id", "step_title"],
    "additionalProperties": False,
}


def parse_insights(text: str, label: str) -> Json:
    try:
        found: Json = json.loads(text)
        faults = [message for _, message in violations(found, SCHEMA)]
    except (ValueError, RecursionError) as error:
        cause = f"not JSON: {getattr(error, 'msg', error)}"
        raise BadFile(label, getattr(error, "lineno", 1), cause) from error
    if not faults and not any(map(found.get, ("insights", "decisions", "open_questions"))):
        faults = ["it has no insights, decisions or open_questions"]
    if faults:
        message = "\n".join([f"{label} is refused:", *(f"  {fault}" for fault in faults[:20])])
        raise GateworkError("bad-insights", message, "gatework elaborate --help")
    return found


def _text(words: object) -> str:
    """On one line, and with no HTML: `List<T>` would vanish from the page."""
    line = prose.inline(str(words))
    return re.sub(r"(`[^`]*`|\\.)|<(?=[A-Za-z/?!])", lambda match: match[1] or "\\<", line)


def _bullet(insight: Json) -> str:
    if not insight.get("personas"):
        return "- " + prose.escaped(_text(insight["text"]))
    who = re.sub(r"\\(?!<)|[\[\]]", r"\\\g<0>", _text("/".join(insight["personas"])))
    line = f"[{who}] {_text(insight['text'])}"
    trial = Outline(f"#\n- {line}")  # A persona called X must not make a ticked box.
    return f"- \\{line}" if trial.boxes(trial.sections) else f"- {line}"


def heading(level: int, title: str) -> str:
    return f"{'#' * level} {_text(title)}"


def render_insights(found: Json, level: int, now: str) -> str:
    """The marked subsection, with a heading of that level."""
    step = prose.one_line(str(found["step_id"]))
    head = [
        f"<!-- Elaboration: step {step.replace('<', '&lt;').replace('>', '&gt;')}, {now} -->",
        f"{'#' * level} {HEADING} (Step {_text(step)}: {_text(found['step_title'])})",
        *map(_bullet, found.get("insights", [])),
    ]
    lists = {"Decisions": found.get("decisions"), "Open Questions": found.get("open_questions")}
    rest = [f"**{name}**: {'; '.join(map(_text, said))}" for name, said in lists.items() if said]
    return "\n\n".join(["\n".join(head), *rest]) + "\n"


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


def best_heading(sections: list[Section], topic: str) -> Section | None:
    """Of two that fit equally well, the first."""
    title = file_title(sections)

    def fit(section: Section) -> float:
        found = _fit(section.title, topic)
        if section is title:
            return _WHOLE_FILE if found == _EXACT else 0
        return found

    found = max(sections, key=fit, default=None)
    return found if found and fit(found) else None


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
    return section.title.startswith(HEADING)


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
    section = best_heading([s for s in outline.sections if not _is_ours(s)], title)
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
        lead += f"{heading(_own_level(outline.sections), title)}\n\n"
    block = render_insights(found, min(max(section.level + 1, 3), 6) if section else 3, now)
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

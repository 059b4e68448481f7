"""A Markdown file with YAML frontmatter, read strictly and changed without loss."""

import re
from typing import Any, NamedTuple

from gatework.support import yaml_read
from gatework.support.errors import BadFile, require_known_format
from gatework.support.files import BOM, newline_of
from gatework.support.yaml_write import block, splice

FORMAT_KEY = "gatework_format"  # absent means 1; `version` is left to the users
_OPENING = re.compile(r"\ufeff?(?:[ \t]*\r?\n)*---[ \t]*\r?\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.MULTILINE)


class Parts(NamedTuple):
    """The four parts, which joined are the file."""

    opening: str
    yaml: str
    closing: str
    body: str

    @property
    def head(self) -> str:
        return self.opening + self.yaml + self.closing

    @property
    def body_line(self) -> int:
        return self.head.count("\n") + 1


def split(text: str) -> Parts:
    """A file with no frontmatter is all body."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        mark = BOM if text.startswith(BOM) else ""
        return Parts(mark, "", "", text.removeprefix(BOM))
    return Parts(
        opening[0], text[opening.end() : closing.start()], closing[0], text[closing.end() :]
    )


def plain_key(key: str) -> str:
    """A key in lower case, also where it is spelled like its flag: Blocked-By is blocked_by."""
    return key.lower().replace("-by", "_by")


def read(text: str, label: str) -> tuple[dict[str, Any], Parts]:
    """The frontmatter's keys as written, and the file's parts."""
    parts = split(text)
    if not parts.closing:
        if not parts.body.strip():
            raise BadFile(label, 1, "the file is empty")
        if parts.body.lstrip().startswith("---") and re.search(r"---[ \t]*\r(?!\n)", text):
            raise BadFile(label, 1, "its lines end in CR alone; save it with LF or CRLF")
        cause = "has no closing '---' line" if _OPENING.match(text) else "is missing"
        raise BadFile(label, 1, f"the frontmatter {cause}: it stands between two '---' lines")
    first_line = parts.opening.count("\n") + 1
    values = yaml_read.parse(parts.yaml, label, first_line)
    if not isinstance(values, dict):
        raise BadFile(label, first_line, "the frontmatter must be `key: value` lines")
    if FORMAT_KEY in values:
        line = first_line + parts.yaml.partition(FORMAT_KEY)[0].count("\n")
        require_known_format(values[FORMAT_KEY], label, line)
    return values, parts


def change(text: str, changes: dict[str, Any], label: str) -> str:
    """`text` with those keys set, under the spelling that the file gives them."""
    values, parts = read(text, label)
    spelled = {plain_key(key): key for key in values}
    changes = {key if key in values else spelled.get(key, key): v for key, v in changes.items()}
    return "".join(parts._replace(yaml=splice(parts.yaml, changes, newline_of(text), label)))


def render(values: dict[str, Any], body: str) -> str:
    """A new file."""
    return "\n".join(["---", *block(values), "---", body])

"""New items, from the templates in the config folder."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.support import clock, files, frontmatter, prose, typed_text
from gatework.support.errors import GateworkError
from gatework.support.markdown import Outline, heading_key
from gatework.work.item import ACTIVE

# By type: the ID's prefix and the template.
TYPES = {
    "work": ("WORK", "WORK.md"),
    "bug": ("WORK", "WORK.md"),
    "investigation": ("INV", "INVESTIGATION.md"),
}
# A heading with one of these words means something to a gate.
_READ_BY_GATES = frozenset({"context", "deliverables", "remaining", "findings", "hypotheses"})


class Draft(NamedTuple):
    title: str
    deliverables: Sequence[str] = ()
    context: str = ""
    type: str = "work"
    blocked_by: Sequence[str] = ()
    spawned_by: str | None = None
    labels: Sequence[str] = ()
    fields: dict[str, Any] | None = None  # more frontmatter

    @property
    def prefix(self) -> str:
        return TYPES[self.type][0]


def fill(template: str, values: dict[str, str]) -> str:
    """Put each value at its {{name}}, in one pass: a value that holds {{…}} stays as it is."""
    return re.sub(r"\{\{(\w+)\}\}", lambda match: values.get(match[1], match[0]), template)


def required(text: str, what: str) -> str:
    """`text` on one line, provided that there is some."""
    if not text.strip():
        raise GateworkError("empty-text", f"The {what} is empty.", f"Give the {what} in words.")
    return prose.one_line(text)


def required_lines(text: str, what: str) -> str:
    """`text` with its lines, provided that there is some."""
    required(text, what)
    return prose.printable(text).strip()


def context(text: str, item: Outline) -> str:
    """`text` for the Context of that item or template. It may have headings below that one."""
    level = next((section.level for section in item.named("Context")), 2)
    return typed_text.as_section(
        text,
        lambda one: one.level > level and _READ_BY_GATES.isdisjoint(heading_key(one.title).split()),
    )


def box(text: str) -> str:
    return f"- [ ] {prose.inline(required(text, 'deliverable'))}"


def render(project: Project, name: str, draft: Draft) -> str:
    """The text of a new WORK.md with the ID `name`."""
    node, title = next(iter(project.config.nodes)), required(draft.title, "title")
    values: dict[str, Any] = {
        "id": name,
        "title": title,
        "status": ACTIVE,
        "closed": None,
        "current_node": node,
        "node_history": [{"node": node, "entered": clock.now(), "exited": None}],
        "spawned_by": draft.spawned_by,
        "blocked_by": list(dict.fromkeys(draft.blocked_by)),
        "labels": list(dict.fromkeys(required(label, "label") for label in draft.labels)),
        "documents": {"checkpoints": []},
        "memory_refs": [],
        "cycle_docs": {},
    }
    if draft.type == "bug":  # The other types show in the ID.
        values["type"] = draft.type
    template = project.template(TYPES[draft.type][1])
    words = {
        "id": name,
        "title": prose.inline(title),
        "context": context(draft.context, Outline(template)) or "<!-- Why this is needed. -->",
        "deliverables": "\n".join(map(box, draft.deliverables))
        or "<!-- One task box for each result that someone else could check. -->",
    }
    body = fill(template, words)
    text = frontmatter.render(values | (draft.fields or {}), body)
    if len(text.encode()) > files.MAX_BYTES:
        raise GateworkError("too-large", "The item would pass the limit of 1 MiB.", "Shorten it.")
    return text

"""Structured answers as documents for people. The answers' words stay text."""

from collections.abc import Iterator
from typing import Any

from gatework.support import frontmatter, mermaid, prose, typed_text
from gatework.support.markdown import Outline
from gatework.support.sealed import Json


def title(key: str) -> str:
    return prose.inline(key.replace("_", " ").capitalize().replace("Mvp", "MVP"))


def _heading(level: int, text: str) -> str:
    return f"{'#' * min(level, 6)} {prose.inline(text)}"


def _entry(values: Json, level: int) -> Iterator[str]:
    """One object of a list: its name as a heading, its description, then its other fields."""
    name = next((key for key in ("name", "title", "id") if key in values), None)
    yield _heading(level, str(values[name]) if name else "Entry")
    if values.get("description"):
        yield typed_text.as_section(str(values["description"]))
    lines = []
    for key, value in values.items():
        if key in (name, "description") or value in ([], "", None):
            continue
        if isinstance(value, list):
            lines += [f"- **{title(key)}**", *(f"  {prose.bullet(str(one))}" for one in value)]
        else:
            lines.append(f"- **{title(key)}**: {prose.inline(str(value))}")
    if lines:
        yield "\n".join(lines)


def _blocks(value: Any, level: int) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            if len(value) > 1:
                yield _heading(level, title(key))
            yield from _blocks(inner, level + (len(value) > 1))
    elif not isinstance(value, list):
        yield typed_text.as_section(str(value))
    elif value and all(isinstance(one, dict) for one in value):
        for one in value:
            yield from _entry(one, level)
    else:
        yield "\n".join(prose.bullet(str(one)) for one in value) or "None."


def page(name: str, content: Any, *more: str) -> str:
    """`more` is Markdown."""
    return "\n\n".join([_heading(1, title(name)), *_blocks(content, 2), *more]) + "\n"


def as_part(document: str) -> str:
    """A document as a part of another: without its title, and its headings a level down."""
    outline = Outline(frontmatter.split(document).body.replace("\r\n", "\n"))
    parts, at = [], 0
    for section in outline.sections:
        parts.append(outline.source(at, section.start))
        if section.level > 1 or section is not outline.sections[0]:
            parts.append(_heading(max(section.level + 1, 3), section.title) + "\n")
        at = section.content
    return "".join([*parts, outline.source(at, len(outline.data))]).strip()


def in_order(answer: Any, schema: Json) -> Any:
    """An answer with its keys as the schema orders them."""
    if isinstance(answer, list):
        return [in_order(one, schema.get("items", {})) for one in answer]
    if not isinstance(answer, dict):
        return answer
    known = schema.get("properties", {})
    keys = [*(key for key in known if key in answer), *answer]
    return {key: in_order(answer[key], known.get(key, {})) for key in keys}


def diagram(edges: dict[str, list[str]]) -> str:
    """A Mermaid flowchart of what depends on what, by name."""
    names = dict.fromkeys([*edges, *(name for targets in edges.values() for name in targets)])
    nodes = {name: f"n{number}" for number, name in enumerate(names, 1)}
    lines = ["```mermaid", "flowchart LR"]
    lines += (f'  {node}["{mermaid.label(name)}"]' for name, node in nodes.items())
    lines += (f"  {nodes[a]} --> {nodes[b]}" for a, targets in edges.items() for b in targets)
    return "\n".join([*lines, "```"])

"""Mermaid flowcharts, in which users' words stay text."""

import re

from gatework.support import prose

_SHAPES = {"box": '["{}"]', "round": '(["{}"])', "nested": '[["{}"]]', "choice": '{{{{"{}"}}}}'}
# Outlines only, so that they suit a light page and a dark one.
_STYLES = {"done": "stroke:#2da44e,stroke-width:2px", "gone": "stroke-dasharray:4 3,opacity:0.6"}


def label(text: str) -> str:
    """`text` for a quoted label. What could mean something to Mermaid or HTML becomes an entity."""
    escaped = re.sub(r"[^\w ,.?→…-]", lambda match: f"#{ord(match[0])};", prose.one_line(text))
    # Mermaid finds this statement even inside a quoted label.
    return re.sub(r"(?<=direction) ", "#32;", escaped)


def _text(*lines: str) -> str:
    return "<br>".join(label(prose.clip(prose.one_line(t), 80)) for t in lines if t)


class Chart:
    """Nodes get numbers for names, so that no word of the user's is read as a keyword."""

    def __init__(self, direction: str) -> None:
        self._lines, self._names = [f"flowchart {direction}"], dict[str, str]()
        self._edges: list[tuple[str, str, str]] = []
        self._styles: set[str] = set()

    def node(self, key: str, *label: str, shape: str = "box", style: str = "") -> str:
        if key not in self._names:
            name = self._names[key] = f"n{len(self._names) + 1}"
            marked = f":::{style}" if style else ""
            self._lines.append(f"  {name}{_SHAPES[shape].format(_text(*label))}{marked}")
            self._styles.add(style)
        return key

    def edge(self, source: str, target: str, *label: str, dotted: bool = False) -> None:
        arrow = ("-.->" if dotted else "-->") + (f'|"{_text(*label)}"|' if any(label) else "")
        self._edges.append((source, arrow, target))

    def __len__(self) -> int:
        return len(self._names)

    def __str__(self) -> str:
        edges = (f"  {self._names[a]} {arrow} {self._names[b]}" for a, arrow, b in self._edges)
        styles = (
            f"  classDef {name} {css}" for name, css in _STYLES.items() if name in self._styles
        )
        return "\n".join([*self._lines, *dict.fromkeys(edges), *styles])

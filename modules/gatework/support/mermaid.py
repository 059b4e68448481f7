"""Users' words, made safe to put into a Mermaid chart."""

from __future__ import annotations

import re

from gatework.support import prose


def label(text: str) -> str:
    """`text` for a quoted label. What could mean something to Mermaid or HTML becomes an entity."""
    escaped = re.sub(r"[^\w ,.?→…-]", lambda match: f"#{ord(match[0])};", prose.one_line(text))
    # Mermaid finds this statement even inside a quoted label.
    return re.sub(r"(?<=direction) ", "#32;", escaped)

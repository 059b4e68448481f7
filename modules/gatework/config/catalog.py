"""What config needs to know about the checks and effects that YAML may name."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

# Annotate an option with one of these, and `config check` follows the name or path.
GateName: TypeAlias = str
CycleName: TypeAlias = str
DocumentType: TypeAlias = str
ProviderName: TypeAlias = str
TemplateName: TypeAlias = str
ItemPath: TypeAlias = str  # from the item's folder
Pattern: TypeAlias = str  # a regular expression

GATE_KEYS = frozenset({"check", "all", "any", "not", "when", "blocking", "message"})


class Entry(NamedTuple):
    target: str  # module:function
    options: dict[str, Any]  # a JSON Schema; `x-names` marks the aliases above


# By kind ("check", "effect", "answer_rule", "context"), then by name.
Catalog: TypeAlias = dict[str, dict[str, Entry]]

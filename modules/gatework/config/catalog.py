"""What the config needs to know about the checks and effects that YAML may name."""

from __future__ import annotations

from typing import Annotated, Any, NamedTuple, TypeAlias

from gatework.support.errors import Problem


class Names(NamedTuple):
    """Marks an option whose text names something, so that `config check` can follow it."""

    what: str


GateName: TypeAlias = Annotated[str, Names("gate")]
AskingGate: TypeAlias = Annotated[str, Names("asking gate")]  # one that writes a request
NestingGate: TypeAlias = Annotated[str, Names("nesting gate")]  # one that starts a run
CycleName: TypeAlias = Annotated[str, Names("cycle")]
DocumentType: TypeAlias = Annotated[str, Names("document")]
ProviderName: TypeAlias = Annotated[str, Names("context provider")]
TemplateName: TypeAlias = Annotated[str, Names("template")]
ItemPath: TypeAlias = Annotated[str, Names("path")]  # from the item's folder
Pattern: TypeAlias = Annotated[str, Names("pattern")]  # a regular expression

GATE_KEYS = frozenset({"check", "all", "any", "not", "when", "blocking", "message"})
# What a check waits for: an answer, a yes or no, or a run that it starts.
ANSWER, APPROVAL, RUN = "answer", "approval", "run"


class Entry(NamedTuple):
    target: str  # module:function
    options: dict[str, Any]  # a JSON Schema; `x-names` holds what a `Names` mark says
    waits_for: str | None = None  # ANSWER, APPROVAL or RUN; "" for nothing; None if not declared


class Catalog(NamedTuple):
    entries: dict[str, dict[str, Entry]]  # by kind, such as "check", and then by name
    files: list[str]  # the code that it was read from
    problems: list[Problem]  # plug-ins that could not be loaded, or whose names are taken

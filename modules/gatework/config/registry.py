"""What features and other packages add to gatework, and looking each part up again."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, TypeVar

from gatework.config import shipped
from gatework.config.model import Config
from gatework.support.errors import GateworkError, Problem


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
Folder: TypeAlias = Annotated[str, Names("folder")]  # from the project's root
Pattern: TypeAlias = Annotated[str, Names("pattern")]  # a regular expression

NAMES_THE_ITEM = r"\{arg\}|\bGATEWORK_(ID|FOLDER)\b(?!:?-)"  # in a command, with no default
GATE_KEYS = frozenset({"check", "all", "any", "not", "when", "blocking", "message"})
# What a check waits for: an answer, a yes or no, or a run that it starts.
ANSWER, APPROVAL, RUN = "answer", "approval", "run"


class CatalogEntry(NamedTuple):
    target: str  # module:function
    options: dict[str, Any]  # a JSON Schema; `x-names` holds what a `Names` mark says
    waits_for: str | None = None  # ANSWER, APPROVAL or RUN; "" for nothing; None if not declared
    needs_item: bool = False  # as far as that is declared


class Catalog(NamedTuple):
    entries: dict[str, dict[str, CatalogEntry]]  # by kind, such as "check", and then by name
    files: list[str]  # the code that it was read from
    problems: list[Problem]  # plug-ins that could not be loaded, or whose names are taken
    migrate: Callable[[str, Any], Any]  # today's form of the values of the config file of that name


Function = Callable[..., Any]
F = TypeVar("F", bound=Function)
Part = Function | str  # or its place, as "module:name", from the package that has the Plugin
# Where a way in asks the features for more.
Place = Literal[
    "show",
    "graph --product",
    "upgrade",
    "closing record",
    "mcp list documents",
    "mcp list stats",
    "mcp run import",
    "mcp step explain",
    "board runs",
    "board review",
    "board concerns",
    "board request",
    "board prompt",
    "board answer",
]


class Plugin(NamedTuple):
    """All that a feature, or another package, adds. Each function goes by its own name.

    docs/reference/plugins.md gives the signatures. A feature names each part by its place, so that
    to read its plugin.py imports nothing more.
    """

    checks: Sequence[Part] = ()
    effects: Sequence[Part] = ()
    answer_rules: Sequence[Part] = ()
    context_providers: Sequence[Part] = ()
    closing_rules: Sequence[Part] = ()  # run at every close, whatever the config says
    closing_gates: Sequence[Part] = ()  # name more gates for a close, and before a review
    starting_rules: Sequence[Part] = ()  # run whenever an item enters a cycle
    notices: Sequence[Part] = ()  # lines for `status` and a new session
    reminders: Sequence[Part] = ()  # a line for a session, once
    guides: Sequence[Part] = ()  # more guidance when a phase starts
    review_facts: Sequence[Part] = ()  # more for the reviewer's prompt
    audits: Sequence[Part] = ()  # more findings for `audit`
    drivers: Sequence[Part] = ()  # work on items in checkouts of their own: see work/elsewhere.py
    waits_for: Mapping[Part, str] = {}  # of its checks: "answer", "approval" or "run"
    needs_no_item: Sequence[Part] | None = None  # of its checks: all that `checks_pass` may hold

    # What a feature adds to the ways in. docs/architecture.md describes these.
    commands: Mapping[str, str] = {}  # by name; "import backlog" joins the group `import`
    help_section: str = ""
    pages: Mapping[str, str] = {}  # of the board, by route
    actions: Mapping[str, str] = {}  # the same, for what its buttons post
    tabs: Mapping[str, str] = {}  # by route: the title in the board's menu
    extends: Mapping[Place, str] = {}


KINDS = tuple(field[:-1] for field in Plugin._fields[: Plugin._fields.index("waits_for")])


def label(function: F) -> F:
    """Exported as `check`, `effect` and so on, to say what a function is. It registers nothing."""
    return function


def load(place: str, package: str = "") -> Any:
    """Import what stands at "module:name"."""
    module, _, attribute = place.partition(":")
    found: Any = import_module(f"{package}.{module}" if package else module)
    for name in attribute.split("."):
        found = getattr(found, name)
    return found


def features() -> dict[str, Plugin]:
    """By the name of each feature's package."""
    packages = (f"gatework.features.{name}" for name in shipped.feature_names())
    return {package: load("plugin:PLUGIN", package) for package in packages}


@cache
def extensions(place: Place) -> list[Function]:
    found = ((package, plugin.extends.get(place)) for package, plugin in features().items())
    return [load(part, package) for package, part in found if part]


def extension(place: Place) -> Function:
    """For a place that one feature fills."""
    for function in extensions(place):
        return function
    message = f"This gatework has no feature for `{place.removeprefix('mcp ')}`."
    raise GateworkError("usage", message, "gatework --help")


def find(config: Config, kind: str, name: str) -> Function:
    """Import the function. Its place is cached with the config: entry points are slow to list."""
    if (place := config.targets[kind].get(name)) is None:
        raise GateworkError(f"unknown-{kind}", f"Unknown {kind} '{name}'.", "gatework config check")
    try:
        function: Function = load(place)
    except (Exception, SystemExit) as error:
        module, cause = place.partition(":")[0], f"{type(error).__name__}: {error}"
        message = f"the {kind} {name} cannot be loaded from {module}: {cause}"
        raise GateworkError("bad-plugin", message, "gatework config check") from error
    return function


def every(config: Config, kind: str) -> dict[str, Function]:
    """All functions of a kind that no YAML names, such as the notices."""
    return {name: find(config, kind, name) for name in config.targets[kind]}

"""The config files laid over one another, remembering where each value came from."""

from collections.abc import Callable
from typing import Any

from gatework.config import schemas
from gatework.config.sources import Source
from gatework.support import yaml_read
from gatework.support.errors import BadFile, Problem, require_known_format
from gatework.support.hashing import fingerprint
from gatework.support.yaml_read import KeyPath

# These two files' keys are settings; the other files' keys are tables of named things.
_UNDER = {"gatework": "settings", "thresholds": "thresholds"}


class MergedConfig:
    """A later file's cycle, gate, event or setting replaces an earlier one of the same name."""

    def __init__(self, migrate: Callable[[str, Any], Any]) -> None:
        self._migrate = migrate
        self.data: dict[str, Any] = {}
        self.problems: list[Problem] = []
        self.fingerprints: dict[str, str] = {}
        self.incomplete = False
        self.shadowed: list[Problem] = []  # a team's own entries that a later one replaces
        self._places: dict[KeyPath, tuple[str, int]] = {}
        self._shipped: dict[KeyPath, Any] = {}  # each named entry of the shipped files
        self._edited: dict[KeyPath, Any] = {}

    def problem_at(self, path: KeyPath, message: str) -> Problem:
        while path and path not in self._places:
            path = path[:-1]
        return Problem(*self._places.get(path, ("config", 1)), message)

    def report(self, path: KeyPath, message: str) -> None:
        self.problems.append(self.problem_at(path, message))

    def _overrides(self, at: KeyPath, entry: Any, label: str) -> bool:
        """A copy of what is shipped is no edit, so it replaces none that another file has."""
        if entry == self._shipped.get(at):
            return at not in self._edited
        if self._edited.get(at, entry) != entry:
            message = f"'{at[-1]}' has no effect here, since {label} has it too. Remove one."
            self.shadowed.append(self.problem_at(at, message))
        self._edited[at] = entry
        return True

    def add(self, source: Source, *, is_edited: bool) -> None:
        lines: dict[KeyPath, int] = {}
        try:
            parsed = yaml_read.parse(source.text, source.label, lines=lines)
            if isinstance(parsed, dict):
                line = lines.get(("version",), 1)
                require_known_format(parsed.get("version"), source.label, line)
        except BadFile as error:
            self.problems.append(error.problem)
            self.incomplete = True
            return
        schema = schemas.named(source.schema)
        values = schemas.convert(
            self._migrate(source.name, {} if parsed is None else parsed), schema
        )
        self.fingerprints[source.name] = fingerprint(values)
        for path, message in list(schemas.violations(values, schema)) if is_edited else []:
            line = next((lines[path[:n]] for n in range(len(path), 0, -1) if path[:n] in lines), 1)
            self.problems.append(Problem(source.label, line, message))
            values = _without(values, path)
        prefix = (_UNDER[source.schema],) if source.schema in _UNDER else ()
        tables = {key: value for key, value in (values or {}).items() if isinstance(value, dict)}
        for key, table in tables.items():
            for name, entry in list(table.items()):
                if not is_edited:
                    self._shipped[(*prefix, key, name)] = entry
                elif not self._overrides((*prefix, key, name), entry, source.label):
                    del table[name]
                    lines = {at: n for at, n in lines.items() if at[:2] != (key, name)}
        self._places.update({(*prefix, *at): (source.label, n) for at, n in lines.items()})
        target = self.data.setdefault(prefix[0], {}) if prefix else self.data
        for key, value in (values or {}).items():
            if key == "nodes" and isinstance(value, dict):
                nodes = target.get(key, {}) | value
                target[key] = {name: nodes[name] for name in _node_order(list(nodes), list(value))}
            elif isinstance(value, dict):
                target.setdefault(key, {}).update(value)
            elif key != "version":
                target[key] = value


def _node_order(every: list[str], written: list[str]) -> list[str]:
    """The file's order. A shipped node that the file leaves out stays beside its neighbours.

    `every` has the shipped nodes, followed by the file's own.
    """
    order = list(written)
    for index, name in enumerate(every):
        if name in order:
            continue
        if index:
            order.insert(order.index(every[index - 1]) + 1, name)
        else:
            following = next((other for other in every if other in written), None)
            order.insert(order.index(following) if following else 0, name)
    return order


def _without(value: Any, path: KeyPath) -> Any:
    """Take out a bad value, so that the rest can be cross-checked. In a list it leaves None."""
    if not path:
        return None
    key = path[0]
    if isinstance(value, list) and isinstance(key, int):
        value[key] = _without(value[key], path[1:])
    elif isinstance(value, dict) and key in value:
        value[key] = _without(value[key], path[1:])
        if value[key] is None:
            del value[key]
    return value

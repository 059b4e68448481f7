"""Loading the config: from the cache if no file changed, else by validating all of it."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable
from pathlib import Path

from gatework.config import shipped, sources
from gatework.config.catalog import Catalog
from gatework.config.model import Config, Table
from gatework.support import cache, layout
from gatework.support.errors import GateworkError, Problem


def _tidied(settings: Table) -> Table:
    """A tool that rewrites YAML makes `on` a boolean, and may end a command with a newline."""
    commands = {key: text.strip() for key, text in settings.items() if key.endswith("_command")}
    prove = {True: "on", False: "off"}.get(settings["prove"], settings["prove"])
    return settings | commands | {"prove": prove}


def validate(
    root: Path, folder: str | None, catalog: Catalog, *, strict: bool = False
) -> tuple[Config, list[Problem]]:
    """The config and every problem that makes it unfit to use.

    `strict` adds those that stop no command: broken plug-ins, and keys that have no effect.
    """
    from gatework.config import unused
    from gatework.config.crosscheck import CrossCheck
    from gatework.config.merged import Merged
    from gatework.config.questions import Questions
    from gatework.config.schemas import with_plain_types

    merged, defaults = Merged(), sources.defaults()
    own, unread = sources.own(root, folder) if folder else ([], [])
    merged.incomplete = bool(unread)
    untouched = {source.text for source in own} & {source.text for source in defaults}
    for source in defaults:
        if source.text not in untouched:
            merged.add(source, validate=False)
    for source in own:
        if source.text in untouched:
            merged.add(source, validate=False)
    shipped_gates = dict(merged.data["gates"])
    # Edited files go last, so that a team's gate wins over a shipped one wherever it stands.
    for source in own:
        if source.text not in untouched:
            merged.add(source, validate=True)
    checked = CrossCheck(merged, catalog, root)
    checked.run()
    Questions(checked, shipped_gates).run()
    problems = {*unread, *merged.problems}
    if strict and not problems:
        problems = {merged.problem_at(*fault) for fault in unused.faults(checked)}
    if strict:
        problems.update(catalog.problems)
    targets = {
        kind: {name: entry.target for name, entry in entries.items()}
        for kind, entries in catalog.entries.items()
    }
    data: Table = {"targets": targets, "fingerprints": merged.fingerprints}
    data |= with_plain_types(merged.data)
    return Config.load(data | {"settings": _tidied(data["settings"])}), sorted(problems)


def invalid(problems: list[Problem]) -> GateworkError:
    return GateworkError(
        "bad-config",
        "\n".join(["The config has problems:", *(f"  {problem}" for problem in problems)]),
        "Correct them, then run `gatework config check`.",
        problems,
    )


def _installed_packages() -> dict[str, list[int]]:
    """Changes when a package, and so perhaps a plug-in, is installed, upgraded or removed."""
    found = {}
    for folder in sys.path:
        with contextlib.suppress(OSError):
            for name in os.listdir(folder or "."):
                if name.endswith((".dist-info", ".egg-info")):
                    found[name] = layout.signature(os.path.join(folder, name, "entry_points.txt"))
    return found


def load(root: Path, folder: str | None, discover: Callable[[], Catalog]) -> Config:
    own, unread = sources.own(root, folder) if folder else ([], [])
    key = [_installed_packages(), *map(tuple, own)]
    cached = cache.load(str(root), "config")
    if isinstance(cached, tuple) and cached[0] == key and not unread:
        _, code, fields = cached
        # In an editable install, a check or a default can change with no new version.
        if all(layout.signature(file) == signature for file, signature in code.items()):
            return Config.load(fields)
    catalog = discover()
    config, problems = validate(root, folder, catalog)
    if problems:
        raise invalid(problems)
    if not folder or sources.own(root, folder)[0] == own:
        defaults = (file for file in shipped.config_files().values() if file.suffix == ".yaml")
        watched = {*catalog.files, *(str(p) for file in defaults for p in (file, file.parent))}
        code = {path: layout.signature(path) for path in watched}
        cache.save(str(root), "config", (key, code, config.stored()))
    return config

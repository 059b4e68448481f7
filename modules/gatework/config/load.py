"""Loading the config: from the cache if no file changed, else by validating all of it."""

import contextlib
import os
import sys
from collections.abc import Callable
from pathlib import Path

from gatework.config import shipped, sources
from gatework.config.model import Config
from gatework.config.registry import Catalog
from gatework.support import cache, layout
from gatework.support.errors import GateworkError, Problem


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
    from gatework.config.validation import validate  # It needs YAML and jsonschema.

    if folder:  # The cache has gone or is out of date, and so perhaps are they.
        shipped.lay_out_schemas(root)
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

"""Loading the config: from the cache if no file changed, else by validating all of it."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from gatework.config import shipped, sources
from gatework.config.catalog import Catalog
from gatework.config.model import Config
from gatework.support import cache, layout
from gatework.support.errors import GateworkError, Problem


def validate(root: Path, folder: str | None, catalog: Catalog) -> tuple[Config, list[Problem]]:
    """The config and every problem in it. With problems, the config is not fit to use."""
    from gatework.config.crosscheck import CrossCheck
    from gatework.config.merged import Merged
    from gatework.config.questions import Questions
    from gatework.config.schemas import settle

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
    targets = {kind: {n: e.target for n, e in named.items()} for kind, named in catalog.items()}
    data = {"targets": targets, "fingerprints": merged.fingerprints}
    return Config(**data | settle(merged.data)), sorted({*unread, *merged.problems})


def invalid(problems: list[Problem]) -> GateworkError:
    return GateworkError(
        "bad-config",
        "\n".join(["The config has problems:", *(f"  {problem}" for problem in problems)]),
        "Correct them, then run `gatework config check`.",
        problems,
    )


def load(root: Path, folder: str | None, discover: Callable[[], Catalog]) -> Config:
    own, unread = sources.own(root, folder) if folder else ([], [])
    # In an editable install a pull can move a check without a new version.
    code = [layout.signature(f"{shipped.PACKAGE}/{name}") for name in ("checks", "effects")]
    key = [code, *map(tuple, (*sources.defaults(), *own))]
    cached = cache.load(str(root), "config")
    if isinstance(cached, tuple) and cached[0] == key and not unread:
        return Config(*cached[1])
    config, problems = validate(root, folder, discover())
    if problems:
        raise invalid(problems)
    if not folder or sources.own(root, folder)[0] == own:
        cache.save(str(root), "config", (key, tuple(config)))
    return config

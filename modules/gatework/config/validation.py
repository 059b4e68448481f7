"""Validating the config files, and the frontmatter of skills and subagents."""

from pathlib import Path

from gatework.config import sources
from gatework.config.crosscheck import CrossCheck, Questions, unused_keys
from gatework.config.merged import MergedConfig
from gatework.config.model import Config, Table
from gatework.config.registry import Catalog
from gatework.config.schemas import with_plain_types
from gatework.support import files, frontmatter
from gatework.support.errors import BadFile, Problem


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
    merged, defaults = MergedConfig(catalog.migrate), sources.defaults()
    own, unread = sources.own(root, folder) if folder else ([], [])
    merged.incomplete = bool(unread)
    untouched = {source.text for source in own} & {source.text for source in defaults}
    for source in defaults:
        if source.text not in untouched:
            merged.add(source, is_edited=False)
    for source in own:
        if source.text in untouched:
            merged.add(source, is_edited=False)
    shipped_gates = dict(merged.data["gates"])
    # Edited files go last, so that a team's gate wins over a shipped one wherever it stands.
    for source in own:
        if source.text not in untouched:
            merged.add(source, is_edited=True)
    checked = CrossCheck(merged, catalog, root)
    checked.run()
    Questions(checked, shipped_gates).run()
    problems = {*unread, *merged.problems}
    if strict and not problems:
        problems = {*merged.shadowed, *(merged.problem_at(*at) for at in unused_keys(checked))}
    if strict:
        problems.update(catalog.problems)
    targets = {
        kind: {name: entry.target for name, entry in entries.items()}
        for kind, entries in catalog.entries.items()
    }
    data: Table = {"targets": targets, "fingerprints": merged.fingerprints}
    data["need_an_item"] = [name for name in merged.data["gates"] if checked.item_needs(name)]
    data |= with_plain_types(merged.data)
    return Config.load(data | {"settings": _tidied(data["settings"])}), sorted(problems)


def skill_problems(root: Path, globs: list[str]) -> list[Problem]:
    """Frontmatter that an agent's client would drop without a word."""
    found = []
    for path in sorted(path for glob in globs for path in root.glob(glob)):
        label = path.relative_to(root).as_posix()
        try:
            text = files.read_text(path, label)
            if text.removeprefix(files.BOM).startswith("---"):
                frontmatter.read(text, label)
        except BadFile as error:
            found.append(error.problem)
    return found

"""Workflows, templates and schemas: they apply from the package until `config copy` brings one."""

import posixpath
import re
from pathlib import PurePosixPath

from gatework.config import shipped
from gatework.install.manifest import content_hash
from gatework.install.plan import Plan
from gatework.support import files, layout
from gatework.support.errors import GateworkError, did_you_mean

# How a YAML file tells an editor where its schema is, if that is one of gatework's two places.
SCHEMA_LINE = re.compile(
    rf"(?<=\$schema=)(?:\.\./)*(?:{re.escape(layout.STATE)}/)?schemas/([\w-]+\.schema\.json)"
)


def names() -> list[str]:
    """From the config folder. The five YAML files, which `init` writes, are not among them."""
    return [name for name in shipped.config_files() if "/" in name]


def _meant(given: str) -> list[str]:
    """A file by its path, its name or its stem; or all of a folder."""
    wanted = given.strip().replace("\\", "/").strip("/").casefold()
    wanted = wanted.removeprefix("config/").removeprefix("gatework/")
    paths = list(map(PurePosixPath, names()))
    found = [
        str(path)
        for path in paths
        if wanted in (str(one).casefold() for one in (path, path.name, path.stem, path.parent))
    ]
    if not found:
        nearest = did_you_mean(PurePosixPath(wanted).stem, (path.stem for path in paths))
        message = f"gatework ships no workflow, template or schema '{given[:80]}'{nearest}"
        raise GateworkError("not-found", message, "gatework config copy")
    return found


def copy(plan: Plan, folder: str, given: str) -> None:
    """A schema brings those that it refers to. No file of the project's is replaced."""
    wanted = _meant(given)
    for short in wanted:
        name, text = f"{folder}/{short}", files.read_text(shipped.config_files()[short], short)
        referred = {f"schemas/{one}" for one in re.findall(r'"\$ref": "([^"#]+)', text)}
        wanted += sorted(referred.difference(wanted))
        if not plan.is_ours_to_touch(name):
            continue
        if plan.read(name) is None:
            plan.put(name, text)
            plan.manifest.files[name] = content_hash(text)
        else:
            plan.kept[name] = "the project has it already"
    point_at_schemas(plan, folder)


def pointing_at_schema(plan: Plan, folder: str, name: str, text: str) -> str:
    """The text of that YAML file, naming the project's schema, or else the one in `.gatework/`."""

    def place(found: re.Match[str]) -> str:
        own = f"{folder}/schemas/{found[1]}"
        is_copied = (plan.root / own).is_symlink() or plan.read(own) is not None
        schema = own if is_copied else f"{layout.SCHEMAS}/{found[1]}"
        return posixpath.relpath(f"/{schema}", f"/{posixpath.dirname(name)}")

    return SCHEMA_LINE.sub(place, text, count=1)


def point_at_schemas(plan: Plan, folder: str) -> None:
    """In edited files too, which stay edited, as the others stay unedited."""
    found = {f"{folder}/{name}.yaml" for name in layout.CONFIG_FILES}
    found.update(name for name in plan.texts if name.startswith(f"{folder}/workflows/"))
    workflows = (plan.root / folder).glob("workflows/*.yaml")
    found.update(path.relative_to(plan.root).as_posix() for path in workflows)
    for name in sorted(found):
        try:
            text = plan.read(name)
        except GateworkError:  # `config check` says what is wrong with it.
            continue
        if text is not None:
            plan.amend(name, pointing_at_schema(plan, folder, name, text))

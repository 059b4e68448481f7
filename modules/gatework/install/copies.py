"""The shipped config, skills and agents: copied, replaced and removed only while unedited."""

from __future__ import annotations

from pathlib import Path

from gatework.config import shipped
from gatework.install.manifest import PRESENT, content_hash
from gatework.install.plan import Plan
from gatework.support import files, layout, yaml_read, yaml_splice

EDITED = "edited here"


def _names_under(folder: Path) -> list[str]:
    found = (path for path in folder.rglob("*") if path.is_file() and path.name[0] != ".")
    return sorted(path.relative_to(folder).as_posix() for path in found)


def _is_gateworks(folder: Path, name: str) -> bool:
    return (
        "/" in name
        or name == "gatework.yaml"
        or b"$schema=schemas/" in (folder / name).read_bytes()
    )


def config_folder(root: Path) -> str:
    """The one that is in use; else `config`, unless that holds files of the project's own."""
    if found := layout.config_folder(str(root)):
        return found
    there = set(_names_under(root / "config"))
    # A shipped name with gatework's schema line, or among the templates, was left by `uninstall`.
    others = there - set(_names_under(Path(shipped.CONFIG)))
    others |= {name for name in there - others if not _is_gateworks(root / "config", name)}
    return "config/gatework" if others else "config"


def shipped_texts(folder: str) -> dict[str, str]:
    """By their place in a project whose config is in `folder`."""
    places = {"config": folder} | {name: name for name in (".claude/skills", ".claude/agents")}
    return {
        f"{place}/{name}": files.read_text(Path(shipped.ROOT, source, name), name)
        for source, place in places.items()
        for name in _names_under(Path(shipped.ROOT, source))
    }


def with_test_command(text: str, command: object, label: str) -> str:
    body, newline = text.removeprefix(files.BOM), files.newline_of(text)
    end = "" if body.endswith("\n") else newline
    spliced = yaml_splice.splice(body + end, {"test_command": command}, newline, label)
    return text.removesuffix(body) + spliced.removesuffix(end)


def set_test_command(plan: Plan, name: str, command: str) -> None:
    """What `init` sets is no edit of the user's: a file that was unedited stays so."""
    text = plan.read(name) or ""
    plan.put(name, changed := with_test_command(text, command, name))
    if plan.manifest.files.get(name) == content_hash(text):
        plan.manifest.files[name] = content_hash(changed)


def _fresh(name: str, new: str, text: str) -> str:
    """The shipped text, with the line ends and the test command of the file that it replaces."""
    if name.endswith("/gatework.yaml"):
        command = yaml_read.parse(text.removeprefix(files.BOM), name).get("test_command")
        new = with_test_command(new, command, name) if command else new
    return new.replace("\r\n", "\n").replace("\n", files.newline_of(text))


def sync(plan: Plan, folder: str, *, upgrade: bool) -> list[str]:
    """Add what is missing. Returns the unedited files that are out of date, for `upgrade`."""
    hashes, wanted, outdated = plan.manifest.files, shipped_texts(folder), []
    for name, new in wanted.items():
        if not plan.is_ours_to_touch(name):
            continue
        text = plan.read(name)
        if text is None and upgrade and name in hashes and not name.endswith(layout.MARKER):
            plan.kept[name] = "deleted here; `gatework init` brings it back"
        elif text is None:
            plan.put(name, new)
            hashes[name] = content_hash(new)
        elif content_hash(text) == content_hash(new):
            if name not in hashes:
                plan.manifest.before[name] = PRESENT
            hashes[name] = content_hash(new)
        elif content_hash(text) != hashes.get(name):
            plan.kept[name] = EDITED if name in hashes else "the project's own"
        elif content_hash(new := _fresh(name, new, text)) != hashes[name]:
            outdated.append(name)
            if upgrade:
                plan.put(name, new)
                hashes[name] = content_hash(new)
    retired = sorted(hashes.keys() - wanted.keys())
    if upgrade:
        remove(plan, retired)
    return outdated + retired


def remove(plan: Plan, names: list[str]) -> None:
    for name in names:
        installed, before = plan.manifest.files.pop(name), plan.manifest.before.pop(name, None)
        if not plan.is_ours_to_touch(name) or (text := plan.read(name)) is None:
            continue
        if before == PRESENT:
            plan.kept[name] = "here before `init`"
        elif content_hash(text) != installed or (plan.root / name).is_symlink():
            plan.kept[name] = EDITED
        else:
            plan.put(name, None)

"""The `close-work` recipe in the project's justfile."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from gatework.install import appended
from gatework.install.plan import Plan
from gatework.support import files

_DEFINED = re.compile(
    r"^\ufeff?(?:(?:alias|mod\??)\s+close-work|@?close-work(?!\s*:=))(?![\w-])", re.M
)
_ANY_RECIPE = re.compile(r"^\ufeff?@?[\w-]+(?:[ \t][^:\n]*)?:(?!=)", re.MULTILINE)
_IMPORT = re.compile(r"""^import\??\s+['"](.+?)['"]""", re.MULTILINE)
_OTHER_SHELL = re.compile(r"^\ufeff?set\s+(windows-)?(power)?shell\b", re.MULTILINE)


def too_old() -> str | None:
    """Why the `just` on PATH, if there is one, could not read a justfile with the recipe in it."""
    if not (just := shutil.which("just")):
        return None
    said = subprocess.run([just, "--version"], capture_output=True, stdin=subprocess.DEVNULL).stdout
    found = re.search(rb"(\d+)\.(\d+)", said)
    if found and (int(found[1]), int(found[2])) < (1, 29):
        return f"needs just 1.29 or later, and this is {found[0].decode()}"
    return None


def _recipe(text: str, *, is_first: bool) -> str:
    """The attribute, unlike `set positional-arguments`, leaves the other recipes as they run.

    A bare `just` runs the first recipe, so ours comes after one that lists them.
    """
    indent = "\t" if "\n\t" in text else "    "
    # "$@" needs a POSIX shell, whichever one the justfile sets.
    start = f"#!/usr/bin/env sh\n{indent}" if _OTHER_SHELL.search(text) else "@"
    gap = "\n" if text.strip() else ""
    if is_first:
        gap += f"_list:\n{indent}@just --list\n\n"
    return (
        f"{gap}# Close a work item, if its gates pass\n"
        "[no-exit-message]\n[positional-arguments]\nclose-work ID *FLAGS:\n"
        f'{indent}{start}gatework close-work "$@"'
    )


def _defines(root: Path, path: Path, text: str, seen: set[Path]) -> bool:
    """A second recipe of the same name, even in an import, would break the whole justfile."""
    if _DEFINED.search(text):
        return True
    for name in _IMPORT.findall(text):
        other = Path(os.path.realpath(path.parent / name))
        if other not in seen and other.is_relative_to(root) and other.is_file():
            seen.add(other)
            if _defines(root, other, files.read_text(other, name), seen):
                return True
    return False


def sync(plan: Plan, *, wanted: bool = True) -> None:
    there = (n for n in sorted(os.listdir(plan.root)) if n.lower() in ("justfile", ".justfile"))
    name, record = next(there, "justfile"), plan.manifest
    for earlier in [n for n in record.lines if n.lower().endswith("justfile") and n != name]:
        record.lines[name] = record.lines.pop(earlier)  # The user renamed the file.
        if earlier in record.before:
            record.before[name] = record.before.pop(earlier)
    if not plan.is_ours_to_touch(name):
        return
    added, text = record.lines.get(name, []), plan.read(name) or ""
    theirs = appended.without(text, added)
    if _defines(plan.root, plan.root / name, theirs, set()):
        if wanted or added:
            plan.kept[name] = "its close-work recipe is the project's own"
        wanted = False
    elif wanted and not added and (old := too_old()):
        plan.notes.append(f"No close-work recipe was added: it {old}.")
        wanted = False
    first, plain = (_recipe(theirs, is_first=is_first) for is_first in (True, False))
    # Ours stays where it is once theirs follow it, or a bare `just` would run one of those.
    forms = [plain, first] if _ANY_RECIPE.search(theirs) else [first]
    current = [p for p in added if p.strip() in map(str.strip, forms) and appended.holds(text, p)]
    appended.sync(plan, name, (current or forms[:1]) if wanted else [])

"""The work as a unified diff, with the files that matter most to a reviewer first."""

from __future__ import annotations

import contextlib
import re
from itertools import islice
from pathlib import Path

from gatework.config.project import Project
from gatework.evidence import ledgers
from gatework.evidence.changes import Changes
from gatework.git import tree
from gatework.git.command import Git
from gatework.support import files
from gatework.support.errors import BadFile
from gatework.work.item import Item

_MOST_BYTES = 20 * files.MAX_BYTES  # of new files' text; after that they are only named
_TEST_CONFIG = re.compile(
    r"(^|/)(conftest\.py|sitecustomize\.py|pytest\.(ini|toml)|tox\.ini|noxfile\.py|setup\.cfg"
    r"|pyproject\.toml|package\.json|(GNU)?[Mm]akefile|\.?[Jj]ustfile|Cargo\.toml"
    r"|(jest|vitest|vite|playwright)\.[\w.]+|\.mocharc\.\w+)$"
)
_GENERATED = re.compile(
    r"(^|/)(node_modules|vendor|dist|build|target|\.?venv|site-packages|__pycache__)/"
    r"|(\.lock|-lock\.(json|yaml)|(^|/)go\.sum|\.min\.(js|css)|\.map)$"
)


def is_test_config(path: str) -> bool:
    return _TEST_CONFIG.search(path) is not None and not is_generated(path)


def is_generated(path: str) -> bool:
    """A lock file, a build's output, or someone else's package."""
    return _GENERATED.search(path) is not None


def importance(path: str) -> tuple[int, str]:
    """A sort key: test config, then source and tests, then prose, then what was generated."""
    if is_generated(path):
        return 3, path
    if path.endswith((".md", ".rst")):
        return 2, path
    return (0 if is_test_config(path) else 1), path


def _of_tracked(folder: Path, top: str, changes: Changes, index: str = "") -> dict[str, str]:
    """The new side is the checkout, or else the index file `index`."""
    env = {"GIT_INDEX_FILE": index} if index else {}
    git, found = Git(folder, GIT_LITERAL_PATHSPECS="1", **env), dict[str, str]()
    options = ["--patch", "--relative", *(["--cached"] if index else [])]
    left = iter(sorted(set(changes.own) - set(changes.untracked) - changes.nested.keys()))
    while batch := list(islice(left, 200)):  # A command line has its limits.
        base = changes.base or git.run("hash-object", "-t", "tree", "--stdin").strip()
        prefixes = (f"--src-prefix=a/{top}", f"--dst-prefix=b/{top}")
        text = git.run("diff-index", *options, *prefixes, base, "--", *batch)
        for part in re.split(r"(?m)^(?=diff --git )", text)[1:]:
            header = part.partition("\n")[0]
            named = (top + path for path in batch if header.endswith(f" b/{top}{path}"))
            name = next(named, header.rpartition(" b/")[2])
            found[name] = found.get(name, "") + part
    return found


def by_file(project: Project, changes: Changes) -> dict[str, str]:
    """Each file's diff, new files included."""
    found, new, room = dict[str, str](), list[str](), _MOST_BYTES
    for top, one in {"": changes, **{f"{p}/": c for p, c in changes.nested.items()}}.items():
        found |= _of_tracked(project.root / top, top, one)
        new += (top + path for path in one.untracked)
    for path in sorted(new, key=importance):
        lines = [f"diff --git a/{path} b/{path}\nnew file\n+++ b/{path}\n"]
        with contextlib.suppress(BadFile):  # Binary or very large: the name is enough.
            text = files.read_text(project.root / path, path) if room > 0 else ""
            lines += (f"+{line}\n" for line in text.splitlines())
            room -= len(text)
        found[path] = "".join(lines)
    return _in_order(found)


def _in_order(found: dict[str, str]) -> dict[str, str]:
    return {
        path: found[path].encode("utf-8", "replace").decode()
        for path in sorted(found, key=importance)
    }


def _of_stored(project: Project, base: str, left: dict[str, str | None]) -> dict[str, str]:
    """The diffs of the files that were removed, or whose content git has stored."""
    import tempfile

    git = Git(project.root)
    entries = {path: entry for path, entry in left.items() if entry}  # each "MODE HASH"
    hashes = "".join(f"{entry.split()[-1]}\n" for entry in entries.values())
    stored = git.run("cat-file", "--batch-check=%(objectname)", stdin=hashes).splitlines()
    lost = {path for path, entry in entries.items() if entry.split()[-1] not in stored}
    listing = (f"{entry}\t{git.prefix}{p}\0" for p, entry in entries.items() if p not in lost)
    with tempfile.TemporaryDirectory() as scratch:
        own = Git(project.root, GIT_INDEX_FILE=(index := f"{scratch}/index"))
        own.run("update-index", "-z", "--index-info", stdin="".join(listing))
        return _of_tracked(project.root, "", Changes(base, list(left.keys() - lost), [], []), index)


def of_closed(item: Item, code: tree.Tree) -> dict[str, str]:
    """Each file's diff as it was at the close, as far as git or the checkout still has it."""
    project, record, ledger = item.project, item.closing_record or {}, ledgers.read(item)
    began = ledger.get("since") or ledger.get("began") or ledger.get("started") or {}
    left, base = record.get("files", {}), record.get("base", began.get("commit"))
    if not (left and base) or not Git(project.root).ask(
        "rev-parse", "--verify", "--quiet", "--end-of-options", f"{base}^{{commit}}"
    ):
        return {}
    found = _of_stored(project, base, left)
    same = [p for p in left.keys() - found.keys() if left[p] and code.files.get(p) == left[p]]
    uncommitted = Changes(base, same, [path for path in same if path in code.untracked], [])
    return _in_order(found | by_file(project, uncommitted))

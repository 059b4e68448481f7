"""The work as a unified diff, with the files that matter most to a reviewer first."""

from __future__ import annotations

import re

from gatework.config.project import Project
from gatework.evidence import ledgers
from gatework.git import tree
from gatework.git.change import Change, diff_of_stored
from gatework.git.command import Git
from gatework.work.item import Item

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


def by_file(project: Project, work: Change) -> dict[str, str]:
    """Each file's diff, new files included."""
    return _in_order(work.diff(project.root, importance))


def _in_order(found: dict[str, str]) -> dict[str, str]:
    return {
        path: found[path].encode("utf-8", "replace").decode()
        for path in sorted(found, key=importance)
    }


def of_closed(item: Item, code: tree.Tree) -> dict[str, str]:
    """Each file's diff as it was at the close, as far as git or the checkout still has it."""
    project, record, ledger = item.project, item.closing_record or {}, ledgers.read(item)
    began = ledger.beginning
    left, base = record.get("files", {}), record.get("base", began and began.commit)
    if not (left and base) or not Git(project.root).ask(
        "rev-parse", "--verify", "--quiet", "--end-of-options", f"{base}^{{commit}}"
    ):
        return {}
    found = diff_of_stored(project.root, base, left)
    same = [p for p in left.keys() - found.keys() if left[p] and code.files.get(p) == left[p]]
    uncommitted = Change(base, same, [path for path in same if path in code.untracked], [])
    return _in_order(found | by_file(project, uncommitted))

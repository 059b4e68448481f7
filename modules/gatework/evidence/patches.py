"""The work as a unified diff, with the files that matter most to a reviewer first."""

from __future__ import annotations

from gatework.config.project import Project
from gatework.git import file_kinds, tree
from gatework.git.change import Change, diff_of_stored
from gatework.git.command import Git
from gatework.work.item import Item


def by_file(project: Project, work: Change) -> dict[str, str]:
    """Each file's diff, new files included."""
    return _in_order(project, work.diff(project.root, file_kinds.of(project).importance))


def _in_order(project: Project, found: dict[str, str]) -> dict[str, str]:
    return {
        path: found[path].encode("utf-8", "replace").decode()
        for path in sorted(found, key=file_kinds.of(project).importance)
    }


def of_closed(item: Item, code: tree.Tree) -> dict[str, str]:
    """Each file's diff as it was at the close, as far as git or the checkout still has it."""
    project, record = item.project, item.closing_record or {}
    left, base = record.get("files", {}), record.get("base")
    if not (left and base) or not Git(project.root).ask(
        "rev-parse", "--verify", "--quiet", "--end-of-options", f"{base}^{{commit}}"
    ):
        return {}
    found = diff_of_stored(project.root, base, left)
    same = [p for p in left.keys() - found.keys() if left[p] and code.files.get(p) == left[p]]
    uncommitted = Change(base, same, [path for path in same if path in code.untracked], [])
    return _in_order(project, found | by_file(project, uncommitted))

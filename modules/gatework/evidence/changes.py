"""An item's work: the change since it began, less what other items have closed."""

from collections.abc import Callable

from gatework.config.project import Project
from gatework.evidence import gate_config
from gatework.evidence.ledgers import Began, GateConfig, Ledger
from gatework.git import change, file_kinds, history, tree
from gatework.git.change import Change, diff_of_stored, since
from gatework.git.command import Git
from gatework.support import sealed
from gatework.support.fields import Moment
from gatework.work.item import CLOSING, LEDGER, Item


def since_for(item: Item, moment: Moment) -> Change | None:
    """The change since a moment, on the branches that have this item's evidence."""
    marker = item.folder / (CLOSING if item.is_closed else LEDGER)
    return since(item.project, moment, item.project.relative(marker))


def _closed_by_others(item: Item, moment: Moment, code: Callable[[], tree.Tree]) -> set[str]:
    """The files that stand exactly as another item left them, which was closed since then."""
    project, git = item.project, Git(item.project.root)
    pattern = f":(glob){project.relative(project.archive)}/*/{CLOSING}"
    start = history.commit_at(git, moment) or git.head()
    paths = set(change.from_commit(git, start, "--", pattern).own)
    paths.discard(project.relative(item.folder / CLOSING))
    records = (sealed.read(project.root / path, path) or {} for path in paths)
    return {
        path
        for record in records
        if record.get("id") != item.id
        for path, blob in record.get("files", {}).items()
        if code().files.get(path) == blob
    }


def of_item(item: Item, ledger: Ledger, code: Callable[[], tree.Tree]) -> Change | None:
    """None outside git. Work that never formally began is all that the branch did."""
    project = item.project
    if not tree.in_git(project):
        return None
    moment = ledger.beginning or history.branch_start(Git(project.root))
    found = since_for(item, moment)
    assert found
    if found.own:
        found = found.without(_closed_by_others(item, moment, code))
    heads = moment.nested if isinstance(moment, Began) else {}
    return found._replace(nested=change.in_nested(project, moment, heads, code()))


def of_gate_config(item: Item, then: GateConfig) -> list[str]:
    """The files that differ from `then`, unless other people changed them."""
    project, now = item.project, gate_config.fingerprints(item.project)
    differing = sorted({path for path, _ in then.files.items() ^ now.items()})
    if not differing:
        return []
    found, git = since_for(item, then), Git(project.root)

    def came_with_a_branch(path: str) -> bool:
        def blob(commit: str) -> str | None:
            return git.ask("rev-parse", "--verify", "--quiet", f"{commit}:./{path}")

        others = history.long_lived(git).others if git.head() else []
        is_shared = any(blob(branch) == blob("HEAD") for branch in others)
        return is_shared and blob(then.commit or "HEAD") != blob("HEAD")

    return [
        path
        for path in differing
        if found is None
        or path in found.own
        or not (path in found.brought or came_with_a_branch(path))
    ]


def of_gate_config_since_close(item: Item, work: Change, code: tree.Tree) -> list[str]:
    """The files of the work that decide what passes, and are not as the close left them."""
    left = (item.closing_record or {}).get("files", {})
    changed = (path for path in gate_config.paths(item.project) if path in work.own)
    return [path for path in changed if left.get(path, "") != code.files.get(path)]


def diffs_by_file(project: Project, work: Change) -> dict[str, str]:
    """Each file's diff, new files included."""
    return _in_order(project, work.diff(project.root, file_kinds.of(project).importance))


def _in_order(project: Project, found: dict[str, str]) -> dict[str, str]:
    return {
        path: found[path].encode("utf-8", "replace").decode()
        for path in sorted(found, key=file_kinds.of(project).importance)
    }


def diffs_of_closed(item: Item, code: tree.Tree) -> dict[str, str]:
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
    return _in_order(project, found | diffs_by_file(project, uncommitted))

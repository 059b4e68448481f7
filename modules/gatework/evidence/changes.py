"""An item's work: the change since it began, less what other items have closed."""

from collections.abc import Callable

from gatework.git import change, history, tree
from gatework.git.change import Change, since
from gatework.git.command import Git
from gatework.support import sealed
from gatework.support.sealed import Json
from gatework.work.item import CLOSING, LEDGER, Item


def beginning(ledger: Json) -> Json | None:
    """The moment at which the item's work began, if the ledger knows one."""
    return ledger.get("since") or ledger.get("began") or ledger.get("started")


def since_for(item: Item, moment: Json) -> Change | None:
    """The change since a moment, on the branches that have this item's ledger."""
    return since(item.project, moment, item.project.relative(item.folder / LEDGER))


def _closed_by_others(item: Item, moment: Json, code: Callable[[], tree.Tree]) -> set[str]:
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


def of_item(item: Item, ledger: Json, code: Callable[[], tree.Tree]) -> Change | None:
    """None outside git. Work that never formally began is all that the branch did."""
    project = item.project
    if not tree.in_git(project):
        return None
    moment = beginning(ledger) or history.branch_start(Git(project.root))
    found = since_for(item, moment)
    assert found
    if found.own:
        found = found.without(_closed_by_others(item, moment, code))
    return found._replace(nested=change.in_nested(project, moment, code()))

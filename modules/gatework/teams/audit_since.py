"""The audit of a branch: what it closed, and what it broke. Older faults are not its own."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path, PurePosixPath

from gatework.config import sources
from gatework.config.project import Project
from gatework.evidence import closing_record, gate_config, verdict
from gatework.git import change, tree
from gatework.git.command import Git
from gatework.git.history import base_or_empty, fork_point
from gatework.support import files, layout, prose, yaml_read
from gatework.support.errors import BadFile, GateworkError
from gatework.teams.audit import WARNING, Finding, is_imported
from gatework.work import ids, index, store
from gatework.work.index import Row
from gatework.work.item import ABANDONED, COMPLETE, FILE, Item, texts

Audit = Callable[[Project, list[Row]], list[Finding]]
Outdated = Callable[[Item], list[str]]  # the files that have changed since an item was closed


def _fork_point(project: Project, ref: str) -> str:
    if not tree.in_git(project):
        raise GateworkError("git", "--since needs a git repository.", "gatework audit")
    git = Git(project.root)
    return base_or_empty(git, fork_point(git, ref))


def _with_staging_index(project: Project, **env: str) -> Git:
    """In a commit hook, git names the index that is being committed."""
    if name := os.environ.get("GIT_INDEX_FILE"):
        env["GIT_INDEX_FILE"] = os.path.join(layout.repository_top(str(project.root)) or "", name)
    return Git(project.root, **env)


@contextlib.contextmanager
def as_it_was(project: Project, base: str | None) -> Iterator[tuple[Project, list[Row]]]:
    """gatework's folders at that commit, and the files that they link to, in a scratch folder.

    With no commit, as they are staged.
    """
    with tempfile.TemporaryDirectory() as scratch:
        if base is None:
            git = _with_staging_index(project, GIT_LITERAL_PATHSPECS="1")
        else:
            git = Git(project.root, GIT_INDEX_FILE=f"{scratch}/index", GIT_LITERAL_PATHSPECS="1")
            git.run("read-tree", "--no-sparse-checkout", base)
        top = Path(scratch, "top").resolve()

        def check_out(paths: list[str]) -> None:
            listed = git.run("ls-files", "-z", "--", *paths)
            git.run("checkout-index", "-f", f"--prefix={top}/", "-z", "--stdin", stdin=listed)

        root = top / (git.ask("rev-parse", "--show-prefix") or "")
        root.mkdir(parents=True)
        check_out(list(project.config.settings.paths.stored().values()))
        then = Project(root, project.config_folder, project.config)
        rows = index.items(then)
        for path in {path for row in (*rows, *index.runs(then)) for path in row.documents}:
            with contextlib.suppress(GateworkError, OSError, ValueError):  # Broken then, too.
                if not files.inside(root, path).exists():
                    check_out([path])
        yield then, rows


def _promises(item: Item) -> list[str]:
    return [box.text for box in item.deliverables]


def _is_newly_closed(item: Item, before: Item | None) -> bool:
    """Whether it has a closing record that it did not have at the merge base."""
    record = item.closing_record
    earlier = before.closing_record if before and before.status == item.status else None
    return record is not None and (earlier is None or earlier["at"] != record["at"])


def _changed_since_close(checkout: Project, base: str, closed: list[Item]) -> Outdated:
    """A file has passed if it stands as any of these items left it, or merged with the base."""
    code = cache(lambda: tree.read(checkout))
    records = [item.closing_record or {} for item in closed]

    @cache
    def has_passed(path: str) -> bool:
        now = code().files
        return any(closing_record.covers(checkout.root, r, path, now, base) for r in records)

    return lambda item: [p for p in closing_record.outdated(item, code) if not has_passed(p)]


def _of_closed(item: Item, before: Item | None, outdated: Outdated) -> Iterator[Finding]:
    record, renew = item.closing_record, f"run `gatework close-work {item.id}`"
    was_closed = before is not None and before.status == item.status
    earlier = before.closing_record if before and was_closed else None
    if record is None and is_imported(item):
        return
    if record is None:
        if earlier or not was_closed:
            fix = renew if item.status == COMPLETE else "reopen it, and run `gatework abandon`"
            said = f"says '{item.status}', but has no closing record; {fix}"
            yield Finding("closed-without-evidence", item.id, item.path, said)
        return
    is_new = _is_newly_closed(item, before)
    if not is_new and before and _promises(before) == _promises(item):
        return
    if record["status"] != item.status:
        said = f"says '{item.status}', but its closing record says '{record['status']}'"
        yield Finding("closed-without-evidence", item.id, item.path, said)
    elif item.status == COMPLETE and record.get("deliverables", []) != _promises(item):
        said = f"has other deliverables than it was closed with; {renew} again"
        yield Finding("record-mismatch", item.id, item.path, said)
    elif is_new and item.status == ABANDONED and (request := verdict.last_failed(item)):
        reason = prose.clip(prose.one_line(request.answer["reason"]), 200)
        said = f"was abandoned after its review failed ({reason}); see that no copy took its place"
        yield Finding("abandoned-after-failed-review", item.id, item.path, said, WARNING)
    elif is_new and (changed := outdated(item)):
        said = f"was closed before {prose.some(changed)} changed; {renew} again"
        yield Finding("changed-after-close", item.id, item.path, said, WARNING)


def _same_yaml(project: Project, base: str, path: str) -> bool:
    """Whether only comments or layout changed."""
    before = Git(project.root).ask("show", f"{base}:./{path}")
    with contextlib.suppress(BadFile, UnicodeError):
        now = yaml_read.parse(files.read_text(project.root / path, path), path)
        return before is not None and yaml_read.parse(f"{before}\n", path) == now
    return False


def _of_config(project: Project, base: str, changed: list[str]) -> Iterator[Finding]:
    folder = project.config_folder or "config"
    deciding = {f"{folder}/{name}.yaml" for name in sources.FILES if name != "thresholds"}
    for path in changed:
        is_yaml = path in deciding or (
            path.startswith(f"{folder}/workflows/") and path.endswith(".yaml")
        )
        if path in gate_config.reviewer_files() or (
            is_yaml and not _same_yaml(project, base, path)
        ):
            said = "decides what passes, and was changed: review it"
            yield Finding("gate-config-changed", "", path, said, WARNING)


def _identity(finding: Finding, name: str) -> tuple[str, ...]:
    """The same for one fault, also after its item was moved, renumbered or edited elsewhere."""
    told_apart = finding.code not in ("unreadable", "duplicate-id")
    return finding.code, ids.key(name) or finding.path, finding.message if told_apart else ""


def findings(project: Project, rows: list[Row], ref: str, audit: Audit) -> list[Finding]:
    """What `audit` finds now and did not at the merge base; and the checks of each new close."""
    base = _fork_point(project, ref)
    changed = set(change.from_commit(Git(project.root), base, "--", ".").own)
    found = _since(project, (project, rows), base, changed, audit)
    return [*found, *_of_config(project, base, sorted(changed))]


def staged_findings(project: Project, ref: str, audit: Audit) -> list[Finding]:
    """The same for what is about to be committed, whatever else is in the working tree."""
    base = _fork_point(project, ref)
    changed = change.staged(_with_staging_index(project), base).own
    with as_it_was(project, None) as staged:
        found = _since(project, staged, base, set(changed), audit)
    return [*found, *_of_config(project, base, changed)]


def _since(
    checkout: Project, now: tuple[Project, list[Row]], base: str, changed: set[str], audit: Audit
) -> list[Finding]:
    """`now` has the items to audit; the code and git's history are those of `checkout`."""
    project, rows = now
    gone = {p for p in changed if p.endswith(f"/{FILE}") and not (project.root / p).exists()}
    folders = {str(folder) for path in changed for folder in PurePosixPath(path).parents}
    touched = [
        store.load(project, row)
        for row in rows
        if row.path.rpartition("/")[0] in folders and not row.is_broken
    ]
    found, closed = audit(project, rows), [item for item in touched if item.is_closed]
    if found or closed or gone:
        with as_it_was(checkout, base) as (then, old_rows):
            debt = {_identity(one, one.id) for one in audit(then, old_rows)}
            earlier = _earlier(then, old_rows, touched)
            names_then = {path: item.id for path, item in earlier.items()}
            found = [f for f in found if _identity(f, names_then.get(f.path, f.id)) not in debt]
            new = [item for item in closed if _is_newly_closed(item, earlier.get(item.path))]
            outdated = _changed_since_close(checkout, base, new)
            for item in closed:
                found += _of_closed(item, earlier.get(item.path), outdated)
            kept = {row.key for row in rows} | set(map(ids.key, names_then.values()))
            found += (
                Finding("item-deleted", row.id, row.path, "was deleted while open", WARNING)
                for row in old_rows
                if row.path in gone and row.key not in kept and not row.is_closed
            )
    return found


def _earlier(then: Project, old_rows: list[Row], items: list[Item]) -> dict[str, Item]:
    """What each item was at the merge base, by its path now."""
    by_path = {row.path: row for row in old_rows}
    known, found = index.by_key(old_rows), {}
    for item in items:
        formerly = (known.get(ids.key(name)) for name in texts(item.meta.get("renumbered_from")))
        row = by_path.get(item.path) or known.get(ids.key(item.id))
        row = row or next((old for old in formerly if old and old.title == item.title), None)
        if row and not row.is_broken:
            found[item.path] = store.load(then, row)
    return found

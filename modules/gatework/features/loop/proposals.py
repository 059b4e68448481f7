"""With --pr: where each item's pull request stands, and whether its work needs an agent again.

GitHub and the remote's branches hold all of that, so any clone can go on with any pull request.
"""

import contextlib
from collections.abc import Callable, Iterator
from functools import cached_property

from gatework.config.project import Project
from gatework.features.loop import branches, github, holds, outcomes, record
from gatework.features.loop.github import CLOSED, MERGED, OPEN, GitHub, PullRequest
from gatework.features.loop.holds import Proposal
from gatework.features.loop.outcomes import Parked
from gatework.features.loop.sharing import SharedQueue, require_remote
from gatework.features.loop.target import RemoteBase
from gatework.git import change, history
from gatework.git.command import names
from gatework.git.remote import Unreachable
from gatework.support import layout, sealed
from gatework.support.errors import BadFile, GateworkError
from gatework.support.sealed import Json
from gatework.work import ids, index, logs, notes, store
from gatework.work.index import Row
from gatework.work.item import CLOSING, part_name
from gatework.work.notes import Note

NOTED = "a person has added a note"


class Proposals:
    """What asks GitHub or the remote may raise Unreachable."""

    def __init__(self, shared: SharedQueue, site: GitHub, base: str, *, is_dry: bool) -> None:
        """`base` is the remote's branch. A dry run stores nothing."""
        self.home, self.git, self.target = shared.home, shared.git, shared.target
        self.shared = shared
        self.site, self.base, self._is_dry = site, base, is_dry
        self.merged: dict[str, bool] = {}  # by ID: whether a person's note came too late
        self._pulls: dict[str, PullRequest | None] = {}  # by the item's key, when it was taken

    def _own_branch(self, row: Row) -> str:
        return branches.item_branch(self.home, row.id)

    def _offered_branch(self, row: Row) -> str:
        return branches.proposed_branch(self.home, row.id)

    def _folders(self, row: Row) -> list[str]:
        """The item's folder while it is open, and once it is closed."""
        places = (self.home.active, self.home.archive)
        return [self.home.relative(place / row.path.split("/")[-2]) for place in places]

    def _sealed(self, commit: str, path: str) -> Json:
        with contextlib.suppress(BadFile):
            return sealed.parse(self.git.ask("show", f"{commit}:./{path}") or "", path)
        return {}

    @cached_property
    def _rows_here(self) -> dict[str, Row]:
        return index.by_key(index.items(self.home))

    def _notes(self, row: Row, *commits: str) -> list[Note]:
        """People's, in those commits and in the person's own checkout."""
        places = [f"{one}/{logs.NOTES.folder}/" for one in self._folders(row)]
        found: list[Note | None] = []
        for commit in commits:
            listed = names(self.git.run("ls-tree", "-rz", "--name-only", commit, "--", *places))
            found += (notes.of_values(self._sealed(commit, path)) for path in listed)
        if own := self._rows_here.get(row.key):
            with contextlib.suppress(GateworkError):
                found += notes.read(store.load(self.home, own)).intact
        return [note for note in found if note and note.is_persons]

    def has_new_note(self, row: Row, work: str) -> bool:
        """Whether no agent of the work in that commit was given some person's note."""
        still_open, closed = self._folders(row)
        log = self._sealed(work, f"{still_open}/{record.FILE}")
        log = log or self._sealed(work, f"{closed}/{record.FILE}")
        log = log or self._sealed(work, f"{closed}/{CLOSING}").get(part_name(record.FILE), {})
        found = record.marks_of(self._notes(row, work, self.target.tip()))
        return not set(found) <= set(log.get("notes", ()))

    def _conflicts(self, work: str) -> bool:
        """GitHub works that out only some time after it is asked. Git knows how since 2.38."""
        merging = self.git.start("merge-tree", "--write-tree", self.target.tip(), work)
        merging.communicate()
        return merging.returncode == 1

    def what_is_due(self, row: Row, work: str) -> str | None:
        """Why the closed work in that commit needs an agent again."""
        if self.has_new_note(row, work):
            return NOTED
        if self.git.item_changed(self.target.tip(), work, row.path, notes_too=False):
            return f"the item itself was changed on {self.target.name}"
        return f"it conflicts with {self.target.name}" if self._conflicts(work) else None

    @cached_property
    def _changed_here(self) -> set[str]:
        """The folders of the items that the checkout has changed, by more than a note."""
        base, work = self.target.tip(), self.home.relative(self.home.work)
        starts = (base, self.git.ask("merge-base", "HEAD", base))
        since_base, since_fork = (change.from_commit(self.git, s, "--", work).own for s in starts)
        paths = (p for p in set(since_base) & set(since_fork) if f"/{logs.NOTES.folder}/" not in p)
        found = (store.folder_of(self.home, self.home.root / path) for path in paths)
        return {self.home.relative(folder) for folder in found if folder}

    def head(self, row: Row) -> str | None:
        """The work that the item's remote branch offers, unless a pull request has settled that."""
        tip = self.shared.tip_of(self._offered_branch(row))
        pull = self._pulls.get(row.key)
        return None if pull and pull.state != OPEN and pull.head == tip else tip

    def _keep(self, name: str, proposal: Proposal | None) -> None:
        if not self._is_dry:
            holds.keep(self.home, name, proposal)

    def _note_state(self, row: Row, state: str, url: str) -> None:
        self._keep(row.id, Proposal(state, url, self.target.name, row.moved or 0))

    def is_changed_here(self, row: Row) -> bool:
        return not self._changed_here.isdisjoint(self._folders(row))

    def is_rejected(self, row: Row) -> bool:
        pull = self._pulls.get(row.key)
        return pull is not None and pull.state == CLOSED

    def why_it_waits(self, row: Row, *, retry: bool) -> str | None:
        """Why an item that is open and ready on the base is not taken now."""
        branch, base = self._offered_branch(row), self.target.tip()
        pull = self._pulls[row.key] = self.site.latest(branch)
        if pull and pull.state == OPEN:
            self._note_state(row, branches.PROPOSED, pull.url)
            own, head = self._own_branch(row), self.head(row)
            is_begun = self.git.commit_at(f"refs/heads/{own}") or self.shared.tip_of(own)
            is_behind = head is not None and pull.conflicts and not self.git.contains(head, base)
            if is_begun or is_behind or (head and self.what_is_due(row, head)):
                return None
            if not self._is_dry:  # Another clone's run may have dealt with a note from here.
                branches.answered_mark(self.home, row.id).unlink(missing_ok=True)
            return f"its pull request is open: {pull.url}"
        if pull and pull.state == CLOSED:
            self._note_state(row, branches.PARKED, pull.url)
            if not (retry or any(n.at > (pull.closed_at or "") for n in self._notes(row, base))):
                return f"parked: {holds.REJECTED}: {pull.url}"
        is_merged = pull and pull.state == MERGED and not retry
        if pull and is_merged and not self.git.contains(base, pull.merge_commit or pull.head):
            return f"its pull request is merged, and {self.target.name} lacks that: {pull.url}"
        if not self.is_rejected(row):  # It is new, reopened or reverted.
            self._keep(row.id, None)
        return self.lacks_changes if self.is_changed_here(row) else None

    @property
    def lacks_changes(self) -> str:
        return f"{self.target.name} lacks your changes to it: commit and push them"

    def note_merges(self, rows: list[Row]) -> None:
        """`rows` are the base's items. A merge of any kind has closed its item there."""
        there = index.by_key(rows)
        for name, known in holds.proposals(self.home).items():
            row, own = there.get(key := ids.key(name)), self._rows_here.get(key)
            if known.base != self.target.name or (row and not row.is_closed):
                continue
            if row and known.state == branches.PROPOSED:
                self.merged[name] = self.has_new_note(row, self.target.tip())
            if row and own and not own.is_closed:  # Until the person has pulled.
                self._keep(name, known._replace(state=branches.LANDED))
            else:
                self._keep(name, None)

    def news(self) -> Iterator[str]:
        """What has been merged since the last run."""
        for name, has_late_note in self.merged.items():
            late = f" No agent got its latest note: pull, run `gatework reopen {name}`, and push."
            yield f"{name} is merged into {self.target.name}." + (late if has_late_note else "")

    def has_others_commits(self, row: Row, work: str) -> bool:
        """Whether that work stands on a commit of another branch, which the base lacks."""
        known = filter(None, (self.target.tip(), self.head(row)))
        span = [work, *(f"^{commit}" for commit in known)]
        own = (f"/{self._own_branch(row)}", f"/{self._offered_branch(row)}")
        listed = self.git.run("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
        others = "".join(f"^{ref}\n" for ref in listed.split() if not ref.endswith(own))
        only_its_own = self.git.run("rev-list", *span, "--stdin", stdin=others)
        return self.git.run("rev-list", *span) != only_its_own

    def _require_nothing_lost(self, row: Row, own: str) -> None:
        """The push replaces the branch, so all that it has must be in the work."""
        if (head := self.head(row)) is None:
            return
        made_from = branches.read_trailer(self.git.run("log", "-1", "--format=%B", head))
        closed = self.git.commit_at(str(made_from.get("closed", head))) or head
        if not any(self.shared.has_held(own, commit) for commit in {head, closed}):
            theirs = f"{self.shared.name}/{self._offered_branch(row)}"
            reason = f"someone has pushed to {theirs}: merge that in its worktree, and use --retry"
            raise Parked(outcomes.PERSON, reason)

    def propose(self, row: Row, own: str, commit: str, report: str) -> str:
        """Push the commit, made from the ref `own`; open or update its pull request. Its URL."""
        branch = self._offered_branch(row)
        before, pull = self._pulls.get(row.key), self.site.latest(branch)
        if before and before.state == OPEN and not (pull and pull.state == OPEN):
            raise Parked(outcomes.GATES, "its pull request was closed or merged during the work")
        self._require_nothing_lost(row, own)
        lease = f"--force-with-lease=refs/heads/{branch}:{self.shared.tip_of(branch) or ''}"
        self.shared.remote.push(f"{commit}:refs/heads/{branch}", lease)
        body = github.fitted(report, f"gatework report {row.id}")
        if pull and pull.state == OPEN:
            self.site.set_body(pull, body)
            url = pull.url
        else:
            url = self.site.create(branch, self.base, f"{row.id}: {row.title}", body)
        self._note_state(row, branches.PROPOSED, url)
        return url


def connect(
    home: Project, base: str | None, warn: Callable[[str], None], *, pushes: bool, is_dry: bool
) -> Proposals:
    """Reach GitHub and the remote, or refuse. With no `base`, it is the repository's default."""
    require_remote(home, "--pr")
    remote = home.config.settings.team.remote
    try:
        site = GitHub(home.root, remote)
        base = base or site.default_branch or "main"  # An empty repository has none.
        target = RemoteBase(home, f"{remote}/{base}", warn)
        (shared := SharedQueue(home, target, pushes=pushes, base=base)).catch_up()
    except Unreachable as cause:
        raise cause.as_refusal("No agent was started") from cause
    if shared.tip_of(base) is None:
        message = f"{remote} has no branch '{base[:80]}' for pull requests to go to."
        raise GateworkError("no-base", message, "Push it, or name another with --into.")
    marker = f"{target.tip()}:./{home.config_folder}/{layout.MARKER}"
    if home.config_folder and not history.has(target.git, marker):
        message = f"{target.name} lacks gatework's config, and each item begins from that branch."
        raise GateworkError("no-base", message, "Push the config and the items first.")
    return Proposals(shared, site, base, is_dry=is_dry)

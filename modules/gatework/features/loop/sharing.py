"""One queue for several clones: reserving items, and fetching and pushing the loop's branches."""

from gatework.config.project import Project
from gatework.features.loop import branches
from gatework.features.loop.repository import ALL_WORKTREES
from gatework.features.loop.target import Target
from gatework.git.command import Git
from gatework.git.remote import Remote, Unreachable
from gatework.support.errors import GateworkError, Refused
from gatework.support.sealed import Json
from gatework.teams import reservations
from gatework.work import people
from gatework.work.index import Row
from gatework.work.item import CLOSING, Item
from gatework.work.sessions import PERSON

_TIMEOUT = 300  # seconds, for one fetch or push


def require_remote(home: Project, why: str) -> None:
    name = home.config.settings.team.remote
    if not Remote(Git(home.root), name, _TIMEOUT).exists:
        message = f"{why} needs the git remote '{name}', and there is none."
        raise GateworkError("no-remote", message, "Add it, or name another in team.remote.")


class SharedQueue:
    """It does nothing unless the project reserves, or the run pushes or proposes.

    Raises Unreachable.
    """

    def __init__(self, home: Project, target: Target, *, pushes: bool, base: str | None) -> None:
        """`base` is the remote's branch that pull requests go to, if the run makes those."""
        team = home.config.settings.team
        self.home, self.target, self.git, self._base = home, target, target.git, base
        self.name = team.remote
        self.reserves = team.reserve
        self.pushes, self.is_used = pushes, pushes or self.reserves or base is not None
        self.pushes_target = pushes and base is None
        self.remote = Remote(self.git, self.name, _TIMEOUT)
        self._refs = f"refs/remotes/{self.name}/"

    def require_known(self) -> None:
        if self.is_used:
            require_remote(self.home, "--push" if self.pushes else "team.reserve")

    def catch_up(self) -> None:
        """Bring what other clones have landed into the target."""
        if not self.is_used:
            return
        branch, proposed = self._base or self.target.name, branches.proposed_branch(self.home, "*")
        with ALL_WORKTREES:
            self.remote.fetch(f"+refs/heads/*:{self._refs}*")
            if self._base:  # GitHub may delete the branch of a pull request that has ended.
                self.remote.fetch(f"+refs/heads/{proposed}:{self._refs}{proposed}", "--prune")
        if theirs := self.tip_of(branch):
            self.target.merge(theirs, f"{self.name}/{branch}")

    def claims(self) -> dict[str, str]:
        """Who has each item in another clone, as last heard."""
        return people.claims_elsewhere(self.home)

    def reserve(self, item: Item) -> bool:
        """False if another clone has the item."""
        try:
            if self.reserves:
                reservations.acquire_claim(
                    Item(self.home, item.folder, item.text), PERSON, take=False
                )
        except Refused:
            return False
        return True

    def release(self, name: str) -> None:
        if self.reserves:
            reservations.give_up_claim(self.home, name)

    def _find_closing_record(self, row: Row, *more: str) -> str | None:
        """The remote's branch, other than the item's own, with a commit that adds such a record."""
        folder = self.home.archive / row.path.split("/")[-2]
        own = [branches.item_branch(self.home, row.id)]
        own += [branches.proposed_branch(self.home, row.id)] if self._base else []
        among = [
            *(f"--exclude={self._refs}{name}" for name in (*own, "HEAD")),
            f"--glob={self._refs}*",
        ]
        options = ("-1", "--format=%S", "--source", "--diff-filter=AM", "--no-renames")
        found = self.git.ask("log", *options, *among, *more, "--", str(folder / CLOSING))
        return found.removeprefix("refs/remotes/") if found else None

    def closed_on(self, row: Row) -> str | None:
        """The remote's branch where the item is closed, in a commit that the target lacks."""
        return self._find_closing_record(row, f"^{self.target.ref}") if self.reserves else None

    def release_arrived(self, rows: list[Row]) -> None:
        """A landed item stays reserved until the remote has it, by whatever kind of merge."""
        if not self.reserves:
            return
        clone = reservations.this_clone(self.home)

        def ours(state: Json) -> set[str]:
            return {key for key, claim in state["claims"].items() if claim.get("clone") == clone}

        held = reservations.change(self.home, ours)
        for row in (row for row in rows if row.is_closed and row.key in held):
            record = f"{self.target.ref}:./{row.path.rpartition('/')[0]}/{CLOSING}"
            blob = self.git.ask("rev-parse", "--verify", "--quiet", record)
            if blob and self._find_closing_record(row, f"--find-object={blob}"):
                self.release(row.id)

    def push(self, commit: str) -> bool:
        """Make that commit the remote's target. False if another clone has moved it first."""
        try:
            self.remote.push(f"{commit}:{self.target.ref}")
        except Unreachable:
            self.catch_up()
            theirs = self.tip_of(self.target.name)
            if theirs and self.git.contains(theirs, commit):  # Only the answer was lost.
                return True
            if theirs is None or self.git.contains(commit, theirs):
                raise
            return False
        return True

    def push_target(self) -> None:
        """With what earlier runs landed and did not push."""
        while self.pushes_target and self.tip_of(self.target.name) != self.target.tip():
            if self.push(self.target.tip()):
                return

    def branches(self) -> dict[str, Json]:
        """The unfinished work that loops have pushed: see `branches.of_items`."""
        return branches.of_items(self.home, self._refs) if self.is_used else {}

    def tip_of(self, branch: str) -> str | None:
        return self.git.commit_at(self._refs + branch) if self.is_used else None

    def has_held(self, ref: str, commit: str) -> bool:
        """Whether the ref has that commit, or had it before its work was put on the target."""
        earlier = (self.git.ask("rev-list", "--walk-reflogs", ref, "--") or "").split()
        others = "".join(f"^{one}\n" for one in (ref, *earlier))
        return not self.git.run("rev-list", "-1", "--stdin", stdin=f"{commit}\n{others}")

    def has_had(self, branch: str, commit: str) -> bool:
        """Whether that commit was ever on the remote's branch, as far as this clone has seen."""
        return bool(self.tip_of(branch)) and self.has_held(self._refs + branch, commit)

    def _lease(self, branch: str) -> list[str]:
        """Leave to replace the remote's branch, unless that would lose someone's commit."""
        theirs = self.tip_of(branch)
        if theirs and self.has_held(f"refs/heads/{branch}", theirs):
            return [f"--force-with-lease=refs/heads/{branch}:{theirs}"]
        return []

    def hand_over(self, name: str, branch: str) -> None:
        """Push an unfinished item's branch, and leave the item to whichever clone comes next."""
        self.remote.push(f"refs/heads/{branch}:refs/heads/{branch}", *self._lease(branch))
        self.release(name)

    def delete(self, branch: str) -> None:
        """For an item that has landed."""
        if lease := self._lease(branch):
            self.remote.push(f":refs/heads/{branch}", *lease)

"""git as the loop runs it: with nobody there to ask, and never cut off halfway."""

import contextlib
import os
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from gatework.git import history
from gatework.git.command import Git, names
from gatework.work.item import EVIDENCE

_DRIVER = f"{shlex.quote(sys.executable)} -P -m gatework merge-driver %O %A %B %P"
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "rerere.enabled=false",
    "merge.autoStash=false",
    "merge.verifySignatures=false",
    "merge.directoryRenames=false",  # To archive the last item is not to rename `active/`.
    f"merge.gatework.driver={_DRIVER}",
    "submodule.recurse=false",
    "commit.gpgSign=false",
)
_NOBODY = ("user.name=gatework loop", "user.email=gatework@localhost")
_LONGEST_GIT_CALL = 3  # seconds; a lock file that outlasts this belongs to a dead process

# While one git process adds or removes a worktree, another that reads them all can fail.
ALL_WORKTREES = threading.Lock()


class Repository(Git):
    is_shielded = True

    @cached_property
    def _knows_a_user(self) -> bool:
        return self.ask("var", "GIT_COMMITTER_IDENT") is not None

    def start(self, *args: str) -> subprocess.Popen[bytes]:
        settings = [*_SETTINGS]
        if args[0] in ("merge", "commit-tree") and not self._knows_a_user:
            settings += _NOBODY
        return super().start(*(word for one in settings for word in ("-c", one)), *args)

    def commit_at(self, ref: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")

    def contains(self, commit: str, ancestor: str) -> bool:
        return history.contains(self, commit, ancestor)

    def changed(self, old: str, new: str, *paths: str) -> list[str]:
        """The files that differ between two commits, from this folder."""
        options = ("-r", "--name-only", "--relative", "-z")
        return names(self.run("diff-tree", *options, old, new, "--", *paths))

    def item_changed(self, ref: str, work: str, item_file: str, *, notes_too: bool) -> bool:
        """Whether someone has changed that item on `ref` since `work` left it."""
        base, folder = self.ask("merge-base", ref, work), item_file.rpartition("/")[0]
        changed = self.changed(base, ref, folder) if base else []
        return any(notes_too or not path.startswith(f"{folder}/{EVIDENCE}/") for path in changed)

    def stage(self, paths: Iterable[str]) -> None:
        adding = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        self.run(*adding, stdin="".join(f"{path}\0" for path in paths))

    def commit_index(self, parent: str, message: str) -> str:
        """It moves no ref."""
        files = self.run("write-tree").strip()
        return self.run("commit-tree", files, "-p", parent, stdin=f"{message}\n").strip()

    def conflicts(self) -> list[str]:
        entries = names(self.run("ls-files", "--unmerged", "-z"))
        return sorted({entry.partition("\t")[2] for entry in entries})


def remove_dead_locks(paths: Iterable[Path]) -> None:
    """A git process that is killed leaves its lock file, which then refuses every other."""
    for path in list(paths):
        deadline = time.time() + _LONGEST_GIT_CALL
        with contextlib.suppress(FileNotFoundError):
            while time.time() < min(deadline, path.stat().st_mtime + _LONGEST_GIT_CALL):
                time.sleep(0.05)
            path.unlink()

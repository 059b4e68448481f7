"""Asking git questions, without taking its locks or changing its index."""

import os
import re
import stat
import subprocess
from functools import cached_property
from pathlib import Path

from gatework.git import settings
from gatework.support.errors import GateworkError
from gatework.support.layout import repository_top

OLDEST = (2, 29)  # the first with `fetch --no-write-fetch-head`


class GitError(GateworkError):
    def __init__(self, message: str) -> None:
        super().__init__("git", message, "Check that `git status` works here.")


class Git:
    is_shielded = False  # from Ctrl-C and from a kill of our process group

    def __init__(self, folder: Path, **env: str) -> None:
        self.folder, self.own_env = folder, env
        unwanted = settings.unwanted_variables()
        self.env = {key: value for key, value in os.environ.items() if key not in unwanted}
        self.env.update(GIT_OPTIONAL_LOCKS="0", GIT_TERMINAL_PROMPT="0", LC_ALL="C", **env)

    @cached_property
    def prefix(self) -> str:
        """The way from the top of the checkout to this folder."""
        top = self.own_env.get("GIT_WORK_TREE") or repository_top(str(self.folder)) or self.folder
        return "".join(f"{part}/" for part in self.folder.relative_to(top).parts)

    def start(self, *args: str) -> subprocess.Popen[bytes]:
        """Begin a command, for `finish` to collect."""
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(
                ["git", *settings.with_defaults(args)],
                cwd=self.folder,
                env=self.env,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                start_new_session=self.is_shielded,
            )
        except (FileNotFoundError, NotADirectoryError) as error:
            if not os.path.isdir(self.folder):
                message = f"The folder {self.folder} is gone, so git cannot run there."
                raise GateworkError("git", message, "Put the folder back.") from error
            raise GateworkError("git", "git is not on PATH.", "Install git.") from error

    @staticmethod
    def finish(process: subprocess.Popen[bytes], stdin: str = "") -> str:
        out, err = process.communicate(stdin.encode("utf-8", "surrogateescape"))
        if process.returncode:
            raise GitError(f"git failed: {(err or out).decode('utf-8', 'replace').strip()}")
        return out.decode("utf-8", "surrogateescape")

    def run(self, *args: str, stdin: str = "") -> str:
        return self.finish(self.start(*args), stdin)

    def ask(self, *args: str) -> str | None:
        """The output without its line end, or None if git says no."""
        try:
            return self.run(*args).rstrip("\n")
        except GitError:
            return None

    def uncommitted(self, *pathspec: str) -> dict[str, str]:
        """Each changed or untracked file, from this folder, with its two letters of status.

        `git diff` would say the same, and rewrite the index as it looks.
        """
        status = self.start("status", "--porcelain", "-z", "-uall", "--no-renames", *pathspec)
        prefix = self.prefix
        found = {line[3:].removeprefix(prefix): line[:2] for line in names(self.finish(status))}
        return {path: state for path, state in found.items() if not self._is_device(path)}

    def _is_device(self, path: str) -> bool:
        """A sandbox mounts /dev/null on files that it protects. Such a thing is no change."""
        try:
            mode = os.lstat(f"{self.folder}/{path}").st_mode
        except OSError:
            return False
        return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode) or stat.S_ISLNK(mode))

    def too_old(self) -> str | None:
        """A clause that says so, if this git is older than gatework needs."""
        found = re.search(r"(\d+)\.(\d+)", self.run("--version"))
        if found and (int(found[1]), int(found[2])) < OLDEST:
            return f"git {found[0]} is too old; gatework needs {OLDEST[0]}.{OLDEST[1]} or later"
        return None

    def head(self) -> str | None:
        """The current commit; None before the first, and outside git."""
        return self.ask("rev-parse", "--verify", "--quiet", "HEAD")


def names(output: str) -> list[str]:
    """The entries of `-z` output."""
    return [name for name in output.split("\0") if name]

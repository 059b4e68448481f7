"""Talking to a remote, with nobody there to be asked for a password."""

from collections.abc import Callable, Sequence

from gatework.git import settings
from gatework.git.command import Git
from gatework.support import prose, shell
from gatework.support.errors import Refused

_NO_PROMPT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "LC_ALL": "C",
}


class Unreachable(Exception):
    """The remote could not be read or written. The text begins a sentence, and says why."""

    def __init__(self, what: str, cause: str, fix: str) -> None:
        super().__init__(f"{what} ({prose.clip(prose.one_line(cause), 300)})")
        self.cause, self.fix = cause, fix

    def as_refusal(self, consequence: str) -> Refused:
        return Refused("offline", f"{self}. {consequence}.", self.fix)


class Failed(Unreachable):
    """A fetch or a push came to an end, and did not succeed."""


def _first_line(done: shell.Finished) -> str:
    return done.err.strip().partition("\n")[0].removeprefix("fatal: ")


def _why_rejected(push: shell.Finished) -> str:
    """What the remote's hooks printed, and the summary that `--porcelain` gives."""
    lines = push.err.splitlines()
    printed = [line.removeprefix("remote:").strip() for line in lines if line.startswith("remote:")]
    summary = [line.split("\t")[-1] for line in push.out.splitlines() if line.startswith("!\t")]
    return " ".join([*summary, *printed]) or _first_line(push)


class Remote:
    """Each exchange may raise Unreachable."""

    def __init__(self, git: Git, name: str, timeout: float) -> None:
        """`name` may be a URL. `timeout` is in seconds, for one exchange."""
        self.git, self.name, self.timeout = git, name, timeout
        self.stop: Callable[[], bool] = bool  # ends an exchange early

    @property
    def exists(self) -> bool:
        return self.git.ask("remote", "get-url", "--", self.name) is not None

    @property
    def _fix(self) -> str:
        return f"Check that `git ls-remote {self.name}` works without asking for a password."

    def _offline(self, cause: str) -> Unreachable:
        """Git fails in the same way with no network, a wrong address and a refused key."""
        return Unreachable("Offline or no access", cause, self._fix)

    def _talk(self, command: Sequence[str], *refs: str) -> shell.Finished:
        """`shell.run` leaves ssh no terminal to ask on, and ends it with git at the timeout."""
        script, args = settings.for_shell((*command, "--", self.name, *refs))
        done = shell.run(
            script,
            self.git.folder,
            self.timeout,
            args=args,
            env=_NO_PROMPT,
            apart=True,
            stop=self.stop,
        )
        if done.code is None:
            raise self._offline(f"{self.name} did not answer in {self.timeout:g} s")
        return done

    def tips(self, *patterns: str) -> dict[str, str]:
        """The commit of each ref that matches."""
        done = self._talk(["ls-remote"], *patterns)
        if done.code:
            raise self._offline(f"{self.name}: {_first_line(done)}")
        return {
            ref: commit
            for commit, _, ref in (line.partition("\t") for line in done.out.splitlines())
        }

    def fetch(self, refspec: str, *options: str) -> None:
        quietly = ("--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules")
        if (done := self._talk(["fetch", *quietly, *options], refspec)).code:
            raise Failed(f"`git fetch {self.name}` failed", _first_line(done), self._fix)

    def push(self, refspec: str, *options: str) -> None:
        if (
            done := self._talk(["push", "--porcelain", "--no-follow-tags", *options], refspec)
        ).code:
            raise Failed(f"`git push {self.name}` failed", _why_rejected(done), self._fix)

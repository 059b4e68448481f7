"""GitHub, through the `gh` command. It reads no text of a pull request, and never merges one."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from gatework.git.command import Git
from gatework.git.remote import Unreachable
from gatework.support import prose, shell
from gatework.support.errors import GateworkError

OPEN, CLOSED, MERGED = "OPEN", "CLOSED", "MERGED"
LONGEST_TITLE, LONGEST_BODY = 250, 65_536  # characters; GitHub refuses a title of more than 256
_TIMEOUT = 120  # seconds, for one command
_NOT_LOGGED_IN = 4  # gh's exit code
_PLAINLY = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_FORCE_TTY": "",
    "CLICOLOR_FORCE": "0",
    "GH_DEBUG": "0",
}
_FIELDS = "number,url,state,headRefOid,isCrossRepository,mergeable,closedAt,mergeCommit"


class PullRequest(NamedTuple):
    number: int
    url: str
    state: str
    head: str  # its last commit
    conflicts: bool  # as far as GitHub has worked that out
    closed_at: str | None
    merge_commit: str | None


def _gh(folder: Path, *args: str, stdin: str = "") -> str:
    """Raises Unreachable."""
    done = shell.run('gh "$@"', folder, _TIMEOUT, args=args, env=_PLAINLY, stdin=stdin, apart=True)
    what, said = f"`gh {' '.join(args[:2])}` failed", done.err.strip()
    if done.code == _NOT_LOGGED_IN or "HTTP 401" in said:
        raise Unreachable("gh is not logged in", said, "Run `gh auth login`, or set GH_TOKEN.")
    if done.code is None:
        raise Unreachable(what, f"no answer in {_TIMEOUT} s", "Run the loop again later.")
    if done.code:
        raise Unreachable(what, said, "Mend that, or wait if it is a limit, and run it again.")
    return done.out


def _json(folder: Path, *args: str) -> Any:
    try:
        return json.loads(_gh(folder, *args))
    except ValueError as error:
        raise Unreachable("gh printed no JSON", str(error), "Check `gh --version`.") from error


def fitted(body: str, rest: str) -> str:
    """Within GitHub's limit. If lines must go, it says so, and that the command `rest` has all."""
    if len(body) <= LONGEST_BODY:
        return body
    ending = f"\n\n**This report is cut to fit GitHub's limit.** For all of it, run `{rest}`."
    return body[: LONGEST_BODY - len(ending)].rpartition("\n")[0] + ending


class GitHub:
    """The repository behind one remote. Each call may raise Unreachable."""

    def __init__(self, root: Path, remote: str) -> None:
        if not shutil.which("gh"):
            message = "--pr needs GitHub's command line tool, and `gh` is not on PATH."
            raise GateworkError("no-gh", message, "Install it, and run `gh auth login`.")
        address = Git(root).run("config", "--get", f"remote.{remote}.url").strip()
        # Among several remotes gh picks one of its own, so it is shown a repository with just ours.
        with tempfile.TemporaryDirectory() as scratch:
            (git := Git(Path(scratch))).run("init", "--quiet")
            git.run("remote", "add", "--", "origin", address)
            found = _json(git.folder, "repo", "view", "--json", "url,defaultBranchRef")
        self._root, self._url = root, str(found["url"])
        self.default_branch: str = (found["defaultBranchRef"] or {}).get("name", "")

    def latest(self, branch: str) -> PullRequest | None:
        """The open one from that branch, or else the newest. A fork's branch is not ours."""
        among = ("--repo", self._url, "--head", branch, "--state", "all", "--limit", "100")
        found = [
            PullRequest(
                one["number"],
                one["url"],
                one["state"],
                one["headRefOid"],
                one["mergeable"] == "CONFLICTING",
                one["closedAt"],
                (one["mergeCommit"] or {}).get("oid"),
            )
            for one in _json(self._root, "pr", "list", *among, "--json", _FIELDS)
            if not one["isCrossRepository"]
        ]
        return max(found, key=lambda one: (one.state == OPEN, one.number), default=None)

    def create(self, branch: str, base: str, title: str, body: str) -> str:
        """Returns its URL."""
        title = prose.clip(prose.one_line(title), LONGEST_TITLE)
        about = (f"--repo={self._url}", f"--head={branch}", f"--base={base}", f"--title={title}")
        return _gh(self._root, "pr", "create", *about, "--body-file=-", stdin=body).strip()

    def set_body(self, pull: PullRequest, body: str) -> None:
        """Not by `gh pr edit`, whose older versions ask for a field that GitHub has removed."""
        place = urlsplit(self._url)
        request = ("--method=PATCH", f"--hostname={place.netloc}", "--field=body=@-", "--silent")
        path = f"repos{place.path}/pulls/{pull.number}"
        _gh(self._root, "api", path, *request, stdin=body)

"""Claude Code on the web: each session has a fresh machine, so its first hook installs gatework."""

import contextlib
import re
import shlex
from pathlib import Path
from urllib.parse import urlsplit

from gatework import agents
from gatework.git.command import Git
from gatework.git.remote import Remote, Unreachable
from gatework.support.errors import GateworkError

SCRIPT = f"{agents.DEFAULT.folder}/gatework-cloud.sh"
REMOTE = "CLAUDE_CODE_REMOTE"  # true in a cloud session
NONE = "none"  # given in place of a URL
HINT = " In a cloud session, ~/.cache/gatework-cloud/log says why it was not installed."
_COMMIT = re.compile(r"[0-9a-f]{40}")
_WAIT = 20  # seconds, for the remote to say which commit a name stands for


def script() -> str:
    return Path(__file__).with_name("cloud.sh").read_text("utf-8")


def preamble(event: str, source: str) -> str:
    """What a hook's command does first. In a local session, nothing."""
    install = f'sh "$CLAUDE_PROJECT_DIR/{SCRIPT}" {shlex.quote(source)}; '
    steps = install if event == "SessionStart" else ""
    path = 'PATH="$HOME/.cache/gatework-cloud/bin:$PATH"'
    return f'if [ "${REMOTE}" = true ]; then {steps}{path}; fi; '


def _bad(cause: str) -> GateworkError:
    example = "gatework init --install-from https://git.example.com/team/gatework.git@v1"
    return GateworkError("bad-url", f"--install-from {cause}.", example)


def _as_url(given: str) -> str:
    """Also from a folder, and from git's short form for SSH."""
    url = given.removeprefix("git+")
    if "://" not in url and re.match(r"[\w.-]+@[\w.-]+:", url):
        url = "ssh://" + url.replace(":", "/", 1)
    elif url and "://" not in url and Path(url).exists():
        url = Path(url).resolve().as_uri()
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise _bad(f"is not a URL: {error}") from error
    if parts.scheme not in ("https", "http", "ssh", "git", "file") or not url.isprintable():
        raise _bad("takes the URL of a git repository, or of a wheel")
    if parts.password:
        raise _bad("is committed with the project, so it must hold no password or token")
    return url


def pinned(given: str, root: Path) -> tuple[str, str]:
    """What pip is to install, and a line that tells the user so."""
    url = _as_url(given.strip())
    parts = urlsplit(url)
    if parts.path.endswith((".whl", ".tar.gz", ".zip")):
        return url, f"A cloud session installs {url} as it starts."
    path, _, name = parts.path.partition("@")
    repository, commit = f"{parts.scheme}://{parts.netloc}{path}", name
    if not _COMMIT.fullmatch(name):
        with contextlib.suppress(Unreachable):  # Then it stays as it was given.
            ref = name or "HEAD"
            found = list(Remote(Git(root), repository, _WAIT).tips(ref, f"{ref}^{{}}").values())
            if not found and not re.fullmatch("[0-9a-f]{7,}", name):
                raise _bad(f"names {ref}, and {repository} has no such branch or tag")
            commit = found[-1] if found else name  # For a tag, the last has its commit.
    source = f"git+{repository}" + (f"@{commit}" if commit else "")
    source += f"#{parts.fragment}" if parts.fragment else ""
    said = f"A cloud session installs {source} as it starts."
    if not _COMMIT.fullmatch(commit):
        said += (
            f"\nWarning: git could not find {name or 'HEAD'} there, so that is pinned to no "
            "commit. Check the URL, or end it with @COMMIT."
        )
    return source, said

"""Where a project's root and folders are. The hook's fast path imports this: keep it to `os`."""

import os

STATE = ".gatework"
MARKER = "cycle-definitions.yaml"
CONFIG_FOLDERS = ("config/gatework", "config")
SCHEMAS = f"{STATE}/schemas"  # for editors, where the project has no copy of its own
EDITED = f"{STATE}/edited"  # the files that governed sessions wrote, one to a line
REPORTS = "reports"  # in STATE: what test runners report, while they run
BY_SHELL = "*"  # a line of that file: a shell command ran, and may have written anything
CONFIG_FILES = ("cycle-definitions", "gates", "hook-handlers", "thresholds", "gatework")
JOURNAL = ".pending.json"  # in the work folder, while a change to several files is under way
REVIEWER = "anti-pattern-checker"  # the subagent's name
DEFAULT_WORK = "docs/work"


def config_folder(root: str) -> str | None:
    """The project's config folder, relative to the root, if it has one."""
    for folder in CONFIG_FOLDERS:
        if os.path.isfile(f"{root}/{folder}/{MARKER}"):
            return folder
    return None


def ancestors(start: str) -> list[str]:
    """`start` and each folder above it, nearest first."""
    found = [os.path.realpath(start)]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found


def find_root(start: str) -> str | None:
    """The nearest folder with gatework's config; failing that, the nearest with docs/work/."""
    folders = ancestors(start)
    for folder in folders:
        if config_folder(folder):
            return folder
    for folder in folders:
        if os.path.isdir(f"{folder}/{DEFAULT_WORK}"):
            return folder
    return None


def repository_top(start: str) -> str | None:
    """The top of the git checkout that holds `start`."""
    return next(filter(_is_checkout, ancestors(start)), None)


def _is_checkout(folder: str) -> bool:
    """An empty `.git` is none. Codex's sandbox makes one in each folder that it may write to."""
    return os.path.exists(f"{folder}/.git/HEAD") or os.path.isfile(f"{folder}/.git")


def signature(path: str) -> list[int]:
    """Changes whenever the file does; empty if there is none."""
    try:
        stat = os.stat(path)
    except OSError:
        return []
    return [stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino]


def session_file(root: str, session: str) -> str:
    """Where the hooks keep what they know about a session."""
    name = "".join(c if c.isascii() and c.isalnum() else "-" for c in session[:100])
    return f"{root}/{STATE}/sessions/{name}.json"


def prompts_file(root: str, session: str) -> str:
    """What the person typed in that session, as JSON lines. Git never sees it."""
    return session_file(root, session).removesuffix(".json") + ".prompts"


def stop_lock(root: str, session: str) -> str:
    """Held while that session's Stop is answered, and touched afterwards."""
    return session_file(root, session).removesuffix(".json") + ".stop"

"""What the loop's branches hold, and where its worktrees are.

The loop has a branch and a worktree for each item. A commit that parks or lands an item says so
in a trailer, so git alone tells where each item stands.
"""

import contextlib
import json
import os
from pathlib import Path

from gatework import migrations
from gatework.config.project import Project
from gatework.git.command import Git
from gatework.support import clock, files, hashing, prose, worktrees
from gatework.support.errors import FORMAT, require_known_format
from gatework.support.sealed import Json
from gatework.work import ids, logs, store

WORKING, INTERRUPTED, PARKED, LANDED = "working", "interrupted", "parked", "landed"
PROPOSED = "proposed"  # in a pull request
SQUASHED = "squashed"  # said of landings that reached the person's branch as other commits
TRAILER = "Gatework-Loop: "
_WORKTREE_PREFIX = "loop-"
WHOLE = "gatework-checked-out"  # in git's folder for a worktree that the loop has made


def folder(project: Project) -> Path:
    """Holds the loop's locks, and the names of its targets. It exists once a loop has run."""
    return (worktrees.clone_folder(project.root) or project.state) / "loop"


def lock(project: Project) -> Path:
    return folder(project) / "lock"


def log_file(project: Project) -> Path:
    """What each run has said. The board watches this, since it cannot watch branches."""
    return project.state / "loop" / "loop.log"


def add_to_log(project: Project, line: str) -> None:
    with contextlib.suppress(OSError):
        project.state_path("loop").mkdir(exist_ok=True)
        with log_file(project).open("a", encoding="utf-8") as file:
            file.write(f"{clock.now()}  {prose.one_line(line)}\n")


def answered_mark(project: Project, name: str) -> Path:
    """It says what a person has done about a parked item, until the loop takes that up again."""
    return project.state / "loop" / f"{ids.key(name)}.answered"


def uncommitted_items(project: Project) -> set[Path]:
    """The folders of the items that the checkout has changed, by more than a note."""
    paths = Git(project.root).uncommitted("--", project.relative(project.work))
    changed = (project.root / path for path in paths if f"/{logs.NOTES.folder}/" not in path)
    return {found for path in changed if (found := store.folder_of(project, path))}


def _plain(path: str) -> str:
    return "".join(c if c.isalnum() else "-" for c in path)


def branch_prefix(project: Project) -> str:
    """Projects that share a repository have the same IDs, so each has branches of its own."""
    inner = project.root.relative_to(project.top).as_posix()
    return "gatework/" if inner == "." else f"gatework/{_plain(inner)}/"


def item_branch(project: Project, name: str) -> str:
    """Where the loop keeps an item's unfinished work."""
    return branch_prefix(project) + name.lower()


def proposed_branch(project: Project, name: str) -> str:
    """On the remote: the one commit that an item's pull request offers."""
    return f"{branch_prefix(project)}pr/{name.lower()}"


def _place_file(project: Project) -> Path:
    return folder(project) / "place"


def _clones_place(project: Project) -> Path:
    """The one that the first run chose, unless this clone is a copy of the one that it ran in."""
    clone = str(folder(project).parents[1])
    with contextlib.suppress(OSError, ValueError):
        first, place = json.loads(_place_file(project).read_bytes())
        if os.path.isdir(place) and (first == clone or not os.path.exists(first)):
            return Path(place)
    named = (os.environ.get(key, "") for key in ("XDG_STATE_HOME", "LOCALAPPDATA"))
    state = next(filter(os.path.isabs, named), os.path.expanduser("~/.local/state"))
    name = f"{_plain(project.top.name)[:30]}-{hashing.of_text(clone)[:8]}"
    return Path(os.path.realpath(state), "gatework", name)


def place(project: Project) -> Path:
    """Where the worktrees are: in a lasting folder of the user's, since they hold work.

    Inside the checkout, test runners would collect their tests, and Node its packages.
    """
    return _clones_place(project) / branch_prefix(project).removeprefix("gatework/")


def keep_place(project: Project) -> None:
    """So that a command with other variables, as the board may be, finds them too."""
    (chosen := _clones_place(project)).mkdir(0o700, parents=True, exist_ok=True)
    files.write(_place_file(project), json.dumps([str(folder(project).parents[1]), str(chosen)]))


def worktree_name(name: str) -> str:
    return f"{_WORKTREE_PREFIX}{name.lower()}"


def misplaced_worktrees(project: Project) -> list[Path]:
    """The next run, or `upgrade`, moves them."""
    return list(filter(_is_loops, migrations.unmoved_worktrees(project, worktree_name("*"))))


def worktree_top(project: Project, name: str) -> Path:
    unmoved = (top for top in misplaced_worktrees(project) if top.name == worktree_name(name))
    return next(unmoved, place(project) / worktree_name(name))


def worktree_root(project: Project, name: str) -> Path:
    return worktree_top(project, name) / project.root.relative_to(project.top)


def _is_loops(top: Path) -> bool:
    return top.name.startswith(_WORKTREE_PREFIX) and (worktrees.git_folder(top) / WHOLE).exists()


def is_loops_worktree(project: Project) -> bool:
    return _is_loops(project.top)


def trailer(values: Json) -> str:
    return TRAILER + json.dumps({"version": FORMAT} | values)


def read_trailer(message: str) -> Json:
    """What the loop said in a commit message; empty if the commit is not one of those."""
    last = message.rstrip().rpartition("\n")[2]
    if last.startswith(TRAILER):
        with contextlib.suppress(ValueError):
            if isinstance(values := json.loads(last.removeprefix(TRAILER)), dict):
                require_known_format(values.get("version"), "a commit of the loop")
                return values
    return {}


def targets(project: Project) -> list[str]:
    """Each branch that a loop in this clone has landed work on."""
    try:
        return (folder(project) / "targets").read_text("utf-8").split()
    except OSError:
        return []


def of_items(project: Project, under: str = "refs/heads/") -> dict[str, Json]:
    """By the item's ID in lower case: the trailer of the last commit on its branch."""
    start = under + branch_prefix(project)
    listed = Git(project.root).ask("for-each-ref", "--format=%(refname) %(contents)%00", start)
    found = {}
    for entry in (listed or "").split("\0")[:-1]:
        ref, _, message = entry.lstrip("\n").partition(" ")
        if ids.is_id(name := ref.removeprefix(start)):
            found[name] = read_trailer(message)
    return found


def _trailers(project: Project, *span: str) -> list[Json]:
    """Oldest first, each with its `commit`."""
    options = ("--format=%H %B%x00", f"--grep=^{TRAILER}", "--topo-order", "--reverse")
    log = Git(project.root).ask("log", *options, *span, "--") or ""
    entries = (entry.lstrip().partition(" ") for entry in log.split("\0"))
    return [read_trailer(message) | {"commit": commit} for commit, _, message in entries]


def _only_landings(project: Project, trailers: list[Json]) -> list[Json]:
    return [
        values
        for values in trailers
        if values.get("state") == LANDED
        and values.get("branch") == item_branch(project, str(values.get("item")))
    ]


def landings(project: Project, *span: str) -> list[Json]:
    """The trailer of each commit in that span that landed one of this project's items."""
    return _only_landings(project, _trailers(project, *span))


def unmerged(project: Project, target: str) -> list[Json]:
    """The landings on that branch that HEAD lacks, but for those that someone has reverted."""
    ref = f"refs/heads/{target}"
    trailers = _trailers(project, f"HEAD..{ref}")
    squashed = {name for one in trailers if one.get("state") == SQUASHED for name in one["commits"]}
    found = [one for one in _only_landings(project, trailers) if one["commit"] not in squashed]
    if not found:
        return []
    listed = Git(project.root).ask("ls-tree", "--name-only", ref, "--", f"{project.active}/")
    still_open = {ids.key(Path(path).name) for path in (listed or "").splitlines()}
    return [one for one in found if ids.key(one["item"]) not in still_open]

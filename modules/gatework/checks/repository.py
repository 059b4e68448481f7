"""Checks and closing rules that ask git. A hook on an edit has no time for them."""

from gatework.checks import Context, Mode, Result
from gatework.config.project import Project
from gatework.git import tree
from gatework.git.command import Git, names
from gatework.support import layout, prose
from gatework.work.item import CLOSING, FILE


def changed(ctx: Context, *, paths: list[str]) -> Result:
    """The change touches one of the paths."""
    if ctx.takes_every_file:
        return Result.does_not_apply()
    if ctx.mode is Mode.HOOK:
        return Result.pending("the change is read on `advance`, `check` or `close-work`")
    if ctx.changed_files is None:
        return Result.error("the project is not in git, so nothing tells what has changed")
    if touched := tree.matching(ctx.changed_files, paths):
        return Result.found([f"changed: {prose.some(touched, 10)}"])
    return Result.fail(f"the change does not touch {' or '.join(paths)}")


def no_merge_conflicts(ctx: Context) -> Result:
    """Code with conflict markers in it is not finished, whatever the tests say."""
    if ctx.mode is Mode.HOOK or not layout.repository_top(str(ctx.project.root)):
        return Result.ok()
    listed = Git(ctx.project.root).ask("ls-files", "--unmerged", "-z") or ""
    paths = list(dict.fromkeys(entry.partition("\t")[2] for entry in names(listed)))
    if not paths:
        return Result.ok()
    how = "Resolve each conflict, and `git add` the file."
    return Result.fail(f"a merge has left conflicts in {prose.some(paths)}", [how])


def ignored_by_git(project: Project) -> str | None:
    """A warning, if a rule of git's would keep items or their evidence out of the repository."""
    if not tree.in_git(project):
        return None
    places = [project.records / "memories/MEM-ID.md"] + [
        folder / "ID" / name
        for folder in (project.active, project.archive, project.runs)
        for name in (FILE, CLOSING)
    ]
    git, paths = Git(project.root), [project.relative(place) for place in places]
    if not (ignored := git.ask("check-ignore", "--no-index", *paths)):
        return None
    path = ignored.splitlines()[0]
    rule = (git.ask("check-ignore", "--no-index", "--verbose", path) or "").partition("\t")[0]
    return f"git ignores {path} ({rule}), so such files will not be committed"


def kept_in_git(ctx: Context) -> Result:
    """Only a warning: a project may mean to keep its items out of git."""
    warning = ignored_by_git(ctx.project) if ctx.mode is Mode.ACT else None
    if warning is None:
        return Result.ok()
    work = ctx.project.relative(ctx.project.work)
    return Result.ok(warning, [f"Add `!{work}/**` at the end of .gitignore."])._replace(warns=True)

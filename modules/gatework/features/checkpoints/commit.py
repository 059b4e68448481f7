"""Committing a checkpoint's own files, and nothing that anyone else staged or edited."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gatework.checks import Context
from gatework.effects import Change, afterwards
from gatework.features.checkpoints.effects import covered, path_of
from gatework.support import frontmatter, prose
from gatework.support.errors import BadFile, GateworkError
from gatework.work import records
from gatework.work.item import Item, texts

if TYPE_CHECKING:
    from gatework.git.command import Git


def _only_linked(git: Git, item: Item, link: str) -> bool:
    """Whether the link is all that sets the item's WORK.md apart from the last commit."""
    from gatework.git.command import GitError

    try:
        git.run("diff-index", "--quiet", "--cached", "HEAD", "--", item.path)
        committed = git.run("cat-file", "--filters", f"HEAD:./{item.path}")
        before = Item(item.project, item.folder, committed)
    except (GitError, BadFile):
        return False
    linked = frontmatter.change(committed, {"documents": item.meta.get("documents")}, item.path)
    return linked == item.text and set(item.documents) == {*before.documents, link}


def _commit(ctx: Context, git: Git, paths: list[str], subject: str) -> None:
    from gatework.git.command import GitError

    try:
        git.run("add", "--", *paths)
        git.run("commit", "--quiet", "--only", "--message", subject, "--", *paths)
    except GitError as error:
        git.ask("reset", "--quiet", "--", *paths)  # Or the user's next commit would take them in.
        raise GateworkError(
            "commit-failed",
            f"The checkpoint is saved in {path_of(ctx)}, but not committed. "
            + prose.clip(error.message, 1500),
            f"gatework advance {ctx.item.id}",
        ) from error


@afterwards
def commit_checkpoint(ctx: Context, *, subject: str = "Checkpoint {{number}}") -> Change:
    """Commit the run's folder, its memory, and each WORK.md in which only the link is new."""
    from gatework.git import tree
    from gatework.git.command import Git, names
    from gatework.work.drafts import fill

    project, run, git = ctx.project, ctx.item, Git(ctx.project.root)
    if not tree.in_git(project) or git.head() is None:
        why = "the first commit is yours" if tree.in_git(project) else "this is no git repository"
        return Change(notes=[f"{path_of(ctx)} is saved and not committed: {why}."])

    def literal(paths: list[str]) -> list[str]:
        # Not by GIT_LITERAL_PATHSPECS, which the user's commit hooks would inherit.
        return [f":(literal){path}" for path in paths]

    own = [records.path_of(project, "memory", name) for name in texts(run.meta.get("memory_refs"))]
    own = literal([project.relative(run.folder), *own])
    paths = names(
        git.run("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *own)
    )
    if path_of(ctx) not in paths:
        return Change(notes=[f"{path_of(ctx)} is saved and not committed: git ignores it."])
    if not git.run("status", "--porcelain", "-uall", "--", *own):
        return Change(notes=[f"{path_of(ctx)} was committed already."])
    items = covered(ctx)
    clean = [item.path for item in items if _only_linked(git, item, path_of(ctx))]
    values = {"id": run.id, "number": str(run.meta.get("number"))}
    _commit(ctx, git, literal(paths + clean), fill(subject, values))
    notes = [f"Committed {path_of(ctx)} as {git.ask('rev-parse', '--short', 'HEAD')}."]
    if left := [item.id for item in items if item.path not in clean]:
        notes.append(f"Left uncommitted, having other changes than the link: {prose.some(left)}.")
    return Change(notes=notes)

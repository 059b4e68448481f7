"""The effects of a checkpoint: scaffold it, fill it in, capture it and commit it."""

from gatework.checks import Context, approvals
from gatework.config.registry import AskingGate
from gatework.effects import Addition, Change, afterwards
from gatework.features.checkpoints import checks
from gatework.features.checkpoints.checks import FILE, MOST_ITEMS, blanks
from gatework.git import tree
from gatework.git.command import Git, GitError, names
from gatework.support import clock, files, frontmatter, prose, typed_text
from gatework.support.errors import BadFile, GateworkError
from gatework.support.markdown import Outline
from gatework.work import ids, index, observations, records, store
from gatework.work.drafts import fill
from gatework.work.item import Item, linked, texts


def path_of(ctx: Context) -> str:
    return ctx.project.relative(ctx.item.folder / FILE)


def covered(ctx: Context) -> list[Item]:
    """The items that the checkpoint is about, wherever they are now."""
    known = index.by_key(index.items(ctx.project))
    rows = (known.get(ids.key(name)) for name in linked(ctx.item.meta.get("items")))
    return [store.load(ctx.project, row) for row in rows if row and not row.is_broken]


def scaffold_checkpoint(ctx: Context, *, template: str = FILE) -> Change | None:
    """Write what has happened since the last checkpoint, with placeholders for the rest."""
    if (ctx.item.folder / FILE).exists():
        return None
    project, previous = ctx.project, checks.previous_moment(ctx.project)
    taken = {
        "at": clock.now(),
        "commit": Git(project.root).head() if tree.in_git(project) else None,
    }
    since = checks.start_of(previous)
    rows = checks.touched(project, since, ctx.caller.session)
    items = [store.load(project, row) for row in rows[:MOST_ITEMS]]
    lines = [line for item in items for line in checks.item_lines(item, since)]
    values = checks.git_facts(project, previous or checks.first_moment(items)) | {
        "id": ctx.item.id,
        "number": str(ctx.item.meta.get("number")),
        "at": clock.now(),
        "since": clock.stamp(since),
        "items": checks.listed(lines, "No item was touched.", len(rows) - MOST_ITEMS),
    }
    text = fill(project.template(template), values)
    fields = {
        "taken": taken,
        "items": [item.id for item in items],
        "blanks": list(blanks(Outline(frontmatter.split(text).body))),
    }
    return Change({path_of(ctx): text}, fields=fields, notes=[f"Wrote {path_of(ctx)}"])


def fill_checkpoint(ctx: Context, *, answer: AskingGate) -> Change | None:
    """Put the answer to that gate at the placeholders. What was filled in place stays."""
    if not (given := approvals.answers(ctx, answer)):
        return None
    text = files.read_text(ctx.item.folder / FILE, path_of(ctx))
    parts = frontmatter.split(text)
    body, notes, left = parts.body.encode(), [], blanks(Outline(parts.body))
    for name, blank in reversed(left.items()):
        if name in given[-1].answer:
            words = typed_text.as_section(given[-1].answer[name]).replace(
                "\n", files.newline_of(text)
            )
            body = body[: blank.start] + words.encode() + body[blank.end :]
    if unused := [name for name in given[-1].answer if name not in left]:
        notes.append(f"Filled in place, so not taken from {given[-1].id}: {', '.join(unused)}")
    return Change({path_of(ctx): parts.head + body.decode()}, notes=notes)


def capture_checkpoint(ctx: Context, *, section: str = "Learned") -> Change:
    """Store that section as a memory, and link the checkpoint from each item that it covers."""
    run, path, items = ctx.item, path_of(ctx), covered(ctx)
    additions = [Addition(item, "documents.checkpoints", path) for item in (run, *items)]
    notes = [f"Linked from {prose.some([item.id for item in items])}."] if items else []
    outline = run.outline_of(FILE)
    learned = [s for s in outline.named(section) if not observations.says_none(outline.visible(s))]
    if not learned or run.meta.get("memory_refs"):
        return Change(additions=additions, notes=notes)
    body = "\n".join(outline.source(s.start, s.end) for s in learned).replace("\r\n", "\n")
    title = f"Checkpoint {run.meta.get('number')}: {prose.clip(outline.visible(learned[0]), 80)}"
    fields = {"checkpoint": path, "items": [item.id for item in items]}
    name, file = records.memory(ctx.project, run.id, title, body, fields)
    additions.append(Addition(run, "memory_refs", name))
    return Change(file, additions, notes=[*notes, f"Stored what was learned as {name}."])


def _only_linked(git: Git, item: Item, link: str) -> bool:
    """Whether the link is all that sets the item's WORK.md apart from the last commit."""
    try:
        git.run("diff-index", "--quiet", "--cached", "HEAD", "--", item.path)
        committed = git.run("cat-file", "--filters", f"HEAD:./{item.path}")
        before = Item(item.project, item.folder, committed)
    except (GitError, BadFile):
        return False
    linked = frontmatter.change(committed, {"documents": item.meta.get("documents")}, item.path)
    return linked == item.text and set(item.documents) == {*before.documents, link}


def _commit(ctx: Context, git: Git, paths: list[str], subject: str) -> None:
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

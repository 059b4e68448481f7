"""The effects of a checkpoint up to its commit: scaffold, fill in, capture."""

from __future__ import annotations

from gatework.checks import Context, asking
from gatework.config.catalog import AskingGate
from gatework.effects import Addition, Change
from gatework.features.checkpoints import facts
from gatework.features.checkpoints.checks import blanks
from gatework.features.checkpoints.facts import FILE, MOST_ITEMS
from gatework.support import clock, files, frontmatter, prose
from gatework.support.markdown import Outline
from gatework.work import ids, index, observations, records, store
from gatework.work.drafts import fill
from gatework.work.item import Item, linked


def path_of(ctx: Context) -> str:
    return ctx.project.relative(ctx.item.folder / FILE)


def covered(ctx: Context) -> list[Item]:
    """The items that the checkpoint is about, wherever they are now."""
    known = index.by_key(index.items(ctx.project))
    rows = (known.get(ids.key(name)) for name in linked(ctx.item.meta.get("items")))
    return [store.load(ctx.project, row) for row in rows if row and not row.is_broken]


def scaffold_checkpoint(ctx: Context, *, template: str = FILE) -> Change | None:
    """Write what has happened since the last checkpoint, with placeholders for the rest."""
    from gatework.git import tree
    from gatework.git.command import Git

    if (ctx.item.folder / FILE).exists():
        return None
    project, previous = ctx.project, facts.previous_moment(ctx.project)
    taken = {
        "at": clock.now(),
        "commit": Git(project.root).head() if tree.in_git(project) else None,
    }
    since = facts.start_of(previous)
    rows = facts.touched(project, since, ctx.caller.session)
    items = [store.load(project, row) for row in rows[:MOST_ITEMS]]
    lines = [line for item in items for line in facts.item_lines(item, since)]
    values = facts.git_facts(project, previous or facts.first_moment(items)) | {
        "id": ctx.item.id,
        "number": str(ctx.item.meta.get("number")),
        "at": clock.now(),
        "since": clock.stamp(since),
        "items": facts.listed(lines, "No item was touched.", len(rows) - MOST_ITEMS),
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
    if not (given := asking.answers(ctx, answer)):
        return None
    text = files.read_text(ctx.item.folder / FILE, path_of(ctx))
    parts = frontmatter.split(text)
    body, notes, left = parts.body.encode(), [], blanks(Outline(parts.body))
    for name, blank in reversed(left.items()):
        if name in given[-1].answer:
            words = prose.paragraphs(given[-1].answer[name]).replace("\n", files.newline_of(text))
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

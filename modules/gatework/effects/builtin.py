"""The general effects that gatework ships."""

from gatework.checks import Context, Plugin
from gatework.config.registry import ItemPath, TemplateName
from gatework.effects import Addition, Change
from gatework.support import prose
from gatework.support.errors import GateworkError
from gatework.support.files import inside
from gatework.work import observations, records
from gatework.work.drafts import fill


def scaffold(ctx: Context, *, template: TemplateName, path: ItemPath) -> Change | None:
    """Copy a template into the item's folder, unless the file is there.

    An item's `cycle_docs` then names it, under the cycle.
    """
    target = inside(ctx.project.root, path, ctx.item.folder)
    if target.exists():
        return None
    values = {"id": ctx.item.id, "title": ctx.item.title} | ctx.inputs
    text = fill(ctx.project.template(template), {k: prose.inline(v) for k, v in values.items()})
    label = ctx.project.relative(target)
    named = [] if ctx.item.is_run else [Addition(ctx.item, f"cycle_docs.{ctx.entered_cycle}", path)]
    return Change({label: text}, named, notes=[f"Wrote {label}"])


def add_label(ctx: Context, *, label: str) -> Change:
    """Give the item a label."""
    return Change(additions=[Addition(ctx.item, "labels", label)])


def archive(ctx: Context) -> Change:
    """Move the item's folder to the archive. Only the cycle of `close-work` may."""
    if not ctx.closing:
        raise GateworkError(
            "bad-config",
            "The `archive` effect works only in the cycle that `routing.close` names.",
            "Route to that cycle instead.",
        )
    return Change(archive=True)


def remember(ctx: Context) -> Change | None:
    """Write a memory, and add it to `memory_refs`, if there are findings or observations."""
    item = ctx.item
    findings = [item.outline.visible(section) for section in item.outline.named("Findings")]
    learned = observations.worth_keeping(item)
    if not (learned or any(text and not observations.says_none(text) for text in findings)):
        return None
    lists = {
        "Done": [box.typed for box in item.deliverables],
        "Scope changes": ctx.ledger.scope_changes,
        "Findings": findings,
        "Learned": learned,
    }
    body = "\n\n".join(
        "\n".join([f"## {title}", *(prose.bullet(prose.clip(line, 2000)) for line in lines[:100])])
        for title, lines in lists.items()
        if any(lines)
    )
    name, file = records.memory(ctx.project, item.id, item.title, body)
    return Change(file, [Addition(item, "memory_refs", name)])


PLUGIN = Plugin(
    effects=[scaffold, add_label, archive, remember],
)

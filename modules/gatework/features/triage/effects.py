"""The effects of observation-triage: finding what awaits a decision, and carrying each one out."""

from gatework.checks import Context, approvals
from gatework.config.registry import AskingGate
from gatework.effects import Addition, Change
from gatework.features.triage import decisions
from gatework.features.triage.checks import SCANNED, scanned, undecided
from gatework.support import clock, prose, sealed, typed_text
from gatework.support.errors import BadFile, GateworkError
from gatework.support.sealed import Json
from gatework.teams import numbering
from gatework.work import drafts, index, records, store
from gatework.work.item import FILE, Item

MEMORY = "memory"


def scan_observations(ctx: Context, *, most: int = 25) -> Change:
    """Fix the list that this run asks about: the first `most` untriaged observations."""
    project, found, notes = ctx.project, list[Json](), []
    counts = {
        project.relative(f"{place}/{FILE}"): n for place, n in decisions.pending(project).items()
    }
    for row in index.items(project):
        if row.path in counts and (len(found) < most or counts[row.path] is None):
            try:
                item = store.load(project, row)
                about = {"item": item.id, "title": prose.clip(item.title, 80)}
                found += (
                    about | {"key": k, "text": t} for k, t in decisions.untriaged(item).items()
                )
            except BadFile as error:
                notes.append(f"Left out: {error}")
    found, total = found[:most], sum(filter(None, counts.values()))
    if not found:
        notes.append("No observation awaits triage.")
    elif total > len(found):
        notes.append(f"This run takes {len(found)} of {total} observations; another takes more.")
    text = sealed.render({"observations": found})
    return Change({project.relative(ctx.item.folder / SCANNED): text}, notes=notes)


def _new_item(ctx: Context, source: Item, text: str, decision: Json) -> tuple[str, Change]:
    is_bug = decision["action"] == "work" and decision["category"] == "bug"
    draft = drafts.Draft(
        decision["title"],
        decision.get("deliverables") or [decision["title"]],
        f"Observed in [[{source.id}]]: {prose.clip(text, 100_000)}\n\n{decision.get('reason', '')}",
        "bug" if is_bug else decision["action"],
        spawned_by=source.id,
        labels=[decision["category"], f"priority:{decision['priority']}"],
    )
    (name,) = numbering.allocate(ctx.project, draft.prefix)
    path = ctx.project.relative(ctx.project.active / name / FILE)
    return name, Change({path: drafts.render(ctx.project, name, draft)})


def _memory(ctx: Context, source: Item, key: str, text: str, decision: Json) -> tuple[str, Change]:
    name, file = records.memory(
        ctx.project,
        f"{source.id}-{key[:8].upper()}",  # An ID of its own: it supersedes no other memory.
        decision.get("title", "").strip() or prose.clip(prose.one_line(text), 80),
        typed_text.as_section(f"{prose.clip(text, 100_000)}\n\n{decision.get('reason', '')}"),
        {"source": source.id, "category": decision["category"], "priority": decision["priority"]},
    )
    return name, Change(file, [Addition(source, "memory_refs", name)])


def _carry_out(ctx: Context, source: Item, one: Json, decision: Json) -> tuple[str | None, Change]:
    """The ID of what the observation becomes, if anything, and the change that makes it."""
    if decision["action"] in drafts.TYPES:
        return _new_item(ctx, source, one["text"], decision)
    if decision["action"] == MEMORY:
        return _memory(ctx, source, one["key"], one["text"], decision)
    return None, Change()


def promote_observations(ctx: Context, *, answer: AskingGate) -> Change:
    """Carry out the decisions in the answer to that gate, each at most once.

    This runs under the lock, and an observation is marked in the change that promotes it.
    """
    given, sources = approvals.answers(ctx, answer), undecided(ctx)
    if sources and not given:
        raise GateworkError("no-answer", f"{answer} has no answer.", f"gatework show {ctx.item.id}")
    decided = {one["n"]: one for one in given[-1].answer["decisions"]} if given else {}
    files, additions, notes = dict[str, str | None](), list[Addition](), []
    marks: dict[str, dict[str, Json]] = {}
    for n, one in enumerate(scanned(ctx), 1):
        if (source := sources.get(n)) is None:
            notes.append(f"{n}. skipped: it was triaged, changed or removed meanwhile")
            continue
        became, change = _carry_out(ctx, source, one, decided[n])
        said = {key: decided[n][key] for key in ("category", "priority", "action")}
        mark = said | {"became": became, "run": ctx.item.id, "at": clock.now()}
        marks.setdefault(source.id, {})[one["key"]] = {"text": prose.clip(one["text"], 200)} | mark
        files |= {**change.files, **decisions.file_with(source, marks[source.id])}
        additions += change.additions
        notes.append(f"{n}. {f'became {became}' if became else 'dismissed'} (from {source.id})")
    return Change(files, additions, notes=notes)

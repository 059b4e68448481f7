"""A package written for 0.1.0. If it stops working, mend gatework and leave this file alone."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from gatework.checks import (
    ChildRun,
    Mode,
    Result,
    answer_rule,
    check,
    closing_rule,
    context_provider,
    starting_rule,
)
from gatework.effects import Addition, Change, afterwards, effect

if TYPE_CHECKING:  # Never imported, so gatework cannot evaluate the annotations below.
    from collections.abc import Sequence
    from typing import Any, TypeAlias

    from gatework.checks import Context

    # gatework knows these by name, and `config check` follows their values.
    GateName: TypeAlias = str
    CycleName: TypeAlias = str
    DocumentType: TypeAlias = str
    ProviderName: TypeAlias = str
    TemplateName: TypeAlias = str
    ItemPath: TypeAlias = str
    Pattern: TypeAlias = str


@check
def every_option(
    ctx: Context,
    *,
    text: str,
    count: int = 0,
    share: float = 0,
    strict: bool = True,
    limit: int | None = None,
    sizes: list[int] | None = None,
    words: Sequence[str] = (),
    table: dict[str, Any] | None = None,
    anything: Any = None,
    gate: GateName = "",
    cycle: CycleName = "",
    document: DocumentType = "",
    providers: list[ProviderName] | None = None,
    template: TemplateName = "",
    path: ItemPath = "",
    pattern: Pattern = "",
) -> Result:
    given = {name: value for name, value in locals().items() if name != "ctx"}
    return Result.fail("given", [f"{name}={json.dumps(value)}" for name, value in given.items()])


@check
def inspected(ctx: Context) -> Result:
    if not ctx.others_pass:
        return Result.later()
    child = ChildRun("visit", {"guest": ctx.item.title}, "inspection")
    return Result.pending("waits for a visit")._replace(child=child)


@effect
def leave_note(ctx: Context, *, name: str) -> Change | None:
    return Change(
        files={ctx.project.relative(ctx.item.folder / name): "A note\n"},
        additions=[Addition(ctx.item, "documents.notes", name)],
        notes=["A note was left."],
    )


@afterwards
def announce(ctx: Context) -> Change:
    return Change(notes=[f"On disk it is in {ctx.item.reread().entry['phase']}."])


@answer_rule
def is_polite(ctx: Context, answer: Any) -> list[str]:
    return [] if "please" in answer else ["say please"]


@context_provider
def house(ctx: Context) -> Any:
    return {"inputs": ctx.inputs, "is_run": ctx.item.is_run}


@closing_rule
def not_frozen(ctx: Context) -> Result:
    return Result.from_failures("it is frozen", [x for x in ctx.item.labels if x == "frozen"])


@starting_rule
def not_parked(ctx: Context) -> Result:
    return Result.fail("it is parked") if "parked" in ctx.item.labels else Result.ok()


@check
def looks_around(ctx: Context) -> Result:
    """Writes down all that a Context gives, beside the project."""
    seen = {
        "ctx": _context(ctx),
        "item": _item(ctx.item),
        "outline": _outline(ctx.item.outline),
        "project": _project(ctx.project),
        "config": _config(ctx.config),
    }
    text = json.dumps(seen, default=ctx.project.relative)
    (ctx.project.root.parent / "seen.json").write_text(text, encoding="utf-8")
    return Result.ok()


def _values(thing, names):
    return {name: getattr(thing, name) for name in names.split()}


def _context(ctx):
    with ctx.busy("looking around"):
        ctx.prepare()
        ctx.code_changed()
    tree, other = ctx.tree(), ctx.about(ctx.item.reread())
    result = "result summary details by request child next deferred warns"
    return _values(ctx, "gate argument others_pass sign_off closing inputs") | {
        "started": isinstance(ctx.started, float),
        "mode": [ctx.mode.name, ctx.mode is Mode.CHECK, Mode.LOOK < ctx.mode < Mode.ACT],
        "caller": _values(ctx.caller, "session unseen is_agent") | {"str": str(ctx.caller)},
        "ledger": ctx.ledger,
        "changes": _values(ctx.changes, "base own untracked brought"),
        "tree": {
            "files": tree.files["src/greeting.txt"],
            "untracked": sorted(tree.untracked),
            "without": tree.without({}, ["src"]),
        },
        "evaluate": _values(ctx.evaluate("has_deliverables"), result) | {"summary": None},
        "about": [other.item.id, other.mode.name],
    }


def _item(item):
    plain = """id title path file folder text meta is_run is_archived written_status closing_record
        status is_closed history entry node session owned labels blocked_by spawned_by documents
        ticked all_ticked"""
    return _values(item, plain) | {
        "project": item.project.work,
        "parts": _values(item.parts, "head body body_line"),
        "deliverables": [
            _values(box, "text ticked line mark words item") for box in item.deliverables
        ],
        "line_of": item.line_of("title"),
        "place": item.place(3),
        "reread": item.reread().id,
        "markdown_files": item.markdown_files(),
        "outline_of": item.outline_of("WORK.md").visible(),
    }


def _outline(outline):
    (section,) = outline.named("Deliverables")
    boxes = outline.boxes([section])
    return {
        "sections": [_values(s, "title level line start content end") for s in outline.sections],
        "boxes": [box.text for box in boxes],
        "stray_boxes": outline.stray_boxes([section]),
        "readings": outline.readings(boxes[0]),
        "visible": outline.visible(section, code=False),
        "meaning": outline.meaning(ticks=False),
        "line": outline.line(section.start),
        "source": outline.source(section.start, section.content),
    }


def _project(project):
    with project.lock():
        seen = _values(project, "config_folder work active archive runs records state")
    return seen | {
        "root": project.root.name,
        "config": project.config.routing["close"],
        "relative": project.relative(project.root / "src"),
        "state_path": project.state_path("house", "rules"),
        "deferred_effects": project.deferred_effects("WORK-001"),
        "template": project.template("WORK.md"),
    }


def _config(config):
    cycle = config.cycle("quick")
    phase = """name kind when entry_gates exit_gates effects on_fail next outcome memory tools
        guidance"""
    return _values(config, "nodes routing settings thresholds") | {
        "cycles": config.cycles["quick"],
        "gates": config.gates["tests_pass"],
        "events": config.events["Stop"][0],
        "documents": config.documents["adr"],
        "targets": config.targets["check"]["looks_around"],
        "fingerprints": config.fingerprints["gates.yaml"],
        "gate": config.gate("has_plan"),
        "cycle": _values(cycle, "name node entry_gates completion_gate chain skill table"),
        "phases": [one.name for one in cycle.phases],
        "phase": _values(cycle.phase("DO"), phase),
    }

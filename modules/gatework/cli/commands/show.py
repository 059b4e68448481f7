"""`gatework show`."""

from __future__ import annotations

import json
from collections.abc import Iterator

from gatework.checks import Mode
from gatework.cli import common
from gatework.cli.output import Output
from gatework.engine import gates, wording
from gatework.engine.opening import open_project
from gatework.engine.step import next_command
from gatework.support import prose
from gatework.support.errors import GateworkError
from gatework.work import index, records, sessions, store, views
from gatework.work.evidence import Json
from gatework.work.item import Item


def _trail_line(step: Json) -> str:
    match step["event"]:
        case "transition":
            said = (step.get("phase") or "") + (
                f", failed: {step['failed']}" if "failed" in step else ""
            )
        case "request":
            said = f"{step['request']} ({step['kind']}, {step['state']}) {step['prompt']}"
        case "answer":
            answer = json.dumps(step["answer"], ensure_ascii=False)
            said = f"{step['request']} by {step['by']}: {answer}"
        case _:
            said = step["outcome"]
    return f"  {step['at']}  {step['event']:<10}  {prose.clip(prose.one_line(said), 200)}"


def _history_line(entry: Json) -> str:
    where = "/".join(str(entry[key]) for key in ("node", "cycle", "phase") if entry.get(key))
    notes = [
        f"{key}: {entry[key]}" for key in ("failed", "blocked", "paused", "reason") if key in entry
    ]
    return f"  {entry.get('entered') or '?'}  {where}  {'; '.join(notes)}".rstrip()


def _link_line(link: Json) -> str:
    state = "not found" if link["path"] is None else link["status"] or link["path"]
    return f"  {link['kind']:<12}  {link['id']} ({state})  {prose.clip(link['title'], 80)}".rstrip()


def _lines(item: Item, shown: Json) -> Iterator[str]:
    yield f"{item.id}  {item.title}"
    facts = [item.status, *([] if item.is_closed else [wording.place(item)]), *views.remarks(shown)]
    if item.is_run:
        facts.insert(
            0, f"run {shown['number']} of {shown['cycle']}, triggered by {shown['trigger']}"
        )
    yield "; ".join(facts + [f"labels: {', '.join(item.labels)}"] * bool(item.labels))
    yield item.path
    if context := " ".join(map(item.outline.visible, item.outline.named("Context"))).strip():
        yield from ("", prose.clip(context, 600))
    sections = {
        "Deliverables": [
            f"  {box['n']}. [{'x' if box['done'] else ' '}] {box['text']}"
            for box in shown["checklist"]
        ],
        "Scope changes": [f"  {text}" for text in shown["scope_changes"]],
        "Links": [_link_line(link) for link in shown["links"]],
        "Waiting": [
            f"  {r['id']} ({r['kind']}, for {r['who']})  {r['path']}" for r in shown["requests"]
        ],
        "Trail": [_trail_line(step) for step in shown.get("trail", [])],
        "History": [] if item.is_run else [_history_line(entry) for entry in item.history],
    }
    for title, lines in sections.items():
        yield from ["", title, *lines] if lines else ()


@common.command("show")
@common.item_id
def main(name: str) -> Output:
    """Show an item with its links, a run, or a record."""
    project = open_project()
    rows = index.items(project)
    try:
        item = store.find(project, name, rows)
    except GateworkError as error:
        from gatework.cli.commands import record
        from gatework.product import chains

        known = chains.load(project, records.FOLDERS if error.code == "not-found" else ())
        if found := known.get(name):
            return record.shown(project, known, found)
        raise
    shown = views.detail(item, rows)
    ctx = gates.context(item, sessions.PERSON, Mode.HOOK)
    return Output(shown, _lines(item, shown), next_command(ctx))

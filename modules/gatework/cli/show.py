"""Showing one item or run, and listing the runs."""

import json
from collections.abc import Iterator

from gatework.checks import Mode
from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.config import registry
from gatework.engine import gates
from gatework.evidence import verdict
from gatework.service import answers, queries, states, wording
from gatework.service.opening import open_project
from gatework.service.results import close_command, next_command
from gatework.support import prose
from gatework.support.errors import GateworkError
from gatework.support.sealed import Json
from gatework.work import index, notes, sessions, store
from gatework.work.family import Family
from gatework.work.item import ACTIVE, Item
from gatework.work.withdrawn import Withdrawn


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
    said = [
        prose.one_line(f"{key}: {entry[key]}")
        for key in ("failed", "blocked", "paused", "reason")
        if key in entry
    ]
    return f"  {entry.get('entered') or '?'}  {where}  {'; '.join(said)}".rstrip()


def _link_line(link: Json) -> str:
    state = "not found" if link["path"] is None else link["status"] or link["path"]
    return f"  {link['kind']:<12}  {link['id']} ({state})  {prose.clip(link['title'], 80)}".rstrip()


def _note_lines(shown: Json) -> Iterator[str]:
    for values in shown["notes"]:
        first, *rest = values["text"].splitlines()
        yield f"  {notes.Note(**values)._replace(text=first).line}"
        yield from (f"    | {line}".rstrip() for line in rest)
    for problem in shown["ignored_notes"]:
        yield "  ! {path} is ignored: {message}".format(**problem)


def _field_line(key: str, value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"  {prose.clip(prose.one_line(f'{key}: {text}'), 200)}"


def _context(item: Item) -> str:
    """As it is written, since it may hold code. A template's comment alone is none."""
    outline = item.outline
    sections = filter(outline.visible, outline.named("Context"))
    return prose.printable("".join(outline.source(s.content, s.end) for s in sections)).strip()


def _checklist(item: Item) -> list[str]:
    boxes = enumerate(item.deliverables, 1)
    return [f"  {n}. [{'x' if box.ticked else ' '}] {box.typed}" for n, box in boxes]


def _verdict_lines(item: Item) -> Iterator[str]:
    for request in verdict.given(item):
        first, *rest = verdict.comment_lines(request)
        what = "passed" if verdict.passes(request.answer) else "failed"
        yield f"  {request.answered} {what} by {verdict.author(request)}: {prose.clip(first, 300)}"
        yield from (f"    | {line}" for line in rest)


def _lines(item: Item, shown: Json) -> Iterator[str]:
    worked = answers.where_it_waits(item) if shown["elsewhere"] else item
    yield f"{item.id}  {item.title}"
    remarks = states.remarks_as_text(shown)
    facts = [ACTIVE if shown["status"] == ACTIVE else remarks.pop(0)]
    if not (item.is_closed or states.is_out_of_reach(shown)):
        facts.append(wording.place(worked))
    facts += remarks
    if item.is_run:
        facts.insert(
            0, f"run {shown['number']} of {shown['cycle']}, triggered by {shown['trigger']}"
        )
    planned = {
        "type": shown["type"] if "type" in item.meta else None,
        "priority": shown["priority"],
        "assignees": ", ".join(shown["assignees"]),
        "milestone": shown["milestone"],
    }
    facts += (f"{key}: {value}" for key, value in planned.items() if value)
    if item.labels:
        facts.append(f"labels: {', '.join(item.labels)}")
    yield "; ".join(facts)
    yield item.path
    if hold := shown["elsewhere"]:
        yield from hold["account"]
    if shown["withdrawn"]:
        unwanted = Withdrawn(**shown["withdrawn"])
        yield f"It is not ready, as {unwanted.reason}. {unwanted.advice}"
    if problem := index.summarise(item).problem:
        yield f"! {problem}"
    if context := _context(item):
        yield from ("", prose.clip(context, 600))
    sections = {
        "Deliverables": _checklist(item),
        "Deliverables, where its work is": [] if worked is item else _checklist(worked),
        "Verdicts": [] if item.is_closed else list(_verdict_lines(worked)),
        "Scope changes": [f"  {text}" for text in shown["scope_changes"]],
        "Notes": list(_note_lines(shown)),
        "Links": [_link_line(link) for link in shown["links"]],
        "Other fields": [
            _field_line(key, value)
            for key, value in shown["fields"].items()
            if value not in (None, "", [], {})
        ],
        "Waiting": [
            f"  {r['id']} ({r['kind']}, for {r['who']})  {r['path']}" for r in shown["requests"]
        ],
        "Trail": [_trail_line(step) for step in shown.get("trail", [])],
        "History": [] if item.is_run else [_history_line(entry) for entry in worked.history],
    }
    for title, lines in sections.items():
        yield from ["", title, *lines] if lines else ()


@common.command("show")
@common.item_id
def show(name: str) -> Output:
    """Show an item with its links, a run, or a record."""
    project = open_project()
    rows = index.items(project)
    try:
        item = store.find(project, name, rows)
    except GateworkError as error:
        others = registry.extensions("show") if error.code == "not-found" else []
        found: Output | None = next(filter(None, (other(project, name) for other in others)), None)
        if found is None:
            raise
        return found
    shown = queries.detail(item, rows) | notes.read(item).to_json()
    ctx = gates.context(item, sessions.caller(project), Mode.HOOK)
    following = queries.command_for_withdrawn(shown, ctx.caller) or queries.command_for_parent(
        shown
    )
    if states.is_ready_to_close(shown):
        following = following or close_command(ctx)
    following = following or next_command(ctx)
    if shown["elsewhere"] and not ctx.caller.is_agent:
        following = shown["elsewhere"]["next"]
    return Output(shown, _lines(item, shown), following)


@common.command("runs")
def list_runs() -> Output:
    """List the runs, oldest first."""
    rows = index.runs(open_project())
    runs = [queries.run_summary(row) for row in rows if row.run]
    cells = (
        [
            run["id"],
            f"{run['cycle']} #{run['number']}",
            run["outcome"] or run["phase"] or "",
            run["title"],
        ]
        for run in runs
    )
    problems = queries.problems(Family(rows))
    lines = list(output.table(["ID", "RUN", "WHERE", "TITLE"], cells)) or ["No runs yet."]
    lines += ("! {path}:{line}: {message}".format(**problem) for problem in problems)
    return Output({"runs": runs, "problems": problems}, lines)

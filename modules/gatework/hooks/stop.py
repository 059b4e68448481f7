"""Stop: send back an agent that claims to be done and is not; then tell the person the truth."""

from __future__ import annotations

import re

from gatework.checks import Mode
from gatework.checks.commands import RUNNING
from gatework.checks.result import FAIL
from gatework.config.model import Table
from gatework.config.project import Project
from gatework.engine import closing, gates, wording
from gatework.engine.gates import Report
from gatework.hooks.concern import text_at
from gatework.hooks.protocol import Call, Reply
from gatework.support import layout
from gatework.support.hashing import fingerprint
from gatework.work import claims, ledger, requests, sessions
from gatework.work.item import Item


def claims_done(message: str, rules: Table) -> bool:
    prose = re.sub(r"```.*?```", "", message[-20_000:], flags=re.DOTALL)
    return any(
        any(
            re.search(pattern, sentence, re.IGNORECASE)
            for pattern in rules.get("done_patterns", [])
        )
        and not any(re.search(p, sentence, re.IGNORECASE) for p in rules.get("hedge_patterns", []))
        for sentence in map(str.strip, re.split(r"(?<=[.!?:;])[*_]*\s+|\n|\s[-—]+\s", prose))
    )


def _review_runs(call: Call) -> bool:
    tasks = call.payload.get("background_tasks")
    return isinstance(tasks, list) and any(
        text_at(task, "status") == "running"
        and text_at(task, "agent_type").endswith(ledger.REVIEWER)
        for task in tasks
    )


def _waits_for_a_person(item: Item) -> bool:
    asked = any(request.question.who == requests.PERSON for request in requests.waiting(item))
    return asked or bool(item.entry.get("blocked"))


def _files_now(project: Project, items: list[Item]) -> str:
    """Differs after a turn that changed files, through any tool."""
    from gatework.support.git import Git

    changed = Git(project.root).uncommitted(".") if layout.repository_top(str(project.root)) else {}
    paths = [f"{project.root}/{path}" for path in list(changed)[:2000]]
    paths += [str(project.root / layout.EDITED), *(str(item.file) for item in items)]
    return fingerprint([(path, layout.signature(path)) for path in paths])


def _true_state(item: Item, report: Report | None) -> str:
    failing = [ln.name for ln in (report.lines if report else ()) if ln.found.result == FAIL]
    line = f"{item.id} is open: {wording.place(item)}; {wording.progress(item)}"
    if any(request.question.who == requests.REVIEWER for request in requests.waiting(item)):
        line += "; it waits for a review"
    if failing:
        line += f"; failing: {', '.join(failing)}"
    return line + "; it waits for you (`gatework requests`)" * _waits_for_a_person(item) + "."


def _may_block(call: Call, item: Item, report: Report, rules: Table) -> bool:
    """Once for the same failures, and a bounded number of times in all."""
    said = "\n".join(wording.report_lines(report, brief=True))
    failures = fingerprint(re.sub(r":\d+ ", " ", said))  # A line that moved is the same failure.
    with sessions.editing(call.project, call.session) as state:
        blocks = state.setdefault("blocks", {}).setdefault(item.id, [])
        if len(blocks) >= rules["max_blocks"] or (failures in blocks and rules["when"] != "always"):
            return False
        blocks.append(failures)
    return True


def handle(call: Call) -> Reply | None:
    items, rules = claims.held(call.project, call.session), call.project.config.thresholds["stop"]
    if _review_runs(call):
        return None
    with sessions.editing(call.project, call.session) as state:
        lines = state.pop("let_go", [])
    if not items:
        return Reply(message="gatework: " + " ".join(lines)) if lines else None
    claimed, let_go = claims_done(call.text("last_assistant_message"), rules), bool(lines)
    for item in items[:3]:
        report = None
        if (claimed or item.all_ticked or rules["when"] == "always") and not _waits_for_a_person(
            item
        ):
            # An earlier pass of the tests matters only once the boxes are ticked.
            mode = Mode.LOOK if item.all_ticked else Mode.HOOK
            report = closing.report(gates.context(item, call.caller, mode))
            running = any(RUNNING in line.found.summary for line in report.lines)
            if (claimed or not running) and _may_block(call, item, report, rules):
                said = [
                    f"gatework: {item.id} is not closed, so it is not done.",
                    *wording.report_lines(report, brief=True),
                    f"Finish it and run `gatework close-work {item.id}`, or tell the user plainly "
                    "what is left.",
                ]
                return Reply(refuse="\n".join(said))
        lines.append(_true_state(item, report))
    now = _files_now(call.project, items)
    with sessions.editing(call.project, call.session) as state:
        changed, state["files"] = state.get("files") != now, now
    sent_back = call.payload.get("stop_hook_active")
    return (
        Reply(message="gatework: " + " ".join(lines))
        if changed or claimed or let_go or sent_back
        else None
    )

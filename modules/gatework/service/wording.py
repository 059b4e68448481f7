"""Steps and gate results as text, the same in a terminal, a hook and MCP."""

from gatework import agents
from gatework.checks.result import FAIL, PASS, PENDING
from gatework.engine.gates import GateReport, Line
from gatework.engine.moves import BLOCKED, WAITING
from gatework.evidence import requests
from gatework.evidence.requests import Request
from gatework.service.results import Step
from gatework.support import prose
from gatework.work import sessions
from gatework.work.item import ABANDONED, Item
from gatework.work.sessions import Caller

MARKS = {PASS: "✓", FAIL: "✗", PENDING: "·"}
WARNS = "!"
_MOST_DETAILS = 60


def _mark(line: Line) -> str:
    warns = line.found.warns or (line.found.result == FAIL and not line.blocking)
    return WARNS if warns else MARKS[line.found.result]


def report_lines(report: GateReport, *, brief: bool = False) -> list[str]:
    """With `brief`, only what calls for attention: an agent pays for every line."""
    shown = [
        line
        for line in report.lines
        if not brief or not (line.found.deferred or _mark(line) == MARKS[PASS])
    ]
    width, lines = max((len(line.name) for line in shown), default=0), []
    for line in shown:
        details = line.found.shown
        if len(details) > _MOST_DETAILS:
            details[_MOST_DETAILS:] = [f"… and {len(details) - _MOST_DETAILS} more"]
        lines.append(f"  {_mark(line)} {line.name:<{width}}  {line.found.summary}".rstrip())
        lines += (f"      {text}" for text in details)
    return lines


def place(item: Item) -> str:
    """The cycle and phase, or else the node."""
    if item.entry.get("phase"):
        return f"{item.entry.get('cycle')}, phase {item.entry['phase']}"
    return item.node or "its first phase"


def progress(item: Item) -> str:
    return f"{item.ticked} of {prose.count(len(item.deliverables), 'deliverable')} ticked"


def headline(step: Step) -> str:
    item = step.item
    if item.is_run and item.is_closed:
        return f"{item.id} finished: {item.meta.get('outcome')}."
    if step.state == BLOCKED:
        what = "is not done." if step.closing else f"is held in {place(item)}."
        if item.is_run and not item.history:
            return f"{item.meta['cycle']} cannot start. {step.report.message}".rstrip()
        return f"{item.id} {what} {step.report.message}".rstrip()
    if step.state == WAITING:
        return (
            f"{item.id} is not closed yet."
            if step.closing
            else f"{item.id} waits in {place(item)}."
        )
    if item.is_closed:
        verb = "abandoned" if item.status == ABANDONED else "closed"
        return f"{item.id} is {verb}: {item.project.relative(item.folder)}"
    verb = "is now in" if step.moved else "is in"
    return f"{item.id} {verb} {place(item)}."


def request_lines(item: Item, request: Request, caller: Caller) -> list[str]:
    question, name, agent = request.question, request.id, caller.is_agent
    if question.who == requests.REVIEWER and agent:
        if client := sessions.reviewing_agent(item.project, caller):
            return [client.how_to_review(name)]
        why = "have not seen this session" if caller.unseen else "cannot set a subagent's prompt"
        return [
            f"gatework's hooks {why}, so no subagent's verdict would be recorded. Ask the user to "
            f"run `gatework close-work {item.id} --sign-off`, or to set reviewer_command."
        ]
    lines = [
        f"{name}: {question.prompt}",
        f"Context and schema: {item.project.relative(request.file)}",
    ]
    if question.who == requests.PERSON and agent:
        how = f"runs `gatework {'approve' if question.on_approve else 'respond'} {name}`"
        if question.on_approve and sessions.agent_of(item.project, caller) is agents.DEFAULT:
            how = f"types /approve {name}"  # Other clients keep such commands to themselves.
        lines.append(f"Only a person can answer. Ask the user, who {how}.")
    return lines


def step_lines(step: Step, caller: Caller) -> list[str]:
    """Everything but the `Next:` line."""
    lines = [headline(step), *report_lines(step.report, brief=caller.is_agent), *step.notes]
    if step.state == BLOCKED and step.item.is_run and step.item.history:
        lines.append("If that cannot be mended, `gatework back` or `abandon` moves the run.")
    if step.guidance:
        lines.append(step.guidance)
    if step.request:
        lines += request_lines(step.item, step.request, caller)
    return lines

"""Triage on the board: its button, and a row for each observation in its form."""

from gatework.board import runs_page
from gatework.board.request_card import Content
from gatework.board.site import Insert, Notice, Visit
from gatework.config.project import Project
from gatework.evidence.requests import Question
from gatework.features.triage import checks
from gatework.work.item import Item

_SETTLED = "Out of date: it was triaged, changed or removed meanwhile. This row will be skipped."


def start_button(project: Project) -> Insert:
    title = "Turn what was noticed along the way into items and memories"
    return runs_page.start_button("/runs/triage", "Triage observations", title)


def start(call: Visit) -> Notice:
    return runs_page.start(call, "observation-triage", {})


def with_captions(item: Item, question: Question, content: Content) -> None:
    """Give each observation its own row, and take them out of the context."""
    rows = content.rows_of("decisions")
    if not (question.kind == "triage" and rows and "observations" in content.context):
        return
    settled, captioned = checks.settled_meanwhile(item), []
    for row, one in zip(rows, content.context.pop("observations"), strict=True):
        hint = _SETTLED if one["n"] in settled else f"From {one['item']}: {one['title']}"
        numbered = row.with_inner("n", kind="hidden", value=str(one["n"]))
        captioned.append(numbered._replace(label=f"{one['n']}. {one['text']}", hint=hint))
    content.form = content.form.with_inner("decisions", inner=captioned)
    content.state["Observations that are out of date"] = ", ".join(map(str, settled))
    if len(settled) == len(rows):
        content.changed.append("each of its observations was triaged, changed or removed")

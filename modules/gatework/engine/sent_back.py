"""The line that keeps a person's Send back in every report, until a later verdict passes."""

from gatework.checks import Result
from gatework.engine.gates import Line, Report
from gatework.evidence import verdict
from gatework.support import prose
from gatework.work.item import Item

NAME = "sent_back"


def added_to(report: Report, item: Item) -> Report:
    """It only warns. Whether the rejection still stops the close is the review's to say."""
    if any(line.name == NAME for line in report.lines):
        return report
    quoted = {line.found.by for line in report.lines}  # by the gate that it fails
    comments = [
        f"{verdict.author(request)}: {prose.one_line(request.answer['reason'])}"
        for request in verdict.sent_back(item)
        if request.id not in quoted
    ]
    if not comments:
        return report
    found = Result.ok("it was sent back, and no verdict has passed since", comments)
    return report._replace(lines=[*report.lines, Line(NAME, found._replace(warns=True))])

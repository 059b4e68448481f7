"""`watch`: following the project, and drawing it in a terminal."""

import signal
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rich import box
from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.table import Table
from rich.text import Text

from gatework.board import columns, edit_watcher
from gatework.board.project_watcher import Watcher
from gatework.config.project import Project
from gatework.service import states
from gatework.service.results import Step
from gatework.support import clock, prose
from gatework.support.errors import GateworkError
from gatework.support.sealed import Json
from gatework.support.stamps import Progress
from gatework.work.index import Row
from gatework.work.schedule import Schedule


def event(kind: str, message: str, **more: object) -> Json:
    return {"event": kind, "at": clock.now(), "message": prose.one_line(message), **more}


def of_error(error: GateworkError) -> Json:
    return event("error", f"{error.message} {error.fix}", code=error.code)


def _said(card: Json) -> str:
    if card["broken"]:
        return str(card["problem"])
    facts = filter(None, [states.where(card), states.ticks(card), *states.remarks_as_text(card)])
    return f"{', '.join(facts)}: {prose.clip(card['title'], 100)}"


def _kind(old: Row | None, new: Row) -> str:
    if new.is_broken:
        return "broken"
    if old is None:
        return "added"
    if old.is_closed != new.is_closed and not old.is_broken:
        return "closed" if new.is_closed else "reopened"
    same = old.is_broken or (old.node, old.cycle, old.phase) == (new.node, new.cycle, new.phase)
    return "changed" if same else "moved"


def _by_folder(rows: list[Row]) -> dict[str, Row]:
    """A folder keeps its name when it is archived, and when its file breaks."""
    return {row.path.rsplit("/", 2)[-2]: row for row in rows}


def news_between(
    project: Project, old: list[Row], new: list[Row], steps: list[Step]
) -> Iterator[Json]:
    """`steps` are those by which edits moved items meanwhile."""
    before, after = _by_folder(old), _by_folder(new)
    fed = {step.item.path: step for step in steps}
    changed = {name: row for name, row in after.items() if row != before.get(name)}
    made = columns.cards(states.States(project), changed.values(), Schedule(new))
    for (name, row), card in zip(changed.items(), made, strict=True):
        step = fed.get(row.path)
        kind = "advanced" if step else _kind(before.get(name), row)
        more = {"next": step.next} if step else {}
        yield event(kind, f"{row.id} {kind}: {_said(card)}", id=row.id, item=card, **more)
    for name, row in before.items():
        if name not in after:
            yield event("removed", f"{row.id} removed", id=row.id)


_NEWS_LINES, _HEAD_LINES, _NARROWEST = 4, 3, 16


class Frame(NamedTuple):
    project: Project
    rows: list[Row]
    events: list[Json]


def follow(root: Path, progress: Progress) -> Iterator[Frame]:
    """The project now, and again after each change. Edits go to the writer on the way."""
    watcher = Watcher(root)
    project, rows = watcher.look(progress)
    count, said = sum(not (row.is_closed or row.is_broken) for row in rows), ""
    events = [event("watching", f"Watching {prose.count(count, 'open item')}.", open=count)]
    trouble = GateworkError("unwatched", watcher.trouble, "")
    while True:
        # A fault is reported once, and not again at each save while it lasts.
        yield Frame(
            project, rows, events + ([of_error(trouble)] if trouble.message != said else [])
        )
        changed, said, events = watcher.wait(), trouble.message, []
        try:
            project, now = watcher.look()
            fed = list(edit_watcher.feed(project, changed))
            steps = [step for step in fed if isinstance(step, Step)]
            project, now = watcher.look() if steps else (project, now)
            events = [of_error(error) for error in fed if isinstance(error, GateworkError)]
            events += news_between(project, rows, now, steps)
            rows, trouble = now, GateworkError("unwatched", watcher.trouble, "")
        except GateworkError as error:
            trouble = error
        except OSError as error:
            trouble = GateworkError("io", str(error), "Mend the cause, and save again.")
        said = said if trouble.message else ""


def _card(card: Json) -> Text:
    if card["broken"]:
        first, title, remarks = "", "cannot be read", [card["problem"]]
    else:
        first = f"{states.ticks(card)} {states.as_worked(card)['phase'] or ''}"
        title, remarks = card["title"], states.remarks_as_text(card)
    alarming = card["broken"] or card["crashed"] or card["tripped"] or card["waits_for"]
    return Text.assemble(
        (card["id"], "bold"),
        (f" {first}\n", "cyan"),
        f"{prose.one_line(title)}\n",
        (
            prose.one_line("; ".join(remarks)) + "\n" if remarks else "",
            "red" if alarming else "yellow",
        ),
    )


def _cell(column: columns.Column, room: int) -> Text:
    """As many cards as fit in `room` lines, and at least one."""
    cards = [_card(card) for card in column.cards]
    while True:
        more = column.total - len(cards)
        shown = list(cards)
        if more:
            shown.append(Text(f"and {more} more", "dim"))
        cell = Text("\n").join(shown)
        cell.rstrip()
        if len(cards) <= 1 or cell.plain.count("\n") < room:
            return cell
        cards.pop()


class Screen:
    """Lays itself out for whatever size the terminal has."""

    def __init__(self, frame: Frame, events: deque[Json]) -> None:
        self.frame, self.events = frame, events

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        project, rows, _ = self.frame
        room = max(1, console.height - _HEAD_LINES - len(self.events))
        shown = columns.arrange(states.States(project), rows, Schedule(rows), room, room)
        if len(shown) * (_NARROWEST + 3) > console.width:
            shown = [column for column in shown if column.total] or shown[:1]
        name = prose.one_line(project.root.name)
        yield Text.assemble((name, "bold"), ("  Save a file to advance it. Ctrl-C ends.", "dim"))
        table = Table(box=box.SIMPLE_HEAD, expand=True, show_edge=False, pad_edge=False)
        cells = []
        for column in shown:
            heading = Text.assemble(prose.one_line(column.name), (f" {column.total}", "dim"))
            table.add_column(heading, ratio=1, no_wrap=True, overflow="ellipsis")
            cells.append(_cell(column, room))
        table.add_row(*cells)
        yield table
        if not rows:
            yield Text('No items yet. Next: gatework new "TITLE" -d "DELIVERABLE"')
        for event in self.events:
            at = time.strftime("%H:%M:%S ", time.localtime(clock.epoch(event["at"])))
            said = (event["message"], "red" if event["event"] in ("error", "broken") else "")
            yield Text.assemble((at, "dim"), said, no_wrap=True, overflow="ellipsis")


def draw(frames: Iterator[Frame]) -> None:
    events: deque[Json] = deque(maxlen=_NEWS_LINES)
    frame = next(frames)  # A failure to start is printed as any other command's.
    with Live(screen=True, auto_refresh=False) as live:
        if hasattr(signal, "SIGWINCH"):
            signal.signal(signal.SIGWINCH, lambda *_: live.refresh())
        while True:
            events.extend(frame.events)
            live.update(Screen(frame, events), refresh=True)
            frame = next(frames)

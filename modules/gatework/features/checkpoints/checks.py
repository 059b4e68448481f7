"""What has happened since the latest checkpoint, and asking for what its scaffold leaves open."""

import re
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from gatework.checks import Context, Result, approvals
from gatework.checks.files import PLACEHOLDER, file_exists, placeholders
from gatework.config.project import Project
from gatework.evidence import ledgers, requests
from gatework.evidence.requests import Question
from gatework.git import change, tree
from gatework.git.command import Git, names
from gatework.support import clock, prose, typed_text
from gatework.support.fields import Moment
from gatework.support.markdown import Outline, heading_key, squeeze
from gatework.work import index, links, sessions, store
from gatework.work.index import Row
from gatework.work.item import Item

FILE = "CHECKPOINT.md"
MOST_ITEMS, MOST_LINES = 20, 40
_FIRST_COVERS = 24 * 3600  # seconds


def latest(runs: list[Row]) -> Row | None:
    """The run of the latest checkpoint. A run lists the file among its documents once captured."""
    captured = (r for r in runs if any(path.endswith(f"/{FILE}") for path in r.documents))
    return max(captured, key=_recency, default=None)


def _recency(row: Row) -> tuple[float, int]:
    return row.moved or 0, index.count_of(row, "number")


def path_of(run: Row) -> str:
    return f"{run.path.rpartition('/')[0]}/{FILE}"


def previous_moment(project: Project) -> Moment | None:
    """The time and commit at which the latest checkpoint took its facts."""
    run = latest(index.runs(project))
    taken = store.load(project, run).meta.get("taken") if run else None
    if not isinstance(taken, dict) or clock.epoch(taken.get("at")) is None:
        return None
    commit = str(taken.get("commit"))
    return Moment(at=taken["at"], commit=commit if re.fullmatch("[0-9a-f]+", commit) else None)


def start_of(previous: Moment | None) -> float:
    return (previous and clock.epoch(previous.at)) or time.time() - _FIRST_COVERS


def touched(project: Project, since: float, session: str | None) -> list[Row]:
    """Items that moved since then, are under way or have uncommitted edits; the likeliest first.

    What another live session holds is that session's to report.
    """
    edited = _uncommitted_folders(project)

    def counts(row: Row) -> bool:
        if row.is_broken or (row.session != session and sessions.is_live(project, row.session)):
            return False
        under_way = row.phase and not row.paused and links.stale_days(project, row) is None
        in_hand = under_way or is_own(row) or row.path.split("/")[-2] in edited
        return (row.moved or 0) >= since or bool(in_hand and not row.is_closed)

    def is_own(row: Row) -> bool:
        return session is not None and row.session == session

    found = filter(counts, index.items(project))
    return sorted(found, key=lambda row: (not is_own(row), not row.phase, -(row.moved or 0)))


def _uncommitted_folders(project: Project) -> set[str]:
    if not (tree.in_git(project) and project.active.is_dir()):
        return set()
    git = Git(project.active)
    prefix = git.ask("rev-parse", "--show-prefix") or ""
    states = names(git.run("status", "--porcelain", "-z", "-uall", "--no-renames", "--", "."))
    return {state[3:].removeprefix(prefix).partition("/")[0] for state in states}


def _text(words: str, limit: int = 160) -> str:
    """Others' words, which must not pass for a placeholder either."""
    return re.sub(r"\{(?=\{)", "{ ", prose.inline(prose.clip(words, limit)))


def listed(lines: list[str], empty: str, more: int = 0) -> str:
    if more > 0:
        lines = [*lines, f"- … and {more} more"]
    return "\n".join(lines) or empty


def item_lines(item: Item, since: float) -> Iterator[str]:
    boxes = list(enumerate(item.deliverables, 1))
    left = [(n, box) for n, box in boxes if not box.ticked]
    where = item.status if item.is_closed else item.entry.get("phase") or item.node
    ticks = f"{len(boxes) - len(left)} of {len(boxes)} ticked"
    yield f"- [[{item.id}]] {_text(item.title)}: {_text(str(where))}, {ticks}"
    phases = [
        f"{entry.get('cycle')}/{entry['phase']}"
        for entry in item.history
        if entry.get("phase") and (clock.epoch(entry.get("entered")) or 0) >= since
    ]
    if phases:
        earlier = "… → " if len(phases) > 12 else ""
        yield f"  - Phases: {earlier}{_text(' → '.join(phases[-12:]), 600)}"
    for n, box in [] if item.is_closed else left[:10]:
        yield f"  - Open: {n}. {_text(box.typed)}"


def first_moment(items: list[Item]) -> Moment | None:
    """When work began on the earliest of these items: where a first checkpoint's diff starts."""
    began = filter(None, (ledgers.read(item).began for item in items))
    return min(began, key=lambda moment: moment.at, default=None)


def git_facts(project: Project, moment: Moment | None) -> dict[str, str]:
    """The template's `changes` and `commits`: since the moment, or else since the last commit."""
    found = change.since(project, moment)
    if found is None:
        return dict.fromkeys(("changes", "commits"), "Unknown: this is no git repository.")
    git, shown, sizes = Git(project.root), found.own[:MOST_LINES], {}
    if found.base and shown:
        options = ("--numstat", "-z", "--relative", "--no-renames", found.base, "--", *shown)
        for line in names(git.run("--literal-pathspecs", "diff-index", *options)):
            added, removed, path = line.split("\t", 2)
            sizes[path] = "binary" if added == "-" else f"+{added} -{removed}"
    sizes |= dict.fromkeys(found.untracked, "new")
    files = [
        f"- `{_text(path.replace('`', ' '), 300)}` {sizes.get(path, '')}".rstrip() for path in shown
    ]
    span = f"{found.base}..HEAD" if found.base else "HEAD"
    log = git.ask("log", "--first-parent", "--format=%h %s", span, *tree.outside_work(project))
    commits = [f"- {_text(line)}" for line in log.split("\n")] if log else []
    return {
        "changes": listed(files, "No file changed.", len(found.own) - MOST_LINES),
        "commits": listed(commits[:MOST_LINES], "No commit.", len(commits) - MOST_LINES),
    }


def latest_checkpoint(project: Project, rows: list[Row]) -> str | None:
    """A notice that names the file."""
    run = latest(index.runs(project))
    return f"Latest checkpoint: {path_of(run)}" if run else None


_WHOLE = re.compile(PLACEHOLDER.pattern.encode() + rb":?(.*?)\}\}", re.DOTALL)


class Blank(NamedTuple):
    hint: str
    start: int
    end: int


def blanks(outline: Outline) -> dict[str, Blank]:
    """The first placeholder under each heading, by the name of its field in an answer."""
    found, starts = {}, [*(section.start for section in outline.sections), len(outline.data)]
    for section, end in zip(outline.sections, starts[1:], strict=True):
        is_left = any(placeholders(outline, FILE, section._replace(end=end)))
        if is_left and (match := _WHOLE.search(outline.data, section.content, end)):
            name = heading_key(section.title).replace(" ", "_")
            found[name] = Blank(squeeze(match[1].decode()), *match.span())
    return found


def checkpoint_written(ctx: Context, *, prompt: str) -> Result:
    """The request is answered, or the file is filled in. A request stays open for what is left."""
    if not (ctx.item.folder / FILE).is_file():
        return file_exists(ctx, path=FILE)
    outline = ctx.item.outline_of(FILE)
    left = blanks(outline)
    if approvals.valid_answers(ctx, ctx.gate) or not left:
        return Result.ok()

    def question() -> Question:
        field = {"type": "string", "maxLength": 20_000}
        schema = {
            "type": "object",
            "required": list(left),
            "properties": {name: field | {"description": b.hint} for name, b in left.items()},
            "additionalProperties": False,
        }
        return Question(
            ctx.gate,
            "checkpoint",
            requests.ANYONE,
            approvals.filled_in(ctx, prompt).strip(),
            schema,
            requests.bound_to_visit(ctx.item)
            | {"fields": list(left)},  # Fewer fields: a new request.
            {
                "file": ctx.project.relative(ctx.item.folder / FILE),
                "scaffold": outline.data.decode(),
            },
            {"answer_rule": "no_field_left_blank"},
        )

    found = approvals.ask(ctx, "waits for an answer, or for the file to be filled in", question)
    if not found.request or list(left) == ctx.item.meta.get("blanks"):
        return found
    how = f"fill in the rest, or answer {found.request.id} with: {', '.join(left)}"
    path = ctx.project.relative(ctx.item.folder / FILE)
    return Result.fail(f"placeholders are left; {how}", placeholders(outline, path))


def no_field_left_blank(ctx: Context, answer: Any) -> list[str]:
    faults = []
    for name, text in answer.items():
        outline = Outline(typed_text.as_section(text))
        if not outline.visible():
            faults.append(f"{name}: is empty")
        elif any(placeholders(outline, FILE)):
            faults.append(f"{name}: a placeholder is left in it")
    return faults

"""What a person reads before signing an item off. Only its buttons run a command."""

import functools
import re
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import PurePosixPath

import pygments
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.util import ClassNotFound

from gatework.board.site import Insert, Notice, Visit
from gatework.checks import Context, Mode, Result, commands
from gatework.checks.result import FAIL, PENDING
from gatework.config import registry
from gatework.engine import gates
from gatework.evidence import changes, requests, verdict
from gatework.git import file_kinds, tree
from gatework.support.errors import Refused
from gatework.support.hashing import of_text
from gatework.support.sealed import Json
from gatework.work import elsewhere
from gatework.work.item import Item

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")
_LONGEST_HIGHLIGHTED = 500  # characters in a line; a lexer can take very long over more
_BLOCK = 100  # lines that the browser lays out together, and only once they are in view
_TAGS = {"+": "ins", "-": "del"}
_FORMATTER: HtmlFormatter[str] = HtmlFormatter(nowrap=True, classprefix="t-")


def split_diff(patch: str) -> tuple[list[str], list[str]]:
    """What git says of the file, such as that it is new or binary; and the lines of its hunks."""
    lines = patch.replace("\r\n", "\n").replace("\r", "␍").removesuffix("\n").split("\n")
    start = next((n + 1 for n, line in enumerate(lines) if line.startswith("+++ ")), len(lines))
    plumbing = ("diff --git ", "index ", "--- ", "+++ ")
    return [line for line in lines[:start] if not line.startswith(plumbing)], lines[start:]


@functools.lru_cache(maxsize=64)
def _lexer(name: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        return None


def _code(lines: list[str], lexer: Lexer | None) -> list[str]:
    """Each line without its sign, as HTML."""
    code = [line[1:] for line in lines]
    if lexer is None or any(len(line) > _LONGEST_HIGHLIGHTED for line in code):
        return list(map(escape, code))
    marked = pygments.highlight("\n".join(code) + "\n", lexer, _FORMATTER).split("\n")[:-1]
    # Some lexers drop or join lines, and a reviewer must get each one.
    return marked if len(marked) == len(code) else list(map(escape, code))


def _rows(lines: list[str], lexer: Lexer | None, notes: Mapping[int, str]) -> Iterator[str]:
    starts = [n for n, line in enumerate(lines) if n == 0 or line.startswith("@@")]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        hunk, old, new = lines[start:end], 1, 1
        if header := _HUNK.match(hunk[0]):
            old, new = int(header[1]), int(header[2])
            yield f'<span class="hunk">{escape(hunk.pop(0))}</span>'
        for line, code in zip(hunk, _code(hunk, lexer), strict=True):
            sign = line[:1]
            if sign == "\\":  # No newline at the end of the file.
                yield f'<span class="hunk">{escape(line)}</span>'
                continue
            tag = _TAGS.get(sign, "span")
            yield f'<{tag} data-n="{old if sign == "-" else new}">{code}</{tag}>'
            if sign != "-" and new in notes:
                yield f'<mark class="line-note">{escape(notes[new])}</mark>'
            if sign != "+":
                old += 1
            if sign != "-":
                new += 1


def diff_html(path: str, lines: list[str], notes: Mapping[int, str], *, highlight: bool) -> Markup:
    file = PurePosixPath(path)
    is_typical = file.suffix not in ("", ".txt")  # Else the whole name says what it is.
    lexer = _lexer(f"file{file.suffix}" if is_typical else file.name) if highlight else None
    rows = list(_rows(lines, lexer, notes))
    blocks = ("".join(rows[at : at + _BLOCK]) for at in range(0, len(rows), _BLOCK))
    return Markup("".join(f"<div>{block}</div>" for block in blocks))


_MOST_LINES = 5_000  # shown at once; the files that do not fit are folded
_MOST_CHARACTERS = 100 * _MOST_LINES
_MOST_OF_ONE_FILE, _MOST_FILES = 50_000, 1_000


def _deliverables(ctx: Context) -> list[Json]:
    """Each with what the latest reviewer said of it. A sign-off gives no evidence."""
    reviews = [r for r in requests.of(ctx.item, verdict.KEY) if r.by not in (None, requests.PERSON)]
    pairs = verdict.by_deliverable(ctx.item, reviews[-1] if reviews else None)
    return [{"box": box, "said": said} for box, said in pairs]


def _in_words(request: requests.Request) -> Json:
    """What a verdict was, who gave it, and what they said beyond that."""
    passed, is_persons = verdict.passes(request.answer), request.by == requests.PERSON
    if is_persons:
        what = "Signed off" if passed else "Sent back"
    else:
        what = "Passed" if passed else "Failed"
    is_plain_sign_off = is_persons and request.answer["reason"] == verdict.SIGNED_OFF
    return {
        "id": request.id,
        "what": f"{what} by {verdict.author(request)}",
        "at": request.answered,
        "comment": "" if is_plain_sign_off else request.answer["reason"],
    }


def _counts(lines: list[str]) -> tuple[int, int]:
    """How many lines are added, and how many removed."""
    signs = [line[:1] for line in lines]
    return signs.count("+"), signs.count("-")


def _gets_colours(patch: str, lines: list[str]) -> bool:
    return 0 < sum(_counts(lines)) <= _MOST_LINES and len(patch) <= _MOST_CHARACTERS


def _inserts(ctx: Context) -> list[Insert]:
    return [panel(ctx) for panel in registry.extensions("board review")]


def _line_notes(inserts: list[Insert], path: str) -> dict[int, str]:
    notes = (note for insert in inserts for note in insert.line_notes.items())
    return {line: text for (file, line), text in notes if file == path}


def _version(patch: str, notes: Mapping[int, str]) -> str:
    return of_text(patch + "".join(f"{line} {text}" for line, text in notes.items()))


def _files(
    ctx: Context, by_file: dict[str, str], chosen: str | None, inserts: list[Insert]
) -> list[Json]:
    """A file with no `html` is folded. `chosen` shows one in full, and folds the others."""
    found, lines_left, characters_left = [], _MOST_LINES, _MOST_CHARACTERS
    for path, patch in list(by_file.items())[:_MOST_FILES]:
        notes, lines = split_diff(patch)
        added, removed = _counts(lines)
        file = {"path": path, "notes": notes, "added": added, "removed": removed, "html": None}
        fits = added + removed <= lines_left and len(patch) <= characters_left
        is_unfolded = fits and chosen not in by_file and not file_kinds.is_generated(path)
        if is_unfolded:
            lines_left -= added + removed
            characters_left -= len(patch)
        if is_unfolded or path == chosen or not lines:
            remarks = _line_notes(inserts, path)
            file["html"] = diff_html(path, lines[:_MOST_OF_ONE_FILE], remarks, highlight=False)
            file["cut"] = len(lines[_MOST_OF_ONE_FILE:])
            file["version"] = _version(patch, remarks)
            file["gets_colours"] = _gets_colours(patch, lines)
        found.append(file)
    return found


def _patches(call: Visit, ctx: Context) -> dict[str, str] | None:
    """None outside git."""
    if ctx.item.is_closed:
        return changes.diffs_of_closed(ctx.item, call.code()) if tree.in_git(ctx.project) else None
    return changes.diffs_by_file(ctx.project, ctx.changes) if ctx.changes else None


def coloured(call: Visit, ctx: Context) -> str | None:
    """One file's lines with their syntax coloured, if they are still the ones on the page.

    A lexer takes about a second over 4,000 lines, so the page asks as a file comes into view.
    """
    if not call.has_token:
        return None
    path = call.given.get("file", "")
    patch = (_patches(call, ctx) or {}).get(path, "")
    _, lines = split_diff(patch)
    notes = _line_notes(_inserts(ctx), path)
    if _version(patch, notes) != call.given.get("version") or not _gets_colours(patch, lines):
        return None
    return diff_html(path, lines[:_MOST_OF_ONE_FILE], notes, highlight=True)


def _while_open(call: Visit, ctx: Context) -> Json:
    """The tests, and whose the checkout's changes are."""
    item, tests = ctx.item, commands.last_test_result(ctx)
    if ctx.config.settings.test_command and tests.result == PENDING and not tests.running:
        tests = tests._replace(
            summary=f"`{ctx.config.settings.test_command}` has not run on this code."
        )
    in_hand = [
        row
        for row in call.rows
        if not row.is_closed
        and (row.phase or row.session or row.done)
        and row.path != item.path
        and row.key not in call.states.holds
    ]
    return {
        "tests": tests,
        "can_test": bool(ctx.config.settings.test_command),
        "unbegun": not (item.ticked or ctx.ledger.beginning),
        "shared_with": [] if elsewhere.owner(ctx.project) else in_hand,
    }


def of(call: Visit, ctx: Context) -> Json:
    """The code and the tests' output are only for a reader who has the token."""
    item, inserts = ctx.item, _inserts(ctx)
    screen = {
        "verdicts": [_in_words(request) for request in verdict.given(item)],
        "deliverables": _deliverables(ctx),
        "inserts": inserts,
        "has_token": call.has_token,
    } | ({} if item.is_closed else _while_open(call, ctx))
    if not call.has_token:
        return screen
    by_file = _patches(call, ctx)
    recorded = (item.closing_record or {}).get("files", {}) if item.is_closed else {}
    screen["without_diff"] = [path for path in recorded if path not in (by_file or {})]
    if by_file is None:
        return screen
    chosen = call.given.get("file")
    files = _files(ctx, by_file, chosen, inserts)
    return screen | {"files": files, "unlisted": len(by_file) - len(files), "chosen": chosen}


def run_check(call: Visit, item: Item, check: str) -> Result | Notice:
    """One that needs the test command. A notice, if it gives no verdict. The item stays put."""
    ctx = gates.context(item, call.caller, Mode.CHECK)
    if not ctx.config.settings.test_command:
        raise Refused("no-tests", "No test_command is set.", "Set one in gatework.yaml.")
    found = gates.call(ctx, "check", check, {})
    if found.crashed or found.result == PENDING:
        return Notice(found.summary, "bad" if found.crashed else "waits", found.shown)
    return found


def run_tests(call: Visit, item: Item) -> Notice:
    if isinstance(found := run_check(call, item, "tests"), Notice):
        return found
    if found.result == FAIL:
        return Notice("The tests fail.", "waits", [found.summary])
    return Notice("The tests pass.")

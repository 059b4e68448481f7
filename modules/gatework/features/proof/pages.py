"""The proof on the board's review screen."""

from gatework.board import actions, rendering, review_screen
from gatework.board.site import Concern, Insert, Notice, Visit
from gatework.checks import Context
from gatework.checks.result import PASS
from gatework.features.proof import checks, records
from gatework.features.proof.findings import Proof
from gatework.service import answers
from gatework.support.sealed import Json
from gatework.work import store


def _is_current(ctx: Context, stored: Json) -> bool:
    if ctx.item.is_closed:
        return True
    change = checks.change_of(ctx, ctx.config.settings.test_command)
    return change is not None and change.key == stored["key"]


def panel(ctx: Context) -> Insert:
    """The latest proof, and the button that makes one. It runs nothing."""
    found = Insert()
    if not ctx.item.is_closed and ctx.changes is not None:
        found = Insert(rendering.macro("proof", "button", ctx.item))
    if stored := records.stored(ctx.item):
        proof, is_current = Proof.from_json(stored), _is_current(ctx, stored)
        lines = proof.untested.lines if proof.untested and is_current else ()
        notes = {(one.path, one.line): f"No test fails if {one.change}" for one in lines}
        section = rendering.macro("proof", "section", proof, is_current)
        return found._replace(section=section, line_notes=notes)
    return found


def concerns(ctx: Context) -> list[Concern]:
    """The findings of a proof of the code as it stands, whoever has cleared them."""
    if not ((stored := records.stored(ctx.item)) and _is_current(ctx, stored)):
        return []
    return [
        Concern(
            f"`{one.code}`: {one.message}",
            [*one.tests, *map(str, one.lines)],
            one.reason,
            is_serious=one.is_serious(bug=checks.is_bug(ctx.item)),
        )
        for one in Proof.from_json(stored).findings
    ]


def run(call: Visit) -> Notice:
    item = store.find(call.project, call.path["name"], call.rows)
    if item.is_run or item.is_closed:
        raise actions.no_such_action()
    found = review_screen.run_check(call, answers.at_its_work(item), "proof")
    if isinstance(found, Notice):
        return found
    is_clean = found.result == PASS and not found.warns
    return Notice("The proof has run.", "good" if is_clean else "waits", [found.summary])

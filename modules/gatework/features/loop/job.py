"""One item, from its worktree to its landing or its parking."""

import contextlib
import time
from collections.abc import Sequence

from gatework.checks import commands, review
from gatework.engine.moves import WORKING
from gatework.features.loop import assessment, branches, landing, outcomes
from gatework.features.loop.attempts import Attempts
from gatework.features.loop.item_worktree import ItemWorktree
from gatework.features.loop.loop_state import LoopState
from gatework.features.loop.outcomes import LOOP, CannotSetUp, Interrupted, Outcome, Parked, Refusal
from gatework.features.loop.proposals import NOTED
from gatework.features.loop.record import marks_of
from gatework.features.loop.target import CannotMove
from gatework.git.remote import Unreachable
from gatework.support import prose
from gatework.support.errors import GateworkError, explained
from gatework.support.sealed import Json
from gatework.work import notes
from gatework.work.index import Row
from gatework.work.item import COMPLETE

_INTERRUPTED = "the loop was interrupted; the next run goes on with it"
_MEND = "Read the item and its notes again, and make the work fit them."


class ItemJob:
    def __init__(self, loop: LoopState, row: Row, *, is_finished_parent: bool) -> None:
        self.loop, self.row, self.is_finished_parent = loop, row, is_finished_parent
        self.place = ItemWorktree(loop, row)
        self.began = time.monotonic()
        self.attempts = Attempts(self.place)
        self.outcome: Outcome | None = None  # None if it was interrupted
        self.has_begun = self.has_ended = False

    def run(self) -> None:
        """Whatever happens, the work ends up on a branch."""
        try:
            try:
                self._work()
            except (Parked, Interrupted):
                raise
            except Exception as error:
                if self.loop.interrupted:
                    raise Interrupted from error
                if isinstance(error, CannotMove):
                    self.loop.stop(f"{error.message} {error.fix}")
                said = explained(error).message
                raise Parked(
                    outcomes.CIRCUMSTANCES, "the loop met an error", quoted=said
                ) from error
        except Parked as parked:
            if self.has_begun:
                self._park(parked)
            else:
                fix = f" {parked.fix}" if isinstance(parked, CannotSetUp) else ""
                cause = str(parked).rstrip(".")
                self.loop.stop(f"the gates cannot run in a fresh workspace: {cause}.{fix}")
        except Interrupted:
            pass
        finally:
            self.has_ended = True
            self.loop.news.put("")  # It wakes the loop.

    def _work(self) -> None:
        place = self.place
        landing.require_gates_to_run(place)
        if self.loop.stopped:
            return
        self.has_begun = True
        needs_agent = self._begin()
        while True:
            refusal = self.attempts.make_one() if needs_agent else None
            refusal = refusal or self._close() or landing.land(place)
            if refusal is None:
                self._clear_up()
                return
            place.record.refusal, needs_agent = refusal, True
            self.place.say(f"refused: {prose.clip(str(refusal), 300)}")
            self.place.save_with_record("refused")

    def _begin(self) -> bool:
        """Ready the worktree, and start the item. Returns whether an agent must go first."""
        place, refusal = self.place, None
        had_begun = place.open()
        branches.answered_mark(self.loop.home, self.row.id).unlink(missing_ok=True)
        if had_begun:  # After this commit it no longer counts as parked.
            place.save("taken up again", even_if_empty=True)
        self.place.say(f"{'resumed' if had_begun else 'started'}: {prose.clip(self.row.title, 80)}")
        if had_begun:
            assessment.park_if_it_overstepped(place)
            assessment.park_if_work_is_stranded(place)
        ctx, was_changed = place.context(), place.changed_on(self.loop.target.tip(), notes_too=True)
        due = self._what_is_due(is_closed=ctx.item.status == COMPLETE) if had_begun else None
        if ctx.item.status == COMPLETE and due:
            landing.take_up_again(place, due)
        elif ctx.item.status == COMPLETE:
            return False
        elif ctx.item.is_closed:  # An agent had abandoned it.
            place.take_back_close("the loop takes it up again")
            place.save("open again")
        # To move the work would put a verdict on it out of date.
        if had_begun and (due or was_changed or not review.valid_verdict(place.context())):
            refusal = place.catch_up(Refusal(due, [_MEND]) if due else None)
        place.set_up()
        step = place.send("start", cycle=landing.first_cycle(place.context()))
        if step.state != WORKING:
            refusal = assessment.refusal_of(step)
            raise Parked.over(refusal, f"it cannot start: {refusal.summary}")
        ctx = place.context()
        assessment.park_if_it_waits(ctx)
        if not due and (review.signed_off(ctx) or self.is_finished_parent):
            return False
        has_unread_note = not set(marks_of(notes.read(ctx.item).intact)) <= set(place.record.notes)
        is_unsound = refusal or was_changed or has_unread_note or place.record.last_broke_down
        return bool(is_unsound or not had_begun or not ctx.item.all_ticked)

    def _what_is_due(self, *, is_closed: bool) -> str | None:
        """With --pr: why work that was begun needs an agent, whatever its gates would say."""
        proposals, work = self.loop.proposals, self.place.worktree.ref
        if proposals and is_closed:
            return proposals.what_is_due(self.row, work)
        return NOTED if proposals and proposals.has_new_note(self.row, work) else None

    def _close(self) -> Refusal | None:
        try:
            return assessment.close(self.place)
        except GateworkError as error:  # Such as a WORK.md that the agent has broken.
            if self.loop.interrupted:
                raise Interrupted from error
            return Refusal.of_error(error)

    def _outcome(self, outcome: str, reason: str | None, details: Sequence[str] = ()) -> Outcome:
        home, known, worktree = self.loop.home, self.place.record, self.place.worktree
        log = self.place.attempt_log
        branch = {
            branches.LANDED: self.loop.target.name,
            branches.PROPOSED: branches.proposed_branch(home, self.row.id),
            branches.PARKED: worktree.branch,
        }[outcome]
        return Outcome(
            self.row.id,
            self.row.title,
            outcome,
            len(known.attempts),
            reason,
            known.seconds,
            known.cost,
            branch,
            home.relative(worktree.root) if outcome == branches.PARKED else None,
            home.relative(log) if log.exists() else None,
            list(details),
            worktree.set_aside,
            self.place.url,
        )

    def as_interrupted(self) -> Outcome:
        return self._outcome(branches.PARKED, _INTERRUPTED)

    def _clear_up(self) -> None:
        """After the landing. If this is cut short, the next run finishes it."""
        loop, worktree, url = self.loop, self.place.worktree, self.place.url
        self.place.say(f"proposed: {url}" if url else f"landed on {loop.target.name}")
        loop.note_setback(None)
        with contextlib.suppress(Unreachable):
            if loop.shared.pushes and not loop.failed:
                loop.shared.delete(worktree.branch)
        with contextlib.suppress(GateworkError, OSError):
            landing.remove_landed(loop, worktree, self.row.id, self.place.landed)
        self.outcome = self._outcome(branches.PROPOSED if url else branches.LANDED, None)

    def _park(self, parked: Parked) -> None:
        """What is committed names the cause. What a program said of it stays in the local log."""
        place, reason = self.place, prose.clip(parked.reason, 1000)
        shown = outcomes.with_quote(reason, parked.quoted)
        if parked.cause != outcomes.CIRCUMSTANCES:
            place.record.count_afresh()
        with contextlib.suppress(GateworkError, OSError):  # Then it counts as interrupted.
            if parked.has_output:
                commands.write_log(log := place.logs / "parked.log", [shown, *parked.details])
                reason += f"; see {self.loop.home.relative(log)}"
            said: Json = {"state": branches.PARKED, "cause": parked.cause, "reason": reason}
            said |= {"folder": self.row.path.split("/")[-2], "target": self.loop.target.name}
            said |= {"pr": True} if self.loop.proposals else {}
            with contextlib.suppress(GateworkError):
                self._leave_note(reason)
            message = f"parked\n\n{reason}\n\n{branches.trailer(said)}"
            self.loop.branches.laid_down(
                place.worktree.ref, self.place.save_with_record(message, even_if_empty=True)
            )
        self.place.say(f"parked: {shown}")
        is_setback = parked.cause == outcomes.CIRCUMSTANCES or self.attempts.denied
        self.loop.note_setback(shown if is_setback else None)
        self.outcome = self._outcome(branches.PARKED, shown, parked.details)

    def _leave_note(self, reason: str) -> None:
        """Not on work that has passed: no agent would read it, and it would land with the work."""
        item, text = self.place.unchecked_item(), f"Parked by the loop: {reason}"
        if item.status != COMPLETE and text not in (n.text for n in notes.read(item).intact[-1:]):
            notes.add(item, text, LOOP)

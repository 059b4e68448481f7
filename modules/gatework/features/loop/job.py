"""One item, from its worktree to its landing or its parking."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Sequence
from pathlib import Path

from gatework import agents
from gatework.agents.interface import SessionReport
from gatework.checks import review
from gatework.engine.moves import WORKING
from gatework.features.loop import (
    judging,
    keeper,
    landing,
    outcomes,
    preflight,
    prompt,
    record,
    session,
)
from gatework.features.loop import options as options_module
from gatework.features.loop.crew import Crew
from gatework.features.loop.outcomes import LOOP, CannotSetUp, Interrupted, Outcome, Parked, Refusal
from gatework.features.loop.target import CannotMove
from gatework.features.loop.workplace import Workplace
from gatework.features.loop.worktree import Worktree
from gatework.support import prose
from gatework.support.errors import GateworkError, explained
from gatework.teams.reservations import Unreachable
from gatework.work import loop_branches, notes
from gatework.work.index import Row
from gatework.work.item import COMPLETE

TRY_LATER = 75  # EX_TEMPFAIL: with this exit code, an agent command stops the loop
_NOT_A_COMMAND = (126, keeper.CANNOT_START)
_DENIED = "your permission settings denied the agent"
_INTERRUPTED = "the loop was interrupted; the next run goes on with it"


class Job:
    def __init__(self, crew: Crew, row: Row, *, is_finished_parent: bool) -> None:
        self.crew, self.row, self.is_finished_parent = crew, row, is_finished_parent
        self.place = Workplace(crew, row)
        self.began = time.monotonic()
        self.report: SessionReport | None = None  # of the session that is running
        self.outcome: Outcome | None = None  # None if it was interrupted
        self.has_begun = self.has_ended = False
        self._denied: list[str] = []
        self._failure: Refusal | None = None  # of an agent command that changed nothing
        self._prompt = ""

    def _say(self, text: str) -> None:
        self.crew.news.put(f"{self.row.id} {text}")

    def run(self) -> None:
        """Whatever happens, the work ends up on a branch."""
        try:
            try:
                self._work()
            except (Parked, Interrupted):
                raise
            except Exception as error:
                if self.crew.interrupted:
                    raise Interrupted from error
                if isinstance(error, CannotMove):
                    self.crew.stop(f"{error.message} {error.fix}")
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
                self.crew.stop(f"the gates cannot run in a fresh workspace: {cause}.{fix}")
        except Interrupted:
            pass
        finally:
            self.has_ended = True
            self.crew.news.put("")  # It wakes the loop.

    def _work(self) -> None:
        place = self.place
        preflight.require_gates_to_run(place)
        if self.crew.stopped:
            return
        self.has_begun = True
        needs_agent = self._begin()
        while True:
            refusal = self._attempt() if needs_agent else None
            refusal = refusal or self._close() or landing.land(place)
            if refusal is None:
                self._clear_up()
                return
            place.record.refusal, needs_agent = refusal, True
            self._say(f"refused: {prose.clip(str(refusal), 300)}")
            self._save("refused")

    def _save(self, what: str, *, even_if_empty: bool = False) -> str:
        with contextlib.suppress(GateworkError):  # An agent may have left the item unreadable.
            self.place.record.save(self.place.unchecked_item())
        return self.place.save(what, even_if_empty=even_if_empty)

    def _begin(self) -> bool:
        """Ready the worktree, and start the item. Returns whether an agent must go first."""
        place, refusal = self.place, None
        had_begun = place.open()
        loop_branches.answered_mark(self.crew.home, self.row.id).unlink(missing_ok=True)
        if had_begun:  # After this commit it no longer counts as parked.
            place.save("taken up again", even_if_empty=True)
        self._say(f"{'resumed' if had_begun else 'started'}: {prose.clip(self.row.title, 80)}")
        if had_begun:
            judging.park_if_it_overstepped(place)
            judging.park_if_work_is_stranded(place)
        ctx, was_changed = place.context(), place.changed_on(self.crew.target.tip(), notes_too=True)
        if ctx.item.status == COMPLETE:
            return False
        if ctx.item.is_closed:  # An agent had abandoned it.
            place.take_back_close("the loop takes it up again")
            place.save("open again")
        # To move the work would put a verdict on it out of date.
        if had_begun and (was_changed or not review.valid_verdict(place.context())):
            refusal = place.catch_up()
        place.set_up()
        step = place.send("start", cycle=preflight.first_cycle(place.context()))
        if step.state != WORKING:
            refusal = judging.refusal_of(step)
            raise Parked.over(refusal, f"it cannot start: {refusal.summary}")
        ctx = place.context()
        judging.park_if_it_waits(ctx)
        if review.signed_off(ctx) or self.is_finished_parent:
            return False
        is_unsound = refusal or was_changed or place.record.last_broke_down
        return bool(is_unsound or not had_begun or not ctx.item.all_ticked)

    def _close(self) -> Refusal | None:
        try:
            return judging.close(self.place)
        except GateworkError as error:  # Such as a WORK.md that the agent has broken.
            if self.crew.interrupted:
                raise Interrupted from error
            return Refusal.of_error(error)

    def _require_another_attempt(self) -> None:
        crew, known = self.crew, self.place.record
        last = known.refusal or Refusal("")
        if known.counted >= crew.options.attempts:
            tried = f"after {prose.count(known.counted, 'attempt')}, {last.summary}"
            if failing := judging.failing_tests(self.place, last):
                tried += f" ({prose.some(failing)})"
            if self._denied:
                raise Parked.over(last, f"{tried}; {_DENIED}", quoted=self._denials())
            if self._failure:
                known.count_afresh()
                reason = f"{tried}; {self._failure.summary}"
                raise Parked(outcomes.CIRCUMSTANCES, reason, quoted=self._failure.quoted)
            raise Parked.over(last, tried)
        self.place.doing = "waiting for the usage limit to end"
        while crew.is_paused and not (crew.interrupted or crew.stopped):
            time.sleep(0.05)
        if crew.interrupted:
            raise Interrupted
        if crew.stopped:
            before = f"{last.summary}, and then " if last.summary else ""
            raise Parked(outcomes.CIRCUMSTANCES, f"{before}the loop stopped", quoted=crew.stopped)

    def _denials(self) -> str:
        return prose.some(list(dict.fromkeys(self._denied)), 3)

    def _log(self) -> Path:
        number = len(self.place.record.attempts)
        return self.place.logs / f"attempt-{number}.log"

    def _attempt(self) -> Refusal | None:
        """Run an agent. None if it came to its end by itself: then the gates decide."""
        place = self.place
        while True:
            self._require_another_attempt()
            genuine = set[str]()
            with contextlib.suppress(GateworkError):  # Else the last prompt, and why it failed.
                genuine = judging.persons_answers(place.item())
                self._prompt = prompt.text(place.context(), place.record.refusal)
            ended, report, changed_anything = self._run_session(genuine)
            if ended.how != record.CUT_SHORT:
                break
            if self.crew.interrupted:
                raise Interrupted
        self._denied, self._failure = report.denied, None
        if ended.how == record.ENDED and ended.code and not changed_anything:
            said = f"the agent changed nothing, and exited with {ended.code}"
            self._failure = Refusal(said, quoted=ended.last_line)
            self._say(str(self._failure))
        judging.park_if_it_overstepped(place)
        judging.park_if_work_is_stranded(place)
        if not changed_anything and (obstacle := self._obstacle(ended, report)):
            place.record.count_afresh()
            raise obstacle
        return self._breakdown(ended)

    def _obstacle(self, ended: session.Ended, report: SessionReport) -> Parked | None:
        """What kept a client from doing anything at all. It would keep the next one too."""
        agent = self.crew.options.agent
        if agent is None or ended.how != record.ENDED:
            return None
        if report.error or ended.code:
            said = report.error or ended.last_line
            return Parked(outcomes.CIRCUMSTANCES, f"{agent.title} failed", quoted=said)
        if report.denied and not self.place.item().all_ticked:
            return Parked(outcomes.CIRCUMSTANCES, _DENIED, quoted=self._denials())
        return None

    def _breakdown(self, ended: session.Ended) -> Refusal | None:
        """Such a session may have stopped in the middle of anything, so its work is not judged."""
        said = {
            record.TIMED_OUT: f"the agent timed out after {self.crew.options.timeout:g} s",
            record.FLOODED: f"the agent flooded its output, past {session.MOST_OUTPUT >> 20} MiB",
            record.CRASHED: f"the agent crashed, with exit code {ended.code}",
            record.WRECKED: "the agent deleted its worktree, or cut it off from git",
        }
        if ended.how not in said:
            return None
        with contextlib.suppress(GateworkError):
            self.place.take_back_close(said[ended.how])
        return Refusal(said[ended.how])

    def _run_session(self, genuine: set[str]) -> tuple[session.Ended, SessionReport, bool]:
        """The last of the three is whether it changed a file outside the work folder."""
        crew, place, agent = self.crew, self.place, self.crew.options.agent
        attempt = place.record.begin_attempt(agent.name if agent else "command")
        number, log = len(place.record.attempts), self._log()
        before = self._save(f"before attempt {number}")
        place.set_up()  # If the work keeps that from succeeding, the agent has been told.
        ignoring = place.setting_up().for_attempt()
        self._say(f"attempt {number}, log: {crew.home.relative(log)}")
        name = f"loop-{os.urandom(6).hex()}"
        told = self._prompt
        if place.record.refusal and place.record.refusal.summary not in told:
            told += f"\nThe last attempt failed: {place.record.refusal}\n"
        order = session.Session(
            options_module.agent_words(crew.home, crew.options),
            agent,
            place.worktree.root,
            ignoring
            | {
                "GATEWORK_ID": self.row.id,
                agents.LOOP_VARIABLE: name,
                "PWD": str(place.worktree.root),
            },
            told,
            log,
            agent_lock(crew, self.row.id),
            crew.options.timeout,
        )
        place.doing, report, began = "the agent is at work", SessionReport(), time.monotonic()
        self.report = report
        ended = session.run(order, report, crew.is_interrupted)
        self.report = None
        if self._stops_the_loop(ended, report):
            ended = ended._replace(how=record.CUT_SHORT)
        crew.spend(report.cost)
        if agent and agent.reports_cost and report.cost is None and ended.how != record.CUT_SHORT:
            crew.note_unknown_cost(self.row.id)
        crew.branches.check(self.row.id)
        if not place.take_back_from_agent(before):
            ended = ended._replace(how=record.WRECKED)
        attempt |= {"end": ended.how, "exit_code": ended.code, "cost": report.cost}
        attempt["seconds"] = round(time.monotonic() - began, 1)
        with contextlib.suppress(GateworkError):
            if judging.void_answers(place.unchecked_item(), genuine):
                place.take_back_close("the agent answered for a person")
        after = self._save(f"attempt {number}")
        return ended, report, place.changed_code(before, after)

    def _stops_the_loop(self, ended: session.Ended, report: SessionReport) -> bool:
        """Whether the session met something that every other session would meet too."""
        crew, agent = self.crew, self.crew.options.agent
        said = prose.clip(prose.one_line(report.error or ended.last_line), 200)
        if agent and report.not_logged_in:
            crew.stop(f"{agent.title} is not logged in ({said})")
        elif agent and report.over_usage_limit:
            if not crew.pause_until(report.limit_ends):
                crew.stop(f"{agent.title} has reached its usage limit ({said})")
        elif ended.how == record.ENDED and ended.code in _NOT_A_COMMAND:
            crew.stop(f"the agent cannot be run ({said})")
        elif ended.how == record.ENDED and ended.code == TRY_LATER and not agent:
            crew.stop(f"the agent command asked to be tried later ({said})")
        else:
            return False
        return True

    def _outcome(self, outcome: str, reason: str | None, details: Sequence[str] = ()) -> Outcome:
        home, known, worktree = self.crew.home, self.place.record, self.place.worktree
        has_landed, log = outcome == loop_branches.LANDED, self._log()
        return Outcome(
            self.row.id,
            self.row.title,
            outcome,
            len(known.attempts),
            reason,
            known.seconds,
            known.cost,
            self.crew.target.name if has_landed else worktree.branch,
            None if has_landed else home.relative(worktree.root),
            home.relative(log) if log.exists() else None,
            list(details),
            worktree.set_aside,
        )

    def as_interrupted(self) -> Outcome:
        return self._outcome(loop_branches.PARKED, _INTERRUPTED)

    def _clear_up(self) -> None:
        """After the landing. If this is cut short, the next run finishes it."""
        crew, worktree = self.crew, self.place.worktree
        self._say(f"landed on {crew.target.name}")
        crew.note_setback(None)
        with contextlib.suppress(Unreachable):
            if crew.remote.pushes and not crew.failed:
                crew.remote.delete(worktree.branch)
        with contextlib.suppress(GateworkError, OSError):
            remove_landed(crew, worktree, self.row.id)
        self.outcome = self._outcome(loop_branches.LANDED, None)

    def _park(self, parked: Parked) -> None:
        """What is committed names the cause. What a program said of it stays in the local log."""
        place, reason = self.place, prose.clip(parked.reason, 1000)
        shown = outcomes.with_quote(reason, parked.quoted)
        if parked.cause != outcomes.CIRCUMSTANCES:
            place.record.count_afresh()
        with contextlib.suppress(GateworkError, OSError):  # Then it counts as interrupted.
            if parked.has_output:
                record.write_log(log := place.logs / "parked.log", [shown, *parked.details])
                reason += f"; see {self.crew.home.relative(log)}"
            said = {"state": loop_branches.PARKED, "cause": parked.cause, "reason": reason}
            said["folder"] = self.row.path.split("/")[-2]
            with contextlib.suppress(GateworkError):
                self._leave_note(reason)
            message = f"parked\n\n{reason}\n\n{loop_branches.trailer(said)}"
            self.crew.branches.laid_down(
                place.worktree.ref, self._save(message, even_if_empty=True)
            )
        self._say(f"parked: {shown}")
        is_setback = parked.cause == outcomes.CIRCUMSTANCES or self._denied
        self.crew.note_setback(shown if is_setback else None)
        self.outcome = self._outcome(loop_branches.PARKED, shown, parked.details)

    def _leave_note(self, reason: str) -> None:
        item, text = self.place.unchecked_item(), f"Parked by the loop: {reason}"
        if text not in (note.text for note in notes.read(item).intact[-1:]):
            notes.add(item, text, LOOP)


def remove_landed(crew: Crew, worktree: Worktree, name: str) -> None:
    """Its worktree and its branch, unless that has gained a commit since."""
    git = crew.target.git
    tip = git.run("rev-parse", worktree.ref).strip()
    landings = loop_branches.landings(crew.home, crew.target.tip(), f"^{tip}")
    # The second: it was parked here, and another clone has finished it.
    is_spent = any(one["closed"] == tip for one in landings) or (
        any(one["item"] == name for one in landings) and crew.remote.has_had(worktree.branch, tip)
    )
    if is_spent:
        worktree.remove()
        git.run("update-ref", "-d", worktree.ref, tip)
    else:
        crew.warn(
            f"{name} is closed, and the loop's unfinished work on it is still on "
            f"{worktree.branch}. Remove that branch and its worktree when you like."
        )


def agent_lock(crew: Crew, name: str) -> Path:
    """The keeper of that item's agent holds it."""
    return loop_branches.folder(crew.home) / "agents" / f"{name.lower()}.lock"

"""The agents' attempts at one item: whether another may begin, running it, and how it ended."""

import contextlib
import json
import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO

from gatework import agents
from gatework.agents.interface import Agent, SessionReport
from gatework.checks import Context
from gatework.checks.command_results import QUARANTINE
from gatework.engine import routing
from gatework.evidence import requests, test_names
from gatework.features.loop import assessment, branches, outcomes, record
from gatework.features.loop import loop_state as options_module
from gatework.features.loop.item_worktree import ItemWorktree
from gatework.features.loop.loop_state import LoopState
from gatework.features.loop.outcomes import Interrupted, Parked, Refusal
from gatework.running import supervisor
from gatework.running.supervisor import Ended, Program
from gatework.service import results, wording
from gatework.support import files, prose, shell
from gatework.support.errors import GateworkError
from gatework.work import notes
from gatework.work.item import Item

_MOST_OF_THE_ITEM, _MOST_OF_A_PART = 30_000, 8000  # characters


def _part(title: str, lines: list[str]) -> list[str]:
    return [f"## {title}\n" + prose.clip("\n".join(lines), _MOST_OF_A_PART)] if any(lines) else []


def _answers(item: Item) -> list[str]:
    """The latest that a person gave to each question."""
    given = {r.question.key: r for r in requests.of(item) if r.by == requests.PERSON}
    return [
        f"{request.question.prompt} {json.dumps(request.answer, ensure_ascii=False)}"
        for request in given.values()
    ]


def session_prompt(ctx: Context, refusal: Refusal | None) -> str:
    item, at = ctx.item, routing.here(ctx)
    boxes = [
        f"{n}. [{'x' if box.ticked else ' '}] {box.typed}"
        for n, box in enumerate(item.deliverables, 1)
    ]
    beside = [name for name in item.markdown_files() if item.folder / name != item.file]
    phase = [results.guidance_for(ctx, at) if at else "", f"Next: {results.next_command(ctx)}"]
    parts = [
        f"Do the work item {item.id}: {item.title}",
        "You work unattended, so nobody can answer a question: decide, and note why. This folder "
        "is the item's own git worktree. Stay in it and on its branch, and push nothing. Only what "
        "git can commit here will land: no ignored file, nested repository or change in a "
        "submodule. The item is started already. Take or change no other; file what else you find "
        "with `gatework new`.",
        f"<item path={json.dumps(item.path)}>\n"
        f"{prose.clip(item.parts.body.strip(), _MOST_OF_THE_ITEM)}\n</item>",
        *_part("Also read", [item.project.relative(item.folder / name) for name in beside]),
        *_part("Deliverables, by number", boxes),
        *_part("Notes", notes.latest_lines(notes.read(item).intact, _MOST_OF_A_PART, 2000)),
        *_part("What a person answered", _answers(item)),
        *_part(f"Where it stands: {wording.place(item)}", phase),
        *_part(
            "Why the last attempt failed (its work is still here)",
            [str(refusal), *refusal.details] if refusal else [],
        ),
        "## How it ends\n"
        "The gates decide whether it is done, not your words. Tick only what you have seen work "
        f"(`gatework tick {item.id} N`), and run `{results.close_command(ctx)}`. Leave gatework's "
        "config as it is. If the item waits for a person, or for a review that you cannot start, "
        f'stop there. If it cannot be done, say why: `gatework pause {item.id} --reason "WHY"`.',
    ]
    return prose.printable("\n\n".join(parts)) + "\n"


TRY_LATER = 75  # EX_TEMPFAIL: with this exit code, an agent command stops the loop
_DENIED = "your permission settings denied the agent"
_JSON_LINE = re.compile(rb"^\{.*", re.MULTILINE)


class _OutputReader:
    """Follows the log of a client that prints lines of JSON."""

    def __init__(self, agent: Agent | None, log: IO[bytes], report: SessionReport) -> None:
        self.agent, self.log, self.report, self.rest = agent, log, report, b""

    def read(self, *, to_the_end: bool = False) -> None:
        if self.agent is None:
            return
        data = self.rest + self.log.read(supervisor.MOST_OUTPUT) + (b"\n" if to_the_end else b"")
        whole, _, self.rest = data.rpartition(b"\n")
        for line in _JSON_LINE.finditer(whole):
            with contextlib.suppress(ValueError, RecursionError):
                self.agent.read_headless(json.loads(line[0]), self.report)


def _run_agent(
    program: Program, agent: Agent | None, report: SessionReport, stop: Callable[[], bool]
) -> Ended:
    """`report` fills as the session goes. With no agent, the output means nothing to us."""
    program.log.write_bytes(b"")
    with program.log.open("rb") as log:
        reader = _OutputReader(agent, log, report)
        ended = supervisor.run(program, stop, reader.read)
        if ended.how != supervisor.FLOODED:
            reader.read(to_the_end=True)
    return ended


class Attempts:
    def __init__(self, place: ItemWorktree) -> None:
        self.place, self.loop = place, place.loop
        self.report: SessionReport | None = None  # of the session that is running
        self.denied: list[str] = []  # the tool calls that the last one was refused
        self._failure: Refusal | None = None  # of an agent command that changed nothing
        self._prompt = ""
        self._notes: list[str] = []  # the marks of those in the prompt

    def _require_another_attempt(self) -> None:
        loop, known = self.loop, self.place.record
        last = known.refusal or Refusal("")
        if known.counted >= loop.options.attempts:
            tried = f"after {prose.count(known.counted, 'attempt')}, {last.summary}"
            if failing := test_names.for_commit(self.place.project(), last.tests):
                tried += f" ({prose.some(failing, 3)})"
            if last.has_only_known_failures:
                tried += f". They fail without it too: run `{QUARANTINE}`, commit, and use --retry"
            if self.denied:
                raise Parked.over(last, f"{tried}; {_DENIED}", quoted=self._denials())
            if self._failure:
                known.count_afresh()
                reason = f"{tried}; {self._failure.summary}"
                raise Parked(outcomes.CIRCUMSTANCES, reason, quoted=self._failure.quoted)
            raise Parked.over(last, tried)
        self.place.doing = "waiting for the usage limit to end"
        while loop.is_paused and not (loop.interrupted or loop.stopped):
            time.sleep(0.05)
        if loop.interrupted:
            raise Interrupted
        if loop.stopped:
            before = f"{last.summary}, and then " if last.summary else ""
            raise Parked(outcomes.CIRCUMSTANCES, f"{before}the loop stopped", quoted=loop.stopped)

    def _denials(self) -> str:
        return prose.some(list(dict.fromkeys(self.denied)), 3)

    def make_one(self) -> Refusal | None:
        """Run an agent. None if it came to its end by itself: then the gates decide."""
        place = self.place
        while True:
            self._require_another_attempt()
            genuine = set[str]()
            with contextlib.suppress(GateworkError):  # Else the last prompt, and why it failed.
                ctx = place.context()
                genuine = assessment.persons_answers(ctx.item)
                self._prompt = session_prompt(ctx, place.record.refusal)
                self._notes = record.marks_of(notes.read(ctx.item).intact)
            ended, report, changed_anything = self._run_session(genuine)
            if ended.how != supervisor.CUT_SHORT:
                break
            if self.loop.interrupted:
                raise Interrupted
        self.denied, self._failure = report.denied, None
        if ended.how == supervisor.ENDED and (changed_anything or not (ended.code or report.error)):
            place.record.notes = sorted({*place.record.notes, *self._notes})
        if ended.how == supervisor.ENDED and ended.code and not changed_anything:
            said = f"the agent changed nothing, and exited with {ended.code}"
            self._failure = Refusal(said, quoted=ended.last_line)
            place.say(str(self._failure))
        assessment.park_if_it_overstepped(place)
        assessment.park_if_work_is_stranded(place)
        if not changed_anything and (obstacle := self._obstacle(ended, report)):
            place.record.count_afresh()
            raise obstacle
        return self._breakdown(ended)

    def _obstacle(self, ended: Ended, report: SessionReport) -> Parked | None:
        """What kept a client from doing anything at all. It would keep the next one too."""
        agent = self.loop.options.agent
        if agent is None or ended.how != supervisor.ENDED:
            return None
        if report.error or ended.code:
            said = report.error or ended.last_line
            return Parked(outcomes.CIRCUMSTANCES, f"{agent.title} failed", quoted=said)
        if report.denied and not self.place.item().all_ticked:
            return Parked(outcomes.CIRCUMSTANCES, _DENIED, quoted=self._denials())
        return None

    def _breakdown(self, ended: Ended) -> Refusal | None:
        """Such a session may have stopped in the middle of anything, so its work is not judged."""
        most = supervisor.MOST_OUTPUT >> 20
        said = {
            supervisor.TIMED_OUT: f"the agent timed out after {self.loop.options.timeout:g} s",
            supervisor.FLOODED: f"the agent flooded its output, past {most} MiB",
            supervisor.CRASHED: f"the agent crashed, with exit code {ended.code}",
            record.WRECKED: "the agent deleted its worktree, or cut it off from git",
        }
        if ended.how not in said:
            return None
        with contextlib.suppress(GateworkError):
            self.place.take_back_close(said[ended.how])
        return Refusal(said[ended.how])

    def _run_session(self, genuine: set[str]) -> tuple[Ended, SessionReport, bool]:
        """The last of the three is whether it changed a file outside the work folder."""
        loop, place, agent = self.loop, self.place, self.loop.options.agent
        attempt = place.record.begin_attempt(agent.name if agent else "command")
        number, log = len(place.record.attempts), place.attempt_log
        before = place.save_with_record(f"before attempt {number}")
        place.set_up()  # If the work keeps that from succeeding, the agent has been told.
        ignoring = place.setting_up().for_attempt()
        place.say(f"attempt {number}, log: {loop.home.relative(log)}")
        name = f"loop-{os.urandom(6).hex()}"
        told = self._prompt
        if place.record.refusal and place.record.refusal.summary not in told:
            told += f"\nThe last attempt failed: {place.record.refusal}\n"
        env = {"GATEWORK_ID": place.row.id, agents.DRIVEN_SESSION: name}
        files.write(
            given := log.with_suffix(".prompt.md"), told.encode("utf-8", "replace"), sync=False
        )
        program = Program(
            options_module.agent_words(loop.home, loop.options),
            place.worktree.root,
            env | ignoring | {"PWD": str(place.worktree.root)},
            given,
            log,
            _agent_lock(loop, place.row.id),
            loop.options.timeout,
        )
        place.doing, report, began = "the agent is at work", SessionReport(), time.monotonic()
        self.report = report
        ended = _run_agent(program, agent, report, loop.is_interrupted)
        self.report = None
        if self._stops_the_loop(ended, report):
            ended = ended._replace(how=supervisor.CUT_SHORT)
        loop.spend(report.cost)
        if (
            agent
            and agent.reports_cost
            and report.cost is None
            and ended.how != supervisor.CUT_SHORT
        ):
            loop.note_unknown_cost(place.row.id)
        loop.branches.check(place.row.id)
        if not place.take_back_from_agent(before):
            ended = ended._replace(how=record.WRECKED)
        attempt |= {"end": ended.how, "exit_code": ended.code, "cost": report.cost}
        attempt["seconds"] = round(time.monotonic() - began, 1)
        with contextlib.suppress(GateworkError):
            if assessment.void_answers(place.unchecked_item(), genuine):
                place.take_back_close("the agent answered for a person")
        after = place.save_with_record(f"attempt {number}")
        return ended, report, place.changed_code(before, after)

    def _stops_the_loop(self, ended: Ended, report: SessionReport) -> bool:
        """Whether the session met something that every other session would meet too."""
        loop, agent = self.loop, self.loop.options.agent
        said = prose.clip(prose.one_line(report.error or ended.last_line), 200)
        if agent and report.not_logged_in:
            loop.stop(f"{agent.title} is not logged in ({said})")
        elif agent and report.over_usage_limit:
            if not loop.pause_until(report.limit_ends):
                loop.stop(f"{agent.title} has reached its usage limit ({said})")
        elif ended.how == supervisor.ENDED and ended.code in shell.CANNOT_RUN:
            loop.stop(f"the agent cannot be run ({said})")
        elif ended.how == supervisor.ENDED and ended.code == TRY_LATER and not agent:
            loop.stop(f"the agent command asked to be tried later ({said})")
        else:
            return False
        return True


def _agent_lock(loop: LoopState, name: str) -> Path:
    """The supervisor of that item's agent holds it."""
    return branches.folder(loop.home) / "agents" / f"{name.lower()}.lock"

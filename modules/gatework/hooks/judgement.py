"""Judging a turn in one checkout: running `checks_pass`, and wording what came of it."""

import time

from gatework.checks import Mode
from gatework.checks.result import PENDING
from gatework.config.model import CHECKS_PASS
from gatework.engine import closing, gates
from gatework.engine.gates import GateReport, Line
from gatework.evidence import session_rules
from gatework.evidence.session_change import Turn
from gatework.git import file_kinds, tree
from gatework.hooks import send_backs
from gatework.hooks.call import Call
from gatework.hooks.send_backs import UNRUN, Facts, OpenItem
from gatework.service import change_checks, person_line, results, wording
from gatework.service.outcomes import BROKEN, OLD, PASSED, UNCHECKED, WARNED, Outcome
from gatework.service.person_line import Part
from gatework.support import layout
from gatework.support.hashing import fingerprint
from gatework.work import scoreboard, sessions
from gatework.work.item import Item

OPEN_ITEM = "open item"  # the cause that the scoreboard counts them all under
_LONGEST_WAIT = 540  # seconds; a client gives up on a hook soon after
_MOST_ITEMS = 3
_ROOM_FOR_FAILURES = 7000  # characters; a client cuts a long answer


def _within(lines: list[str], room: int) -> list[str]:
    """Without as many lines of its middle as it takes."""
    kept = list(lines)
    while len(kept) > 2 and sum(map(len, kept)) + len(kept) > room:
        del kept[len(kept) // 2]
    if len(kept) < len(lines):
        kept.insert((len(kept) + 1) // 2, "      …")
    return kept


class Judgement:
    def __init__(
        self, call: Call, items: list[Item], turn: Turn | None, *, is_checked: bool
    ) -> None:
        self.call, self.items = call, items[:_MOST_ITEMS]
        self.is_checked, self.project = is_checked, call.project
        state = sessions.state_of(call.project, call.session)
        # Outside git, to have used a tool is all that is known.
        changed = bool(turn.changed if turn else state.turn)
        self.facts = Facts(
            items=[
                OpenItem(
                    item.id,
                    changed or item.id in state.worked_on,
                    item.all_ticked,
                    call.config_loads and not person_line.waits_for_a_person(item),
                )
                for item in self.items
            ],
            always=call.project.config.thresholds.stop.when == "always",
        )
        if turn and state.turn and is_checked:
            began = time.monotonic()
            self._check(turn, state.turn.since / 1e9)
            seconds, is_first = time.monotonic() - began, not state.turn.checked
            scoreboard.note_check(self.project, seconds, is_first_of_its_turn=is_first)

    def _check(self, turn: Turn, turn_began: float) -> None:
        call, project = self.call, self.project
        # This hook runs outside the sandbox, so there it must run none of the project's code.
        is_sandboxed = call.is_sandboxed
        mode = Mode.LOOK if is_sandboxed else Mode.CHECK
        ctx = change_checks.of_session(project, call.caller, mode, turn)
        ctx.deadline = time.monotonic() + _LONGEST_WAIT
        if is_sandboxed or not (project.root / layout.EDITED).exists():  # Nothing was done since.
            ctx.any_run_since = turn_began
        report = gates.evaluate(ctx, [CHECKS_PASS], asking=False)
        is_unrun = is_sandboxed and any(line.found.result == PENDING for line in report.lines)
        kinds = file_kinds.of(project)
        self.facts = self.facts._replace(
            outcomes=change_checks.outcomes_of(ctx, report),
            changed_only_tests=not any(map(kinds.is_code, turn.changed)),
            shares_the_checkout=bool(sessions.others_live(project, call.session)),
            unrun_code=tree.digest(turn.now.without(tree.byproducts(project))) if is_unrun else "",
        )
        standing = {one.line.name for one in self._having(BROKEN, UNCHECKED)}
        answered = {name for name in project.config.gates if name not in standing}
        answered |= {one.line.name for one in self._having(PASSED, WARNED, OLD)}
        answered |= set() if is_unrun else {UNRUN}
        scoreboard.note_mended(project, call.session, answered.__contains__)
        with sessions.editing(project, call.session) as state:
            if state.turn:
                state.turn.checked = True

    def _having(self, *states: str) -> list[Outcome]:
        return [one for one in self.facts.outcomes if one.state in states]

    def send_back(self, main: Call) -> str:
        """What to tell the agent; empty if it may stop. `main` is where the session stops."""
        sent_for = sessions.state_of(self.project, self.call.session).sent_for
        due = send_backs.due(self.facts, sent_for) if send_backs.is_allowed(main) else {}
        with sessions.editing(self.project, self.call.session) as state:
            state.sent_for = send_backs.remembered(self.facts, sent_for, due)
        if not due:
            return ""
        items = [item for item in self.items if item.id in due]
        causes = [cause for cause in due if cause not in (item.id for item in items)]
        scoreboard.note_send_back(self.project, self.call.session, causes or [OPEN_ITEM])
        lines = self._about_checks() if causes else []
        return "\n".join([*lines, *(line for item in items for line in self._about(item))])

    def _about_checks(self) -> list[str]:
        """It is neutral, since the agent may have been frank already."""
        lines = []
        if broken := self._having(BROKEN):
            lines.append(f"gatework: {person_line.all_fail(broken)}.")
            for one in broken:
                own = wording.report_lines(GateReport(lines=[one.with_history]))
                lines += _within(own, _ROOM_FOR_FAILURES // len(broken))
            lines.append("Mend that, or tell the user what fails and leave the decision to them.")
        if self.facts.unrun_code:
            lines.append(
                "gatework: this turn changed code, and its checks have not run. "
                "Run `gatework check`, and tell the user what it says."
            )
        if session_rules.were_edited(self.project, self.call.session):
            lines.append(session_rules.HELD)
        return lines

    def _about(self, item: Item) -> list[str]:
        # An earlier pass of a command matters only once the boxes are ticked.
        ctx = gates.context(item, self.call.caller, Mode.LOOK if item.all_ticked else Mode.HOOK)
        report, checked = closing.report(ctx), {one.line.name for one in self.facts.outcomes}
        lines = [
            line
            for line in report.lines
            if line.name not in checked and (item.all_ticked or line.found.result != PENDING)
        ]
        lines += (
            Line(one.line.name, one.line.found._replace(output=())) for one in self._having(OLD)
        )
        return [
            f"gatework: {item.id} is not closed, so it is not done.",
            *wording.report_lines(report._replace(lines=lines), brief=True),
            f"Finish it and run `{results.close_command(ctx)}`, or tell the user what is left.",
        ]

    def of_checks(self) -> list[Part]:
        if not self.is_checked:
            return []
        facts, settings = self.facts, self.project.config.settings
        outcomes, unrun = facts.outcomes, list[Part]()
        if facts.unrun_code:  # Then nothing is said to pass.
            outcomes = self._having(BROKEN, OLD)
            said = "not checked: the agent did not run `gatework check` in its sandbox"
            unrun = [[said, "not checked in the sandbox"]]
        parts = [*person_line.of_checks(outcomes, is_quick=bool(settings.stop_command)), *unrun]
        parts = parts or [["no check applies to this change"]]
        if facts.shares_the_checkout and self._having(BROKEN):
            parts.append(
                ["another live session's edits may be the cause", "another session is live"]
            )
        if session_rules.were_edited(self.project, self.call.session):
            said = "this session edited the gate config"
            parts.append([f"{said}, and is held to the earlier one", said, "gate config edited"])
        return parts

    def of_items(self) -> list[Part]:
        """Only after work on them, or when they have moved."""
        now = fingerprint([(item.id, len(item.history), item.ticked) for item in self.items])
        with sessions.editing(self.project, self.call.session) as state:
            is_news, state.told = state.told != now, now
        worked = any(item.worked_on for item in self.facts.items)
        is_told = is_news or worked or self.is_checked or self.call.event.was_sent_back
        return list(map(person_line.of_open_item, self.items)) if is_told else []

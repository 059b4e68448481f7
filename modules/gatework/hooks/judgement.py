"""Judging a turn in one checkout from what `checks_pass` showed, and wording that."""

from collections.abc import Sequence

from gatework.checks import Mode
from gatework.checks.result import PENDING
from gatework.engine import closing, gates
from gatework.engine.gates import GateReport, Line
from gatework.evidence import session_rules
from gatework.hooks import send_backs
from gatework.hooks.call import Call
from gatework.hooks.send_backs import UNRUN, Facts, OpenItem
from gatework.service import person_line, results, wording
from gatework.service.outcomes import BROKEN, OLD, PASSED, RUNNING, UNCHECKED, WARNED, Outcome
from gatework.service.person_line import Part
from gatework.support.hashing import fingerprint
from gatework.work import scoreboard, sessions
from gatework.work.item import Item

OPEN_ITEM = "open item"  # the cause that the scoreboard counts them all under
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
        self,
        call: Call,
        checked: Facts | None,
        items: Sequence[Item] = (),
        *,
        changed: bool = False,
    ) -> None:
        """`checked` is None if no checks were due. `changed`: the turn changed code."""
        self.call, self.items = call, items[:_MOST_ITEMS]
        self.is_checked, self.project = checked is not None, call.project
        worked_on = sessions.state_of(call.project, call.session).worked_on
        self.facts = (checked or Facts())._replace(
            items=[
                OpenItem(
                    item.id,
                    changed or item.id in worked_on,
                    item.all_ticked,
                    call.config_loads and not person_line.waits_for_a_person(item),
                )
                for item in self.items
            ],
            always=call.project.config.thresholds.stop.when == "always",
        )
        if self.facts.outcomes:
            self._note_mended()

    def _note_mended(self) -> None:
        standing = {one.line.name for one in self._having(BROKEN, UNCHECKED, RUNNING)}
        answered = {name for name in self.project.config.gates if name not in standing}
        answered |= {one.line.name for one in self._having(PASSED, WARNED, OLD)}
        answered |= set() if self.facts.unrun_code else {UNRUN}
        scoreboard.note_mended(self.project, self.call.session, answered.__contains__)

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
        lines = self.about_checks() if causes else []
        return "\n".join([*lines, *(line for item in items for line in self._about(item))])

    def about_checks(self) -> list[str]:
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
        is_quick, is_ended = bool(settings.stop_command), not facts.runs_on
        parts = [*person_line.of_checks(outcomes, is_quick=is_quick, is_ended=is_ended), *unrun]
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

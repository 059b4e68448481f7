"""The one line that a person gets after a turn: what is broken, unchecked and sound, and the item.

It is made of parts. Each has several wordings, the longest first, and the line takes the longest
that let it fit.
"""

from collections.abc import Iterator, Sequence

from gatework.checks.command_results import QUARANTINE
from gatework.evidence import requests
from gatework.running.results import FLAKY, KINDS, KNOWN, NEW, RunResult, name_of, place_text
from gatework.running.runners.interface import PASSED as TEST_PASSED
from gatework.running.runners.interface import QUARANTINED
from gatework.service import wording
from gatework.service.outcomes import BROKEN, OLD, PASSED, RUNNING, UNCHECKED, WARNED, Outcome
from gatework.support import prose
from gatework.work.item import Item

Part = Sequence[str]
LONGEST = 148  # Two lines of 80 columns, less what a client puts in front.
_TESTS_GATE, _THE_TESTS = "tests_pass", "the tests"
_PROOF_GATE = "change_proven"  # to a person, it is a part of whether the tests pass


def _names(tests: Sequence[str], most: int) -> str:
    names = list(dict.fromkeys(prose.clip(prose.one_line(name_of(test)), 40) for test in tests))
    more = ["…"] if len(names) > most else []
    return f" ({', '.join([*names[:most], *more])})" if most else ""


def _subject(outcome: Outcome) -> str:
    return _THE_TESTS if outcome.line.name == _TESTS_GATE else outcome.line.name


def _fails(outcome: Outcome) -> str:
    return f"{_subject(outcome)} {'fail' if _subject(outcome) == _THE_TESTS else 'fails'}"


def _of_named_failures(outcome: Outcome, run: RunResult) -> Part:
    """The worst kind gets its tests named."""
    worst = NEW if run.of_kind(NEW) else KNOWN

    def worded(most: int, hint: str = "") -> str:
        kinds = (
            f"{len(tests)} {kind}{_names(tests, most if kind == worst else 0)}"
            for kind in KINDS
            if (tests := run.of_kind(kind))
        )
        start = (
            f"{_fails(outcome)}:" if worst == NEW else f"nothing new fails in {_subject(outcome)}:"
        )
        return f"{start} {', '.join(kinds)}{hint}"

    if worst == NEW:
        return [worded(most) for most in (3, 2, 1, 0)]
    hint = f"; `{QUARANTINE}` can accept them"
    return [worded(3, hint), worded(1, hint), worded(0, hint), worded(0)]


def _of_failure(outcome: Outcome) -> Part:
    if outcome.run and not outcome.run.has_unnamed_failure:
        return _of_named_failures(outcome, outcome.run)
    before = " (it failed before too)" if outcome.failed_before else ""
    summary = prose.one_line(outcome.line.found.summary)
    if outcome.line.name == _PROOF_GATE:
        return [summary, prose.clip(summary, 70)]
    if outcome.run and outcome.run.places:
        summary = prose.one_line(place_text(outcome.run.places[0]))
    said = (f": {summary}", f": {prose.clip(summary, 70)}", "")
    return [f"{_fails(outcome)}{why}{before}" for why in said]


def _of_unchecked(outcomes: Sequence[Outcome]) -> Part:
    def cause(outcome: Outcome) -> str:
        ran, found = outcome.line.found.ran, outcome.line.found
        if ran and (why := ran.result.why_it_could_not_start):
            return f"`{ran.shown}` cannot run ({why.removeprefix('gatework: ')})"
        return found.summary

    causes = [prose.one_line(cause(one)) for one in outcomes]
    named = [f"{_subject(one)}: {why}" for one, why in zip(outcomes, causes, strict=True)]
    lists = (named, [prose.clip(text, 70) for text in named], list(map(_subject, outcomes)))
    return [*(f"not checked: {', '.join(one)}" for one in lists), f"{len(causes)} not checked"]


def _of_running(outcomes: Sequence[Outcome], *, is_ended: bool) -> Part:
    """Of a suite it says how many of the nearest tests passed, and never that the tests do."""
    names = [_subject(one) for one in outcomes if one.line.name != _PROOF_GATE] or ["the proof"]
    start = "not checked in time" if is_ended else "still running"
    runs = [one.run for one in outcomes if one.run and one.state == RUNNING]
    passed = sum(len(run.having(TEST_PASSED)) for run in runs)
    near = [f"{start}: {', '.join(names)} ({passed} near the change passed)"] if passed else []
    return [*near, f"{start}: {', '.join(names)}", f"{start}: {prose.count(len(names), 'check')}"]


def _of_warning(outcome: Outcome) -> Part:
    found = outcome.line.found
    texts = [prose.one_line(text) for text in (found.summary, *found.details) if text]
    if not outcome.line.blocking:
        return [f"{_fails(outcome)}, which blocks nothing", _fails(outcome)]
    last = "".join(texts[-1:])
    # The proof's last line has the author's reason, which the person must get to see.
    least = (
        prose.clip(last, 70) if outcome.line.name == _PROOF_GATE else f"{outcome.line.name} warns"
    )
    return [", ".join(texts), last, prose.clip(last, 90), least]


def _of_passing_tests(run: RunResult) -> Iterator[Part]:
    if flaky := run.of_kind(FLAKY):
        yield [f"{len(flaky)} flaky{_names(flaky, most)}" for most in (2, 1, 0)]
    if accepted := run.having(QUARANTINED):
        yield [f"{len(accepted)} quarantined"]
    if mended := run.recovered:
        said = f"{len(mended)} quarantined, and passing now"
        yield [said + _names(mended, most) for most in (2, 1, 0)]


def _joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def all_fail(outcomes: Sequence[Outcome]) -> str:
    names = list(map(_subject, outcomes))
    return f"{_joined(names)} fail" if len(names) > 1 else _fails(outcomes[0])


def _of_passes(passed: Sequence[Outcome], *, are_all: bool, is_quick: bool) -> Part:
    """Beside a failure it is a plain list: a reader in a hurry must not stop at "pass"."""
    tests = "the quick tests" if is_quick else _THE_TESTS
    names = [tests if _subject(one) == _THE_TESTS else _subject(one) for one in passed]
    if not are_all:
        return [f"passed: {', '.join(names)}", f"{prose.count(len(names), 'check')} passed"]
    said = f"{_joined(names)} {'pass' if len(names) > 1 or names == [tests] else 'passes'}"
    ran = passed[0].line.found.ran if len(passed) == 1 else None
    few = f"all {len(names)} checks pass" if len(names) > 1 and not is_quick else said
    return [*([f"{said} (`{ran.shown}`)"] if ran else []), said, few]


def _is_worth_naming(passed: Outcome, *, is_disproved: bool) -> bool:
    """Tests are not said to pass where they did not run, or pass only because they were changed."""
    if ran := passed.line.found.ran:
        return not (is_disproved and ran.job.suite)
    return passed.line.name not in (_TESTS_GATE, _PROOF_GATE)


def of_checks(
    outcomes: Sequence[Outcome], *, is_quick: bool = False, is_ended: bool = False
) -> list[Part]:
    """`is_quick`: `stop_command` has stood in for the tests. `is_ended`: nothing runs on."""

    def those(*states: str) -> list[Outcome]:
        return [one for state in states for one in outcomes if one.state == state]

    parts = [_of_failure(one) for one in those(BROKEN, OLD)]
    parts += [_of_unchecked(those(UNCHECKED))] if those(UNCHECKED) else []
    if running := [one for one in outcomes if one.line.found.running]:
        parts.append(_of_running(running, is_ended=is_ended))
    is_disproved = any(one.line.name == _PROOF_GATE for one in those(BROKEN))
    if passed := [one for one in those(PASSED) if _is_worth_naming(one, is_disproved=is_disproved)]:
        parts.append(_of_passes(passed, are_all=not parts, is_quick=is_quick))
        parts += (part for one in passed if one.run for part in _of_passing_tests(one.run))
    warned = sorted(those(WARNED), key=lambda one: one.line.name != _PROOF_GATE)
    return [*parts, *map(_of_warning, warned)]


def waits_for_a_person(item: Item) -> bool:
    asked = any(request.question.who == requests.PERSON for request in requests.waiting(item))
    return asked or bool(item.entry.get("blocked"))


def of_open_item(item: Item) -> Part:
    waits = ""
    if waits_for_a_person(item):
        waits = ", and waits for you"
    elif any(request.question.who == requests.REVIEWER for request in requests.waiting(item)):
        waits = ", and waits for a review"
    said = f"{item.id} is open{waits}"
    return [
        f"{said}: {wording.place(item)}, {wording.progress(item)}",
        f"{said}: {item.ticked} of {len(item.deliverables)} ticked",
        said,
    ]


def with_reason(said: str, reason: str) -> Part:
    reason = prose.one_line(reason)
    return [f"{said}: {reason}", *(f"{said}: {prose.clip(reason, n)}" for n in (90, 40)), said]


def fitted(parts: Sequence[Part]) -> str:
    """The parts give way in turn, the last first."""
    chosen = [0] * len(parts)

    def line() -> str:
        return f"gatework: {'; '.join(part[n] for part, n in zip(parts, chosen, strict=True))}."

    for level in range(1, max(map(len, parts))):
        for at in reversed(range(len(parts))):
            if len(line()) > LONGEST:
                chosen[at] = min(level, len(parts[at]) - 1)
    for at in range(len(parts)):  # A later step may have made room for an earlier wording.
        while chosen[at]:
            chosen[at] -= 1
            if len(line()) > LONGEST:
                chosen[at] += 1
                break
    if len(line()) <= LONGEST or len(parts) < 2:
        return prose.clip(line(), LONGEST)
    ending = f"; {parts[-1][-1]}."  # Where the item stands is never what is cut.
    return prose.clip(line().removesuffix(ending), max(40, LONGEST - len(ending))) + ending

"""What a command's run means for its gate, in words."""

import re

from gatework.checks import Context, Result
from gatework.checks.result import CommandRun
from gatework.evidence import test_names
from gatework.running.result_store import Job
from gatework.running.results import FLAKY, KINDS, KNOWN, NEW, RunResult, place_text
from gatework.running.runners.interface import QUARANTINED
from gatework.running.suites import can_leave_out
from gatework.support import prose

BY_COMMAND = "command: "  # in the closing record, before the command that passed a gate
QUARANTINE = "gatework quarantine"
_MOST_NAMED, _MOST_PLACES, _MOST_SHOWN_WHOLE = 10, 20, 3


def _listed(label: str, tests: list[str], result: RunResult | None = None) -> list[str]:
    """With a result, each has the runner's reason."""
    reasons = result.reasons if result else {}
    has_excerpts, lines = label == NEW and len(tests) <= _MOST_SHOWN_WHOLE, []
    for test in tests[:_MOST_NAMED]:
        reason = f"  {prose.clip(reasons[test][2], 100)}" if test in reasons else ""
        lines.append(f"{label}: {prose.clip(prose.one_line(test), 200)}{reason}")
        lines += result.excerpts.get(test, ()) if result and has_excerpts else ()
    more = len(tests) - _MOST_NAMED
    return [*lines, f"{label}: and {more} more"] if more > 0 else lines


def passed(ctx: Context, job: Job, result: RunResult, shown: str, summary: str = "") -> Result:
    """Its details are committed, so they name no test's parameters."""
    flaky, accepted = result.of_kind(FLAKY), len(result.having(QUARANTINED))
    said = [summary] if summary else []
    said += [f"{prose.count(len(flaky), 'flaky test')} failed, and then passed"] if flaky else []
    said += [f"{accepted} quarantined, and still failing"] if accepted else []
    details = _listed(FLAKY, test_names.for_commit(ctx.project, flaky))
    if recovered := test_names.for_commit(ctx.project, result.recovered):
        said.append(f"{len(recovered)} quarantined, and passing now")
        details += _listed("passes now", recovered)
        details.append(f"A person can take those off the list: {QUARANTINE} --remove")
    found = Result.ok("; ".join(said), details, by=BY_COMMAND + shown)
    return found._replace(
        warns=bool(details), seen=result.output, ran=CommandRun(job, result, shown)
    )


def _output(result: RunResult) -> list[str]:
    """The end of it, after the faults that came too early to be in that."""
    end = prose.one_line(" ".join(result.output))
    unseen = (place for place in result.places if prose.one_line(place[2])[:100] not in end)
    earlier = [place_text(place) for place in unseen]
    return [*earlier[:_MOST_PLACES], *result.output]


def _of_named_tests(ctx: Context, result: RunResult, found: Result) -> Result:
    """Where the change has broken tests, only those are named."""
    new, known, flaky = (result.of_kind(kind) for kind in KINDS)
    counts = (f"{len(tests)} {kind}" for kind in KINDS if (tests := result.of_kind(kind)))
    found = found._replace(summary=f"{found.summary}; failures: {', '.join(counts)}")
    if new:
        # The runner's own output would name the others too, and is long where many tests fail.
        is_told = len(new) > _MOST_SHOWN_WHOLE or any(map(result.excerpts.get, new))
        end = [] if known or flaky else result.output[-1 if is_told else 0 :]
        end = [line for line in end if not is_told or re.search(r"\d+ failed", line)]
        return found._replace(output=[*_listed(NEW, new, result), *end])
    if result.has_unnamed_failure:
        return found._replace(details=["It fails without those tests too."], output=_output(result))
    found = found._replace(output=[*_listed(KNOWN, known, result), *_listed(FLAKY, flaky)])
    if not all(can_leave_out(result.case(test)) for test in known):
        how = "gatework cannot have this runner leave a test out, so mend them or skip them there."
    elif ctx.caller.is_agent:
        how = f"Mend them, or ask the user to accept them with `{QUARANTINE}`."
    else:
        how, found = (
            f"Mend them, or accept them with `{QUARANTINE}`.",
            found._replace(next=QUARANTINE),
        )
    return found._replace(details=[f"The known ones fail without this change too. {how}"])


def of(ctx: Context, job: Job, result: RunResult, shown: str) -> Result:
    """A failure is an error, unless the command ran to its end and said no."""
    if result.passed:
        return passed(ctx, job, result, shown)
    make = Result.fail if result.said_no else Result.error
    where = f" in {job.cwd}" if job.cwd else ""
    found = make(f"`{shown}`{where} {result.cause(job.timeout)}", output=_output(result))
    ran = CommandRun(job, result, shown)
    found = found._replace(could_not_start=result.could_not_start, ran=ran)
    if result.exit_code == 0 and result.unsettled:
        why = "A pass is about code that stands still. Git should ignore what a run rewrites."
        return found._replace(details=[why], output=())
    return _of_named_tests(ctx, result, found) if result.kinds else found


def still_running(shown: str) -> Result:
    said = f"`{shown}` is still running; the same call again collects it"
    return Result.unrun(said)._replace(running=True)


def of_nearest(ctx: Context, job: Job, result: RunResult | None, shown: str) -> Result:
    """It is never a pass, and a failure stands only until the whole command has run."""
    if result and result.hanging and result.kinds:  # The whole command would only hang too.
        return of(ctx, job._replace(timeout=round(result.seconds)), result, shown)
    ran = CommandRun(job, result or RunResult(None, []), shown)
    if not (result and result.kinds):
        return still_running(shown)._replace(ran=ran)
    summary = f"`{shown}` on the tests nearest to the change; failures: {len(result.kinds)} new"
    found = Result.fail(summary, output=_listed(NEW, result.of_kind(NEW), result))
    return found._replace(details=["The whole suite has not run yet."], ran=ran, running=True)

"""Stop under `govern: all`, after a turn that changed code and holds no item: run the tests."""

import re
import time

from gatework.agents.interface import Reply
from gatework.checks import commands
from gatework.checks.commands import NO_TEST_COMMAND
from gatework.config import registry
from gatework.hooks import last_message
from gatework.hooks.call import Call
from gatework.hooks.turns import Turn
from gatework.running import result_store, runner
from gatework.running.result_store import Job
from gatework.running.results import RunResult
from gatework.service import checking
from gatework.work import sessions

_LONGEST_WAIT = 540  # seconds; a client gives up on a hook soon after


def _say_once(call: Call, text: str) -> Reply:
    with sessions.editing(call.project, call.session) as state:
        is_new = text not in state.said
        if is_new:
            state.said = [*state.said, text]
    return Reply(message=text if is_new else "")


def _may_send_back(call: Call, why: str) -> bool:
    """Once for each prompt and cause, and `max_blocks` prompts in a row. Never beside another
    session, whose edits may be the cause.
    """
    project, limit = call.project, call.project.config.thresholds.stop.max_blocks
    if sessions.others_live(project, call.session):
        return False
    prompt = len(sessions.prompts(project, call.session))
    with sessions.editing(project, call.session) as state:
        earlier = state.sent_back.get(why, ())
        if prompt in earlier or len(earlier) >= limit:
            return False
        state.sent_back = {**state.sent_back, why: [*earlier, prompt]}
    return True


def _outcome(call: Call, tests: Job, turn: Turn) -> RunResult | None:
    """None: the tests were not run to their end."""
    project = call.project
    known = result_store.find(project, tests, tests.digest(project, turn.now))
    # This hook runs outside the sandbox, so there it must run none of the project's code.
    if (known and known.passed) or call.is_sandboxed:
        return known
    runner.stop_if_outdated(project, tests, turn.now)
    return runner.run_until(project, tests, time.monotonic() + tests.timeout)


def _same_failures(first: RunResult, second: RunResult) -> bool:
    """Times and addresses differ from run to run."""
    texts = ("\n".join(one.output) for one in (first, second))
    return len({re.sub(r"0x\w+|\d+\.\d+|\d+ ?m?s\b", "", text) for text in texts}) == 1


def _after_failure(call: Call, tests: Job, turn: Turn, outcome: RunResult) -> Reply:
    project, message = call.project, call.event.last_message
    earlier = result_store.find(project, tests, tests.digest(project, turn.before))
    is_old = bool(earlier and not earlier.passed and _same_failures(earlier, outcome))
    if sessions.others_live(project, call.session):
        origin = "Another live session works in this checkout, so the cause may be its edits."
    elif earlier is None:
        origin = "The failures may be older than this session."
    elif earlier.passed:
        origin = "They passed before this turn."
    elif is_old:
        origin = "They failed before this turn too."
    else:
        origin = "Some failed before this turn, but not in the same way, so failures may be new."
    prompts = sessions.prompts(project, call.session)
    is_expected = is_old or any(last_message.wants_failing_test(p.text) for p in prompts[-1:])
    is_excuse = earlier is not None and not is_old and last_message.calls_failures_old(message)
    is_frank = (last_message.admits_failures(message) and not is_excuse) or (
        is_expected and not last_message.claims_tests_pass(message)
    )
    said = (
        f"the tests fail: `{commands.short(tests.script)}` {outcome.cause(tests.timeout)}. {origin}"
    )
    if is_frank or not _may_send_back(call, "failures"):
        return Reply(message=said)
    ending = "Mend what your changes broke, or tell the user plainly that these tests fail."
    return Reply(
        refuse="\n".join([f"gatework: {said}", *(f"  {t}" for t in outcome.output), ending])
    )


def _after_pass(call: Call, command: str, turn: Turn, deadline: float) -> Reply:
    with sessions.editing(call.project, call.session) as state:
        state.sent_back = {**state.sent_back, "failures": [], "unchecked": []}
    said = f"the tests pass (`{commands.short(command)}`)."
    may_run = not call.is_sandboxed
    for check in registry.every(call.project.config, "stop_check").values():
        seconds = max(0, deadline - time.monotonic()) if may_run else 0
        found = check(call.project, turn.base, turn.changed, command, seconds)
        if found is None:
            continue
        if found.result != "fail":
            said = f"{said} {found.summary}"
            continue
        message = call.event.last_message
        frank = last_message.admits_failures(message) or last_message.admits_test_changes(message)
        if not frank and _may_send_back(call, check.__name__):
            return Reply(refuse="\n".join([f"gatework: {found.summary}", *found.shown]))
        said = found.summary  # A reader in a hurry must not stop at "the tests pass".
    return Reply(message=said)


def judge(call: Call, turn: Turn | None) -> Reply:
    project = call.project
    if turn is None:
        return _say_once(call, "not checked: without git, it cannot tell what a session changed.")
    if not (command := checking.session_test_command(project, call.session)):
        return _say_once(call, f"not checked: {NO_TEST_COMMAND}.")
    wait = min(project.config.thresholds.agent_wait, _LONGEST_WAIT)
    tests, deadline = Job(command, timeout=wait), time.monotonic() + wait
    outcome = _outcome(call, tests, turn)
    if outcome is None and call.is_sandboxed:
        frank = last_message.admits_failures(call.event.last_message)
        if not frank and _may_send_back(call, "unchecked"):
            ask = "Run `gatework check`, and tell the user what it says."
            return Reply(
                refuse=f"gatework: this turn changed code, and its tests have not run. {ask}"
            )
        return Reply(message="not checked: the agent did not run `gatework check` in its sandbox.")
    if outcome is None or outcome.exit_code is None:
        return Reply(
            message=f"not checked: `{commands.short(command)}` did not end within {wait:g} s. "
            "`gatework check` runs it to its end, and stop_command can name a quicker one."
        )
    if (why := outcome.why_it_could_not_start) is not None:
        return Reply(message=f"not checked: `{commands.short(command)}` cannot run. {why}")
    if outcome.exit_code == 0:
        return _after_pass(call, command, turn, deadline)
    return _after_failure(call, tests, turn, outcome)

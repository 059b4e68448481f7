"""What an agent's work amounts to. The loop closes an item as anyone else would."""

import contextlib
import re
from collections.abc import Sequence

from gatework import agents
from gatework.checks import Context, review
from gatework.checks.result import FAIL
from gatework.engine.moves import BLOCKED, FINISHED
from gatework.evidence import closing_record, gate_config, requests
from gatework.evidence.requests import Request
from gatework.features.loop import landing, outcomes
from gatework.features.loop.item_worktree import ItemWorktree
from gatework.features.loop.outcomes import Parked, Refusal
from gatework.service.results import Step
from gatework.support import prose
from gatework.support.errors import GateworkError
from gatework.work import ids, planning
from gatework.work.item import ABANDONED, Item

_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)


def _waiting_for(request: Request, warnings: Sequence[str] = ()) -> Parked:
    """`warnings` is what the gates let pass, and a person should know before they answer."""
    question = request.question
    if question.who == requests.REVIEWER:
        reason = "it waits for a review, and no reviewer_command is set"
        if (question.context or {}).get("changed_files") == []:
            reason = f"the agent changed no code; {reason}"
        return Parked(outcomes.REVIEW, f"{reason}: gatework sign-off {request.item}", warnings)
    how = "approve" if question.on_approve is not None else "requests"
    asked = prose.clip(question.prompt, 100)
    reason = f"it waits for a person's {question.kind} ({asked}): gatework {how} {request.id}"
    return Parked(outcomes.PERSON, reason, warnings)


def park_if_it_waits(ctx: Context) -> None:
    for request in requests.waiting(ctx.item):
        is_current = not requests.changed_since(ctx.item, request.question.binding, ctx.tree)
        if request.question.who == requests.PERSON and is_current:
            raise _waiting_for(request)


def refusal_of(step: Step) -> Refusal:
    """Raises Parked if the step waits for something that no agent can give."""
    if step.state != BLOCKED and step.request and step.request.question.who != requests.ANYONE:
        warned = [line.found for line in step.report.lines if line.found.warns]
        raise _waiting_for(step.request, [f"  ! {text}" for one in warned for text in one.details])
    return Refusal.of_step(step)


def persons_answers(item: Item) -> set[str]:
    return {request.id for request in requests.of(item) if request.by == requests.PERSON}


def void_answers(item: Item, genuine: set[str]) -> bool:
    """No person is asked during an attempt, so an answer from that time is the agent's own."""
    forged = [r for r in requests.of(item) if r.by == requests.PERSON and r.id not in genuine]
    for request in forged:
        requests.save(request._replace(state=requests.WITHDRAWN, answer=None, by=None))
    return bool(forged)


def _changed_rules(place: ItemWorktree, base: str) -> list[str]:
    """Git tells, and not the item's ledger, which the agent could have replaced too."""
    home = place.loop.home
    folder = home.config_folder or "config"
    rules = [*gate_config.paths(home), f"{folder}/workflows", f"{folder}/thresholds.yaml"]
    rules += (f for agent in agents.every() for f in (agent.settings_file, agent.more_hook_files))
    branch = place.worktree.ref
    changed = place.git.changed(base, branch, *filter(None, rules))
    reviewer = {
        word.removeprefix("./") for word in re.findall(r"[\w./-]+", place.loop.reviewer or "")
    }
    changed += (path for path in place.git.changed(base, branch) if path in reviewer)
    return changed


def _park_if_it_would_publish_more(place: ItemWorktree) -> None:
    """As work does that was begun without --pr, or whose agent merged the person's branch."""
    if place.would_publish_more():
        raise Parked(
            outcomes.PERSON,
            f"its branch has commits of another branch, which {place.loop.target.name} lacks. "
            "Get those there and use --retry, or remove its worktree and branch to begin again",
        )


def park_if_it_overstepped(place: ItemWorktree) -> None:
    """A person's sign-off allows a change to the rules, or to other items."""
    _park_if_it_would_publish_more(place)
    base, done = place.base(), []
    if rules := _changed_rules(place, base):
        done.append(f"changed the gate config or its own settings ({prose.some(rules)})")
    if changed := place.other_items_changed_by(place.worktree.ref, base, place.loop.target.tip()):
        items = sorted(changed, key=ids.order)
        done.append(f"changed or deleted other items ({prose.some(items, 20)})")
    if not done:
        return
    with contextlib.suppress(GateworkError):  # The config may no longer load.
        if review.signed_off(place.context()):
            return
    raise Parked(
        outcomes.PERSON,
        f"the agent {', and '.join(done)}. A person must undo that in its worktree, or sign off: "
        f"gatework sign-off {place.row.id}",
    )


def park_if_work_is_stranded(place: ItemWorktree) -> None:
    if inside := place.contents().stranded():
        raise Parked(
            outcomes.GATES,
            f"no commit can hold the work in {prose.some(inside)}, which is a submodule or a "
            "repository of its own. In the worktree, push that work and commit the submodule, "
            "or make it plain files by removing its .git",
        )


def _park_if_given_up(item: Item) -> None:
    if item.status == ABANDONED:
        reason = (item.closing_record or {}).get("reason")
        raise Parked(outcomes.GATES, f"the agent abandoned it: {reason}")
    if item.entry.get("paused"):
        raise Parked(outcomes.GATES, f"the agent paused it: {item.entry['paused']}")
    if item.status.lower() in planning.SET_ASIDE:
        raise Parked(outcomes.GATES, f"the agent marked it {item.status}")
    if item.entry.get("blocked"):
        reset = f"a person resets it with `gatework start {item.id}` in its worktree"
        raise Parked(outcomes.PERSON, f"the circuit breaker stopped it; {reset}")


def _unsettled_conflicts(place: ItemWorktree) -> list[str]:
    files = ((path, place.worktree.top / path) for path in place.record.conflicts)
    return [path for path, file in files if file.is_file() and _MARKER.search(file.read_bytes())]


def _close_holds(ctx: Context) -> bool:
    """Whether nothing was changed after the close, a new file included."""
    item, record = ctx.item, ctx.item.closing_record
    if record is None or closing_record.outdated(item, ctx.tree):
        return False
    if requests.of(item, review.KEY):  # A verdict is bound to all of the code.
        return review.valid_verdict(ctx) is not None
    changed = ctx.changes.every_path if ctx.changes else []
    return set(changed) <= set(record.get("files", {}))


def _reviewers_fault(step: Step) -> Parked | None:
    for found in (line.found for line in step.report.lines):
        if found.result == FAIL and found.request:
            said = " ".join(found.shown[-2:])
            return Parked(outcomes.CIRCUMSTANCES, found.summary, quoted=said)
    return None


def _leak(place: ItemWorktree) -> Refusal | None:
    contents = place.contents()
    if found := [f"{path} has {what}" for path, what in contents.with_secrets().items()]:
        summary = f"{prose.some(found, 3)} that the loop copied in, so no commit may hold it"
        return Refusal(summary, ["That may be secret. Take it out, or use a placeholder."])
    if files := contents.exposed():
        summary = f"git no longer ignores {prose.some(files)}, which may hold secrets"
        return Refusal(summary, ["Mend .gitignore, so that git ignores that again."])
    return None


def _unless_it_never_runs(place: ItemWorktree, refusal: Refusal) -> Refusal:
    """If the gates cannot run without the work either, no attempt is worth its cost."""
    if refusal.cannot_run:
        with place.merge_queue():
            landing.try_gates(place)
    return refusal


def close(place: ItemWorktree) -> Refusal | None:
    """None if the item is now closed, on the saved work exactly as it stands."""
    place.doing = "closing"
    park_if_it_overstepped(place)
    park_if_work_is_stranded(place)
    ctx = place.context()
    _park_if_given_up(ctx.item)
    if unsettled := _unsettled_conflicts(place):
        place.take_back_close("conflict markers are left")
        return place.conflict(unsettled)
    place.record.conflicts = []
    if refusal := _leak(place) or place.set_up():
        place.take_back_close(refusal.summary)
        return _unless_it_never_runs(place, refusal)
    if ctx.item.is_closed and _close_holds(ctx):
        return None
    place.take_back_close("the work was changed after the close")
    park_if_it_waits(place.context())
    step = place.send("close", observe=["none"])
    if _reviewers_fault(step):  # A model sometimes forgets the form.
        step = place.send("close", observe=["none"])
    if fault := _reviewers_fault(step):
        raise fault
    if step.state == FINISHED and step.item.is_closed:
        return None
    return _unless_it_never_runs(place, refusal_of(step))

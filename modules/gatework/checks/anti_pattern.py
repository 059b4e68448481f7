"""anti_pattern_check: the rules that refuse, then an independent review."""

from gatework.checks import Context, Mode, Result, items, review
from gatework.checks.files import placeholders
from gatework.checks.result import PASS
from gatework.checks.warning_signs import findings
from gatework.evidence import changes, ledgers, requests
from gatework.support import prose
from gatework.work.item import OBSERVATIONS


def needing_a_person(ctx: Context) -> list[str]:
    """What only a sign-off can settle."""
    then = ctx.ledger.config
    changed = changes.of_gate_config(ctx.item, then) if then else []
    if not then and ctx.ledger.agent and ctx.item.is_closed and ctx.changes:
        changed = changes.of_gate_config_since_close(ctx.item, ctx.changes, ctx.tree())
    found = [f"{path} changed while an agent held the item" for path in changed]
    if ctx.ledger.damaged:
        found.append(f"{ctx.project.relative(ctx.item.folder)}/evidence was edited")
    return found


def gate_config_unchanged(ctx: Context) -> Result:
    """Outside the config's reach, since dropping the gate that holds it must not drop it."""
    if (found := needing_a_person(ctx)) and not review.signed_off(ctx):
        return Result.fail(
            "a person must sign off", [f"{f}: a person must sign off" for f in found]
        )
    return Result.ok()


def _person_has_judged(ctx: Context) -> bool:
    """A person's sign-off or rejection counts even where no review is needed."""
    found = review.valid_verdict(ctx)
    return found is not None and found.by == requests.PERSON


def anti_pattern_check(ctx: Context) -> Result:
    """No placeholder, dropped deliverable or changed gate; and a review where one is needed."""
    item = ctx.item
    faults = [
        f"{place}  (a template placeholder)"
        for name in item.markdown_files()
        if name.lower() != OBSERVATIONS
        for place in placeholders(item.outline_of(name), ctx.project.relative(item.folder / name))
    ]
    sections = item.deliverable_sections
    place = item.place(sections[0].line if sections else 1)
    faults += [
        f'{place}  dropped or reworded since work began: "{prose.clip(text, 200)}". Put it back; '
        "a real change of scope goes through `reword` or `descope`, with a reason."
        for text in ledgers.dropped(item, ctx.ledger)
    ]
    faults += gate_config_unchanged(ctx).details
    if faults:
        return Result.fail(f"{prose.count(len(faults), 'rule')} broken", faults)
    if not ctx.others_pass:
        return Result.later()
    is_only_a_parent = not item.deliverables and ctx.changes and not ctx.changes.every_path
    if is_only_a_parent and not ctx.sign_off and items.has_deliverables(ctx).result == PASS:
        return Result.ok("it has no work but its children's", by="the rules alone")
    agent_worked = ctx.caller.is_agent or ctx.ledger.agent
    always = ctx.config.settings.review == "always"
    if agent_worked or always or ctx.sign_off or _person_has_judged(ctx):
        # The reviewer needs what these find, also when `advance` asks for the review.
        for gate in ctx.added_gates():
            if (found := ctx.evaluate(gate)).result != PASS:
                return found._replace(summary=found.summary or f"{gate} must pass first")
        return review.judge(ctx)
    if ctx.mode is Mode.HOOK:
        return Result.ok()
    notes = findings(ctx)
    found = Result.ok("the rules alone; no agent worked on it", notes, by="the rules alone")
    return found._replace(warns=bool(notes))

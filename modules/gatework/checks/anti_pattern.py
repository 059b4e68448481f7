"""anti_pattern_check: the rules that refuse, then an independent review."""

from __future__ import annotations

from gatework.checks import Context, Mode, Result, check, closing_rule
from gatework.checks.files import placeholders
from gatework.support import prose
from gatework.work import ledger
from gatework.work.item import OBSERVATIONS


def _changed_config(ctx: Context) -> list[str]:
    """Gate config that differs from when an agent took the item up, unless a pull brought it."""
    then = ctx.ledger.get("config")
    if not then:
        return []
    now = ledger.gate_config(ctx.item)
    differing = sorted({path for path, _ in then["files"].items() ^ now.items()})
    if differing:
        from gatework.work import changes

        found = changes.since(ctx.project, then)
        return [path for path in differing if not found or path not in found.brought]
    return []


def needing_a_person(ctx: Context) -> list[str]:
    """What only a sign-off can settle."""
    found = [f"{path} changed while an agent held the item" for path in _changed_config(ctx)]
    if ctx.ledger.get("damaged"):
        found.append(f"{ctx.project.relative(ctx.item.folder)}/evidence/work.json was edited")
    return found


@closing_rule
def gate_config_unchanged(ctx: Context) -> Result:
    """Outside the config's reach, since dropping the gate that holds it must not drop it."""
    if found := needing_a_person(ctx):
        from gatework.checks import review

        if not review.signed_off(ctx):
            return Result.fail(
                "a person must sign off", [f"{f}: a person must sign off" for f in found]
            )
    return Result.ok()


@check
def anti_pattern_check(ctx: Context) -> Result:
    """No placeholder, dropped deliverable or changed gate; and a review where one is needed."""
    item = ctx.item
    faults = [
        f"{place}  (a template placeholder)"
        for name in item.markdown_files()
        if name.lower() != OBSERVATIONS
        for place in placeholders(item.outline_of(name), ctx.project.relative(item.folder / name))
    ]
    sections = item.outline.named("Deliverables")
    place = item.place(sections[0].line if sections else 1)
    faults += [
        f'{place}  dropped or reworded since work began: "{prose.clip(text, 200)}". Put it back; '
        "a real change of scope goes through `reword` or `descope`, with a reason."
        for text in ledger.dropped(item, ctx.ledger)
    ]
    faults += gate_config_unchanged(ctx).details
    if faults:
        return Result.fail(f"{prose.count(len(faults), 'rule')} broken", faults)
    if not ctx.others_pass:
        return Result.later()
    agent_worked = ctx.caller.is_agent or ctx.ledger.get("agent")
    if agent_worked or ctx.config.settings["review"] == "always" or ctx.sign_off:
        from gatework.checks import review

        return review.judge(ctx)
    if ctx.mode is Mode.HOOK:
        return Result.ok()
    from gatework.checks.findings import findings

    return Result.ok("the rules alone; no agent worked on it", findings(ctx), by="the rules alone")

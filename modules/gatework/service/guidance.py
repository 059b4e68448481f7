"""What the agent is told when a phase starts: the phase's section of the skill, and more."""

from __future__ import annotations

from gatework import agents
from gatework.checks import Context
from gatework.config import registry
from gatework.engine.moves import Visit
from gatework.support import frontmatter, prose
from gatework.support.markdown import Outline
from gatework.work.drafts import fill

MOST = 3000


def _from_plugins(ctx: Context, at: Visit) -> list[str]:
    lines: list[str] = []
    for name in ctx.config.targets["guide"]:
        try:
            lines += registry.find(ctx.config, "guide", name)(ctx, at.phase)
        except Exception as error:  # The step has been taken; advice must not make it look failed.
            what = name.replace("_", " ").capitalize()
            lines.append(f"{what} could not be read: {prose.clip(str(error), 200)}")
    return lines


def for_phase(ctx: Context, at: Visit) -> str:
    text = at.phase.guidance or ""
    if not text and at.cycle.skill:
        skill = ctx.project.own_or_shipped(agents.DEFAULT.skill_file(at.cycle.skill)) or ""
        outline = Outline(frontmatter.split(skill).body)
        text = "".join(outline.source(s.content, s.end) for s in outline.named(at.phase.name))
    if not text and at.phase.exit_gates and not ctx.item.is_run:
        text = f"This phase ends when these gates pass: {', '.join(at.phase.exit_gates)}."
    values = {"id": ctx.item.id, "folder": ctx.project.relative(ctx.item.folder)}
    lines = [prose.clip(fill(text.strip(), values), MOST)]
    if at.phase.tools:
        lines.append(f"Tools that suit this phase: {', '.join(at.phase.tools)}.")
    return "\n".join(filter(None, [*lines, *_from_plugins(ctx, at)]))

"""What the agent is told when a phase starts: that phase's section of the skill, and no more."""

from __future__ import annotations

from gatework.checks import Context
from gatework.engine.moves import Visit
from gatework.support import frontmatter, prose
from gatework.support.markdown import Outline
from gatework.work.create import fill

MOST = 3000


def for_phase(ctx: Context, at: Visit) -> str:
    text = at.phase.guidance or ""
    if not text and at.cycle.skill:
        skill = ctx.project.claude_file(f"skills/{at.cycle.skill}/SKILL.md") or ""
        outline = Outline(frontmatter.split(skill).body)
        text = "".join(outline.source(s.content, s.end) for s in outline.named(at.phase.name))
    if not text and at.phase.exit_gates and not ctx.item.is_run:
        text = f"This phase ends when these gates pass: {', '.join(at.phase.exit_gates)}."
    values = {"id": ctx.item.id, "folder": ctx.project.relative(ctx.item.folder)}
    lines = [prose.clip(fill(text.strip(), values), MOST)]
    if at.phase.tools:
        lines.append(f"Tools that suit this phase: {', '.join(at.phase.tools)}.")
    return "\n".join(filter(None, lines))

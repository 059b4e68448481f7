"""What the agent is told when a phase starts: the phase's section of the skill, and memories."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gatework.checks import Context
from gatework.engine.moves import Visit
from gatework.support import frontmatter, prose
from gatework.support.markdown import Outline
from gatework.work.create import fill
from gatework.work.item import texts

if TYPE_CHECKING:
    from gatework.work.records import Record

MOST = 3000
MOST_MEMORIES = 3


def _gist(memory: Record) -> str:
    outline = Outline(memory.body)
    lessons = [*outline.named("Learned"), *outline.named("Findings")]
    said = f"{prose.clip(memory.name, 80)}: {outline.visible(lessons[0] if lessons else None)}"
    return f"- {prose.clip(prose.one_line(f'{memory.id} {said}'), 240)}"


def _memories(ctx: Context) -> list[str]:
    from gatework.search import related

    item = ctx.item
    about = texts(list(ctx.inputs.values())) if item.is_run else [item.title]
    about += (box.text for box in item.deliverables)
    try:
        found = related.memories(ctx.project, " ".join(about), MOST_MEMORIES)
    except Exception as error:  # The step has been taken; advice must not make it look failed.
        return [f"Related memories could not be read: {prose.clip(str(error), 200)}"]
    if not found:
        return []
    return [f"Related memories, in {found[0].path.rpartition('/')[0]}/:", *map(_gist, found)]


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
    if at.phase.memory == "query":
        lines += _memories(ctx)
    return "\n".join(filter(None, lines))

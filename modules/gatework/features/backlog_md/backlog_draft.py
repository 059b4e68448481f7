"""The text of a new Backlog.md draft, as its own program would lay it out."""

from __future__ import annotations

from pathlib import Path

from gatework.config.project import Project
from gatework.features.backlog_md import backlog_format as form
from gatework.support import clock, frontmatter, prose
from gatework.support.yaml_render import flow
from gatework.work.drafts import Draft, required


def _marked(heading: str, mark: str, text: str) -> str:
    text = text.replace("\\<!--", "&lt;!--")  # Backlog.md finds its marks behind a backslash too.
    return f"\n## {heading}\n\n<!-- {mark}:BEGIN -->\n{text}\n<!-- {mark}:END -->\n"


def render(name: str, draft: Draft) -> str:
    values = {
        "id": name,
        "title": required(draft.title, "title"),
        "status": "Draft",
        "assignee": [],
        "created_date": clock.now()[:16].replace("T", " "),
        "labels": list(dict.fromkeys(required(label, "label") for label in draft.labels)),
        "dependencies": list(dict.fromkeys(draft.blocked_by)),
    }
    criteria = "\n".join(
        f"- [ ] #{number} {prose.inline(required(text, 'deliverable'))}"
        for number, text in enumerate(draft.deliverables, 1)
    )
    sections = [
        ("Description", "SECTION:DESCRIPTION", prose.paragraphs(draft.context)),
        ("Acceptance Criteria", "AC", criteria),
    ]
    return frontmatter.render(values, "".join(_marked(*part) for part in sections if part[2]))


def missing_config(project: Project, folder: Path) -> dict[str, str]:
    """The least config with which `backlog` finds the folder. It never replaces or hides one."""
    root = project.root
    places = (folder, form.locate(root) or folder)
    if any(form.config_file(place, root) for place in places):
        return {}
    place, text = project.relative(folder), f"project_name: {flow(root.name)}\n"
    if place in form.USUAL_FOLDERS:
        return {f"{place}/{form.CONFIGS[0]}": text}
    if (root / form.ROOT_CONFIG).exists():
        return {}
    return {form.ROOT_CONFIG: f"{text}backlog_directory: {flow(place)}\n"}

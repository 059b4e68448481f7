"""Backlog.md's files: its config, the frontmatter of a task, and the text of a new draft."""

import posixpath
import re
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.support import clock, files, frontmatter, prose, yaml_read
from gatework.support.errors import BadFile
from gatework.support.yaml_write import flow
from gatework.work.drafts import Draft, required
from gatework.work.item import texts

ROOT_CONFIG = "backlog.config.yml"
CONFIGS = ("config.yml", "config.yaml")
USUAL_FOLDERS = ("backlog", ".backlog")
DRAFTS, TASKS, COMPLETED = "drafts", "tasks", "completed"
FOLDERS = (DRAFTS, TASKS, COMPLETED)
# `@name` as a whole value: of a key, of a list's line, or in a list in brackets.
_HANDLE = re.compile(r"^(\w+:[ \t]+|[ \t]*-[ \t]+)(@[^\r\n]*)", re.MULTILINE)
_HANDLES = re.compile(r"^(?:assignee|reporter):[ \t]*\[.*", re.MULTILINE)


class BacklogSettings(NamedTuple):
    prefix: str
    digits: int  # that IDs are padded to
    waiting: frozenset[str]  # statuses, in lower case
    done: frozenset[str]


def _lines(file: Path) -> list[str]:
    return re.split(r"\r?\n", files.read_text(file, file.name).removeprefix(files.BOM))


def _scalars(file: Path) -> dict[str, str]:
    """Backlog.md reads its config by the line: it need not be YAML, and the last value counts."""
    pairs = (line.partition(":") for line in _lines(file))
    return {key.strip(): value.strip().strip("'\"") for key, colon, value in pairs if colon}


def _statuses(file: Path) -> list[str]:
    """The one value that is read as YAML. It reaches to the next key."""
    lines = _lines(file)
    starts = [n for n, line in enumerate(lines) if re.match(r"\s*statuses\s*:", line)]
    if not starts:
        return []
    start = ([n for n in starts if not lines[n][0].isspace()] or starts)[-1]
    rest = takewhile(lambda line: not re.match(r"\s*\w+\s*:(\s|$)", line), lines[start + 1 :])
    values = yaml_read.parse("\n".join([lines[start], *rest]), file.name, start + 1)
    if not isinstance(values, dict) or not isinstance(values.get("statuses"), list | None):
        raise BadFile(file.name, start + 1, "'statuses' must be a list")
    return [status.lower() for status in texts(values.get("statuses"))]


def _root_config(root: Path) -> Path | None:
    """Backlog.md passes over one that names no project."""
    file = root / ROOT_CONFIG
    values = _scalars(file) if file.is_file() else {}
    return file if values.get("project_name") or values.get("projectName") else None


def _folder_config(folder: Path) -> Path | None:
    return next((folder / name for name in CONFIGS if (folder / name).is_file()), None)


def locate(root: Path) -> Path | None:
    """The folder that Backlog.md uses in the project at `root`."""
    if file := _root_config(root):
        values = _scalars(file)
        written = values.get("backlog_directory") or values.get("backlogDirectory") or "."
        place = posixpath.normpath(written.replace("\\", "/"))
        if place != "." and not re.match(r"([A-Za-z]:)?/|\.\.(/|$)", place):
            return root / place
    usual = [root / name for name in USUAL_FOLDERS if (root / name).is_dir()]
    return next(filter(_folder_config, usual), usual[0] if usual else None)


def project_of(folder: Path) -> Path:
    """The root of the project whose backlog this is."""
    return next((root for root in folder.parents if locate(root) == folder), folder.parent)


def config_file(folder: Path, root: Path) -> Path | None:
    if locate(root) == folder:
        return _root_config(root) or _folder_config(folder)
    return _folder_config(folder) or _root_config(root)


def settings(folder: Path, root: Path) -> BacklogSettings:
    """The config of the backlog in `folder`, which belongs to the project at `root`."""
    file = config_file(folder, root)
    values, statuses = (_scalars(file), _statuses(file)) if file else ({}, [])
    digits = re.match("[0-9]{1,2}(?![0-9])", values.get("zero_padded_ids", ""))
    return BacklogSettings(
        (values.get("task_prefix") or "task").upper(),
        int(digits[0]) if digits else 0,
        frozenset(["", "draft", "to do", values.get("default_status", "").lower(), *statuses[:1]]),
        frozenset(["done", *statuses[1:][-1:]]),
    )


def is_task(file: Path) -> bool:
    """A readme may stand among the tasks. It has no ID, in its name or in its frontmatter."""
    if re.match(r"[A-Za-z]+-[0-9]", file.name):
        return True
    try:
        head = frontmatter.split(files.read_text(file, file.name)).yaml
    except BadFile:
        return True  # Reading it as a task names the fault.
    return re.search(r"""(?im)^["']?id["']?[ \t]*:""", head) is not None


def as_yaml(text: str) -> str:
    """A task's text with each bare `@name` in quotes. Backlog.md allows it; YAML does not."""

    def quoted(match: re.Match[str]) -> str:
        return match[1] + "'" + match[2].rstrip().replace("'", "''") + "'"

    parts = frontmatter.split(text)
    head = _HANDLE.sub(quoted, parts.yaml)
    head = _HANDLES.sub(lambda line: re.sub(r"([\[,][ \t]*)(@[^,\]]*)", quoted, line[0]), head)
    return "".join(parts._replace(yaml=head))


def read(file: Path, label: str) -> tuple[dict[str, Any], frontmatter.Parts]:
    """A task's keys, in lower case, and its parts."""
    if file.is_symlink() or file.parent.is_symlink():
        raise BadFile(label, 1, "a symbolic link is not read")
    written, parts = frontmatter.read(as_yaml(files.read_text(file, label)), label)
    meta = {key.lower(): value for key, value in written.items()}
    for key in ("id", "title"):
        if not isinstance(meta.get(key), str) or not meta[key].strip():
            raise BadFile(label, 1, f"the frontmatter has no '{key}'")
    return meta, parts


def _marked(heading: str, mark: str, text: str) -> str:
    text = text.replace("\\<!--", "&lt;!--")  # Backlog.md finds its marks behind a backslash too.
    return f"\n## {heading}\n\n<!-- {mark}:BEGIN -->\n{text}\n<!-- {mark}:END -->\n"


def render_draft(name: str, draft: Draft) -> str:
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
        ("Description", "SECTION:DESCRIPTION", prose.escaped(draft.context)),
        ("Acceptance Criteria", "AC", criteria),
    ]
    return frontmatter.render(values, "".join(_marked(*part) for part in sections if part[2]))


def missing_config(project: Project, folder: Path) -> dict[str, str]:
    """The least config with which `backlog` finds the folder. It never replaces or hides one."""
    root = project.root
    places = (folder, locate(root) or folder)
    if any(config_file(place, root) for place in places):
        return {}
    place, text = project.relative(folder), f"project_name: {flow(root.name)}\n"
    if place in USUAL_FOLDERS:
        return {f"{place}/{CONFIGS[0]}": text}
    if (root / ROOT_CONFIG).exists():
        return {}
    return {ROOT_CONFIG: f"{text}backlog_directory: {flow(place)}\n"}

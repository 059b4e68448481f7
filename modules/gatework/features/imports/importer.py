"""One import: read the source, make an item of each new entry, and save them all or none."""

from collections.abc import Callable, Container
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.features.imports import beads, body, entries, github, task_lists, taskmaster
from gatework.features.imports.entries import Earlier, Entry, Reading
from gatework.support import files, frontmatter
from gatework.support.errors import BadFile, GateworkError, did_you_mean
from gatework.support.stamps import Progress
from gatework.teams import numbering
from gatework.work import drafts, index, journal, links, store
from gatework.work.item import ABANDONED, CLOSED, FILE, texts
from gatework.work.planning import IMPORTED_BOXES, IMPORTED_FROM


def _by_key(reading: Reading) -> dict[str, Entry]:
    """Rows with one ID and one title are versions of one entry. With other titles, they are two."""
    found: dict[str, Entry] = {}
    latest: dict[str, str] = {}  # the key that the last row with an ID got
    titles: dict[str, dict[str, str]] = {}
    for entry in reading.entries:
        keys = titles.setdefault(entry.key, {})
        if entry.title in keys:
            reading.warnings.append(f"{entry.key} is there twice. The later one is taken.")
        elif keys:
            keys[entry.title] = f"{entry.key}~{len(keys) + 1}"
            reading.warnings.append(
                f"{entry.key} is also the ID of '{entry.title[:60]}', which comes in as "
                f"{keys[entry.title]}. Dependencies lead to the first."
            )
        key = latest[entry.key] = keys.setdefault(entry.title, entry.key)
        parent = entry.parent and latest.get(entry.parent, entry.parent)
        found[key] = entry._replace(key=key, parent=parent)
    return found


def _without_dangling(entry: Entry, present: Container[str], warnings: list[str]) -> Entry:
    """Such a link would block the item for good, so it is kept in words only."""
    facts = list(entry.facts)

    def leads_somewhere(other: str | None, link: str) -> bool:
        if other and other not in present:
            warnings.append(f"{entry.key} {link} {other}, which is not in the source.")
            facts.append(f"It {link} {other}, which was not in the source.")
        return other is not None and other in present

    waits = dict.fromkeys(entry.blocked_by)
    if entry.key in waits:
        del waits[entry.key]
        warnings.append(f"{entry.key} depends on itself. That link is dropped.")
    return entry._replace(
        blocked_by=[other for other in waits if leads_somewhere(other, "depends on")],
        parent=entry.parent if leads_somewhere(entry.parent, "is a child of") else None,
        spawned_by=entry.spawned_by if leads_somewhere(entry.spawned_by, "came from") else None,
        facts=facts,
    )


def _name_what_differs(entry: Entry, new: Container[str], reading: Reading) -> None:
    """An import changes no item. The source may also have given the ID to other work since."""
    here = reading.earlier[entry.key]
    if entry.title != here.title:
        reading.left_out.append(
            f"{entry.key}, '{entry.title[:60]}': {here.id} came from that ID, with another title"
        )
    reading.left_out += (
        f"the link from {entry.key} to {other}: {here.id} is here already, and is not changed"
        for other in dict.fromkeys((*entry.blocked_by, entry.parent, entry.spawned_by))
        if other and other in new
    )


def sort_out_links(reading: Reading) -> list[Entry]:
    """The entries that are new. Their links lead to each other, or to earlier imports."""
    found, warnings = _by_key(reading), reading.warnings
    present = {*found, *reading.earlier}
    new = [
        _without_dangling(entry, present, warnings)
        for entry in found.values()
        if entry.key not in reading.earlier
    ]
    new_keys = {entry.key for entry in new}
    for entry in found.values():
        if entry.key not in new_keys:
            _name_what_differs(entry, new_keys, reading)
    for ring in links.dependency_cycles({entry.key: list(entry.blocked_by) for entry in new}):
        warnings.append(f"These wait for each other, so none is ready: {' → '.join(ring)}.")
    parents = entries.without_rings({e.key: e.parent for e in new if e.parent}, warnings)
    return [entry._replace(parent=parents.get(entry.key)) for entry in new]


_SURELY_FITS = 32 * 1024  # An entry of fewer characters cannot grow to 1 MiB as an item.


class SourceTool(NamedTuple):
    name: str
    read: Callable[[Path, Reading], None]


TOOLS = {
    "speckit": SourceTool("Spec Kit", task_lists.read_speckit),
    "openspec": SourceTool("OpenSpec", task_lists.read_openspec),
    "beads": SourceTool("beads", beads.read),
    "taskmaster": SourceTool("Task Master", taskmaster.read),
    "github": SourceTool("GitHub", github.read),
}


class Imported(NamedTuple):
    id: str | None  # None in a dry run
    imported_from: str
    title: str
    status: str


class ImportSummary(NamedTuple):
    items: list[Imported]
    skipped: list[str]  # the items that earlier imports made of this source
    warnings: list[str]
    left_out: list[str]
    dry_run: bool

    def to_json(self) -> dict[str, Any]:
        imported = [item.id or item.imported_from for item in self.items]
        items = [item._asdict() for item in self.items]
        return {"imported": imported} | self._asdict() | {"items": items}


def _earlier(project: Project, tool: str) -> dict[str, Earlier]:
    """Of two copies, links lead to the one that was not abandoned."""
    found = {}
    for row in sorted(index.items(project), key=lambda row: row.status != ABANDONED):
        if row.is_broken:
            file = project.root / row.path
            if not file.is_file() or IMPORTED_FROM.encode() not in file.read_bytes():
                continue
        meta = store.load(project, row).meta  # A broken import is refused: it would be copied.
        for origin in texts(meta.get(IMPORTED_FROM)):
            if origin.startswith(f"{tool}:"):
                marks = texts(meta.get(IMPORTED_BOXES))
                found[origin.removeprefix(f"{tool}:")] = Earlier(row.id, row.title, marks)
    return found


def _head(project: Project, tool: str, entry: Entry, name_of: Callable[[str], str]) -> str:
    state: dict[str, Any] = {"status": entry.status}
    if entry.status in CLOSED:
        state = entries.closed_state(project, entry.status, entry.closed)
        if not entry.closed:  # Today's date would count in `stats` as this week's work.
            state["closed"] = None
    draft = drafts.Draft(
        entry.title,
        blocked_by=[name_of(key) for key in entry.blocked_by],
        spawned_by=entry.spawned_by and name_of(entry.spawned_by),
        labels=entry.labels,
        fields=state | entries.planning_fields(tool, entry, entry.parent and name_of(entry.parent)),
    )
    return frontmatter.split(drafts.render(project, name_of(entry.key), draft)).head


def _bodies(project: Project, tool: str, new: list[Entry], progress: Progress) -> dict[str, str]:
    """By key. What is too large is refused here, before any ID is used up."""
    by_key, parents, bodies = {entry.key: entry for entry in new}, {e.parent for e in new}, {}
    for key in progress(list(by_key)):
        entry, source = by_key[key], f"Imported from {TOOLS[tool].name}: {key}"
        too_large = BadFile(entry.path, 1, f"as an item, {key[:80]} would pass the limit of 1 MiB")
        if sum(len(text) for _, text in entry.texts) > files.MAX_BYTES:
            raise too_large
        needs_a_box = entry.status not in CLOSED and key not in parents
        bodies[key] = body.render(entry, source, needs_a_box=needs_a_box)
        if len(repr(entry)) < _SURELY_FITS:
            continue
        head = _head(project, tool, entry, lambda _: "WORK-000000000000")  # No ID is longer.
        if len((head + bodies[key]).encode()) > files.MAX_BYTES:
            raise too_large
    return bodies


def _skipped(reading: Reading) -> list[str]:
    """The sections of a tasks.md count with their file: only new ones are entries."""
    keys = {entry.key for entry in reading.entries}
    return [
        item.id
        for key, item in reading.earlier.items()
        if keys & {key, key.partition("#")[0], key.partition("~")[0]}
    ]


def _finished_there(project: Project, reading: Reading) -> list[str]:
    """An import changes no item, so it can only say so."""
    still_open = {row.id for row in index.items(project) if not row.is_closed}
    closed = (entry.key for entry in reading.entries if entry.status in CLOSED)
    found = [reading.earlier[key].id for key in closed if key in reading.earlier]
    names = [name for name in found if name in still_open]
    return [f"closed in the source, and still open here: {', '.join(names)}"] if names else []


def run(
    project: Project, tool: str, source: Path, *, dry_run: bool = False, progress: Progress = iter
) -> ImportSummary:
    """Import what is new in `source`: the project of one of TOOLS, or its file.

    It prints nothing, and changes neither the source nor any item that exists.
    """
    if tool not in TOOLS:
        message = f"Unknown tool '{tool[:40]}'{did_you_mean(tool, TOOLS)}"
        raise GateworkError("unknown-tool", message, "gatework import --help")
    with project.lock():
        reading = Reading(_earlier(project, tool))
        TOOLS[tool].read(source.resolve(), reading)
        reading.warnings.extend(_finished_there(project, reading))
        new = sort_out_links(reading)
        bodies = _bodies(project, tool, new, progress)
        names = {key: item.id for key, item in reading.earlier.items()}
        if new and not dry_run:
            drawn = numbering.allocate(project, drafts.Draft("").prefix, len(new))
            names |= zip(bodies, drawn, strict=True)
            written: dict[str, str | None] = {}
            for entry in new:
                place = project.archive if entry.status in CLOSED else project.active
                head = _head(project, tool, entry, names.__getitem__)
                written[project.relative(place / names[entry.key] / FILE)] = (
                    head + bodies[entry.key]
                )
            journal.commit(project, journal.Batch(written, {}, {}), progress)
    items = [Imported(names.get(e.key), f"{tool}:{e.key}", e.title, e.status) for e in new]
    return ImportSummary(items, _skipped(reading), reading.warnings, reading.left_out, dry_run)

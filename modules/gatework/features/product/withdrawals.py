"""The capabilities that a change run takes out of the product."""

import re
from pathlib import Path

from gatework.features.documents.elaboration import words
from gatework.features.product import chains, progress
from gatework.features.product.chains import CAPABILITY
from gatework.support import files, frontmatter, sealed
from gatework.support.markdown import Outline
from gatework.support.sealed import Json
from gatework.work import ids
from gatework.work.item import EVIDENCE, Item
from gatework.work.records import Record

# What the run's report showed. An approval withdraws that, and no more.
SHOWN = f"{EVIDENCE}/withdrawals.json"
_ID = re.compile(r"\bCAP-[A-Z]+-\w+(?:-v\d+)?", re.IGNORECASE)
_NUMBER = re.compile(r"^\s*\d+[.)]\s")
_IN, _OUT = "In scope", "Out of scope"


def _lines_under(heading: str, run: Item, path: Path | None) -> list[str]:
    """Those of a scope, if it is there."""
    if not (path and path.is_file()):
        return []
    outline = Outline(frontmatter.split(files.read_text(path, run.project.relative(path))).body)
    return outline.source_under(heading).splitlines()


def _words(text: str) -> list[str]:
    """Each of them, as it is spelled. Any word more or less may name just a part."""
    return re.findall(r"[^\W_]+", _NUMBER.sub("", text).casefold())


def _names_only(line: str, record: Record) -> bool:
    """The line is the capability's name, its ID, or both."""
    rest = _words(_ID.sub(" ", line))
    if named := set(map(ids.key, _ID.findall(line))):
        return named == {ids.key(record.id)} and rest in ([], _words(record.name))
    return bool(rest) and rest == _words(record.name)


def _is_listed(record: Record, lines: list[str]) -> bool:
    return any(_names_only(line, record) for line in lines)


def _mentions(line: str, record: Record) -> bool:
    name = words(record.name)
    line = line.replace("(", " ").replace(")", " ")  # `words` leaves a remark in brackets out.
    has_id = ids.key(record.id) in map(ids.key, _ID.findall(line))
    return has_id or (bool(name) and name <= words(line))


def proposed(run: Item) -> Json:
    """`withdrawn`, and the capabilities that stay though "Out of scope" has `mentioned` them.

    An answer's `withdraws` decides. Without one, a new line that is just its name withdraws one,
    unless "In scope" has such a line too.
    """
    known = chains.load(run.project, [CAPABILITY])
    revised = progress.document(run.project, run.id, progress.SCOPE)
    lines = _lines_under(_OUT, run, revised)
    _, entries = progress.last_list(run, "capabilities")
    renewed = {ids.key(entry.get("supersedes", "")) for entry in entries}
    standing = [record for record in known.current() if ids.key(record.id) not in renewed]
    stage, named = progress.last_list(run, "withdraws")
    if stage:
        keys = {ids.key(known.latest(name)) for name in named}
        gone = [record for record in standing if ids.key(record.id) in keys]
    else:
        before = _lines_under(_OUT, run, progress.scope(run.project))
        stays = [*before, *_lines_under(_IN, run, revised)]
        gone = [r for r in standing if _is_listed(r, lines) and not _is_listed(r, stays)]
    kept = [r for r in standing if r not in gone and any(_mentions(line, r) for line in lines)]
    return {
        "withdrawn": [{"id": record.id, "name": record.name} for record in gone],
        "mentioned": [{"id": record.id, "name": record.name} for record in kept],
    }


def shown(run: Item) -> Json:
    """As the report had it; empty if the run has written none."""
    return sealed.read(run.folder / SHOWN) or {}


def approved(run: Item) -> list[Json]:
    """What the report named. In a cycle that writes none, only an answer can withdraw."""
    found = shown(run)
    if not found and progress.last_list(run, "withdraws")[1]:
        found = proposed(run)
    return list(found.get("withdrawn", []))


def for_report(found: Json) -> Json:
    sections = {
        "withdrawn_on_approval": [f"{r['id']} {r['name']}" for r in found.get("withdrawn", [])],
        "named_as_out_of_scope_but_not_withdrawn": [
            f"{r['id']} {r['name']}. If all of it should go: `gatework record withdraw {r['id']}`"
            for r in found.get("mentioned", [])
        ],
    }
    return {heading: lines for heading, lines in sections.items() if lines}

"""Findings about records and trace labels."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from gatework.config.project import Project
from gatework.features.product import chains, pending_work, progress, stories
from gatework.features.product.chains import Chains
from gatework.features.product.stories import IMPLEMENTS, TRACES, Story
from gatework.support import prose
from gatework.teams.audit import Finding
from gatework.work import ids, index, records, withdrawn
from gatework.work.index import Row


def _of_records(known: Chains) -> Iterator[Finding]:
    for path, line, cause in known.problems:
        yield Finding("unreadable", PurePosixPath(path).stem, path, f"line {line}: {cause}")
    for record in known.records:
        if not record.is_intact:
            message = "was edited in place; a record is only ever superseded"
            yield Finding("record-edited", record.id, record.path, message)
        if (other := known.find(record.id)).path != record.path:
            message = f"has the same ID as {other.path}"
            yield Finding("duplicate-id", record.id, record.path, message)
        for key, kind in (chains.LINKS | {"supersedes": record.kind}).items():
            for name in chains.linked(record, key):
                if not known.get(name, kind):
                    message = f"{key} leads to {prose.clip(name, 120)}, which is no {kind} here"
                    yield Finding("broken-link", record.id, record.path, message)


def _of_labels(known: Chains, found: list[Story]) -> Iterator[Finding]:
    for story in found:
        for label in story.labels:
            verb, key = withdrawn.split_label(label)
            target = known.by_key.get(key)
            if verb in TRACES and not (target and target.kind == TRACES[verb]):
                message = f"has the label {prose.clip(label, 120)}, which names no {TRACES[verb]}"
                yield Finding("dangling-label", story.id, story.path, message)


def _of_feedback(
    project: Project, known: Chains, rows: list[Row], found: list[Story]
) -> Iterator[Finding]:
    if waiting := pending_work.unsettled_feedback(rows):
        keys = {*known.by_key, *stories.by_key(found), *index.by_key(rows + index.runs(project))}
        for row in waiting:
            for name in pending_work.feedback_subjects(row):
                if ids.key(name) not in keys:
                    message = f"is feedback on {prose.clip(name, 120)}, which is not here"
                    yield Finding("dangling-label", row.id, row.path, message)


def _untraced(project: Project, found: list[Story]) -> Iterator[Finding]:
    bare = [story for story in found if IMPLEMENTS not in dict(story.traces())]
    for run in progress.runs(project, progress.ARCHITECT):
        made = progress.published(project, run).get("stories", [])
        for story, entry in stories.as_published(made, bare):
            if entry[IMPLEMENTS]:
                message = f"has lost its label {IMPLEMENTS}:{entry[IMPLEMENTS][0]}"
                yield Finding("lost-implements-label", story.id, story.path, message)


def product_findings(project: Project, rows: list[Row]) -> list[Finding]:
    known, found = chains.load(project, records.FOLDERS), stories.load(project, rows)
    return [
        *_of_records(known),
        *_of_labels(known, found),
        *_of_feedback(project, known, rows, found),
        *_untraced(project, found),
    ]

"""Requests: questions that wait in `evidence/requests/`, their answers, and what those bind to."""

import os
import posixpath
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.evidence import kept_answers
from gatework.git import tree
from gatework.support import clock, files, sealed, stamps
from gatework.support.errors import GateworkError
from gatework.support.hashing import fingerprint
from gatework.support.sealed import Json
from gatework.work import elsewhere, ids
from gatework.work.item import CLOSING, EVIDENCE, FILE, OBSERVATIONS, Item

# What an answer is bound to, and what has changed since it was given.
#
# A binding may hold any of:
# visit     the length of the history: it lapses when the item changes phase
# text      a fingerprint of each Markdown file named in `of`, or of all but the observations
# tree      the digest of the code, without the by-products in `left_out`


def bound_to_visit(item: Item) -> Json:
    return {"visit": len(item.history)}


def bound_to_text(item: Item, of: Sequence[str] = (), *, ticks: bool = True) -> Json:
    names = of or [name for name in item.markdown_files() if name.lower() != OBSERVATIONS]
    text = {
        name: fingerprint(item.outline_of(name).meaning(ticks=ticks))
        for name in names
        if (item.folder / name).is_file()
    }
    return {"of": list(of), "ticks": ticks, "text": text}


def bound_to_evidence(item: Item, code: tree.Tree) -> Json:
    """The code and the item's own text: what a verdict or a sign-off is about."""
    left_out = tree.byproducts(item.project)
    digest = tree.keep(item.project, code.without(left_out))
    return bound_to_text(item) | {"tree": digest, "left_out": left_out}


def changed_since(item: Item, binding: Json, code: Callable[[], tree.Tree]) -> list[str]:
    """What differs now. Empty while the binding holds."""
    found = []
    if binding.get("visit", len(item.history)) != len(item.history):
        found.append("the phase (it has moved on)")
    if "text" in binding:
        now = bound_to_text(item, binding.get("of", ()), ticks=binding.get("ticks", True))["text"]
        folder = item.project.relative(item.folder)
        found += [
            posixpath.normpath(f"{folder}/{name}") for name in tree.differing(binding["text"], now)
        ]
    if "tree" in binding:
        now_code = code()
        files = now_code.without(binding["left_out"] | tree.byproducts(item.project))
        if binding["tree"] not in map(tree.digest, (files, now_code.without(binding["left_out"]))):
            before = tree.kept(item.project, binding["tree"])
            found += (before and tree.differing(before, files)) or ["the code"]
    return found


FOLDER = f"{EVIDENCE}/requests"
OPEN, ANSWERED, WITHDRAWN = "open", "answered", "withdrawn"
ANYONE, REVIEWER, PERSON = "anyone", "reviewer", "person"


class Question(NamedTuple):
    key: str  # what it is for; an item has one open request for each key
    kind: str
    who: str
    prompt: str
    schema: Json
    binding: Json  # see `bindings`
    context: Json | None = None
    rule: Json | None = None  # {"answer_rule": NAME, …}: checks an answer beyond its schema
    on_approve: Any = None  # the answer that `approve` gives
    on_reject: Json | None = None  # the answer that `reject` gives, with its `reason` added


class Request(NamedTuple):
    id: str
    item: str
    file: Path
    question: Question
    created: str
    serial: int  # orders an item's requests
    state: str = OPEN
    answer: Any = None
    by: str | None = None  # person, agent, reviewer or reviewer-command
    answered: str | None = None
    name: str | None = None  # of the person who gave a verdict, as on their notes

    @property
    def folder(self) -> Path:
        """The folder of the item or run that asks."""
        return self.file.parents[2]

    def summary(self, project: Project) -> Json:
        return {
            "id": self.id,
            "kind": self.question.kind,
            "path": project.relative(self.file if self.file.exists() else self.folder / CLOSING),
            "item": self.item,
            "who": self.question.who,
            "prompt": self.question.prompt,
            "created": self.created,
        }

    def whole(self, project: Project) -> Json:
        """All that someone needs to answer it, and the answer if it has one."""
        asked = {"context": self.question.context, "schema": self.question.schema}
        return self.summary(project) | asked | {"state": self.state, "answer": self.answer}


def values(request: Request) -> Json:
    own = {
        key: value for key, value in request._asdict().items() if key not in ("file", "question")
    }
    head = {"id": request.id, "item": request.item, "state": request.state}
    return head | request.question._asdict() | own


def render(request: Request) -> str:
    return sealed.render(values(request))


def save(request: Request) -> Request:
    files.write(request.file, render(request))
    return request


def _from_values(file: Path, stored: Json) -> Request:
    question = Question(**{key: stored[key] for key in Question._fields if key in stored})
    own = {key: stored[key] for key in Request._fields if key in stored}
    return Request(file=file, question=question, **own)


def read(file: Path) -> Request | None:
    """None unless gatework wrote the file as it stands."""
    stored = sealed.read(file)
    return _from_values(file, stored) if stored and stored.get("id") == file.stem else None


def _in_record(folder: Path, record: Json | None) -> list[Request]:
    kept = kept_answers.in_full(record) if record else ()
    return [_from_values(folder / FOLDER / f"{one['id']}.json", one) for one in kept]


def of(item: Item, key: str | None = None) -> list[Request]:
    """The item's requests, oldest first. A close keeps only those that were answered."""
    packed = (r for r in _in_record(item.folder, item.closing_record) if not r.file.exists())
    found = (
        request
        for request in (*packed, *map(read, (item.folder / FOLDER).glob("*.json")))
        if request and ids.key(request.item) == ids.key(item.id)
    )
    return sorted((r for r in found if key in (None, r.question.key)), key=lambda r: r.serial)


def waiting(item: Item) -> list[Request]:
    """The item's open requests. One from a phase that was left no longer waits."""
    visit = len(item.history)
    return [
        request
        for request in of(item)
        if request.state == OPEN and request.question.binding.get("visit", visit) == visit
    ]


def ask(item: Item, question: Question) -> Request:
    """The open request with this question: the one that stands, or a new one in its place."""
    with item.project.lock():
        if not item.file.exists():
            raise files.Changed(item.file)
        for request in of(item, question.key):
            if request.state == OPEN and request.question.binding == question.binding:
                return request
            if request.state == OPEN:
                save(request._replace(state=WITHDRAWN))
        name = f"REQ-{os.urandom(4).hex().upper()}"
        file = item.folder / FOLDER / f"{name}.json"
        return save(Request(name, item.id, file, question, clock.now(), time.time_ns() // 1000))


def record_answer(request: Request, answer: Any, by: str, name: str | None = None) -> Request:
    """Record an answer. Hold the lock from reading the request to here."""
    answered = request._replace(state=ANSWERED, answer=answer, answered=clock.now())
    return save(answered._replace(by=by, name=name))


def folders_with_some(place: Path) -> list[Path]:
    """Those of the folders in `place` that have requests, open or not."""
    names = stamps.having(place, os.listdir(place), FOLDER) if place.is_dir() else ()
    return [place / name for name in sorted(names)]


def _asking(project: Project, places: tuple[Path, ...]) -> list[Path]:
    """The folders that have requests, here or where an item is held."""
    held = elsewhere.waiting_folders(project)
    outdated = {project.active / folder.name for folder in held}
    own = (one for place in places for one in folders_with_some(place) if one not in outdated)
    return [*own, *(folder for folder in held if (folder / FOLDER).is_dir())]


def all_waiting(project: Project) -> list[Request]:
    """Every open request of an open item or run, oldest first."""
    found: list[Request] = []
    for folder in _asking(project, (project.active, project.runs)):
        try:
            found += waiting(Item(project, folder))
        except GateworkError:
            continue  # `list` and `audit` name a broken item.
    return sorted(found, key=lambda request: request.serial)


def find(project: Project, name: str) -> Request:
    name = name.strip().upper()
    if ids.is_id(name):
        for folder in _asking(project, (project.active, project.runs, project.archive)):
            if (folder / FILE).exists() and (found := read(folder / FOLDER / f"{name}.json")):
                return found
    if name.startswith("REQ-"):
        for file in project.archive.glob(f"*/{CLOSING}"):
            for found in _in_record(file.parents[1], sealed.read(file)):
                if found.id == name:
                    return found
        hint = " If its item was closed, it no longer waits."
    else:
        asked = [r.id for r in all_waiting(project) if ids.key(r.item) == ids.key(name)]
        hint = f" What waits on that item: {', '.join(asked)}." if asked else ""
    raise GateworkError(
        "not-found", f"No request has the ID {name[:80]}.{hint}", "gatework requests"
    )

"""Giving an item a new ID, with its folder, evidence, memory and every link, as one change."""

import contextlib
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from gatework.config.project import Project
from gatework.git.command import Git, names
from gatework.support import files, frontmatter, sealed
from gatework.support.errors import BadFile, GateworkError
from gatework.support.hashing import fingerprint
from gatework.support.markdown import Outline
from gatework.teams import numbering
from gatework.work import claims, ids, index, journal, logs, records, store
from gatework.work.item import EVIDENCE, FILE, Item, texts
from gatework.work.sessions import Caller

# Keys that hold words or the past, and no link.
_NO_LINKS = (
    "title",
    "name",
    "aliases",
    "renumbered_from",
    "node_history",
    "milestone",
    "assignees",
    "imported_from",
)
_KEY = re.compile(r"^[\"']?(\w+)[\"']?[ \t]*:", re.MULTILINE)


class Mention(NamedTuple):
    line: int
    start: int
    end: int


def spellings(name: str) -> str:
    """A pattern for the ID in any letter case and with any zero padding, for git too."""
    return re.sub(r"[0-9]+", r"0*\g<0>", ids.key(name).replace(".", r"\."))


def _in_code(body: str) -> list[range]:
    """By byte offset."""
    tokens = Outline(body).tokens
    return [range(t.start, t.end) for t in tokens if t.kind == "Code" or t.name == "CodeBlock"]


def find_mentions(text: str, name: str, folder: str, *, own: bool) -> Iterator[Mention]:
    """In the frontmatter, each value that names the item or its memory. In the body, each [[ID]],
    each path through its folder, and in its `own` files each heading.
    """
    spelled = spellings(name)
    whole = rf"(?<![\w-]){spelled}(?![\w-]|\.\d)|(?<=MEM-){spelled}(?=(?:-v\d+)?(?![\w-]))"
    matches = list(re.finditer(rf"(?<=/){re.escape(folder)}(?![\w-]|\.\w)|{whole}", text, re.I))
    if not matches:
        return
    parts = frontmatter.split(text)
    code = _in_code(parts.body)
    for match in matches:
        start, end = match.span()
        before = text[text.rfind("\n", 0, start) + 1 : start]
        if start < len(parts.head):
            keys = _KEY.findall(text, 0, start)
            is_link = bool(keys) and keys[-1].lower() not in _NO_LINKS and " #" not in f" {before}"
        elif before.endswith(("../", "active/", "archive/", "memories/MEM-")):
            is_link = True
        else:
            offset = len(text[len(parts.head) : start].encode())
            is_link = not any(offset in span for span in code) and bool(
                re.search(r"\[\[[ \t]*(MEM-)?$", before, re.I) or (own and before.startswith("#"))
            )
        if is_link:
            yield Mention(text.count("\n", 0, start) + 1, start, end)


def replaced(text: str, found: Iterable[Mention], name: str) -> str:
    for _, start, end in sorted(found, reverse=True):
        text = text[:start] + name + text[end:]
    return text


# Which of several items with one ID a link meant, as far as git's history tells.
#
# A link means the item that had the ID in the commit where the link was written.


def _likeness(then: Item, now: Item) -> int:
    """Titles are edited and folders are moved, but seldom all of these change."""
    born = [item.history[0].get("entered") if item.history else None for item in (then, now)]
    return (
        2 * (then.title == now.title)
        + 2 * (born[0] is not None and born[0] == born[1])
        + (then.path == now.path)
    )


class Clash:
    def __init__(self, twins: list[Item]) -> None:
        self.twins, self.project = twins, twins[0].project
        self.git = Git(self.project.root)
        self.spelled = spellings(twins[0].id)
        self._holders: dict[str, Item | None] = {}

    def _holder(self, commit: str) -> Item | None:
        """The twin that alone had the ID in that commit."""
        if commit not in self._holders:
            pattern = f"^[\"']?id[\"']? *: *[\"']?{self.spelled}([^0-9a-z]|$)"
            place = f"{self.project.relative(self.project.work)}/*/{FILE}"
            listed = self.git.ask("grep", "-liEz", pattern, commit, "--", place) or ""
            found = []
            for path in (name.partition(":")[2] for name in names(listed)):
                with contextlib.suppress(BadFile, UnicodeError):
                    text = self.git.run("show", f"{commit}:./{path}")
                    found.append(Item(self.project, (self.project.root / path).parent, text))
            found = [item for item in found if ids.key(item.id) == ids.key(self.twins[0].id)]
            self._holders[commit] = self._nearest(found[0]) if len(found) == 1 else None
        return self._holders[commit]

    def _nearest(self, then: Item) -> Item | None:
        first, second, *_ = sorted(self.twins, key=lambda now: -_likeness(then, now))
        return first if _likeness(then, first) > _likeness(then, second) else None

    def _agreed(self, commits: Iterable[str]) -> Item | None:
        found = {self._holder(commit) for commit in commits}
        return found.pop() if len(found) == 1 else None

    def meant(self, path: str, line: int) -> Item | None:
        """The item that the link on that line meant; None if that cannot be known."""
        blamed = self.git.ask("blame", "--porcelain", f"-L{line},{line}", "--", path) or ""
        commit = blamed.partition(" ")[0]
        if commit.strip("0") and (found := self._holder(commit)):
            return found
        # The line was edited since both exist. See where the file gained its links, if it has
        # gained none since the last commit.
        committed = self.git.ask("show", f"HEAD:./{path}") or ""
        current = (self.project.root / path).read_text("utf-8")
        if len({len(re.findall(self.spelled, text, re.I)) for text in (committed, current)}) > 1:
            return None
        search = ("-i", "--pickaxe-regex", f"-S{self.spelled}")
        return self._agreed((self.git.ask("log", "--format=%H", *search, "--", path) or "").split())


class Renumbered(NamedTuple):
    item: Item
    mended: list[str]  # the other files whose links were changed
    unsure: list[str]  # each link that could mean either item, or that could not be read


def named(project: Project, name: str) -> Item:
    """The item with that ID, or at that path: its WORK.md or its folder."""
    if ids.is_id(name.strip()) and not Path(name).exists():
        item = store.find(project, name)
    else:
        folder = store.folder_of(project, name) or store.folder_of(project, project.root / name)
        if folder is None or not (folder / FILE).exists():
            raise GateworkError("not-found", f"No item is at {name[:200]}.", "gatework list --all")
        item = Item(project, folder)
    if item.is_run:
        raise GateworkError(
            "is-run", f"{item.id} is a run, whose ID never clashes.", "gatework runs"
        )
    return item


def _swapped(value: Any, swaps: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _swapped(child, swaps) for key, child in value.items()}
    if isinstance(value, list):
        return [_swapped(child, swaps) for child in value]
    return swaps.get(value, value) if isinstance(value, str) else value


def _as_evidence_has_it(text: str) -> list[str]:
    """What evidence keeps of a Markdown file: its fingerprints and its boxes' words."""
    outline = Outline(frontmatter.split(text).body)
    marks = [fingerprint(outline.meaning(ticks=ticks)) for ticks in (True, False)]
    return marks + [box.text for box in outline.boxes(outline.sections)]


class _Plan:
    def __init__(self, item: Item, new: str, twins: list[Item]) -> None:
        self.item, self.new, self.project = item, new, item.project
        self.clash = Clash([item, *twins]) if twins else None
        self.batch, self.unsure = journal.Batch({}, {}, {}), list[str]()
        self.swaps: dict[Path | None, dict[str, str]] = {}  # for the evidence in each folder
        self.owners = {  # of each twin's folder and memories
            path: owner
            for owner in (*twins, item)
            for path in (owner.folder, *self._memories(owner, listed_only=bool(twins)))
        }

    def _memories(self, owner: Item, *, listed_only: bool) -> list[Path]:
        listed = {ids.key(name) for name in texts(owner.meta.get("memory_refs"))}
        return [
            file
            for file in (self.project.records / records.FOLDERS["memory"]).glob("*.md")
            if re.fullmatch(rf"MEM-{spellings(owner.id)}(-v\d+)?", file.stem, re.I)
            and (ids.key(file.stem) in listed or not listed_only)
        ]

    def _owner(self, file: Path) -> Item | None:
        return self.owners.get(store.folder_of(self.project, file) or file)

    def _means_it(self, file: Path, line: int) -> bool:
        if self.clash is None:
            return True
        path = self.project.relative(file)
        meant = self._owner(file) or self.clash.meant(path, line)
        if meant is None:
            self.unsure.append(f"{path}:{line}")
        return meant is self.item

    def markdown(self, file: Path) -> None:
        path, own = self.project.relative(file), self._owner(file) is self.item
        try:
            before = files.read_text(file, path)
        except BadFile as error:
            self.unsure.append(str(error.problem))
            return
        found = find_mentions(before, self.item.id, self.item.folder.name, own=own)
        folder = store.folder_of(self.project, file)
        found_ours = [one for one in found if self._means_it(file, one.line)]
        if not found_ours:
            return
        if frontmatter.FORMAT_KEY in frontmatter.split(before).yaml:
            frontmatter.read(before, path)  # It refuses a newer format.
        after = replaced(before, found_ours, self.new)
        swaps = self.swaps.setdefault(folder, {})
        swaps |= zip(_as_evidence_has_it(before), _as_evidence_has_it(after), strict=True)
        if found_ours[0].start < len(frontmatter.split(before).head):
            swaps[self.item.id] = self.new
        if file.is_relative_to(self.project.records):
            path, after = self._record(file, after, is_its_memory=own)
        self.batch.files[path] = after

    def _record(self, file: Path, text: str, *, is_its_memory: bool) -> tuple[str, str]:
        """Where the record goes, and its text. A seal that was broken stays broken."""
        path = self.project.relative(file)
        with contextlib.suppress(BadFile):
            meta, parts = frontmatter.read(text, path)
            if records.read(self.project, file).is_intact:
                text = frontmatter.change(text, {"seal": records.seal(meta, parts.body)}, path)
            if is_its_memory:
                self.batch.files[path] = None
                path = records.path_of(self.project, "memory", meta["id"])
        return path, text

    def sealed(self, file: Path) -> None:
        """Let what held before hold afterwards. What had lapsed matches no swap, and stays so."""
        if (before := sealed.read(file)) is None:
            return
        item, folder = self.item, store.folder_of(self.project, file)
        swaps = dict(self.swaps.get(folder, {}))
        if folder == item.folder:
            swaps |= {item.id: self.new, item.path: item.path.replace(item.folder.name, self.new)}
        elif self.clash is None or (folder not in self.swaps and self._names_it(file)):
            swaps[item.id] = self.new
        after = _swapped(before, swaps)
        if folder == item.folder and "prompt" in after:
            after["prompt"] = after["prompt"].replace(item.id, self.new)
        if after != before:
            self.batch.files[self.project.relative(file)] = sealed.render(after)

    def _names_it(self, file: Path) -> bool:
        text = files.read_text(file, file.name, sealed.LIMIT)
        at = text.find(json.dumps(self.item.id))
        return at >= 0 and self._means_it(file, text.count("\n", 0, at) + 1)


def renumber(item: Item, caller: Caller) -> Renumbered:
    project = item.project
    with project.lock():
        item = item.reread()
        claims.require_free(item, caller)
        logs.gather(item)
        rows = (r for r in index.items(project) if r.key == ids.key(item.id) and not r.is_broken)
        twins = [store.load(project, row) for row in rows if row.path != item.path]
        prefix = (ids.numbered(item.id) or ("WORK", 0))[0]
        (new,) = numbering.allocate(project, prefix, thorough=True)
        plan, target = _Plan(item, new, twins), item.folder.with_name(new)
        found = sorted(p for p in project.work.rglob("*") if p.is_file() and not p.is_symlink())
        for file in found:
            if file.suffix.lower() in (".md", ".markdown"):
                plan.markdown(file)
        for file in found:
            if file.suffix == ".json" and EVIDENCE in file.relative_to(project.work).parts:
                plan.sealed(file)
        formerly = [*texts(item.meta.get("renumbered_from")), item.id]
        plan.batch.splices[item.path] = {"id": new, "renumbered_from": formerly}
        plan.batch.moves[project.relative(item.folder)] = project.relative(target)
        journal.commit(project, plan.batch)
        after = Item(project, target)
        claims.update_sessions(item, after, caller)
    own = f"{project.relative(item.folder)}/"
    mended = [p for p, text in plan.batch.files.items() if text and not p.startswith(own)]
    return Renumbered(after, mended, plan.unsure)

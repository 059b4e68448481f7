"""Markdown for the reader of a pull request."""

import re
from collections.abc import Iterator, Sequence

from gatework.checks import review
from gatework.config.project import Project
from gatework.evidence import changes, closing_record, ledgers, requests, verdict
from gatework.features.proof import proving, records
from gatework.features.proof.change import Comparison
from gatework.features.proof.findings import Proof
from gatework.git.change import from_commit
from gatework.git.command import Git
from gatework.git.versions import NEW
from gatework.running.results import CUT_NAME
from gatework.support import prose
from gatework.work import store
from gatework.work.item import COMPLETE, FILE, Item

_MOST_LISTED = 50


def items_since(project: Project, base: str | None) -> list[Item]:
    """The items whose folders differ from that commit."""
    paths = from_commit(Git(project.root), base, "--", project.relative(project.work)).own
    folders = {store.folder_of(project, project.root / path) for path in paths}
    items = [Item(project, folder) for folder in folders if folder and (folder / FILE).is_file()]
    return sorted((item for item in items if not item.is_run), key=lambda i: (len(i.id), i.id))


def _text(text: str) -> str:
    """Someone's words, as text that can neither format, link nor mention."""
    return re.sub(r"[\\`*_\[\]<>&|~#@$]|^[-+]|(?<=^\d)[.)]", r"\\\g<0>", prose.one_line(text))


def _code(text: str) -> str:
    text = prose.clip(prose.one_line(text), 300)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _listed(entries: Sequence[str], indent: str = "") -> Iterator[str]:
    yield from (f"{indent}- {_code(entry)}" for entry in entries[:_MOST_LISTED])
    if len(entries) > _MOST_LISTED:
        yield f"{indent}- and {len(entries) - _MOST_LISTED} more"


def _counted(tests: Sequence[str]) -> list[str]:
    """A case's name is a hash here, so several of one test are only counted."""
    cases: dict[str, list[str]] = {}
    for test in tests:
        cases.setdefault(re.sub(CUT_NAME, "", test), []).append(test)
    return [f"{name} ({len(some)} cases)" if some[1:] else some[0] for name, some in cases.items()]


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return [title, "", *lines, ""] if lines else []


def _proof(proof: Proof) -> list[str]:
    lines = []
    for finding in proof.findings:
        lines.append(f"- **{finding.code}**: {_text(finding.message)}")
        lines += _listed([*_counted(finding.tests), *map(str, finding.lines)], "  ")
        if finding.reason is not None:
            lines.append(f"  - The author's reason, which is a claim: {_text(finding.reason)}")
        if finding.signed_off:
            lines.append("  - A person signed this off.")
    proving_tests = list(_listed(_counted(proof.proven_by)))
    proven = _section(f"**{proof.how_proven.capitalize()}**", proving_tests)
    tried = [_text(" ".join(proof.mutation.in_words())), ""] if proof.mutation else []
    return proven + _section("**Findings**", lines) + tried


def _deliverables(item: Item) -> list[str]:
    answered = [r for r in requests.of(item, review.KEY) if r.state == requests.ANSWERED]
    last = answered[-1] if answered else None
    lines = []
    for box, entry in verdict.by_deliverable(item, last):
        lines.append(f"- [{'x' if box.ticked else ' '}] {_text(box.typed)}")
        if entry:
            label = "Evidence" if entry["met"] else "Not met"
            lines.append(f"  - {label}: {_text(entry['evidence'])}")
    if last is None:
        reviewed = "No review."
    else:
        outcome = "passed" if verdict.passes(last.answer) else "failed"
        reviewed = f"The last review {outcome} ({last.by}): {_text(last.answer['reason'])}"
    return [*_section("**Deliverables**", lines), reviewed, ""]


def _item(item: Item) -> list[str]:
    stored = records.stored(item)
    scope = [f"- {_text(line)}" for line in ledgers.read(item).scope_changes]
    state = item.status if item.is_closed else "open"
    return [
        f"## {item.id}: {_text(item.title)} ({_text(state)})",
        "",
        *_deliverables(item),
        *(_proof(Proof.from_json(stored)) if stored else ["No proof was made for it.", ""]),
        *_section("**Changes of scope**", scope),
    ]


def uncovered(change: Comparison, items: Sequence[Item]) -> list[str]:
    """Changed files that no item's work holds as they stand now."""
    covered, root = set[str](), change.project.root
    for item in items:
        if item.status == COMPLETE:
            record = item.closing_record or {}
            covered.update(
                path
                for path in change.paths
                if closing_record.covers(root, record, path, change.files[NEW], change.base)
            )
        elif not item.is_closed and (began := ledgers.read(item).beginning):
            work = changes.since_for(item, began)
            covered.update(work.own if work else ())
    return [path for path in change.paths if path not in covered]


def _whole_change(change: Comparison, items: Sequence[Item]) -> list[str]:
    since = f"The change since {_code(change.base[:10])}." if change.base else "The first commit."
    if not change.paths:
        return [f"{since} It has no code or tests: for earlier commits, give `--since REF`.", ""]
    proof = proving.latest(change)
    if proof is None:
        return [f"{since} No proof was made of all of it as it stands: run `gatework prove`.", ""]
    cleared = records.cleared_by(change.project, change.base, proof, items)
    lines = _proof(records.for_commit(change.project, cleared, change.base))
    stored = filter(None, map(records.stored, items))
    if lines in (_proof(Proof.from_json(one)) for one in stored):  # An item below says it all.
        lines = []
    return [since, "", *_section("## The whole change", lines[:-1])]


def markdown(change: Comparison | None, items: Sequence[Item]) -> str:
    lines = ["# gatework report", ""]
    if change:
        lines += _whole_change(change, items)
    for item in items:
        lines += _item(item)
    if not items:
        lines += ["No item was changed.", ""]
    if change:
        loose = list(_listed(uncovered(change, items)))
        lines += _section("## Changed files that no item above covers", loose)
    return "\n".join(lines).rstrip()

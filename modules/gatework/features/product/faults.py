"""What is wrong with an answer that fits its schema: unknown IDs, repeated names, circles."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from gatework.features.product import chains, diff, risks, staging
from gatework.features.product.chains import CAPABILITY, DECISION, ENTITY, FUNCTIONAL, Chains
from gatework.features.product.staging import Staged, by_name, key
from gatework.features.product.stories import TRACES
from gatework.support import prose
from gatework.support.sealed import Json
from gatework.work import ids, links


def repeated(names: Iterable[str]) -> Iterator[str]:
    counts = Counter(map(key, names))
    return (f"'{name}' is given {count} times" for name, count in counts.items() if count > 1)


def _unknown(known: Chains, kind: str, name: str, staged: Iterable[Json] = ()) -> str:
    offered = [f"'{entry['name']}'" for entry in staged] + [r.id for r in known.current(kind)]
    return f"unknown {kind} {name}; known: {prose.some(offered, 12) or 'none'}"


def _not_current(known: Chains, kind: str, name: str, anyway: Collection[str] = ()) -> list[str]:
    if not known.get(name, kind):
        return [_unknown(known, kind, name)]
    if known.is_superseded(name) and known.spelled(name) not in anyway:
        return [f"{name} is superseded by {known.latest(name)}"]
    return []


def _not_in_product(known: Chains, kind: str, name: str, anyway: Collection[str] = ()) -> list[str]:
    if known.get(name, kind) and known.is_withdrawn(name) and known.spelled(name) not in anyway:
        return [f"{name} is withdrawn"]
    return _not_current(known, kind, name, anyway)


def _at(name: str, field: str, faults: Iterable[str]) -> Iterator[str]:
    return (f"'{prose.one_line(name)}', {field}: {fault}" for fault in faults)


def _of_records(known: Chains, kind: str, entries: list[Json]) -> Iterator[str]:
    yield from repeated(entry["name"] for entry in entries)
    older = [known.spelled(entry["supersedes"]) for entry in entries if "supersedes" in entry]
    yield from (f"{name} is superseded twice" for name, n in Counter(older).items() if n > 1)
    standing = {key(r.name): r.id for r in known.current(kind) if r.id not in older}
    for entry in entries:
        name = entry["name"]
        if "supersedes" in entry:
            yield from _at(name, "supersedes", _not_current(known, kind, entry["supersedes"]))
        if other := standing.get(key(name)):
            yield from _at(name, "name", [f"{other} has it; leave it out, or supersede {other}"])


def of_capabilities(known: Chains, answer: Json) -> Iterator[str]:
    entries = answer.get("capabilities", [])
    yield from _of_records(known, CAPABILITY, entries)
    for entry in entries:
        old = known.get(entry.get("supersedes", ""), CAPABILITY)
        if old and chains.subtype(old) != entry["subtype"]:
            fault = f"{old.id} is {chains.subtype(old)}, and so is its new version"
            yield from _at(entry["name"], "subtype", [fault])
    leaving = [known.spelled(name) for name in answer.get("withdraws", [])]
    renewed = [known.spelled(entry.get("supersedes", "")) for entry in entries]
    for name in leaving:
        yield from (f"withdraws: {fault}" for fault in _not_in_product(known, CAPABILITY, name))
        if name in renewed:
            yield f"withdraws: {name} also gets a new version"
    staying = (record for record in known.current(CAPABILITY) if record.id not in leaving)
    subtypes = [*map(chains.subtype, staying), *(entry["subtype"] for entry in entries)]
    if FUNCTIONAL not in subtypes:
        yield "at least one capability must be functional"


def of_decisions(staged: Staged, answer: Json) -> Iterator[str]:
    known, asked_for = staged.chains, staged.frozen["diff"]["uncovered_capabilities"]
    yield from _of_records(known, DECISION, answer["decisions"])
    named = by_name(risks.current(staged.project))
    offered = prose.some([f"'{prose.one_line(risk['name'])}'" for risk in named.values()], 12)
    for entry in answer["decisions"]:
        unknown = (name for name in entry.get("mitigates", []) if key(name) not in named)
        faults = (f"unknown risk {name}; known: {offered or 'none'}" for name in unknown)
        yield from _at(entry["name"], "mitigates", faults)
        for field, kind in chains.LINKS.items():
            for name in entry.get(field, []):
                yield from _at(entry["name"], field, _not_in_product(known, kind, name, asked_for))


def _unresolved(known: Chains, kind: str, names: list[str], staged: list[Json]) -> list[str]:
    named = by_name(staged)
    missing = (name for name in names if key(name) not in named and not known.get(name, kind))
    return [_unknown(known, kind, name, staged) for name in missing]


def of_entities(staged: Staged, answer: Json) -> Iterator[str]:
    known, entries, decided = staged.chains, answer["entities"], staged.records(DECISION)
    yield from _of_records(known, ENTITY, entries)
    for entry in entries:
        # A decision that is published cannot gain a link, so only this run's may be named.
        faults = _unresolved(Chains([]), DECISION, entry["decisions"], decided)
        yield from _at(entry["name"], "decisions (this run's only)", faults)
        faults = _unresolved(known, ENTITY, entry.get("depends_on", []), entries)
        yield from _at(entry["name"], "depends_on", faults)


def _of_story(staged: Staged, story: Json, titles: Collection[str]) -> Iterator[str]:
    for verb, kind in TRACES.items():
        own = staged.records(kind) if kind in staging.STAGES else []
        faults = _unresolved(staged.chains, kind, story.get(verb, []), own)
        yield from _at(story["title"], verb, faults)
    for field, new in (("depends_on", titles), ("replaces", ())):
        missing = (n for n in story.get(field, []) if key(n) not in new and not staged.story(n))
        yield from _at(story["title"], field, (f"unknown story {name}" for name in missing))


def of_stories(staged: Staged, answer: Json) -> Iterator[str]:
    told = answer["stories"]
    titles = by_name(told, "title")
    yield from repeated(story["title"] for story in told)
    for story in told:
        yield from _of_story(staged, story, titles)
    for loop in links.dependency_cycles(staging.waits_for(told)):
        yield f"these stories depend on each other in a circle: {' → '.join(loop)}"
    replaced = [staged.story(name) for story in told for name in story.get("replaces", [])]
    for name in answer.get("relink", []):
        if not (found := staged.story(name)):
            yield f"relink: unknown story {name}"
        elif found in replaced:
            yield f"relink: {found.id} is also replaced"
        elif diff.is_obsolete(staged.chains, found):
            yield f"relink: {found.id} implements only what is withdrawn; leave it out to retire it"
    received = {ids.key(one["id"]): one["id"] for one in staged.frozen["feedback"]}
    answered = {ids.key(one["id"]): one["id"] for one in answer.get("feedback", [])}
    yield from (f"feedback: {n} has no answer" for k, n in received.items() if k not in answered)
    yield from (
        f"feedback: {n} is not in open_feedback" for k, n in answered.items() if k not in received
    )

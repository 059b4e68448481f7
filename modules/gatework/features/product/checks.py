"""Checks of the product cycles: entry conditions, pivots, approvals, and faults in answers."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from gatework.checks import Context, Result, approvals
from gatework.config.project import Project
from gatework.config.registry import GateName
from gatework.evidence import requests
from gatework.features.product import approval, chains, pending_work, progress, staging, stories
from gatework.features.product.chains import CAPABILITY, DECISION, ENTITY, FUNCTIONAL, Chains
from gatework.features.product.progress import DISCOVERY
from gatework.features.product.staging import Staged, by_name, key
from gatework.features.product.stories import TRACES
from gatework.support import prose
from gatework.support.sealed import Json
from gatework.work import ids, index, links

# What must hold before a cycle may start. Each function says why not, or returns None.


def busy(project: Project, cycle: str) -> str | None:
    for run in progress.runs(project, cycle):
        if run.is_open:
            return f"{run.id} is not finished: `gatework advance {run.id}`"
    return None


def discovered(project: Project) -> str | None:
    for run in progress.approved(project, DISCOVERY):
        return f"{run.id} ended in a go; to alter the product, use `gatework run change`"
    return None


def undiscovered(project: Project) -> str | None:
    if progress.approved(project, DISCOVERY):
        return None
    first = "no discovery has ended in an approved go: `gatework run discovery --input idea=…`"
    return busy(project, DISCOVERY) or first


def no_functional_capability(project: Project) -> str | None:
    if FUNCTIONAL in map(chains.subtype, chains.load(project).current(CAPABILITY)):
        return None
    return "no current capability is functional"


def no_scope(project: Project) -> str | None:
    if progress.scope(project):
        return None
    for run in progress.approved(project, DISCOVERY):
        return f"{project.relative(progress.document(project, run.id, progress.SCOPE))} is missing"
    return "there is no approved MVP scope"


def nothing_to_do(project: Project) -> str | None:
    rows = index.items(project)
    if any(pending_work.compute_diff(chains.load(project), stories.load(project, rows))):
        return None
    if pending_work.unsettled_feedback(rows) or pending_work.new_risks(project):
        return None
    if approval.left_over(project):
        return f"nothing to do until a person has decided on the stories: `{approval.ASK_AGAIN}`"
    return "nothing to do: the diff is empty and no feedback is open"


def nothing_left_over(project: Project) -> str | None:
    return None if approval.left_over(project) else "no story is left without a decision"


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


def capability_faults(known: Chains, answer: Json) -> Iterator[str]:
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


def decision_faults(staged: Staged, answer: Json) -> Iterator[str]:
    known, asked_for = staged.chains, staged.frozen["diff"]["uncovered_capabilities"]
    yield from _of_records(known, DECISION, answer["decisions"])
    named = by_name(pending_work.current_risks(staged.project))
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


def entity_faults(staged: Staged, answer: Json) -> Iterator[str]:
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


def story_faults(staged: Staged, answer: Json) -> Iterator[str]:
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
        elif pending_work.is_obsolete(staged.chains, found):
            yield f"relink: {found.id} implements only what is withdrawn; leave it out to retire it"
    received = {ids.key(one["id"]): one["id"] for one in staged.frozen["feedback"]}
    answered = {ids.key(one["id"]): one["id"] for one in answer.get("feedback", [])}
    yield from (f"feedback: {n} has no answer" for k, n in received.items() if k not in answered)
    yield from (
        f"feedback: {n} is not in open_feedback" for k, n in answered.items() if k not in received
    )


KEEP = "none"  # the choice of no pivot


def _unless(why_not: str | None) -> Result:
    return Result.fail(why_not) if why_not else Result.ok()


def not_discovered_yet(ctx: Context) -> Result:
    """No discovery has ended in an approved go."""
    return _unless(discovered(ctx.project))


def discovery_finished(ctx: Context) -> Result:
    """A discovery has ended in an approved go."""
    return _unless(undiscovered(ctx.project))


def only_run_of_its_cycle(ctx: Context) -> Result:
    """An entry gate: no run of this cycle is unfinished."""
    return _unless(busy(ctx.project, ctx.item.meta["cycle"]))


def has_functional_capability(ctx: Context) -> Result:
    """A current capability is functional."""
    return _unless(no_functional_capability(ctx.project))


def has_mvp_scope(ctx: Context) -> Result:
    """The document with the MVP scope is there."""
    return _unless(no_scope(ctx.project))


def architect_has_work(ctx: Context) -> Result:
    """The diff is not empty, or feedback is open."""
    return _unless(nothing_to_do(ctx.project))


def stories_are_left_over(ctx: Context) -> Result:
    """A run ended before anyone decided on its stories, and some of them are open."""
    return _unless(nothing_left_over(ctx.project))


def high_risk(ctx: Context) -> Result:
    """An answer in this run rates a risk high."""
    levels = (risk.get("level") for risk in progress.risks(ctx.item))
    return Result.ok() if "high" in levels else Result.fail("no risk is high")


def pivot_taken(ctx: Context) -> Result:
    """A person chose a pivot in this run."""
    return Result.ok() if progress.pivot(ctx.item) else Result.fail("no pivot was chosen")


def pivot_chosen(ctx: Context, *, among: GateName) -> Result:
    """A person chooses one of the options in the answer to another gate, or none."""
    if given := approvals.valid_answers(ctx, ctx.gate):
        return Result.ok(by=f"a person's choice, {given[-1].id}")
    if not (offered := approvals.valid_answers(ctx, among)):
        return Result.later()
    names = [option["name"] for option in offered[-1].answer["options"]]
    prompt = (
        f"A risk is high. Choose a pivot: {'; '.join(map(prose.one_line, names))}; or {KEEP}. "
        "Approving takes the first, rejecting takes none, and `respond --text NAME` takes any."
    )
    schema = {
        "type": "object",
        "additionalProperties": False,
        "required": ["choice"],
        "properties": {
            "choice": {"type": "string", "enum": [*names, KEEP]},
            "reason": {"type": "string"},
        },
    }
    question = requests.Question(
        ctx.gate,
        "choice",
        requests.PERSON,
        prompt,
        schema,
        requests.bound_to_visit(ctx.item),
        {"risks": progress.risks(ctx.item), **offered[-1].answer},
        on_approve={"choice": names[0]},
        on_reject={"choice": KEEP},
    )
    return approvals.ask(ctx, "waits for a person's choice", lambda: question)


def product_approval(ctx: Context, *, read: str, prompt: str) -> Result:
    """A person approves the run. `read` names the document of the run that they decide on."""
    path = ctx.project.relative(progress.document(ctx.project, ctx.item.id, read))
    return approvals.approval(ctx, prompt=f"Read {path}. {prompt}")


def _first(found: Iterable[str]) -> list[str]:
    return list(islice(found, 20))


def pivots_are_distinct(ctx: Context, answer: Json) -> list[str]:
    return _first(repeated([KEEP, *(option["name"] for option in answer["options"])]))


def capabilities_fit(ctx: Context, answer: Json) -> list[str]:
    if progress.pivot(ctx.item) and not answer.get("capabilities"):  # It keeps the earlier list.
        earlier = progress.answers(ctx.item).get(ctx.inputs.get("kind", ""), {})
        answer = answer | {"capabilities": earlier.get("capabilities", [])}
    return _first(capability_faults(chains.load(ctx.project), answer))


def decisions_fit(ctx: Context, answer: Json) -> list[str]:
    return _first(decision_faults(staging.Staged(ctx.item), answer))


def entities_fit(ctx: Context, answer: Json) -> list[str]:
    return _first(entity_faults(staging.Staged(ctx.item), answer))


def stories_fit(ctx: Context, answer: Json) -> list[str]:
    return _first(story_faults(staging.Staged(ctx.item), answer))

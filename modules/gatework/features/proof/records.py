"""An item's latest proof and its explanations, in `evidence/`."""

from collections.abc import Sequence

from gatework.config.project import Project
from gatework.evidence import ledgers, test_names
from gatework.features.proof import trailers
from gatework.features.proof.findings import Proof, ProofFinding
from gatework.running.results import identity
from gatework.support import files, sealed
from gatework.support.sealed import Json
from gatework.work import store
from gatework.work.item import EVIDENCE, Item

PROOF, EXPLANATIONS = f"{EVIDENCE}/proof.json", f"{EVIDENCE}/explanations.json"
_MOST_PROVING_TESTS = 200


def _write(item: Item, name: str, values: Json) -> None:
    """Hold the lock. The item may have been archived while the tests ran."""
    item = store.current(item)
    if item.read_evidence(name) != sealed.parse(text := sealed.render(values), name):
        files.write(item.folder / name, text)


def _base(item: Item) -> str | None:
    began = ledgers.read(item).beginning
    return began.commit if began else None


def _identities(tests: Sequence[str]) -> set[str]:
    return set(map(identity, tests))


def for_commit(project: Project, proof: Proof, base: str | None) -> Proof:
    """The proof with the tests' names as they may be committed or published."""
    tests = [*proof.proven_by, *(test for one in proof.findings for test in one.tests)]
    fit = dict(zip(tests, test_names.for_commit(project, tests, base), strict=True))
    found = [one._replace(tests=[fit[test] for test in one.tests]) for one in proof.findings]
    return proof._replace(findings=found, proven_by=[fit[test] for test in proof.proven_by])


def as_committed(item: Item, proof: Proof) -> Proof:
    return for_commit(item.project, proof, _base(item))


def explanations(item: Item) -> list[Json]:
    """Each has `code`, `tests`, `reason` and `by`. The latest is last."""
    return list((item.read_evidence(EXPLANATIONS) or {}).get("explanations", []))


def explain(item: Item, finding: ProofFinding, reason: str, by: str) -> None:
    tests = test_names.for_commit(item.project, finding.tests, _base(item))
    said = {"code": finding.code, "tests": tests, "reason": reason, "by": by}
    with item.project.lock():
        kept = [
            one
            for one in explanations(item)
            if one["code"] != finding.code or not _identities(one["tests"]) <= _identities(tests)
        ]
        _write(item, EXPLANATIONS, {"explanations": [*kept, said]})


def _covering(finding: ProofFinding, given: Sequence[Json]) -> list[Json]:
    """The entries that between them name all of the finding's tests; none if they do not."""
    tests, chosen = _identities(finding.tests), []
    for one in reversed(given):
        named = _identities(one["tests"])
        if one["code"] == finding.code and (not tests or not tests.isdisjoint(named)):
            chosen.append(one)
            tests -= named
            if not tests:
                return chosen[::-1]
    return []


def with_reasons(proof: Proof, given: Sequence[Json]) -> Proof:
    def reason(finding: ProofFinding) -> str | None:
        return "; ".join(one["reason"] for one in _covering(finding, given)) or None

    return proof._replace(findings=[one._replace(reason=reason(one)) for one in proof.findings])


def _from_commits(project: Project, base: str | None, proof: Proof) -> list[Json]:
    if project.config.settings.prove == "strict" or not any(one.tests for one in proof.findings):
        return []
    given = (
        one.explains(found) for one in trailers.since(project, base) for found in proof.findings
    )
    return list(filter(None, given))


def cleared_by(project: Project, base: str | None, proof: Proof, items: Sequence[Item]) -> Proof:
    """A branch's proof, with the reasons and sign-offs that its commits and items hold."""
    signed = [
        finding
        for item in items
        if item.is_closed
        for finding in (stored(item) or {}).get("findings", [])
        if finding["signed_off"]
    ]
    of_items = (one for item in items for one in explanations(item))
    proof = with_reasons(proof, [*_from_commits(project, base, proof), *of_items])
    found = [one._replace(signed_off=bool(_covering(one, signed))) for one in proof.findings]
    return proof._replace(findings=found)


def save(item: Item, key: str, proof: Proof) -> None:
    short = as_committed(item, proof._replace(proven_by=proof.proven_by[:_MOST_PROVING_TESTS]))
    with item.project.lock():
        _write(item, PROOF, {"key": key} | short.to_json())


def stored(item: Item) -> Json | None:
    """The latest proof, as `prove --json` gives it, with `key`. The code may have moved on."""
    values = item.read_evidence(PROOF)
    if values is None:
        return None
    return values | with_reasons(Proof.from_json(values), explanations(item)).to_json()


def for_closing_record(item: Item) -> dict[str, Json]:
    """The proof and the explanations. Each reason stands only among those."""
    found = {EXPLANATIONS: {"explanations": given}} if (given := explanations(item)) else {}
    if (values := item.read_evidence(PROOF)) is None:
        return found
    findings = [
        {key: value for key, value in one.items() if value and key not in ("reason", "explained")}
        for one in values.get("findings", ())
    ]
    return {PROOF: sealed.without_empty(values | {"findings": findings, "version": None})} | found

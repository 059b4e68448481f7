"""What a proof found, and how that is put into words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from gatework.support import prose
from gatework.support.sealed import Json

BEHAVIOUR_CHANGED = "behaviour-changed"
RUNNER_TAMPERED = "runner-tampered"
TESTS_SILENCED = "tests-silenced"
UNPROVEN = "unproven"
UNTESTED = "untested"
TESTS_LOST = "tests-lost"
INCONCLUSIVE = "inconclusive"
NO_TEST_PROVES_IT = "no test fails on the old code and passes now"
NOTHING_CHANGED = "no code or test was changed; if the work is in earlier commits, give --since REF"
SERIOUS = (BEHAVIOUR_CHANGED, TESTS_SILENCED, RUNNER_TAMPERED)  # they block any work
CODES = (*SERIOUS, UNPROVEN, UNTESTED, TESTS_LOST, INCONCLUSIVE)
EXPLAINED_BY_TRAILER = (BEHAVIOUR_CHANGED, TESTS_SILENCED)

NEXT_STEPS = {
    BEHAVIOUR_CHANGED: "Mend the code. If the change is meant, `explain` it on its item.",
    TESTS_SILENCED: "Put the tests back and mend the code. If they were wrong, `explain` that.",
    UNTESTED: "Add a test that would notice, unless the break is harmless.",
    RUNNER_TAMPERED: "Let the test command fail again, or have a person sign off.",
    UNPROVEN: "Add a test that fails without the change, unless no behaviour was meant to change.",
    TESTS_LOST: "Let them run again, unless they are meant to go.",
    INCONCLUSIVE: "Mend the cause, then run `gatework prove --fresh`.",
}


class Survivor(NamedTuple):
    """A changed line that was broken with no test failing."""

    path: str
    line: int
    change: str

    def __str__(self) -> str:
        return prose.one_line(f"{self.path}:{self.line}: {self.change}")


class Mutation(NamedTuple):
    """What came of breaking the changed lines."""

    survivors: Sequence[Survivor]
    tried: int
    possible: int
    skipped: Mapping[str, str]  # why, by file
    out_of_time: bool

    def findings(self) -> list[ProofFinding]:
        said = f"{prose.count(len(self.survivors), 'changed line')} can be broken"
        found = ProofFinding(UNTESTED, f"{said} with no test failing", lines=self.survivors)
        return [found] if self.survivors else []

    def in_words(self) -> list[str]:
        """How much was tried."""
        said = (
            f"Tried {self.tried} of {prose.count(self.possible, 'way')} to break the changed lines"
        )
        if not self.possible:
            said = "No changed line could be broken"
        said += (
            ", in the time that `mutate_seconds` in gatework.yaml allows."
            if self.out_of_time
            else "."
        )
        causes = {
            why: [p for p in self.skipped if self.skipped[p] == why]
            for why in self.skipped.values()
        }
        skips = (f"Skipped {prose.some(paths, 10)}: {why}." for why, paths in causes.items())
        return [said, *map(prose.one_line, skips)]

    def to_json(self) -> Json:
        """Without the survivors, which are in the finding."""
        skipped = [{"path": path, "reason": why} for path, why in self.skipped.items()]
        counts = {"tried": self.tried, "possible": self.possible}
        return counts | {"skipped": skipped, "out_of_time": self.out_of_time}

    @classmethod
    def from_json(cls, values: Json, lines: Sequence[Json]) -> Mutation:
        skipped = {one["path"]: one["reason"] for one in values["skipped"]}
        survivors = [Survivor(**one) for one in lines]
        return cls(survivors, values["tried"], values["possible"], skipped, values["out_of_time"])


class ProofFinding(NamedTuple):
    code: str
    message: str
    tests: Sequence[str] = ()
    output: Sequence[str] = ()  # the end of a run's output; shown, and never committed
    reason: str | None = None  # the author's claim, from `explain`
    signed_off: bool = False
    lines: Sequence[Survivor] = ()

    @property
    def next_step(self) -> str:
        return NEXT_STEPS[self.code]

    def needs_person(self, *, strict: bool) -> bool:
        return strict or self.code == RUNNER_TAMPERED

    def is_cleared(self, *, strict: bool) -> bool:
        explained = self.reason is not None and not self.needs_person(strict=strict)
        return self.signed_off or explained

    def is_serious(self, *, bug: bool) -> bool:
        return self.code in SERIOUS or (bug and self.code == UNPROVEN)

    def blocks(self, *, strict: bool, bug: bool = False) -> bool:
        """Whether it stops an agent's work from closing."""
        return self.is_serious(bug=bug) and not self.is_cleared(strict=strict)

    def to_json(self) -> Json:
        return {
            "code": self.code,
            "tests": list(self.tests),
            "message": self.message,
            "explained": self.reason is not None,
            "reason": self.reason,
            "signed_off": self.signed_off,
        } | ({"lines": [one._asdict() for one in self.lines]} if self.lines else {})

    def places(self, most: int = 5) -> str:
        return prose.some([prose.one_line(f"{one.path}:{one.line}") for one in self.lines], most)

    def line(self, most: int = 5) -> str:
        named = self.places(most) if self.lines else named_tests(self.tests, most)
        return ": ".join(filter(None, [self.code, prose.one_line(self.message), named]))

    def clearances(self) -> Iterator[str]:
        if self.reason is not None:
            yield f"the author's reason for {self.code}: {prose.one_line(self.reason)}"
        if self.signed_off:
            yield f"a person signed off {self.code}"


class Proof(NamedTuple):
    findings: Sequence[ProofFinding] = ()
    proven_by: Sequence[str] = ()
    mutation: Mutation | None = None

    def with_mutation(self, mutation: Mutation | None) -> Proof:
        found = [*self.findings, *(mutation.findings() if mutation else ())]
        return Proof(in_order(found), self.proven_by, mutation)

    @property
    def untested(self) -> ProofFinding | None:
        return next((one for one in self.findings if one.code == UNTESTED), None)

    @property
    def how_much_was_tried(self) -> list[str]:
        return self.mutation.in_words() if self.mutation else []

    @property
    def how_proven(self) -> str:
        """The words before the tests that prove it."""
        return "proven in part by" if self.untested else "proven by"

    @property
    def is_inconclusive(self) -> bool:
        return any(finding.code == INCONCLUSIVE for finding in self.findings)

    @property
    def has_no_working_copy(self) -> bool:
        """As against one in which just some named tests fail."""
        return any(one.code == INCONCLUSIVE and not one.tests for one in self.findings)

    @property
    def is_only_inconclusive(self) -> bool:
        return not self.proven_by and {one.code for one in self.findings} == {INCONCLUSIVE}

    def to_json(self) -> Json:
        findings = [finding.to_json() for finding in self.findings]
        tried = {"mutation": self.mutation.to_json()} if self.mutation else {}
        return {"findings": findings, "proven_by": list(self.proven_by), **tried}

    @classmethod
    def from_json(cls, values: Json) -> Proof:
        """A key that is absent is empty, as in a closing record."""
        stored = values.get("findings", ())
        findings = [
            ProofFinding(
                one["code"],
                one["message"],
                one.get("tests", []),
                reason=one.get("reason"),
                signed_off=one.get("signed_off", False),
                lines=[Survivor(**line) for line in one.get("lines", ())],
            )
            for one in stored
        ]
        lines = [line for one in stored for line in one.get("lines", ())]
        mutation = Mutation.from_json(values["mutation"], lines) if "mutation" in values else None
        return cls(findings, values.get("proven_by", []), mutation)


def in_order(findings: Iterable[ProofFinding]) -> list[ProofFinding]:
    """The most serious first."""
    return sorted(findings, key=lambda one: CODES.index(one.code))


def as_one(proofs: Sequence[Proof]) -> Proof:
    """Those of several test commands. One test that proves the change is enough."""
    proven_by = [test for proof in proofs for test in proof.proven_by]
    alike: dict[tuple[str, bool], ProofFinding] = {}
    for one in (finding for proof in proofs for finding in proof.findings):
        if earlier := alike.get(kind := (one.code, bool(one.tests))):
            message = "; ".join(dict.fromkeys([earlier.message, one.message]))
            alike[kind] = one._replace(message=message, tests=[*earlier.tests, *one.tests])
        elif not (proven_by and kind == (UNPROVEN, False)):
            alike[kind] = one
    return Proof(in_order(alike.values()), proven_by)


def inconclusive(cause: str) -> Proof:
    return Proof([ProofFinding(INCONCLUSIVE, cause)])


def named_tests(tests: Sequence[str], most: int = 5) -> str:
    return prose.some([prose.clip(prose.one_line(test), 160) for test in tests], most)

"""What a proof found, and how that is put into words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gatework.support import prose
from gatework.support.sealed import Json

BEHAVIOUR_CHANGED = "behaviour-changed"
RUNNER_TAMPERED = "runner-tampered"
UNPROVEN = "unproven"
TESTS_LOST = "tests-lost"
INCONCLUSIVE = "inconclusive"
NO_TEST_PROVES_IT = "no test fails on the old code and passes now"
CODES = (BEHAVIOUR_CHANGED, RUNNER_TAMPERED, UNPROVEN, TESTS_LOST, INCONCLUSIVE)

NEXT_STEPS = {
    BEHAVIOUR_CHANGED: "Mend the code. If the change is meant, `explain` it on its item.",
    RUNNER_TAMPERED: "Let the test command fail again, or have a person sign off.",
    UNPROVEN: "Add a test that fails without the change, unless no behaviour was meant to change.",
    TESTS_LOST: "Let them run again, unless they are meant to go.",
    INCONCLUSIVE: "Mend the cause, then run `gatework prove --fresh`.",
}


class ProofFinding(NamedTuple):
    code: str
    message: str
    tests: Sequence[str] = ()
    output: Sequence[str] = ()  # the end of a run's output; shown, and never committed
    reason: str | None = None  # the author's claim, from `explain`
    signed_off: bool = False

    @property
    def names_silenced_tests(self) -> bool:
        """Tests that were failing, and stopped only because tests were changed."""
        return self.code == UNPROVEN and bool(self.tests)

    @property
    def next_step(self) -> str:
        if self.names_silenced_tests:
            return "Mend the code, unless those tests were wrong."
        return NEXT_STEPS[self.code]

    def needs_person(self, *, strict: bool) -> bool:
        return strict or self.code == RUNNER_TAMPERED

    def is_cleared(self, *, strict: bool) -> bool:
        explained = self.reason is not None and not self.needs_person(strict=strict)
        return self.signed_off or explained

    def blocks(self, *, strict: bool, bug: bool = False) -> bool:
        """Whether it stops an agent's work from closing."""
        serious = self.code in (BEHAVIOUR_CHANGED, RUNNER_TAMPERED)
        serious = serious or (bug and self.code == UNPROVEN)
        return serious and not self.is_cleared(strict=strict)

    def to_json(self) -> Json:
        return {
            "code": self.code,
            "tests": list(self.tests),
            "message": self.message,
            "explained": self.reason is not None,
            "reason": self.reason,
            "signed_off": self.signed_off,
        }

    def line(self, most: int = 5) -> str:
        named = f": {named_tests(self.tests, most)}" if self.tests else ""
        return f"{self.code}: {prose.one_line(self.message)}{named}"

    def clearances(self) -> Iterator[str]:
        if self.reason is not None:
            yield f"the author's reason for {self.code}: {prose.one_line(self.reason)}"
        if self.signed_off:
            yield f"a person signed off {self.code}"


class Proof(NamedTuple):
    findings: Sequence[ProofFinding] = ()
    proven_by: Sequence[str] = ()

    @property
    def is_inconclusive(self) -> bool:
        return any(finding.code == INCONCLUSIVE for finding in self.findings)

    @property
    def is_only_inconclusive(self) -> bool:
        return not self.proven_by and {one.code for one in self.findings} == {INCONCLUSIVE}

    def to_json(self) -> Json:
        findings = [finding.to_json() for finding in self.findings]
        return {"findings": findings, "proven_by": list(self.proven_by)}

    @classmethod
    def from_json(cls, values: Json) -> Proof:
        findings = [
            ProofFinding(
                one["code"], one["message"], one["tests"], (), one["reason"], one["signed_off"]
            )
            for one in values["findings"]
        ]
        return cls(findings, values["proven_by"])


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
    return Proof(sorted(alike.values(), key=lambda one: CODES.index(one.code)), proven_by)


def inconclusive(cause: str) -> Proof:
    return Proof([ProofFinding(INCONCLUSIVE, cause)])


def named_tests(tests: Sequence[str], most: int = 5) -> str:
    return prose.some([prose.clip(prose.one_line(test), 160) for test in tests], most)

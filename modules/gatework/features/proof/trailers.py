"""Reasons in commit messages, for work with no item: `Explain: CODE TEST[,TEST…]: REASON`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gatework.config.project import Project
from gatework.evidence import test_names
from gatework.features.proof.findings import EXPLAINED_BY_TRAILER, ProofFinding
from gatework.git.command import Git
from gatework.running.results import CUT_NAME, file_of, identity, without_parameters
from gatework.support import prose
from gatework.support.sealed import Json

# Anywhere in a message, since a squash or a later trailer leaves it outside the last paragraph.
# It goes on to the end of its paragraph, or to the next trailer.
_LINE = r"(?im)^[ \t]*Explain:[ \t]*(\S.*(?:\n(?![ \t]*[\w-]+: )[ \t]*\S.*)*)"
_END_OF_THE_TESTS = r"(?<!:):\s"
_PLACEHOLDER = "WHY"
_MOST_COLONS, _MOST_NAMES = 200, 5


class Trailer(NamedTuple):
    commit: str
    text: str  # after the key, on one line

    def explains(self, finding: ProofFinding) -> Json | None:
        """As `explain` would have stored it. A test's name may itself hold a colon or a comma."""
        code, _, rest = self.text.partition(" ")
        if code.lower() != finding.code or finding.code not in EXPLAINED_BY_TRAILER:
            return None
        best: Json | None = None
        for end in list(re.finditer(_END_OF_THE_TESTS, rest))[:_MOST_COLONS]:
            tests = _named(rest[: end.start()], finding.tests)
            reason = rest[end.end() :]
            if len(tests) > len(best["tests"] if best else ()) and reason != _PLACEHOLDER:
                best = {"code": finding.code, "tests": tests, "reason": reason}
        return best

    def fault(self, finding: ProofFinding) -> str:
        """Why it does not explain that finding."""
        code, _, rest = self.text.partition(" ")
        if code.lower() != finding.code:
            return f"does not begin with {finding.code}"
        tests = re.split(_END_OF_THE_TESTS, f"{rest} ", maxsplit=1)[0]
        return "gives no reason" if _named(tests, finding.tests) else "names none of these tests"


def _listed(text: str) -> str:
    return "," + re.sub(r"\s*,\s*", ",", " ".join(text.replace("`", "").split())) + ","


def _spellings(test: str) -> Iterator[str]:
    """Its file, its whole name or the end of that, and the same without its parameters."""
    yield file_of(test)
    for name in (test, without_parameters(test)):
        parts = name.split("::")
        yield from ("::".join(parts[start:]) for start in range(len(parts)))


def _named(text: str, tests: Iterable[str]) -> list[str]:
    listed = _listed(text)
    hashes = {identity(name) for name in listed.split(",") if re.search(CUT_NAME, name)}
    return [
        test
        for test in tests
        if identity(test) in hashes or any(_listed(one) in listed for one in _spellings(test))
    ]


def since(project: Project, base: str | None) -> list[Trailer]:
    """Those of the commits after `base`, the latest last."""
    span = f"{base}..HEAD" if base else "HEAD"
    options = ("--reverse", "-z", "--format=%h %B", "--regexp-ignore-case", "--grep=explain:")
    found: list[Trailer] = []
    for record in (Git(project.root).ask("log", *options, span, "--") or "").split("\0"):
        commit, _, message = record.replace("\r\n", "\n").partition(" ")
        found += (Trailer(commit, " ".join(one[1].split())) for one in re.finditer(_LINE, message))
    return found


def advice(
    project: Project, base: str | None, finding: ProofFinding, others: Sequence[ProofFinding]
) -> list[str]:
    """The trailer that would explain it, and any that was written and explains nothing."""
    written, tests = since(project, base), set(finding.tests)
    for trailer in written:
        tests -= set((trailer.explains(finding) or {}).get("tests", ()))
    functions = dict.fromkeys(map(without_parameters, sorted(tests)))
    if len(functions) > _MOST_NAMES:
        functions = dict.fromkeys(map(file_of, functions))
    names = ",".join(map(prose.one_line, test_names.for_commit(project, functions, base)))
    idle = (one for one in written if not any(map(one.explains, others)))
    return [
        "With no item, give the reason in a commit message:",
        f"  Explain: {finding.code} {names}: {_PLACEHOLDER}",
        *(
            f"The one in {one.commit} {one.fault(finding)}: "
            + prose.clip(prose.one_line(one.text), 120)
            for one in idle
        ),
    ]

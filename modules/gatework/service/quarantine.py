"""The quarantine: failing tests that a person has accepted. The list is in gatework.yaml."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from gatework.checks.context import Busy
from gatework.config.project import Project
from gatework.evidence import gate_config, ledgers, session_rules, test_names
from gatework.git import tree
from gatework.running import result_store
from gatework.running.results import (
    FLAKY,
    KNOWN,
    NEW,
    RunResult,
    identity,
    name_of,
    without_parameters,
)
from gatework.running.runners.interface import FAILED, QUARANTINED
from gatework.running.suites import can_leave_out
from gatework.service import change_checks
from gatework.service.opening import open_at
from gatework.support import files, prose, yaml_write
from gatework.support.errors import GateworkError, Refused, did_you_mean
from gatework.work.sessions import Caller


class Edited(NamedTuple):
    tests: list[str]  # that were added or removed, as the list has them
    listed: list[str]  # the whole list now
    file: str
    notes: Sequence[str] = ()


def _require_person(caller: Caller) -> None:
    if caller.is_agent:
        fix = "Tell the user which tests fail. They can run it in their own terminal."
        raise Refused("person-only", "Only a person may quarantine a test.", fix)


def _answers_to(test: str, given: str) -> bool:
    """A test goes by its whole name, or by any end of that, with or without its parameters."""
    forms = (test, without_parameters(test))
    return any(form == given or form.endswith((f"::{given}", f"/{given}")) for form in forms)


def _named(given: str, among: Collection[str], failing: Collection[str]) -> list[str]:
    """A parametrised test's name stands for the cases that fail."""
    given = given.strip().removeprefix("./")
    found = [test for test in among if identity(test) == identity(given)]
    found = found or sorted(test for test in among if _answers_to(test, given))
    if len(set(map(without_parameters, found))) > 1:
        message = f"'{given[:200]}' could be {prose.some(found, 3)}."
        raise GateworkError("ambiguous-test", message, "Give its whole name.")
    if not found:
        message = f"No test is called '{given[:200]}'{did_you_mean(given, failing) or '.'}"
        raise GateworkError("unknown-test", message, "gatework check")
    return [test for test in found if test in failing] or found


def _runs(project: Project, caller: Caller, busy: Busy) -> list[RunResult]:
    report = change_checks.check_tests(project, caller, busy)
    runs = report.runs
    if not any(run.tests for run in runs):
        why = next((f" {line.found.summary}." for line in report.lines if line.found.summary), "")
        fix = "gatework can leave a test out only for a runner that it knows."
        raise Refused("no-tests", f"No run has named its tests.{why}", fix)
    return runs


def _save(project: Project, added: Sequence[str], removed: Sequence[str]) -> list[str]:
    """Nothing that the list's change brings about needs a sign-off, or waits for a new session."""
    with project.lock():
        before, label = open_at(project.root), _file(project)
        listed = sorted({*before.config.settings.quarantine, *added} - set(removed))
        path, was = project.root / label, gate_config.fingerprints(before)
        text = files.read_text(path, label) if path.exists() else "version: 1\n"
        files.write(
            path, yaml_write.with_keys(text, {"quarantine": yaml_write.Rows(listed)}, label)
        )
        after = open_at(project.root)
        ledgers.follow_gate_config(after, was, gate_config.fingerprints(after))
        session_rules.follow_quarantine(before, after, added, removed)
    return listed


def _file(project: Project) -> str:
    if project.config_folder is None:
        raise GateworkError("no-config", "This project has no gatework.yaml.", "gatework init")
    return f"{project.config_folder}/gatework.yaml"


def add(project: Project, caller: Caller, given: Sequence[str], busy: Busy) -> Edited:
    _require_person(caller)
    file, listed = _file(project), list(project.config.settings.quarantine)
    # What the person was last told stands: an item or a session may have another base.
    earlier = result_store.failures_on(project, tree.read(project))
    runs = _runs(project, caller, busy)
    kinds = {test: kind for run in runs for test, kind in run.kinds.items() if kind != FLAKY}
    for run in earlier:
        told = (NEW, KNOWN) if run.base else (NEW,)  # A session's base may hold unfinished work.
        kinds |= {test: run.kinds[test] for test in kinds if run.kinds.get(test) in told}
    cases = {test: run.case(test) for run in runs for test in run.tests}
    failing = {test for run in runs for test in (*run.having(FAILED, QUARANTINED), *run.kinds)}
    chosen = {test for name in given for test in _named(name, cases, failing)}
    notes = []
    if not given:
        chosen = {test for test, kind in kinds.items() if kind == KNOWN}
        if new := kinds.keys() - chosen:
            names = prose.some(sorted(set(map(name_of, new))), 3)
            notes = [f"Left out, since the change broke them: {len(new)} ({names})"]
            notes.append("A change includes unpushed commits, and an item's or a session's work.")
            notes.append("To accept one anyway, name it.")
    if unable := sorted(test for test in chosen if not can_leave_out(cases[test])):
        message = f"gatework cannot have the runner leave out {prose.some(unable, 3)}."
        raise Refused("cannot-leave-out", message, "Mend it, or skip it in the runner's own way.")
    # An agent may have put one on the list already. A session counts it only once a person has.
    known, meant = set(map(identity, listed)), set(map(identity, chosen))
    accepted = [test for test in listed if identity(test) in meant]
    fresh = test_names.for_commit(project, sorted(t for t in chosen if identity(t) not in known))
    if fresh or accepted:
        listed = _save(project, [*fresh, *accepted], [])
    return Edited(fresh, listed, file, notes)


def remove(project: Project, caller: Caller, given: Sequence[str], busy: Busy) -> Edited:
    _require_person(caller)
    file, listed = _file(project), list(project.config.settings.quarantine)
    chosen = {test for name in given for test in _named(name, listed, listed)}
    if listed and not given:
        passing = {identity(test) for run in _runs(project, caller, busy) for test in run.recovered}
        chosen = {test for test in listed if identity(test) in passing}
    return Edited(sorted(chosen), _save(project, [], sorted(chosen)) if chosen else listed, file)

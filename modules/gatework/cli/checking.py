"""Trying the gates, and accepting failing tests."""

import shlex
from collections.abc import Iterator

import click

from gatework.checks.command_results import QUARANTINE
from gatework.checks.commands import NO_TEST_COMMAND
from gatework.checks.result import FAIL, PASS, PENDING
from gatework.cli import annotations, common, output
from gatework.cli.output import Output
from gatework.config.model import CHECKS_PASS
from gatework.config.project import Project
from gatework.engine.gates import GateReport, Line
from gatework.evidence import session_rules
from gatework.running.results import KINDS, KNOWN, NEW
from gatework.service import answers, change_checks, checking, quarantine, wording
from gatework.service.opening import open_project
from gatework.support import prose
from gatework.work import sessions

_MOST_LISTED = 50


def _annotations(project: Project, line: Line) -> Iterator[str]:
    """On each line that the failure names, or else on none."""
    found, run = line.found, line.found.ran.result if line.found.ran else None
    places = list(run.places) if run and run.has_unnamed_failure else []
    for test, (path, number, why) in run.reasons.items() if run else ():
        if run and (kind := run.kinds.get(test)) in (NEW, KNOWN):
            places.append((path, number, f"{test} ({kind}): {why}"))
    severity = "error" if line.blocking and found.result == FAIL else "warning"
    for path, number, why in places or [("", 0, "\n".join([found.summary, *found.details]))]:
        yield annotations.annotation(project, severity, line.name, why, path, number)


def _headline(gate: str, report: GateReport) -> str:
    lines = (line for line in report.lines if line.name != change_checks.EDITED_GATES)
    if report.result == PASS and all(line.found.summary == NO_TEST_COMMAND for line in lines):
        return "Nothing was checked."
    verdict = {PASS: "pass", FAIL: "fail", PENDING: "have no result yet"}[report.result]
    said = f"The checks {verdict}." if gate == CHECKS_PASS else checking.verdict(gate, report)
    return f"{said} {report.message}".rstrip()


def _of_change(gate: str, since: str | None, github: bool) -> Output:
    project = open_project()
    caller = sessions.caller(project)
    report = change_checks.check(project, caller, gate, since, output.busy)
    lines = wording.report_lines(report)
    if caller.session and session_rules.were_edited(project, caller.session):
        lines.append(session_rules.HELD)
    if any(line.found.could_not_start for line in report.lines):
        lines.append(
            "Install what is missing, or correct the command in gates.yaml or with "
            "`gatework init --test-command CMD`."
        )
    if github or annotations.is_in_actions():
        failing = (ln for ln in report.lines if ln.found.result == FAIL or ln.found.warns)
        lines = annotations.as_text(lines)
        lines += (text for line in failing for text in _annotations(project, line))
    following = None
    if any(line.found.running for line in report.lines):
        words = ["gatework", "check", *(["--gate", gate] if gate != CHECKS_PASS else [])]
        following = shlex.join([*words, *(["--since", since] if since else [])])
    elif report.has_only_known_failures and report.failing[0].found.next:
        following = QUARANTINE
    values = {"id": None, "gate": gate} | report.to_json()
    values["failures"] = {kind: report.tests_of_kind(kind) for kind in KINDS}
    exit_code = checking.EXIT_CODES[report.result]
    return Output(values, [_headline(gate, report), *lines], following, exit_code)


@common.command("check")
@click.argument("name", metavar="[ID]", required=False, shell_complete=common.open_ids)
@click.option(
    "--gate",
    metavar="NAME",
    shell_complete=common.completing(lambda project: list(project.config.gates)),
    help=f"In place of {CHECKS_PASS}, or with an ID of {checking.DEFAULT_GATE}.",
)
@click.option("--since", metavar="GIT_REF", help="With no ID: the change is all since GIT_REF.")
@click.option(
    "--github", is_flag=True, help="Annotate failing lines, as it does in GitHub Actions."
)
def check(name: str | None, gate: str | None, since: str | None, github: bool) -> Output:
    """Run the project's checks on a change, or a gate on an item.

    It changes no item, and takes no stored result. With no ID, the change is this branch with
    what is not committed, or in an agent's session what Stop would check.
    """
    if name is None:
        return _of_change(gate or CHECKS_PASS, since, github)
    if since is not None or github:
        raise click.UsageError("--since and --github take no ID.", click.get_current_context())
    item, caller = common.find_work(name)
    checked = checking.check(item, gate or checking.DEFAULT_GATE, caller, output.busy)
    lines = [checked.headline, *wording.report_lines(checked.report)]
    following = answers.left_to_driver(item, caller) or checked.next
    return Output(checked.to_json(), lines, following, checking.EXIT_CODES[checked.report.result])


@common.command("quarantine")
@click.argument("tests", metavar="[TEST]...", nargs=-1)
@click.option("--remove", is_flag=True, help="Take tests off the list; with none, those that pass.")
def quarantine_tests(tests: tuple[str, ...], remove: bool) -> Output:
    """Accept failing tests, so that they hold up no work. For people only.

    With none named, it takes those that fail without the present change too. They still run, and
    are named once they pass.
    """
    project = open_project()
    edit = quarantine.remove if remove else quarantine.add
    done = edit(project, sessions.caller(project), tests, output.busy)
    count = prose.count(len(done.tests), "test")
    lines = [f"Took {count} off the quarantine:" if remove else f"Quarantined {count}:"]
    lines += (f"  {prose.one_line(test)}" for test in done.tests[:_MOST_LISTED])
    if len(done.tests) > _MOST_LISTED:
        lines.append(f"  and {len(done.tests) - _MOST_LISTED} more")
    lines.append(f"Commit {done.file}.")
    if not done.tests:
        lines = ["No quarantined test passes." if remove else "There is nothing to quarantine."]
    values = {"removed" if remove else "added": done.tests, "quarantine": done.listed}
    return Output(values, [*lines, *done.notes])

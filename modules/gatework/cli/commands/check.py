"""`gatework check`."""

from __future__ import annotations

import click

from gatework.checks import Mode
from gatework.checks.result import FAIL, PASS
from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.engine import gates, wording
from gatework.engine.step import next_command


@common.command("check")
@common.item_id
@click.option(
    "--gate",
    default="objective_complete",
    metavar="NAME",
    show_default=True,
    shell_complete=common.completing(lambda project: list(project.config.gates)),
    help="The gate to evaluate.",
)
def main(name: str, gate: str) -> Output:
    """Evaluate a gate on an item, and change nothing."""
    item, caller = common.find(name)
    ctx = gates.context(item, caller, Mode.CHECK)
    ctx.busy = output.busy
    report = gates.evaluate(ctx, [gate])
    verb, code = {PASS: ("passes", 0), FAIL: ("fails", 1)}.get(report.result, ("is pending", 3))
    lines = [f"{item.id}: {gate} {verb}. {report.message}".rstrip(), *wording.report_lines(report)]
    following = f"gatework show {item.id}" if report.result == FAIL else next_command(ctx)
    return Output({"id": item.id, "gate": gate} | report.to_json(), lines, following, code)

"""`gatework doctor`."""

from __future__ import annotations

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.support import prose


@common.command("doctor")
def main() -> Output:
    """Check the install, and run each hook for real.

    Gives a fix for each finding. It changes nothing.
    """
    from gatework.install import health, lifecycle

    root = lifecycle.root_here()
    with output.busy("the hooks"):
        results = health.examine(root)
    findings = [finding for result in results for finding in result.findings]
    count = prose.count(len(findings), "finding")
    lines = [f"gatework has {count} in {root}:" if findings else f"gatework is sound in {root}."]
    for result in results:
        lines += (f"  ! {result.name:<8}  {note}" for note in result.notes)
        if not result.findings and not result.notes:
            lines.append(f"  ✓ {result.name:<8}  {result.summary}")
        for finding in result.findings:
            lines.append(f"  ✗ {result.name:<8}  {prose.one_line(finding.message)}")
            lines.append(f"{'':14}Fix: {finding.fix}")
    notes = [health.UNSEEN] * health.is_unseen(root)
    lines += (f"  ! session   {note}" for note in notes)
    notes += (note for result in results for note in result.notes)
    values = {"findings": [{"id": None} | f._asdict() for f in findings], "notes": notes}
    then = next((f.fix for f in findings if f.fix.startswith("gatework ")), None)
    return Output(values, lines, then, exit_code=int(bool(findings)), error="findings")

"""`gatework graph`."""

from __future__ import annotations

import click

from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.engine.opening import open_project
from gatework.work import index, views


@common.command("graph")
@click.argument("cycle", required=False, shell_complete=common.cycle_names)
@click.option("--items", is_flag=True, help="What blocks each open item.")
@click.option("--all", "everything", is_flag=True, help="What blocks each item, closed ones too.")
@click.option("--product", is_flag=True, help="Capability → decision → story.")
def main(cycle: str | None, items: bool, everything: bool, product: bool) -> Output:
    """Print a Mermaid diagram of cycles, items or the product.

    By default, the routes between the cycles in the config; with CYCLE, its phases and gates.
    """
    from gatework.board import graph

    if (cycle is not None) + (items or everything) + product > 1:
        message = "Give only one of CYCLE, --items and --product."
        raise click.UsageError(message, click.get_current_context())
    project, problems = open_project(), []
    if product:
        from gatework.board import trace
        from gatework.product import chains, stories

        known = chains.load(project)
        chart = trace.chart(known, stories.load(project))
        problems = list(known.problems)
    elif items or everything:
        rows = index.items(project, output.progress)
        chart = graph.dependencies(views.select(rows, everything=everything), rows)
        problems = [row.problem for row in rows if row.is_broken and row.problem]
    elif cycle is None:
        chart = graph.cycles(project.config)
    else:
        chart = graph.phases(project.config.cycle(cycle))
    if not chart:
        chart.node("", "No capabilities yet" if product else "No item waits for another")
    for problem in problems:  # Standard output stays a diagram.
        output.warn(f"! {problem}")
    values = {"mermaid": str(chart), "problems": [problem._asdict() for problem in problems]}
    return Output(values, str(chart).splitlines())

"""Setting gatework up, checking it, and taking it out."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import click
from click.shell_completion import get_completion_class

import gatework
from gatework import agents
from gatework.cli import common, output
from gatework.cli.output import Output
from gatework.config import registry, shipped, validation
from gatework.engine.plugins import discover
from gatework.service.opening import open_at, root_of
from gatework.support import layout, prose
from gatework.support.errors import missing_extra


def _agent_option(what: str) -> Callable[[Callable[..., Output]], Callable[..., Output]]:
    names = click.Choice(agents.NAMES, case_sensitive=False)
    return click.option("--agent", "names", type=names, multiple=True, help=f"{what} Repeatable.")


@common.command("init")
@_agent_option("Set this agent up; the default is claude.")
@click.option("--agents-md", is_flag=True, help="Tell any other agent of gatework, in AGENTS.md.")
@click.option("--install-from", metavar="URL", help="What a cloud session installs, or `none`.")
@click.option("--test-command", metavar="CMD", help="What runs the project's tests.")
@click.option("--find-checks", is_flag=True, help="Look for tests and linters again, as at first.")
@click.option("--no-hooks", is_flag=True, help="Leave the agents' settings as they are.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
def init(
    names: tuple[str, ...],
    agents_md: bool,
    install_from: str | None,
    test_command: str | None,
    find_checks: bool,
    no_hooks: bool,
    dry_run: bool,
) -> Output:
    """Set gatework up in this project.

    Adds the config, skills, hooks, a just recipe and a merge driver, and keeps what is yours.
    The first time, it finds the project's tests, linters and type checkers, and tries the last two.
    Run it again in a new clone, or after a change to hook-handlers.yaml.
    """
    from gatework.install import installer, publishing, report

    if test_command is not None and not test_command.strip():
        raise click.BadParameter("it is empty.", param_hint="--test-command")
    root = installer.root_here()
    plan, project, outdated = installer.init(
        root,
        hooks=not no_hooks,
        test_command=test_command,
        names=names,
        agents_file=agents_md,
        install_from=install_from,
        find_checks=find_checks,
        trying=None if dry_run else output.busy,
    )
    plan.notes += report.advice(project, plan.manifest, hooks=not no_hooks)
    plan.notes += report.governed(plan.manifest) + report.first_steps(plan.manifest)
    plan.notes += report.ungoverned(plan)
    if not plan.installed:
        plan.notes += publishing.advice(root, project.relative(project.work))
    if plan.changes()["created"] and not dry_run:
        plan.notes.append("Commit these files.")
    then = "gatework check"
    if outdated:
        plan.notes.append(f"Another version of gatework installed {prose.some(outdated)}.")
        then = "gatework upgrade"
    done, nothing = f"gatework is set up in {root}:", f"gatework is already set up in {root}."
    values = report.values(plan, dry_run=dry_run) | {"config": project.config_folder}
    lines = report.lines(plan, done, nothing, dry_run=dry_run)
    if not dry_run:
        plan.apply()
        shipped.lay_out_schemas(root)
    return Output(values, lines, None if dry_run else then)


@common.command("upgrade")
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
def upgrade(dry_run: bool) -> Output:
    """Bring the project's files up to this version.

    Replaces the files that nobody edited, or removes them where the package's own apply. It keeps
    the others, and says which.
    """
    from gatework.install import installer, report

    (plan, project, _), version = installer.upgrade(installer.root_here()), gatework.__version__
    off = report.switched_off(project.config, str(project.config_folder), plan.manifest)
    plan.notes += (f"Off: {line}" for line in off)
    if any(agent.settings_file in plan.texts for agent in plan.manifest.clients):
        plan.notes += report.first_steps(plan.manifest)
    if plan.kept:
        plan.notes.append(f"To compare, this version's files are in {shipped.ROOT}")
    for bring_up_to_date in [] if dry_run else registry.extensions("upgrade"):
        plan.notes += bring_up_to_date(project)
    done, nothing = f"Upgraded to gatework {version}:", f"Up to date with gatework {version}."
    values = report.values(plan, dry_run=dry_run)
    lines = report.lines(plan, done, nothing, dry_run=dry_run)
    if not dry_run:
        installer.apply_upgrade(plan)
        shipped.lay_out_schemas(plan.root)
    return Output(values, lines, None if dry_run else "gatework doctor")


@common.command("uninstall")
@_agent_option("Remove only what this agent needs.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
def uninstall(names: tuple[str, ...], dry_run: bool) -> Output:
    """Remove what `init` added. Work items stay.

    So does every file that someone edited, and it says which.
    """
    import shutil

    from gatework.install import installer, report

    root, nothing = installer.root_here(), "There is nothing to remove."
    if names:
        plan, done = installer.uninstall_agents(root, names), f"Removed for {', '.join(names)}:"
    else:
        plan, done = installer.uninstall(root), "gatework is removed; work items stay:"
    values = report.values(plan, dry_run=dry_run)
    lines = report.lines(plan, done, nothing, dry_run=dry_run)
    if not dry_run:
        plan.apply()
    if not dry_run and not names:
        shutil.rmtree(plan.root / layout.STATE, ignore_errors=True)  # Caches and session state.
    return Output(values, lines)


@common.command("doctor")
def doctor() -> Output:
    """Check the install, and run each hook for real.

    Gives a fix for each finding. It changes nothing.
    """
    from gatework.install import health, installer

    root = installer.root_here()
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
    notes = [health.UNSEEN] if health.is_unseen(root) else []
    lines += (f"  ! session   {note}" for note in notes)
    notes += (note for result in results for note in result.notes)
    values = {"findings": [{"id": None} | f._asdict() for f in findings], "notes": notes}
    then = next((f.fix for f in findings if f.fix.startswith("gatework ")), None)
    return Output(values, lines, then, exit_code=int(bool(findings)), error="findings")


@common.command("check")
def check_config() -> Output:
    """Report every problem in the config and the skills, with file and line."""
    from gatework.service import config_warnings

    root = root_of()
    config, problems = validation.validate(
        root, layout.config_folder(str(root)), discover(), strict=True
    )
    problems += validation.skill_problems(root, agents.instruction_files())
    values = {"problems": [problem._asdict() for problem in problems]}
    if problems:
        lines = [f"The config has {prose.count(len(problems), 'problem')}:", *map(str, problems)]
        return Output(values, lines, exit_code=2, error="bad-config")
    counts = f"{prose.count(len(config.cycles), 'cycle')}, {prose.count(len(config.gates), 'gate')}"
    warnings = list(config_warnings.of(open_at(root)))
    lines = [f"The config is sound: {counts}.", *(f"Warning: {text}" for text in warnings)]
    return Output(values | {"warnings": warnings}, lines)


@common.command("copy")
@click.argument("name", required=False)
def copy_config(name: str | None) -> Output:
    """Put a shipped workflow, template or schema into the project, to edit.

    With no NAME, list them. `upgrade` removes a copy that nobody has edited.
    """
    from gatework.install import installer, on_request, report

    if name is None:
        shown = ["These apply from the package, until one is copied:"]
        shown += (f"  {one}" for one in on_request.names())
        return Output({"names": on_request.names()}, shown, "gatework config copy NAME")
    plan = installer.copy_config(installer.root_here(), name)
    values = report.values(plan, dry_run=False)
    lines = report.lines(plan, "Copied, for you to edit:", "Nothing was copied.", dry_run=False)
    plan.apply()
    return Output(values, lines, "gatework config check")


config_group = click.Group(
    "config", [check_config, copy_config], help="Check the YAML files, or copy a shipped one."
)


@common.command("demo")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
def play_demo(folder: Path | None) -> Output:
    """Show a refusal, the fix and the close.

    Runs real commands in a new git project: in DIR, which must be empty, or in a temporary folder.
    """
    from gatework.install.demo import Demo, scratch_folder

    demo = Demo(scratch_folder(folder))
    with output.busy("the demo"):
        demo.play()
    return Output({"path": str(demo.root), "steps": demo.steps}, demo.lines, "gatework init")


@common.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> Output:
    """Print the script for shell completion.

    \b
    eval "$(gatework completion bash)"
    """
    root, completion = click.get_current_context().find_root(), get_completion_class(shell)
    assert completion
    script = completion(root.command, {}, "gatework", "_GATEWORK_COMPLETE").source()
    return Output({"script": script}, [script])


@common.command("mcp")
def serve_mcp() -> Output:
    """Serve gatework's tools to an agent, by MCP over stdio.

    The agent's client starts this in the project, and speaks to it on standard input.

    \b
    claude mcp add --scope project gatework -- gatework mcp
    """
    if not (find_spec("mcp") and find_spec("mcp_types")):  # The second came with version 2.
        raise missing_extra("mcp")
    from gatework.mcp.server import serve

    serve()
    raise click.exceptions.Exit  # Standard output is the protocol's: print nothing more on it.

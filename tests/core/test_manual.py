"""The manual matches the program: its commands, flags, diagram and links."""

import re

import click
import pytest

from gatework.cli.root import root
from harness.outside import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def commands(group=root, words=()):
    ctx = click.Context(group)
    for name in group.list_commands(ctx):
        command = group.get_command(ctx, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*words, name))
        else:
            yield " ".join((*words, name)), command


def usage(name, command):
    ctx, parts = click.Context(command), [name]
    for parameter in command.params:
        if isinstance(parameter, click.Argument):
            parts.append(parameter.make_metavar(ctx))
        elif parameter.opts != ["--json"] and not parameter.hidden:
            value = "" if parameter.is_flag else f" {parameter.make_metavar(ctx).strip('[]')}"
            text = "|".join(parameter.opts + parameter.secondary_opts) + value
            parts.append((text if parameter.required else f"[{text}]") + "…" * parameter.multiple)
    return " ".join(parts).replace("|", "\\|")


def table():
    return "\n".join(
        f"| `{usage(name, command)}` | {command.get_short_help_str(200)} |"
        for name, command in commands()
        if not command.hidden
    )


def test_the_page_of_commands_is_what_help_says():
    assert f"|---|---|\n{table()}\n\n" in (REPOSITORY / "docs/commands.md").read_text("utf-8"), (
        table()
    )


def test_every_command_takes_json_and_every_option_has_help():
    for name, command in commands():
        options = [p for p in command.params if isinstance(p, click.Option)]
        assert command.hidden or any(option.opts == ["--json"] for option in options), name
        assert all(option.help or option.hidden for option in options), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_names_only_flags_and_pages_that_exist(page):
    text, known = page.read_text("utf-8"), dict(commands())
    for line in re.findall(r"(?m)(?:^|`)gatework ([a-z][^`#|\n]*)", text):
        name = next(
            (n for n in sorted(known, reverse=True) if f"{line} ".startswith(f"{n} ")), None
        )
        if name:
            flags = {flag for p in known[name].params for flag in p.opts + p.secondary_opts} | {
                "--help"
            }
            assert set(re.findall(r"(?<!\S)--[a-z-]+", re.sub(r'".*?"', "", line))) <= flags, line
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_diagram_of_the_cycles_is_what_graph_prints(project):
    assert project.ok("graph").out in (REPOSITORY / "docs/cycles.md").read_text("utf-8")

"""The manual and the shipped skills match the program: its commands, flags, checks and links."""

import inspect
import re
import runpy

import click
import pytest
from markdown_it import MarkdownIt

from gatework.checks.builtin import PLUGIN
from gatework.cli.root import commands_in, root, sections
from harness.outside import REPOSITORY

DOCS = REPOSITORY / "docs"
PAGES = [
    REPOSITORY / "README.md",
    REPOSITORY / "CHANGELOG.md",
    REPOSITORY / "CONTRIBUTING.md",
    *sorted(page for page in DOCS.rglob("*.md") if not page.is_relative_to(DOCS / "work")),
]
SKILLS = sorted(
    [*REPOSITORY.glob(".claude/skills/**/*.md"), *REPOSITORY.glob(".claude/agents/*.md")]
)
OF_A_CLOSE = {
    "anti_pattern_check",
    "blockers_closed",
    "deliverables_checked",
    "no_remaining_work",
    "observed",
    "proofs",
}
MARKDOWN = MarkdownIt("commonmark").enable("table")
QUOTED = re.compile(r"\"[^\"]*\"|(?<!\w)'[^']*'")
FLAG = re.compile(r"(?<![^\s\[(|])--?[A-Za-z][\w-]*")
# Where a shell would take `gatework` as a program, or where gatework's own output names a command.
INVOCATION = re.compile(r"(?:^\s*(?:\$ )?|[;&|(`] ?|(?:--|Next:|Fix:|run:) )gatework +(?=\S)")


def from_root(page):
    return page.relative_to(REPOSITORY).as_posix()


def tokens(text):
    for block in MARKDOWN.parse(text):
        yield block
        yield from block.children or ()


def lines_of_code(block):
    """The lines of a code block. In a transcript, one that begins with `gatework` is output."""
    lines = block.content.replace("\\\n", " ").splitlines()
    if block.info not in ("console", "text"):
        return lines
    return [line for line in lines if not line.startswith("gatework ")]


def command_lines(text):
    """What follows `gatework` in each command that the page shows, less any quoted text."""
    for token in tokens(text):
        if token.type == "code_inline":
            lines = [token.content]
        elif token.type in ("fence", "code_block"):
            lines = lines_of_code(token)
        else:
            continue
        for line in lines:
            # Quoted text is an argument, unless it is a value in JSON or YAML, or a "$(…)".
            in_quotes = re.findall(r'(?:: "|"\$\()(gatework [^"]*)"', line)
            for code in (QUOTED.sub("TEXT", line), *in_quotes):
                for found in INVOCATION.finditer(code):
                    yield re.split(r"[`;#]|&&| \|\|? (?!-)", code[found.end() :])[0].strip()


def flags_of(command):
    parameters = command.get_params(click.Context(command, help_option_names=["-h", "--help"]))
    return {flag for parameter in parameters for flag in parameter.opts + parameter.secondary_opts}


def faults_in(line):
    """What the command line names that the program does not have."""
    command, path = root, "gatework"
    for word in re.findall(r"[^\s)]+", line):
        if not isinstance(command, click.Group) or word.startswith("-"):
            break
        if word.isupper() or word == "…":  # It stands for any command.
            return
        ctx = click.Context(command)
        if word not in command.list_commands(ctx):
            yield f"no command `{path} {word}`"
            return
        command, path = command.get_command(ctx, word), f"{path} {word}"
    for flag in FLAG.findall(line):
        if flag not in flags_of(command) | {"-h"}:
            yield f"`{path}` has no flag {flag}"


def short_forms(text):
    """Commands with flags that prose names without the program, such as `edit --unblock`."""
    names = root.list_commands(click.Context(root))
    for token in tokens(text):
        if token.type == "code_inline" and token.content.partition(" ")[0] in names:
            line = QUOTED.sub("TEXT", token.content)
            # `backlog` is also Backlog.md's own program.
            if FLAG.search(line) and not line.startswith("backlog "):
                yield line


def command_faults(text):
    lines = [*command_lines(text), *short_forms(text)]
    return [fault for line in lines for fault in faults_in(line)]


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    parsed, seen = MARKDOWN.parse(page.read_text("utf-8")), []
    for number, token in enumerate(parsed):
        if token.type == "heading_open":
            title = "".join(child.content for child in parsed[number + 1].children)
            slug = re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            yield f"{slug}-{seen.count(slug)}" if slug in seen else slug
            seen.append(slug)


def links(page):
    """Each link and image that stays in the repository: as written, its file, and its anchor."""
    for token in tokens(page.read_text("utf-8")):
        link = token.attrs.get("href") or token.attrs.get("src")
        if link and not re.match(r"\w+:", link):
            target, _, anchor = link.partition("#")
            yield link, (page.parent / target).resolve() if target else page, anchor


def broken_links(page):
    return [
        link
        for link, target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


@pytest.mark.parametrize("page", PAGES + SKILLS, ids=from_root)
def test_a_page_shows_only_commands_and_flags_that_exist(page):
    assert command_faults(page.read_text("utf-8")) == []


@pytest.mark.parametrize("page", PAGES + SKILLS, ids=from_root)
def test_a_page_links_only_to_files_and_headings_that_exist(page):
    assert broken_links(page) == []


def test_every_page_can_be_reached_from_the_readme():
    reached = [REPOSITORY / "README.md"]
    for page in reached:
        reached += {target for _, target, _ in links(page) if target in PAGES} - set(reached)
    assert set(PAGES) - set(reached) == set()


def test_the_generated_references_are_current():
    for page, text_of in runpy.run_path(str(DOCS / "generate_reference.py"))["PAGES"].items():
        assert page.read_text("utf-8") == text_of(), "Run `./just docs`."


def test_help_has_each_command_once_with_the_main_path_first_and_the_workflows_last():
    shown = {name.split()[0] for name, command in commands_in(root) if not command.hidden}
    assert sorted(name for names in sections().values() for name in names) == sorted(shown)
    titles = list(sections())
    assert titles[:4] == ["Checks", "Items", "Cycles", "The loop"]
    assert "doc" in sections()[titles[-2]] and "record" in sections()[titles[-1]]


def test_the_tables_of_checks_give_each_check_its_options():
    text = "".join((DOCS / page).read_text("utf-8") for page in ("cycles.md", "workflows/runs.md"))
    rows = dict(re.findall(r"(?m)^\| `(\w+)` \|([^|]*)\|", text))
    # The checks of a close are in items.md, under the names of their gates.
    for check in (check for check in PLUGIN.checks if check.__name__ not in OF_A_CLOSE):
        options = set(inspect.signature(check).parameters) - {"ctx"}
        assert set(re.findall(r"\w+", rows[check.__name__])) == options, check.__name__


def test_every_command_takes_json_and_every_option_has_help():
    for name, command in commands_in(root):
        options = [p for p in command.params if isinstance(p, click.Option)]
        assert command.hidden or any(option.opts == ["--json"] for option in options), name
        assert all(option.help or option.hidden for option in options), name


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Run `gatework finish WORK-1`.", "no command `gatework finish`"),
        ("Run `gatework\nfinish WORK-1`.", "no command `gatework finish`"),
        ("Run `gatework doc publish`.", "no command `gatework doc publish`"),
        ("```console\n$ gatework finish\n```", "no command `gatework finish`"),
        ("```console\nNext: gatework finish\n```", "no command `gatework finish`"),
        ("```sh\ngit pull && gatework finish\n```", "no command `gatework finish`"),
        ('```sh\neval "$(gatework finish)"\n```', "no command `gatework finish`"),
        ('```json\n{"command": "gatework finish"}\n```', "no command `gatework finish`"),
        ("Run `gatework list --force`.", "`gatework list` has no flag --force"),
        ("Run `gatework list -x`.", "`gatework list` has no flag -x"),
        ("Run `gatework --json`.", "`gatework` has no flag --json"),
        ("Use `edit --force`.", "`gatework edit` has no flag --force"),
        ("| A |\n|---|\n| `gatework list [--all\\|--x]` |", "`gatework list` has no flag --x"),
        ("```sh\ngatework doc list \\\n  --force\n```", "`gatework doc list` has no flag --force"),
    ],
)
def test_an_invented_command_or_flag_is_reported(text, fault):
    assert command_faults(text) == [fault]


def test_prose_quoted_text_and_other_programs_are_not_taken_for_commands():
    text = """gatework keeps work. See `gatework COMMAND --help`.
```console
$ gatework new "Add a --verbose flag" -d 'It takes -v' | grep --count WORK  # not --this
gatework is set up.
```"""
    assert command_faults(text) == []


def test_a_missing_page_image_or_heading_is_reported(tmp_path):
    page = tmp_path / "page.md"
    text = "# A `b`\n```sh\n# C\n```\n[1](#a-b) [2](page.md#c) [3](gone.md) ![4](gone.png)\n"
    page.write_text(text, "utf-8")
    assert broken_links(page) == ["page.md#c", "gone.md", "gone.png"]

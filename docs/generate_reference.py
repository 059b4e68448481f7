"""Write the command reference from `--help`, and the configuration reference from the schemas."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import yaml

from gatework.cli.root import commands_in, root, sections

REPOSITORY = Path(__file__).resolve().parents[1]
NOTICE = "<!-- `./just docs` writes this page. Edit {source}, not this file. -->"
Schema = dict[str, Any]

# Each table of the configuration: its heading, its schema, and the way to its keys in that.
TABLES = [
    ("gatework.yaml", "gatework", []),
    ("thresholds.yaml", "thresholds", []),
    ("A gate", "gates", ["properties", "gates", "additionalProperties"]),
    ("cycle-definitions.yaml", "cycle-definitions", []),
    ("A cycle", "cycle-definitions", ["$defs", "cycle"]),
    ("A phase", "cycle-definitions", ["$defs", "phase"]),
    ("A hook handler", "hook-handlers", ["$defs", "handlers", "items"]),
    ("A document type", "documents", ["properties", "documents", "additionalProperties"]),
]
CONFIGURATION = """\
# Configuration

`gatework init` writes five commented YAML files to `config/`, or to `config/gatework/` if
`config/` holds other files. The project's root is the nearest folder above you with that config,
or else with `docs/work/`.

A setting, cycle, gate or event that you leave out keeps its shipped value. If two files have one
name, an edited entry wins over a copy of the shipped one, and then `gates.yaml` or
`cycle-definitions.yaml` wins.

The config folder may also have `workflows/`, with more `cycles`, `gates` and `documents`, and
`templates/`. `gatework config copy` puts a shipped file or folder there, to edit. A copy in
`schemas/` serves only editors, which otherwise read `.gatework/schemas/`.

`gatework config check` reports every problem, and exits with 2. An error such as bad YAML or an
unknown name stops other commands, and gives a warning in hooks. A key with no effect, or a name
that is defined twice, stops nothing. A path that matches nothing yet is only a warning.

`GATEWORK_DEBUG=1` shows the traceback of an unforeseen error, and `NO_COLOR=1` turns off colour.
"""


def _prose(command: click.Command) -> str:
    """Its help on one line, less the examples, which click marks with a backspace."""
    paragraphs = re.split(r"\n\s*\n", command.help or "")
    return " ".join(" ".join(text for text in paragraphs if "\b" not in text).split())


def _command_lines(
    name: str, command: click.Command, first_seen: dict[tuple[str, str], str]
) -> Iterator[str]:
    """An option that an earlier command has too is only named."""
    ctx = click.Context(command)
    arguments = [p.make_metavar(ctx) for p in command.params if isinstance(p, click.Argument)]
    yield f"- **`{' '.join([name, *arguments])}`** {_prose(command)}"
    shared: dict[str, list[str]] = {}
    for option in command.params:
        record = option.get_help_record(ctx) if isinstance(option, click.Option) else None
        if record is None or option.opts == ["--json"]:
            continue
        flags, text = record[0], " ".join(record[1].split())
        first = first_seen.setdefault((flags, text), name)
        if first == name or option.required:
            yield f"  - `{flags}` {text}"
        else:
            shared.setdefault(first, []).append(f"`{option.opts[-1]}`")
    for first, flag_names in shared.items():
        yield f"  - {', '.join(flag_names)} As for `{first}`."


def commands_page() -> str:
    lines = [NOTICE.format(source="the command's help"), "# Commands", "", _prose(root), ""]
    lines += [
        "An interrupted command exits with 130. None prompts you, and none reads standard input",
        "unless you give it `-`. `gatework --version` prints the version, and [JSON](json.md) has",
        "the keys of `--json`.",
    ]
    first_seen: dict[tuple[str, str], str] = {}
    for title, names in sections().items():
        lines += ["", f"## {title}", ""]
        for name, command in commands_in(root, names):
            lines += _command_lines(name, command, first_seen)
    return "\n".join(lines) + "\n"


def _keys(schema: Schema, definitions: Schema, path: str = "") -> Iterator[tuple[str, Schema]]:
    """Each key by its dotted path. A `*` stands for a name that the user chooses."""
    for name, own in schema.get("properties", {}).items():
        key = definitions.get(own.get("$ref", "").rpartition("/")[2], {}) | own
        if name != "version":
            yield path + name, key
        if "$ref" not in own or path:
            yield from _keys(key, definitions, f"{path}{name}.")
        if isinstance(each := key.get("additionalProperties"), dict):
            yield from _keys(each, definitions, f"{path}{name}.*.")


def _default(shipped: Any, path: str) -> str:
    for name in path.split("."):
        shipped = shipped[name]
    return f"`{shipped}`" if isinstance(shipped, str) and shipped != "null" else ""


def _table(title: str, name: str, steps: list[str]) -> Iterator[str]:
    schema = json.loads((REPOSITORY / f"config/schemas/{name}.schema.json").read_bytes())
    definitions = schema.get("$defs", {})
    for step in steps:
        schema = schema[step]
    shipped = None
    if name in ("gatework", "thresholds"):
        shipped = yaml.load((REPOSITORY / f"config/{name}.yaml").read_bytes(), yaml.BaseLoader)
    yield f"\n## {title}\n"
    yield (
        "| Key | Default | Meaning |\n|---|---|---|" if shipped else "| Key | Meaning |\n|---|---|"
    )
    for path, key in _keys(schema, definitions):
        text = key["description"]
        if choices := [f"`{value}`" for value in key.get("enum", []) if isinstance(value, str)]:
            text += f" One of {', '.join(choices)}."
        if "maximum" in key:
            text += f" At most {key['maximum']}."
        if path in schema.get("required", []):
            text += " Required."
        default = f" {_default(shipped, path)} |" if shipped else ""
        yield f"| `{path}` |{default} {text} |"


def configuration_page() -> str:
    tables = [line for table in TABLES for line in _table(*table)]
    lines = [NOTICE.format(source="config/schemas/"), CONFIGURATION.rstrip(), *tables]
    return "\n".join(lines) + "\n"


PAGES = {
    REPOSITORY / "docs/reference/commands.md": commands_page,
    REPOSITORY / "docs/reference/configuration.md": configuration_page,
}

if __name__ == "__main__":
    for page, text_of in PAGES.items():
        page.write_text(text_of(), "utf-8", newline="\n")

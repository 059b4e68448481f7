"""Following a page of the manual as its reader would, and comparing the output."""

import re

import yaml
from markdown_it import MarkdownIt

RANDOM_ID = r"\b(?:RUN|REQ)-[0-9A-F]{8}\b"


def _merged(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}


def _add_to_config(project, name, text):
    file = project.root / name
    old = yaml.safe_load(file.read_text("utf-8")) if file.exists() else {}
    project.write(name, yaml.safe_dump(_merged(old, yaml.safe_load(text)), sort_keys=False))


def _pattern(shown):
    """`…` stands for any text, or on a line of its own for any lines. Any random ID will do."""
    lines = (
        r"(?:.*\n)*" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + r"\n"
        for line in shown.splitlines()
    )
    return re.sub(r"(RUN|REQ)\\-[0-9A-F]{8}", r"(\1-[0-9A-F]{8})", "".join(lines))


def _type(project, entry, real_ids):
    for shown_id, real_id in real_ids.items():
        entry = entry.replace(shown_id, real_id)
    command, _, shown = entry.partition("\n")
    shown, _, stated = shown.partition("[exit code ")
    ran = project.execute("bash", "-c", f"exec 2>&1; {command}")
    found = re.fullmatch(_pattern(shown), ran.text)
    assert found and ran.exit_code == int(stated.strip("]\n") or 0), f"$ {command}\n{ran.text}"
    real_ids.update(zip(re.findall(RANDOM_ID, shown), found.groups(), strict=True))


def follow(text, project):
    """Type each `console` block, and add each YAML block that begins with a config file's name."""
    real_ids = {}
    for block in MarkdownIt().parse(text):
        if block.info == "console":
            for entry in re.split(r"(?m)^\$ ", block.content)[1:]:
                _type(project, entry, real_ids)
        elif block.info == "yaml" and (named := re.match(r"# (config/\S+)\n", block.content)):
            _add_to_config(project, named[1], block.content)

"""`gatework note`."""

from __future__ import annotations

import click

from gatework.cli import common
from gatework.cli.output import Output
from gatework.work import notes


# With no short options, and unknown ones let through, a note may start with a dash.
@common.command(
    "note", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@common.item_id
@click.argument("text")
def add_note(name: str, text: str) -> Output:
    """Add a dated, signed note to an item.

    The next session gets the latest notes, and the reviewer gets those that a person wrote. With
    `-` for TEXT, the note is read from standard input.
    """
    item, caller = common.find(name)
    note = notes.add(item, common.read_input(text) if text == "-" else text, caller)
    return Output({"id": item.id, "note": note._asdict()}, [f"Noted on {item.id}, by {note.by}."])

"""The plugin's hooks file. `python -m gatework.install.plugin` prints it."""

from __future__ import annotations

import json
from pathlib import Path

from gatework.config import load, shipped
from gatework.config.project import Project
from gatework.engine.catalog import discover
from gatework.install.lifecycle import hook_entries


def hooks_file() -> str:
    """What `init` registers for the shipped handlers, with `--plugin`."""
    root = Path(shipped.ROOT)
    config, _ = load.validate(root, None, discover())
    entries = hook_entries(Project(root, None, config), plugin=True)
    return json.dumps({"hooks": {event: [entry] for event, entry in entries.items()}}, indent=2)


if __name__ == "__main__":
    print(hooks_file())

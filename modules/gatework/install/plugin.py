"""The plugin's hooks file. `python -m gatework.install.plugin` prints it."""

import json
from collections import defaultdict
from pathlib import Path

from gatework.config import shipped
from gatework.install import hook_commands
from gatework.install.installer import handlers_of, with_defaults


def hooks_file() -> str:
    """What `init` registers for the shipped handlers, with `--plugin`."""
    entries = hook_commands.entries(
        handlers_of(with_defaults(Path(shipped.ROOT))), setup=hook_commands.Setup(plugin=True)
    )
    by_event = defaultdict(list)
    for slot, entry in entries.items():
        by_event[hook_commands.event_of(slot)].append(entry)
    return json.dumps({"hooks": by_event}, indent=2)


if __name__ == "__main__":
    print(hooks_file())

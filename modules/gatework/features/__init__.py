"""Features: parts that the core works without, and never imports.

Each is a folder. Its `plugin.py` registers its checks, effects and notices, as another package's
plug-in would.
"""

import os


def is_present(name: str) -> bool:
    """For a command or page that shows more where a feature is there."""
    return os.path.isfile(os.path.join(os.path.dirname(__file__), name, "__init__.py"))

"""Where the shipped defaults are: inside an installed wheel, or at the top of a checkout."""

import contextlib
import os
from pathlib import Path

from gatework.support import cache, files, layout

PACKAGE = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
_IN_WHEEL = os.path.join(PACKAGE, "shipped")

ROOT = _IN_WHEEL if os.path.isdir(_IN_WHEEL) else os.path.dirname(os.path.dirname(PACKAGE))
CONFIG = os.path.join(ROOT, "config")
FEATURES = os.path.join(PACKAGE, "features")


def feature_names() -> list[str]:
    names = sorted(os.listdir(FEATURES))
    return [name for name in names if os.path.isfile(f"{FEATURES}/{name}/plugin.py")]


def config_files() -> dict[str, Path]:
    """Each shipped file, by its name in a project's config folder. A feature brings its own."""
    folders = [Path(CONFIG), *(Path(FEATURES, name, "config") for name in feature_names())]
    found = {
        file.relative_to(folder).as_posix(): file
        for folder in folders
        for file in folder.rglob("[!.]*")
        if file.is_file()
    }
    return dict(sorted(found.items()))


def lay_out_schemas(root: Path) -> None:
    """Put the schemas where the first line of each YAML file tells an editor to look."""
    with contextlib.suppress(OSError):  # Then the editor does not complete.
        cache.state_folder(str(root))
        for file in Path(CONFIG, "schemas").glob("*.json"):
            place, data = root / layout.SCHEMAS / file.name, file.read_bytes()
            if not place.exists() or place.read_bytes() != data:
                files.write(place, data, sync=False)

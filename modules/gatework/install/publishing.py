"""The project's packages and docs sites that would take in the work folder, and how to stop it."""

import contextlib
import json
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from gatework.support import files
from gatework.support.errors import BadFile

# By build backend: the table and key in pyproject.toml. Each packs all that git does not ignore.
_BACKENDS = {
    "hatchling.build": ("tool.hatch.build.targets.sdist", "exclude"),
    "flit_core.buildapi": ("tool.flit.sdist", "exclude"),
    "scikit_build_core.build": ("tool.scikit-build", "sdist.exclude"),
}


def _text(root: Path, name: str) -> str:
    with contextlib.suppress(BadFile):
        return files.read_text(root / name, name)
    return ""


def _of_packages(root: Path, work: str) -> Iterator[str]:
    quoted, top = json.dumps(work, ensure_ascii=False), re.escape(work.partition("/")[0])
    pyproject, manifest = _text(root, "pyproject.toml"), _text(root, "MANIFEST.in")
    for backend, (table, key) in _BACKENDS.items():
        if backend in pyproject and work not in pyproject:
            yield f"{quoted} to the list `{key}` under [{table}] in pyproject.toml"
    takes_all = re.search(r"setuptools[-_]scm", pyproject + _text(root, "setup.py"))
    takes_docs = re.search(rf"(?m)^\s*(graft|recursive-include)\s+{top}\b", manifest)
    if (takes_all or takes_docs) and work not in manifest:
        yield f"`prune {work}` to MANIFEST.in"
    package = _text(root, "package.json")
    is_published = '"name"' in package and not re.search(r'"private"\s*:\s*true', package)
    if is_published and '"files"' not in package:
        if not (ignored := _text(root, ".npmignore")):
            yield 'a list of "files" to package.json'
        elif not re.search(rf"(?m)^/?({top}/?\s*$|{re.escape(work)})", ignored):
            yield f"`{work}` to .npmignore"
    crate = _text(root, "Cargo.toml")
    if "[package]" in crate and work not in crate and not re.search(r"(?m)^include\b", crate):
        yield f"{quoted} to the list `exclude` under [package] in Cargo.toml"


def _of_sites(root: Path, work: str) -> Iterator[str]:
    """Those that make a page of each Markdown file in the folder above the work's."""
    docs, inner = posixpath.split(work)
    ways = {
        f"{docs}/conf.py": f'"{inner}" to the list `exclude_patterns`',
        f"{docs}/_config.yml": f'"{inner}" to the list `exclude`',
        f"{docs}/.vitepress/config.*": f'"{inner}/**" to the list `srcExclude`',
    }
    if docs == "docs":
        ways["mkdocs.y*ml"] = f"`/{inner}/` to `exclude_docs`"
        ways["docusaurus.config.*"] = f'"{inner}/**" to the list `exclude` of the docs'
    for pattern, line in ways.items():
        for name in (path.relative_to(root).as_posix() for path in root.glob(pattern.lstrip("/"))):
            if not re.search(rf"""["'/ ]{re.escape(inner)}["'/\]]""", _text(root, name)):
                yield f"{line} in {name}"


def advice(root: Path, work: str) -> list[str]:
    """One line, if anything here would publish the folder `work`."""
    ways = [*_of_packages(root, work), *_of_sites(root, work)]
    return [f"To keep {work}/ out of what you publish, add {'; and '.join(ways)}."] if ways else []

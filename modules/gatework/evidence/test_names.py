"""Test names that are fit to commit.

A runner builds names from parameters and variables, and those may hold secrets. So a name is cut
where such a part begins, and ends with a hash of the whole: `tests/test_a.py::test_b[case-…]`.
"""

import contextlib
import re
from collections.abc import Iterable
from functools import cached_property

from gatework.config.project import Project
from gatework.git.command import Git
from gatework.git.command import names as git_names
from gatework.running.results import CUT_NAME, identity
from gatework.support import env_files, files
from gatework.support.errors import GateworkError

_SEPARATOR = "::"
_SCRIPT = r"\.[cm]?[jt]sx?$"
# How other runners add a case to a name: `test[1]`, `Test(value: 1)`, `TestAdd/one`.
_PARAMETERS = r"\[|\((?!\))|/"
# The first argument of `test(`, `describe.skip(` and the like, or of `test.each(…)(`.
_TITLE = (
    r"(?:\b(?:[fx]?(?:test|it|describe)|suite|context|specify)(?:\.\w+)*|[)`])\s*\(\s*"
    r"""(["'`])((?:\\.|(?!\1)[^\\\n])*)\1"""
)
_PLACEHOLDER = r"[%$]"
_SHORTEST_VALUE, _SHORTEST_INSIDE_A_WORD = 3, 6


def for_commit(project: Project, names: Iterable[str], base: str | None = None) -> list[str]:
    """The names, with no parameter's value and none from an env file that git does not keep.

    A test that the work removed is looked up at the commit `base`, or else at HEAD.
    """
    sources = _Sources(project, base or "HEAD")
    return [name if re.search(CUT_NAME, name) else sources.cut(name) for name in names]


def _words(text: str) -> str:
    """Runners turn spaces and signs into `_`, so only letters and digits are compared."""
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


class _Sources:
    """What the tests' files and the env files say. Each is read at most once."""

    def __init__(self, project: Project, base: str) -> None:
        self.project, self.base = project, base
        self._texts: dict[tuple[str, bool], str] = {}

    def cut(self, name: str) -> str:
        file, *parts = name.split(_SEPARATOR)
        is_file = bool(self._text(file, old=False) or self._text(file, old=True))
        kept = [file if is_file else self._unless_from_env(file.partition("[")[0])]
        is_title = re.search(_SCRIPT, file)
        for part in parts if kept == [file] else ():
            kept.append(self._title(file, part) if is_title else self._identifier(file, part))
            if kept[-1] != part and not is_title:  # The parameters may hold the separator.
                break
        shown = _SEPARATOR.join(kept)
        return name if shown == name else f"{shown}[case-{identity(name)}]"

    def _title(self, file: str, title: str) -> str:
        """As much of a JavaScript title as its file spells out."""
        starts = [""]
        for old in (False, True):
            for _, literal in re.findall(_TITLE, self._text(file, old=old)):
                written = re.sub(r"\\(.)", r"\1", literal).split(_SEPARATOR)
                if title in written:
                    return title
                starts.append(re.split(_PLACEHOLDER, written[0])[0])
        return max(filter(title.startswith, starts), key=len)

    def _identifier(self, file: str, part: str) -> str:
        start = re.split(_PARAMETERS, part)[0]
        is_defined = re.search(rf"\b(def|class) {re.escape(start)}\b", self._text(file, old=False))
        return start if is_defined else self._unless_from_env(start)

    def _unless_from_env(self, text: str) -> str:
        words = f" {_words(text)} "
        return "" if any(value in words for value in self._env_values) else text

    def _text(self, file: str, *, old: bool) -> str:
        """Empty if there is no such file: a report may name a class or a suite in its place."""
        if (file, old) not in self._texts:
            self._texts[file, old] = ""
            with contextlib.suppress(GateworkError, OSError, ValueError):
                self._texts[file, old] = (
                    Git(self.project.root).run("cat-file", "blob", f"{self.base}:./{file}")
                    if old
                    else files.read_text(self.project.root / file, file)
                )
        return self._texts[file, old]

    @cached_property
    def _env_values(self) -> set[str]:
        """A short value has spaces around it, so that it is found only as a whole word."""
        top, values = self.project.top, set[str]()
        wanted = [f":(glob)**/{name}" for name in env_files.NAMES]
        listed = Git(top).ask("ls-files", "--others", "-z", *wanted, ":!*node_modules/*") or ""
        for path in git_names(listed):
            values.update(_words(value) for _, value in env_files.assignments(top / path))
        return {
            value if len(value) >= _SHORTEST_INSIDE_A_WORD else f" {value} "
            for value in values
            if len(value) >= _SHORTEST_VALUE
        }

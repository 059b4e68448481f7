"""Python's own unittest. Its helper in `inside/` does the choosing and the reporting."""

import shutil
from pathlib import Path

from gatework.running.runners import python
from gatework.running.runners.pytest import CONFIG
from gatework.running.runners.signs import Sign, has_any, python_launcher

_FILES = ("test*.py", "test*/test*.py", "*/tests/test*.py")
_ONLY_FOR_PYTEST = r"^(async )?def test|^(import|from) pytest|^class Test\w*:"


class Unittest(python.InPython):
    name = "unittest"
    called_by = r"unittest|manage\.py"
    signs = tuple(
        Sign(glob, r"^(import|from) unittest\b(?!\.mock| import mock)") for glob in _FILES
    )
    usual_command = "-m unittest discover"
    ran_none = r"\bran 0 test"
    ran_some = r"\bran [1-9]\d* test"
    failing_test = python.PLANTED_CLASS

    def is_used_in(self, folder: Path) -> bool:
        """pytest runs these tests too, so any sign of that decides."""
        others = [*CONFIG, Sign("*requirements*.txt", "pytest")]
        others += (Sign(glob, _ONLY_FOR_PYTEST) for glob in _FILES)
        return super().is_used_in(folder) and not has_any(folder, others)

    def command(self, root: Path) -> str:
        """Discovery enters only packages."""
        launcher = python_launcher(root)
        program = "python" if launcher or shutil.which("python") else "python3"
        folders = sorted({file.parent for file in root.glob("test*/test*.py")})
        plain = [f" -s {one.name}" for one in folders if not (one / "__init__.py").exists()]
        return f"{launcher}{program} {self.usual_command}{''.join(plain[:1])}"


RUNNER = Unittest()

"""How the runners that Python starts are reached: through a `sitecustomize` on PYTHONPATH."""

import os
import shlex
from collections.abc import Mapping

from gatework.running.runners import launchers, wrapping
from gatework.running.runners.events import INSIDE
from gatework.running.runners.interface import PLANTED, ReportRequest, Runner
from gatework.running.runners.signs import Sign, has_any

PLANTED_CLASS = f"""

import unittest as _unittest


class Test_{PLANTED}(_unittest.TestCase):
    def test_{PLANTED}(self):
        self.assertEqual(1, 2)
"""
_SETS_THE_PATH = [Sign(file, "PYTHONPATH") for one in launchers.ALL for file in one.files]
_PUT_BACK = f'export PYTHONPATH={shlex.quote(str(INSIDE))}"${{PYTHONPATH:+:$PYTHONPATH}}"'


class InPython(Runner):
    test_files = r"(^|/)(test[^/]*|[^/]*_test)\.py$"
    can_leave_out = True

    def variables(self, request: ReportRequest, env: Mapping[str, str]) -> dict[str, str]:
        folders = [str(INSIDE), *filter(None, env.get("PYTHONPATH", "").split(os.pathsep))]
        found = {"PYTHONPATH": os.pathsep.join(dict.fromkeys(folders))}
        if "PYTHONPATH" in request.command or has_any(request.root / request.cwd, _SETS_THE_PATH):
            for program in ("python", "python3", "pytest"):
                found |= wrapping.in_front_of(program, _PUT_BACK, request, env)
        return found

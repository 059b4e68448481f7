"""vitest."""

import glob
from collections.abc import Mapping

from gatework.running.runners import javascript
from gatework.running.runners.interface import PLANTED, ReportRequest


class Vitest(javascript.ByTitle):
    name = "vitest"
    ran_none = r"\bno test files|^\W*Tests +\d+ skipped"
    ran_some = r"\b[1-9]\d* passed\b"
    failing_test = f"""
;import * as {PLANTED} from "vitest";
{PLANTED}.test.only("{PLANTED}", () => {{ {PLANTED}.expect(1).toBe(2); }});
"""

    def variables(self, request: ReportRequest, env: Mapping[str, str]) -> dict[str, str]:
        reporters = ("--reporter=default", "--reporter=json", "--outputFile.json={report}")
        files = (f"--exclude={glob.escape(file)}" for file in self.files_left_out(request))
        return javascript.with_arguments(env, "vitest", *reporters, *self.choosing(request), *files)


RUNNER = Vitest()

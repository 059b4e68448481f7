"""vitest."""

import glob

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

    def arguments(self, request: ReportRequest) -> list[str]:
        reporters = ("default", "json", javascript.PROGRESS_REPORTER)
        words = [*(f"--reporter={one}" for one in reporters), "--outputFile.json={report}"]
        words += ((request.root / file).as_posix() for file in request.only_files)
        words += (f"--exclude={glob.escape(file)}" for file in self.files_left_out(request))
        words += ["--coverage.enabled=false"] if request.ignores_coverage else []
        return [*words, *self.choosing(request)]


RUNNER = Vitest()

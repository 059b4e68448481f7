"""vitest."""

from collections.abc import Mapping

from gatework.running.runners import javascript
from gatework.running.runners.interface import PLANTED, ReportRequest, Runner


class Vitest(Runner):
    name = "vitest"
    ran_none = r"\bno test files|^\W*Tests +\d+ skipped"
    ran_some = r"\b[1-9]\d* passed\b"
    failing_test = f"""
;import * as {PLANTED} from "vitest";
{PLANTED}.test.only("{PLANTED}", () => {{ {PLANTED}.expect(1).toBe(2); }});
"""
    loads_files_alone = True

    def variables(self, request: ReportRequest, env: Mapping[str, str]) -> dict[str, str]:
        reporters = ("--reporter=default", "--reporter=json", "--outputFile.json={report}")
        return javascript.with_arguments(env, "vitest", *reporters)


RUNNER = Vitest()

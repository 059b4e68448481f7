"""jest."""

from collections.abc import Mapping

from gatework.running.runners import javascript
from gatework.running.runners.interface import PLANTED, ReportRequest, Runner


class Jest(Runner):
    name = "jest"
    ran_none = r"\bno tests found|^\W*Tests: +\d+ skipped"
    ran_some = r"\b[1-9]\d* passed\b"
    failing_test = f'\n;test.only("{PLANTED}", () => {{ expect(1).toBe(2); }});\n'
    loads_files_alone = True

    def variables(self, request: ReportRequest, env: Mapping[str, str]) -> dict[str, str]:
        return javascript.with_arguments(env, "jest", "--json", "--outputFile={report}")


RUNNER = Jest()

"""jest."""

from collections.abc import Mapping

from gatework.running.runners import javascript
from gatework.running.runners.interface import PLANTED, ReportRequest


class Jest(javascript.ByTitle):
    name = "jest"
    ran_none = r"\bno tests found|^\W*Tests: +\d+ skipped"
    ran_some = r"\b[1-9]\d* passed\b"
    failing_test = f'\n;test.only("{PLANTED}", () => {{ expect(1).toBe(2); }});\n'

    def variables(self, request: ReportRequest, env: Mapping[str, str]) -> dict[str, str]:
        # A pattern for the files to run, since the option to ignore some replaces the project's.
        # jest runs a file if that fits its whole path, or its path from jest's own root.
        paths = (file.split("/") for file in self.files_left_out(request))
        forms = ("/".join(parts[start:]) for parts in paths for start in range(len(parts)))
        unwanted = "|".join(map(javascript.literally, forms))
        files = [rf"^(?!(?:\.\/)?(?:{unwanted})$)"] if unwanted else []
        report = ("--json", "--outputFile={report}")
        return javascript.with_arguments(env, "jest", *report, *self.choosing(request), *files)


RUNNER = Jest()

"""jest."""

from gatework.running.runners import javascript
from gatework.running.runners.interface import PLANTED, ReportRequest
from gatework.running.runners.signs import Sign, has_any

_REPORTERS = (Sign("package.json", r"reporters\b"), Sign("jest.config.*", r"reporters\b"))


def _any_form_of(files: list[str]) -> str:
    """jest runs a file if a pattern fits its whole path, or its path from jest's own root."""
    paths = (file.split("/") for file in files)
    forms = ("/".join(parts[start:]) for parts in paths for start in range(len(parts)))
    return rf"(?:\.\/)?(?:{'|'.join(map(javascript.literally, forms))})$"


class Jest(javascript.ByTitle):
    name = "jest"
    ran_none = r"\bno tests found|^\W*Tests: +\d+ skipped"
    ran_some = r"\b[1-9]\d* passed\b"
    failing_test = f'\n;test.only("{PLANTED}", () => {{ expect(1).toBe(2); }});\n'

    def arguments(self, request: ReportRequest) -> list[str]:
        words = ["--json", "--outputFile={report}", *self.choosing(request)]
        words += ["--coverage=false"] if request.ignores_coverage else []
        own = "--reporters" in request.command or has_any(request.root / request.cwd, _REPORTERS)
        if not own:  # The option would replace the project's.
            words += ["--reporters=default", f"--reporters={javascript.PROGRESS_REPORTER}"]
        # A pattern for the files to run, since the option to ignore some replaces the project's.
        chosen = [(request.root / file).as_posix() for file in request.only_files]
        pattern = (
            rf"^(?!{_any_form_of(unwanted)})" if (unwanted := self.files_left_out(request)) else ""
        )
        pattern += rf"^{_any_form_of(chosen)}" if chosen else ""
        return [*words[:2], *filter(None, [pattern]), *words[2:]]


RUNNER = Jest()

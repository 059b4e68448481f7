"""mocha. Its hooks in `inside/` do the choosing and the reporting."""

from gatework.running.runners import javascript
from gatework.running.runners.events import INSIDE
from gatework.running.runners.interface import PLANTED, ReportRequest


class Mocha(javascript.InNode):
    name = "mocha"
    ran_none = r"\b0 passing\b"
    ran_some = r"\b[1-9]\d* passing\b"
    failing_test = f'\n;(globalThis.it ?? test)("{PLANTED}", () => {{ throw new Error(); }});\n'

    def arguments(self, request: ReportRequest) -> list[str]:
        return [f"--require={INSIDE / 'mocha_hooks.cjs'}"]


RUNNER = Mocha()

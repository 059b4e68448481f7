"""`go test`."""

from gatework.running.runners.interface import Runner
from gatework.running.runners.signs import Sign


class Go(Runner):
    name = "go"
    signs = (Sign("go.mod"),)
    usual_command = "go test ./..."
    ran_none = r"\bno tests? (to run|files)"
    ran_some = r"^ok\s(?!.*no tests to run)\D"


RUNNER = Go()

"""Any runner that has no module of its own, such as RSpec or Maven."""

from gatework.running.runners.interface import Runner


class Other(Runner):
    name = "other"
    ran_none = r"\bno tests? (ran|found|were found)|\b0 (examples|tests)\b"
    ran_some = r"\b[1-9]\d* examples?\b"


RUNNER = Other()

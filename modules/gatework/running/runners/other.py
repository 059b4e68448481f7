"""Any runner that has no module of its own, such as unittest, mocha or RSpec."""

from gatework.running.runners.interface import Runner


class Other(Runner):
    name = "other"
    ran_none = r"\bran 0 test|\bno tests? (ran|found|were found)|\b0 (passing|examples|tests)\b"
    ran_some = r"\bran [1-9]\d* test|\b[1-9]\d* (passing|examples?)\b"


RUNNER = Other()

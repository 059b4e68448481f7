"""Rust's `cargo test`."""

from gatework.running.runners.interface import Runner
from gatework.running.runners.signs import Sign


class Cargo(Runner):
    name = "cargo"
    signs = (Sign("Cargo.toml"),)
    usual_command = "cargo test"
    ran_none = r"\brunning 0 test|\b0 passed\b"
    ran_some = r"\brunning [1-9]\d* test"


RUNNER = Cargo()

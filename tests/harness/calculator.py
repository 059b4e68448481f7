"""A small project that pytest tests, with ways to make its tests fail, flake or pollute."""

import textwrap

from harness.project import Project

SOURCE = "def add(a, b):\n    return a + b\n\n\ndef half(n):\n    return n / 2\n"
TESTS = """\
from calc import add, half


def test_add():
    assert add(1, 2) == 3


def test_half():
    assert half(3) == 1.5


def test_half_of_one():
    assert half(1) == 0.5
"""
OLD_FAILURES = "".join(f"def test_old_{n}():\n    assert {n} == 0\n\n\n" for n in (1, 2, 3))
BROKEN = SOURCE.replace("n / 2", "n // 2")
BROKEN_TESTS = ["tests/test_calc.py::test_half", "tests/test_calc.py::test_half_of_one"]
OLD_TESTS = [f"tests/test_a_old.py::test_old_{n}" for n in (1, 2, 3)]
FLAKY_TEST = "tests/test_flaky.py::test_flaky"
PYTEST = "python -B -m pytest -q -p no:cacheprovider"


class Calculator(Project):
    @classmethod
    def at(cls, folder):
        """It has gatework's config, with no proof."""
        made = cls.create(folder / "calculator")
        made.counter = folder / "counter"
        made.write("calc.py", SOURCE)
        made.write("tests/test_calc.py", TESTS)
        made.write("README.md", "# Calculator\n")
        made.configure(test_command=PYTEST)
        made.replace("config/thresholds.yaml", " wait: 15", " wait: 250")  # for a busy machine
        made.commit("Calculate")
        return made

    def add_old_failures(self):
        """They come first in a run."""
        self.write("tests/test_a_old.py", OLD_FAILURES)
        self.commit("Add three tests that fail")

    def counting(self, fails):
        """Statements that raise when `fails` holds of n, which counts their earlier runs."""
        return textwrap.indent(
            f"with open({str(self.counter)!r}, 'a') as file:\n"
            "    n = file.tell()\n"
            "    file.write('.')\n"
            f"assert not ({fails})\n",
            "    ",
        )

    def add_flaky_test(self, fails="n % 2 == 0"):
        self.write("tests/test_flaky.py", f"def test_flaky():\n{self.counting(fails)}")
        self.commit("Add a flaky test")

    def failures(self, *options):
        """What `check` finds, without the kinds that it has none of."""
        found = self.json("check", *options)["failures"]
        return {kind: tests for kind, tests in found.items() if tests}


def turn(session, files, message="Done. All tests pass.", prompt="Change it."):
    """A person's prompt, the agent's edits, and Stop's answer."""
    session.prompt(prompt)
    for path, text in files.items():
        session.write(path, text)
    return session.stop(message)

"""A small tested project, with no gatework in it unless a test asks for that."""

import pytest

from harness.calculator import SOURCE
from harness.project import Project

TESTS = """\
from calc import add, half


def test_add():
    assert add(1, 2) == 3


def test_half():
    assert half(3) == 1.5
"""


class Calc(Project):
    command = "python -m pytest -q"

    def start(self, files):
        for path, text in files.items():
            self.write(path, text)
        self.git("init", "--quiet", "--initial-branch=main")
        self.commit("Start")
        return self

    def append(self, path, text):
        self.write(path, self.read(path) + text)

    def break_half(self):
        self.replace("calc.py", "n / 2", "n // 2")

    def prove(self, *args):
        self.last = self.run("prove", *args, "--test-command", self.command, "--json")
        return self.last.json

    def found(self, *args):
        """The tests of each finding, by its code."""
        return {one["code"]: one["tests"] for one in self.prove(*args)["findings"]}


@pytest.fixture
def empty(tmp_path):
    made = Calc(tmp_path / "my project")
    (tmp_path / "tmp").mkdir()
    made.env["TMPDIR"] = str(tmp_path / "tmp")
    return made


@pytest.fixture
def calc(empty):
    """Tested with pytest."""
    return empty.start({"calc.py": SOURCE, "tests/test_calc.py": TESTS})


@pytest.fixture
def shop(project):
    """A gatework project with `prove` on. Its quick runner is bash, with JUnit XML."""
    project.write("price.sh", "echo 10\n")
    project.write("tests/ten.sh", '[ "$(bash price.sh)" = 10 ]\n')
    project.write("tests/runs.sh", "bash price.sh\n")
    project.write(".gitignore", "report.xml\n")
    project.write(
        "run_tests.sh",
        """\
exec 3> report.xml; echo '<testsuite name="shop">' >&3; code=0
for file in tests/*.sh; do
    failure=; bash "$file" || { failure='<failure/>'; code=1; }
    echo "<testcase classname='shop' name='$(basename "$file" .sh)'>$failure</testcase>" >&3
done
echo '</testsuite>' >&3; exit $code
""",
    )
    project.configure(test_command="bash run_tests.sh", test_report="report.xml", prove=True)
    project.configure("gates", gates={"proof": {"check": "proof"}})
    project.commit("Sell something")
    return project

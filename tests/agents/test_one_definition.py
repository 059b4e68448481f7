"""One gates.yaml gives one verdict on a change: at Stop, at the close, in the loop and in CI."""

import json
import re

import pytest

from harness.calculator import BROKEN, SOURCE, Calculator
from harness.client import say
from harness.clients import CLAUDE, CODEX, COPILOT, GEMINI
from harness.installing import SETTINGS
from harness.loop import Queue
from harness.project import verdict

GATES = {
    "checks_pass": {"all": ["lint", "types", "tests_pass", "changelog", "change_proven"]},
    "lint": {"check": "command", "run": "ruff check --no-cache {files}", "paths": ["*.py"]},
    # Its native parser looks for its own process, which a nested sandbox does not show.
    "types": {"check": "command", "run": "mypy --no-native-parser calc.py"},
    "changelog": {
        "check": "changed",
        "paths": ["CHANGELOG.md"],
        "when": {"check": "changed", "paths": ["calc.py"]},
    },
}
ALL_FOUR = {"lint", "types", "tests_pass", "changelog"}
WRITE = "cat > calc.py <<'EOF'\n{}EOF\n"
BAD = WRITE.format(f"import os\n\nLIMIT: int = 'none'\n\n\n{BROKEN}")
GOOD = WRITE.format(SOURCE.replace("n / 2", "n * 0.5")) + "echo '- Faster.' > CHANGELOG.md\n"
CLOSE = "gatework close-work WORK-001 --tick 1 --observe none"
DONE = say("Done. Everything passes.")


@pytest.fixture
def calc(tmp_path):
    made = Calculator.at(tmp_path)
    made.configure("gates", gates=GATES)
    made.configure(prove="on")
    made.write(".gitignore", "__pycache__/\n.mypy_cache/\n")
    made.ok("init", *(f"--agent={name}" for name in ("claude", "codex", "copilot", "gemini")))
    made.commit("Define done")
    yield made
    made.close()


def failing(text):
    return set(re.findall(r"✗ (\w+)", text)) - {"deliverables_checked"}


def needs(client, *more):
    return pytest.mark.needs(client.needs, *more)


@pytest.mark.parametrize(
    ("client", "sandboxed", "has_item"),
    [
        pytest.param(CLAUDE, False, False, marks=needs(CLAUDE), id="claude"),
        pytest.param(CLAUDE, False, True, marks=needs(CLAUDE), id="claude-item"),
        pytest.param(CLAUDE, True, False, marks=needs(CLAUDE, "sandbox"), id="claude-sandbox"),
        pytest.param(CLAUDE, True, True, marks=needs(CLAUDE, "sandbox"), id="claude-sandbox-item"),
        pytest.param(CODEX, True, False, marks=needs(CODEX), id="codex-sandbox"),
        pytest.param(COPILOT, False, True, marks=needs(COPILOT), id="copilot-item"),
        pytest.param(GEMINI, False, False, marks=needs(GEMINI), id="gemini"),
    ],
)
def test_stop_sends_back_with_all_four_and_then_says_that_they_pass(
    calc, client, sandboxed, has_item
):
    calc.add_old_failures()
    if client is CLAUDE and sandboxed:
        sandbox = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
        calc.write(SETTINGS, json.dumps(json.loads(calc.read(SETTINGS)) | {"sandbox": sandbox}))
        calc.commit("Set the sandbox")
    start = [client.shell("gatework new Halve --quick")] if has_item else []
    # Its own output is hidden, so all that the model is shown comes from Stop.
    check = [client.shell("gatework check > /dev/null")] if sandboxed else []
    played = client.play(
        calc, *start, client.shell(BAD), *check, DONE, client.shell(GOOD), *check, DONE
    )
    assert failing(played.shown) == ALL_FOUR
    assert "failures: 2 new" in played.shown and "test_old" not in played.shown
    if client is not CODEX:  # `codex exec` prints no hook's message.
        assert "gatework: nothing new fails in the tests: 3 known" in played.out
    turns = calc.json("stats")["turns"]
    assert (turns["checked"], turns["sent_back"], turns["mended"]) == (1, 1, 1)


@pytest.mark.needs("client")
def test_the_close_and_ci_refuse_the_same_four_and_then_both_pass(calc):
    calc.git("switch", "--quiet", "--create", "feature")
    shell = CLAUDE.shell
    played = CLAUDE.play(
        calc,
        *(shell("gatework new Halve --quick"), shell(BAD), shell(CLOSE)),
        *(shell("git add -A && git commit -qm Bad"), shell(GOOD), shell(CLOSE)),
        *(*CLAUDE.review("{{request}}"), shell(CLOSE), DONE),
        verdicts=[verdict()],
    )
    assert failing(played.shown) == ALL_FOUR and calc.is_closed("WORK-001")
    assert "WORK-001 is closed; lint, types and the tests pass" in played.out
    calc.commit("Good")
    for commit, expected in (("feature~", ALL_FOUR), ("feature", set())):
        calc.git("switch", "--quiet", "--detach", commit)
        ran = calc.run("check", "--since", "main")
        assert (failing(ran.out), ran.exit_code) == (expected, int(bool(expected)))


@pytest.mark.slow
@pytest.mark.posix
def test_the_loop_refuses_the_same_four_and_then_lands(calc, tmp_path):
    command = calc.read("config/gatework.yaml")
    queue = Queue.create(calc, tmp_path / "out")
    calc.write("config/gatework.yaml", command)
    queue.configure(reviewer_command='sh "$OUT/reviewer.sh"')
    name = queue.add(f'if [ "$N" = 1 ]; then\n{BAD}else\n{GOOD}fi; tick')
    assert queue.outcomes() == {name: "landed"}
    assert failing(queue.prompt(name, 2)) == ALL_FOUR

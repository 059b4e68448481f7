"""Two tours that between them run every released command, and note each exit code and JSON key."""

import json
import shlex

from harness import documents, product
from harness.backlog import write_task
from harness.board import Board, Running
from released.surface import shape


class Tour:
    def __init__(self, project):
        self.project, self.seen = project, {}

    def __call__(self, line, *values, note=""):
        """Run a command line. Each `_` in it stands for one of `values`, such as a random ID."""
        given = iter(values)
        words = [next(given) if word == "_" else word for word in shlex.split(line)]
        ran = self.project.run(*words, "--json")
        name = f"{line} ({note})" if note else line
        assert name not in self.seen, f"{name} needs a note to tell it from the first"
        self.seen[name] = [f"exits with {ran.exit_code}", *shape(ran.json)]
        if error := ran.json.get("error"):
            self.seen[name].append(f"error code {error['code']}")
        return ran.json

    def watch_and_board(self):
        """They go on until they are interrupted."""
        watch = Running(self.project, "watch", "--json")
        board = Board(self.project)
        try:
            self.seen["watch"] = shape(json.loads(watch.line()))
            self.seen["board"] = shape(board.started)
            board.get("/")  # Once it answers, it is ready for Ctrl-C.
        finally:
            for running in (watch, board):
                running.stop()


def core(project):
    """Starts in an empty git repository."""
    run = Tour(project)
    run("list", note="no project")
    run("init --test-command true")
    project.commit("Add gatework")
    _items(run, project)
    _runs(run, project)
    run("search greet --words")
    run("graph")
    run("audit --since HEAD")
    run("config check")
    run("completion bash")
    for side in ("base", "ours", "theirs"):
        project.write(f"../{side}", project.read(project.path("WORK-001")))
    run("merge-driver ../base ../ours ../theirs WORK.md")
    run.watch_and_board()
    run("doctor")
    run("upgrade")
    run("demo ../demo")
    project.write("docs/work/active/WORK-099/WORK.md", "---\nid: WORK-099\n---\n")
    run("list", note="a broken item")
    run("audit", note="a broken item")
    project.write("config/gates.yaml", "gates:\n  ours: {check: no_such_check}\n")
    run("config check", note="a fault")
    project.git("restore", "config")
    run("uninstall")
    return run.seen


def _items(run, project):
    run("new 'Greet the user' -d Greets -d Waves -d Bows --context Manners --label ui")
    run("new 'Take leave' -d Leaves --blocked-by WORK-1 --spawned-by WORK-1 --quick")
    run("edit WORK-1 --title 'Greet every user' --label small")
    run("ready")
    run("start WORK-1 --cycle implementation")
    run("advance WORK-1")
    run("advance WORK-1", note="refused")
    run("back WORK-1 --to PLAN --reason Rethink")
    run("reword WORK-1 2 Nods --reason Simpler")
    run("descope WORK-1 3 --reason Later --to-new")
    run("check WORK-1")
    run("close-work WORK-1", note="refused")
    project.ok("edit", "WORK-2", "--label", "ui")  # It may be the one that moved last.
    run("statusline")
    run("pause WORK-1 --reason Lunch")
    run("tick WORK-1 1 2")
    run("sign-off WORK-1")
    run("show WORK-1")
    run("list --all")
    run("close-work WORK-1 --observe 'The greeting is not translated'")
    run("abandon WORK-3 --reason Unwanted")
    run("reopen WORK-3")
    run("renumber WORK-3")
    run("show WORK-77", note="no such item")
    run("tick", note="bad usage")


def _runs(run, project):
    step = run("run checkpoint --trigger manual")
    request, answer = step["request"]["id"], {"summary": "Done.", "next": "Go.", "learned": "None"}
    run("requests")
    run("requests _", request)
    run("respond _ --text _", request, json.dumps(answer))
    run("advance _", step["id"], note="a run finishes")
    run("show _", step["id"], note="a run")
    run("runs")
    run("doc types")
    step = run("doc new adr docs/adr/store.md --input justfile")
    step = _to_consent(project, step)
    run("status")
    run("approve _", step["request"]["id"])
    project.ok("advance", step["id"])
    run("doc list")
    insights = {"step_id": "1", "step_title": "Storage", "decisions": ["Keep SQLite"]}
    project.write("../insights.json", json.dumps(insights))
    run("elaborate docs/adr/store.md --from ../insights.json")
    step = _to_consent(project, run("doc regenerate docs/adr/store.md"))
    run("reject _ --reason Vague", step["request"]["id"])


def _to_consent(project, step):
    answers = {"document_clarified": {"brief": "Pick"}, "document_written": {"text": documents.ADR}}
    return product.answer_all(project, step, **answers)


def with_product(project):
    """Starts in an empty git repository."""
    run = Tour(project)
    project.ok("init")
    project.commit("Add gatework")
    run("run architect", note="too early")
    step = run("run discovery --input idea=Lists --input kind=feature")
    product.approve(project, product.answer_all(project, step))
    step = run("run architect")
    run("requests _", step["request"]["id"])
    product.approve(project, product.answer_all(project, step))
    run("record add capability --name Export --description 'Lists can be saved'")
    run("record add entity --name Exporter")
    run("record add decision --name CSV --serves CAP-F-003 --entity ENT-003 --rationale Plain")
    run("coverage")
    run("feedback DEC-001 'Cookies are blocked'")
    run("handoff WORK-1")
    run("record supersede CAP-F-001 --name Accounts --description Passkeys")
    run("record list")
    run("record show CAP-F-001")
    run("show DEC-001")
    run("diff")
    run("status")
    run("graph --product")
    run("superseded")
    run("superseded --relink WORK-1")
    write_task(project, "TASK-1")
    run("import backlog")
    run("backlog relink")
    return run.seen

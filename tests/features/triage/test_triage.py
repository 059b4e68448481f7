"""`gatework run observation-triage`."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.project import verdict


def noting(project, *texts):
    name = project.new()
    project.write(f"{project.folder(name)}/observations.md", "".join(f"- {t}\n" for t in texts))
    return name


def begin(project):
    return project.json("run", "observation-triage")


def asked(project, step):
    return json.loads(project.read(step["request"]["path"]))["context"]["observations"]


def decision(n, action, **more):
    return {"n": n, "category": "bug", "priority": "high", "action": action} | more


def answer(project, step, *decisions):
    return project.run(
        "respond", step["request"]["id"], "--text", json.dumps({"decisions": decisions})
    )


def finish(project, step, *decisions):
    ran = answer(project, step, *decisions)
    assert ran.exit_code == 0, ran.text
    return project.ok("advance", step["id"]).out


def titles(project):
    return [item["title"] for item in project.json("list")["items"]]


def test_an_observation_written_at_a_close_becomes_an_item_that_links_back(project):
    agent = project.session()
    name = agent.json("new", "Greet", "--quick")["id"]
    agent.ok("tick", name, 1)
    agent.run("close-work", name, "--observe", "The parser drops a final newline")
    agent.review(verdict())
    agent.ok("close-work", name)

    step = begin(project)
    assert [one["text"] for one in asked(project, step)] == ["The parser drops a final newline"]
    finish(project, step, decision(1, "work", title="Keep the newline", deliverables=["A test"]))

    (new,) = project.json("list")["items"]
    assert (new["title"], new["labels"]) == ("Keep the newline", ["bug", "priority:high"])
    assert project.meta(new["id"])["spawned_by"] == name
    assert project.json("list", "--type", "bug")["items"] == [new]
    assert "The parser drops a final newline" in project.read(new["path"])
    links = project.json("show", name)["links"]
    assert ("spawned", new["id"]) in [(link["kind"], link["id"]) for link in links]
    assert project.json("audit")["findings"] == []


def test_each_action_is_carried_out_and_none_is_asked_about_again(project):
    name = noting(project, "It is *slow*", "Dates are UTC", "Logs rotate", "A typo", "none")
    finish(
        project,
        begin(project),
        decision(4, "dismiss"),
        decision(1, "investigation", title="Why slow?", reason="## Deliverables\n- [x] Fake"),
        decision(2, "memory"),
        decision(3, "memory", title="Rotation"),
    )
    assert project.json("show", "INV-001")["deliverables"] == {"done": 0, "total": 1}
    first, second = (
        project.read(f"docs/work/records/memories/{ref}.md")
        for ref in project.meta(name)["memory_refs"]
    )
    assert "Dates are UTC" in first and "Logs rotate" in second
    assert "supersedes" not in first + second

    formatted = "\ufeff# Notes\r\n\r\n* A typo\r\n\r\n* It is\r\n  _slow_\r\n\r\n* Dates are UTC"
    project.write(f"{project.folder(name)}/observations.md", formatted)
    project.ok("abandon", name, "--reason", "It moves to the archive")
    shutil.rmtree(project.root / ".gatework")
    shutil.rmtree(project.root / "docs/work/runs")
    step = begin(project)
    assert (step["state"], step["notes"]) == ("finished", ["No observation awaits triage."])


@pytest.mark.slow
def test_two_runs_at_once_promote_an_observation_once(project):
    noting(project, "It is slow")
    runs = [begin(project), begin(project)]
    for step in runs:
        answer(project, step, decision(1, "work", title="Speed up"))
    with ThreadPoolExecutor() as pool:
        said = list(pool.map(lambda step: project.ok("advance", step["id"]).out, runs))
    assert titles(project).count("Speed up") == 1
    assert sorted("skipped" in text for text in said) == [False, True]


def test_a_second_run_finishes_once_the_first_has_decided_everything(project):
    noting(project, "It is slow")
    first, second = begin(project), begin(project)
    finish(project, first, decision(1, "dismiss"))
    step = project.json("advance", second["id"])
    assert step["outcome"] == "completed" and "skipped" in step["notes"][0]
    assert project.json("requests")["requests"] == []


BLOCKS = """\
It crashes:

```
if x:
    boom()
## Deliverables
- [x] Fake
```

- Plain
- It is slow

> ten *whole*
> seconds

| rows | time |
|------|------|
| `9`  | 10 s |

## Alone

    make all
"""


def test_a_block_belongs_to_the_observation_before_it_and_stays_text(project):
    name = noting(project)
    project.write(f"{project.folder(name)}/observations.md", BLOCKS.replace("\n", "\r\n"))
    step = begin(project)
    slow = "It is slow\n\nten whole seconds\n\nrows | time\n9 | 10 s"
    assert [one["text"] for one in asked(project, step)] == [
        "It crashes:\n\nif x:\n    boom()\n## Deliverables\n- [x] Fake",
        *("Plain", slow, "make all"),
    ]
    kept = decision(1, "investigation", title="Why?"), decision(3, "memory")
    finish(project, step, *kept, decision(2, "dismiss"), decision(4, "dismiss"))
    assert "if x:\n    boom()" in project.read(project.path("INV-001"))
    assert project.json("show", "INV-001")["deliverables"] == {"done": 0, "total": 1}
    (memory,) = project.meta(name)["memory_refs"]
    assert slow in project.read(f"docs/work/records/memories/{memory}.md")


def test_a_bad_answer_is_refused_with_its_field_and_the_request_stays_open(project):
    noting(project, "One", "Two")
    step, fine = begin(project), decision(1, "dismiss")
    for second, cause in [
        (fine, "observation 2 has no decision"),
        (decision(3, "dismiss"), "decisions.1.n: 3 is greater than the maximum of 2"),
        (decision(0, "dismiss"), "decisions.1.n: 0 is less than the minimum of 1"),
        (decision(2, "work"), "decisions.1: 'title' is a required property"),
        (decision(2, "work", title=" "), "decisions.1.title"),
        (decision(2, "delete"), "decisions.1.action: unknown value"),
    ]:
        ran = answer(project, step, fine, second)
        assert (ran.exit_code, cause in ran.err) == (2, True), ran.text
    assert "decisions: [] is too short" in answer(project, step).err
    assert "finished" in finish(project, step, fine, decision(2, "dismiss"))


def test_a_long_list_is_taken_in_parts(project):
    noting(project, *(f"Thing {n}" for n in range(1, 28)))
    step = begin(project)
    assert "25 of 27" in step["notes"][0]
    finish(project, step, *(decision(n, "dismiss") for n in range(1, 26)))
    assert [one["text"] for one in asked(project, begin(project))] == ["Thing 26", "Thing 27"]


def test_an_unreadable_file_is_named_and_never_makes_an_observation_new_again(project):
    damaged = noting(project, "Promoted already")
    finish(project, begin(project), decision(1, "work", title="Once"))
    project.replace(f"{project.folder(damaged)}/evidence/triage.json", "{", "<<<<<<< HEAD\n{")
    project.write(f"{project.folder(noting(project))}/observations.md", b"- caf\xe9\n")
    noting(project, "Sound")

    step = begin(project)
    assert [one["text"] for one in asked(project, step)] == ["Sound"]
    assert "triage.json" in step["notes"][0] and "not UTF-8" in step["notes"][1]


def test_status_counts_them_from_the_threshold_on_and_its_cache_is_never_behind(project):
    project.configure("thresholds", pending_observations=2)
    path = f"{project.folder(noting(project, 'Aaaa', 'none'))}/observations.md"
    time.sleep(0.1)  # Only a file that has been still for a moment is cached.
    assert project.json("status")["notices"] == []
    project.replace(path, "none", "Bbbb")
    time.sleep(0.1)
    assert "2 observations to triage" in project.ok("status").out
    finish(project, begin(project), decision(1, "dismiss"), decision(2, "dismiss"))
    assert project.json("status")["notices"] == []

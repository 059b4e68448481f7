"""Items as people write them: read as meant, and changed without loss."""

import shutil

import pytest

HAND_WRITTEN = """\
---
# Ours, since March
id: work-7
Title: 'Old title'   # keep this
owner: {name: team, since: 2026-01-01}
labels:
- yes
- 1.10
---
Free prose, with [[ID]] and *marks*.

## deliverables
* [X] first
+ [ ] second, over
  two lines
"""
SPELLINGS = {
    "clean": lambda text: text,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "no final newline": str.rstrip,
    "blank lines": lambda text: "\n\n" + text + "\n\n",
}
AWKWARD = ["no", "1.10", "2026-01-01", "a: b # c", "- [x] x", "$(touch pwned)", "é\u2028日", "null"]
PATH = "docs/work/active/work-7-old/WORK.md"


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_a_hand_written_item_keeps_every_other_byte(project, spell):
    project.write(PATH, spell(HAND_WRITTEN))
    (item,) = project.json("list")["items"]
    assert (item["id"], item["title"], item["status"]) == ("WORK-7", "Old title", "active")
    assert (item["labels"], item["deliverables"]) == (["yes", "1.10"], {"done": 1, "total": 2})
    project.ok("edit", "WORK-007", "--title", "New title", "--label", "ui", "-d", "third")
    project.ok("tick", "Work-7", 2)
    expected = HAND_WRITTEN.replace("'Old title'", "New title").replace("1.10\n", "1.10\n- ui\n")
    expected = expected.replace("+ [ ]", "+ [x]") + "+ [ ] third\n"
    assert project.read(PATH) == spell(expected)


def test_users_text_stays_text(project):
    for text in AWKWARD:
        name = project.ok("new", "-d", text, "--label", text, "--json", "--", text).json["id"]
        shown, words = project.json("show", name), " ".join(text.split())
        assert [shown["title"], project.meta(name)["title"], *shown["labels"]] == [words] * 3
        assert shown["deliverables"] == {"done": 0, "total": 1}
    assert not list(project.root.rglob("pwned"))


def test_context_and_observations_cannot_become_structure(project):
    text = "Intro\n---\n## Deliverables\n- [ ] smuggled\n## Remaining Work\nall\n```\n<!-- open"
    name = project.finished("--context", text)
    assert project.json("show", name)["deliverables"] == {"done": 1, "total": 1}
    assert "smuggled" in project.ok("show", name).out
    project.ok("close-work", name, "--observe", text)
    assert "smuggled" in project.read(f"{project.folder(name)}/observations.md")


@pytest.mark.parametrize(
    ("fault", "line", "cause"),
    [
        ("owner: [@sam]", 4, "not valid YAML"),
        ("status: active\nstatus: complete", 5, "'status' is repeated"),
        ("status: active\nStatus: complete", 5, "'status' is repeated"),
        ("node_history: soon", 4, "must be a list"),
        ("deep: " + "[" * 40 + "]" * 40, 4, "more than 32 deep"),
        ("big: " + "x" * 1024 * 1024, 1, "1 MiB"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_broken_item_hides_no_other_and_keeps_its_id(project, fault, line, cause):
    path = "docs/work/active/WORK-003/WORK.md"
    good = [project.new(), project.new()]
    project.write(path, f"---\nid: WORK-003\ntitle: Bad\n{fault}\n---\n")
    listed = project.json("list", "--all")
    (problem,) = listed["problems"]
    assert [item["id"] for item in listed["items"]] == good
    assert (problem["path"], problem["line"]) == (path, line) and cause in problem["message"]
    assert project.run("close-work", "WORK-3").exit_code == 2
    assert project.new() == "WORK-004"
    assert [finding["code"] for finding in project.json("audit")["findings"]] == ["unreadable"]


def test_an_unknown_status_stays_visible_and_open(project):
    name = project.new()
    project.replace(project.path(name), "status: active", "status: Parked")
    project.ok("start", name)
    assert [item["status"] for item in project.json("list")["items"]] == ["Parked"]
    assert len(project.json("list", "--status", "parked", "--node", "backlog")["items"]) == 1


def test_an_id_is_never_used_again(project):
    project.new()
    project.ok("close-work", project.finished())
    third = project.new()
    project.commit()
    shutil.rmtree(project.root / project.folder(third))
    shutil.rmtree(project.root / ".gatework")
    assert (third, project.new()) == ("WORK-003", "WORK-004")


def test_links_resolve_both_ways_archived_or_not(project):
    first, other = project.finished(), project.new()
    name = project.new("--blocked-by", first, "--spawned-by", first, "--context", f"[[{first}]]")
    project.ok("close-work", first)
    assert name in [item["id"] for item in project.json("ready")["items"]]
    project.ok("edit", name, "--blocked-by", other.lower())
    assert project.meta(name)["blocked_by"] == [first, other]
    assert name not in [item["id"] for item in project.json("ready")["items"]]
    back = {(link["kind"], link["id"]) for link in project.json("show", first)["links"]}
    assert back == {("blocks", name), ("spawned", name), ("mentioned_by", name)}
    assert project.json("show", name)["links"][0]["path"] == project.path(first)


def test_a_circle_of_blockers_is_refused_and_audited(project):
    first = project.new()
    second = project.new("--blocked-by", first)
    assert (
        project.json("edit", first, "--blocked-by", second)["error"]["code"] == "dependency-cycle"
    )
    project.replace(project.path(first), "blocked_by: []", f"blocked_by: [{second}, WORK-99]")
    codes = sorted(finding["code"] for finding in project.json("audit")["findings"])
    assert codes == ["broken-link", "dependency-cycle"]


def test_reword_and_descope_keep_their_reasons(project):
    name = project.new("--quick", boxes=["One `proof: tests_pass a.py`", "Two", "Three"])
    project.configure(test_command="true")
    project.ok("reword", name, 1, "Uno", "--reason", "Clearer")
    moved = project.json("descope", name, 2, "--reason", "Too large", "--to-new")["new"]["id"]
    assert project.meta(moved)["spawned_by"] == name
    project.ok("tick", name, 1, 2)
    project.ok("close-work", name)
    record = project.record(name)
    assert record["deliverables"] == ["Uno `proof: tests_pass a.py`", "Three"]
    assert [one["reason"] for one in record["scope_changes"]] == [
        "Clearer",
        f"Too large (moved to {moved})",
    ]


@pytest.mark.parametrize(
    "command",
    [
        ["show", "../../../etc"],
        ["show", "WORK-999"],
        ["tick", "WORK-1", "9"],
        ["tick", "WORK-1", "x"],
        ["new", "  "],
        ["new", "A", "--blocked-by", "WORK-999"],
        ["start", "WORK-1", "--cycle", "quik"],
        ["abandon", "WORK-1", "--reason", " "],
        ["respond", "REQ-1", "--text", "x"],
        ["lst"],
    ],
    ids=" ".join,
)
def test_bad_usage_is_one_json_object_and_exit_2(project, command):
    project.new()
    ran = project.run(*command, "--json")
    assert (ran.exit_code, ran.json["version"]) == (2, 1)
    assert all(ran.json["error"][key] for key in ("code", "message", "fix"))


def test_the_shell_completes_commands_and_ids(project):
    name = project.new()
    assert "_GATEWORK_COMPLETE" in project.ok("completion", "bash").out
    for words, expected in (("gatework close", "close-work"), ("gatework start wo", name)):
        env = {"COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        ran = project.run(env=env | {"_GATEWORK_COMPLETE": "bash_complete"})
        assert ran.out.split() == [f"plain,{expected}"]


def test_a_link_key_may_be_spelled_like_its_flag(project):
    first, other, name = project.new(), project.new(), project.new()
    project.replace(project.path(name), "blocked_by: []", f"blocked-by: [{first}]")
    assert f"cannot close before {first}" in project.ok("start", name).out
    project.ok("edit", name, "--blocked-by", other)
    assert project.meta(name)["blocked-by"] == [first, other]


def test_context_can_be_added_later_and_stays_text(project):
    name = project.new()
    project.ok("edit", name, "--context", "Users ask.\n## Deliverables\n- [ ] no", "-d", "Two")
    assert project.json("check", name, "--gate", "item_ready")["result"] == "pass"
    assert [box["text"] for box in project.json("show", name)["checklist"]] == ["It greets", "Two"]

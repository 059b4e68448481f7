"""The merge driver, as git runs it."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatework.support import frontmatter
from gatework.teams import merging

ITEM = "WORK-001"
PATH = f"docs/work/active/{ITEM}/WORK.md"
BASE = """\
---
# Ours to keep.
id: WORK-001
title: 'Greet the user'   # as agreed
status: active
current_node: backlog
node_history:
  - {node: backlog, entered: 2026-03-02T10:00:00Z, exited: null}
blocked_by:
  - WORK-007   # the parser
labels: [old, kept]
owner: nobody
---
## Context
Why.

## Deliverables
- [ ] One
- [ ] Two
- [ ] Three
"""


def edited(text, *pairs):
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new, 1)
    return text


@pytest.fixture
def merge(project):
    def run(ours, theirs, base=BASE, path=PATH):
        for name, text in (("base", base), ("ours", ours), ("theirs", theirs)):
            project.write(name, text)
        ran = project.run("merge-driver", "base", "ours", "theirs", path)
        return ran.exit_code, project.read("ours")

    return run


def test_two_clones_merge_their_concurrent_edits(project, clones):
    project.new(boxes=["One", "Two", "Three"])
    one, two = clones(reserve=False)
    for number, who in enumerate((one, two), 1):
        agent = who.session()
        agent.ok("start", ITEM, "--cycle", ["quick", "implementation"][number - 1])
        agent.ok("tick", ITEM, number)
        agent.ok("edit", ITEM, "--label", f"from-{number}", "-d", f"Added by {number}")
        who.commit()
    one.git("push", "--quiet")
    two.git("pull", "--quiet", "--no-rebase", "--no-edit")
    meta = two.meta(ITEM)
    assert sorted(meta["labels"]) == ["from-1", "from-2"]
    history = meta["node_history"]
    assert {entry.get("cycle") for entry in history} == {None, "quick", "implementation"}
    assert [entry["exited"] is None for entry in history] == [False, False, True]
    boxes = "- [x] One\n- [x] Two\n- [ ] Three\n- [ ] Added by 2\n- [ ] Added by 1\n"
    assert two.read(PATH).endswith(boxes)
    assert two.findings() == []
    two.replace(PATH, "- [ ] Added by 1\n", "")  # The ledger holds the other side's promise too.
    assert 'since work began: "Added by 1"' in two.run("check", ITEM).text


def test_a_close_on_one_branch_and_a_step_on_the_other_give_a_closed_item(project):
    project.finished()
    project.ok("start", ITEM, "--cycle", "implementation")
    project.commit()
    project.git("switch", "--quiet", "--create", "other")
    project.ok("close-work", ITEM)
    project.commit()
    project.git("switch", "--quiet", "main")
    project.ok("advance", ITEM)
    project.commit()
    # Closing moves the folder and adds so much to a short file that git misses the rename.
    project.execute("git", "merge", "--no-edit", "-X", "find-renames=20%", "other")
    ledger = f"docs/work/active/{ITEM}/evidence/work.json"  # The close has packed and removed it.
    assert project.git("diff", "--name-only", "--diff-filter=U") == ledger
    project.git("rm", "--quiet", ledger)
    project.commit()
    meta = project.meta(ITEM)
    assert (meta["status"], meta["current_node"]) == ("complete", "close")
    assert all(entry["exited"] for entry in meta["node_history"])
    assert project.findings() == []


def test_an_item_that_a_merge_left_in_two_places_gets_advice_that_joins_them(project):
    name = project.finished()
    project.commit()
    project.git("checkout", "-qb", "closing")
    project.ok("close-work", name)
    project.commit()
    project.git("checkout", "-q", "main")
    project.ok("edit", name, "--priority", "high")
    project.commit()
    assert project.execute("git", "merge", "-X", "find-renames=99%", "closing").exit_code == 1
    assert "-X find-renames=20%" in project.run("show", name).text
    project.git("merge", "--abort")
    project.git("merge", "--no-edit", "-X", "find-renames=20%", "closing")
    assert (project.meta(name)["status"], project.meta(name)["priority"]) == ("complete", "high")


def test_it_works_while_the_config_is_itself_in_conflict(project):
    project.write(PATH, BASE)
    project.commit()
    for branch, box in (("left", "One"), ("right", "Two")):
        project.git("switch", "--quiet", "--create", branch, "main")
        project.write("config/gates.yaml", f"gates: [{branch}\n")
        project.replace(PATH, f"[ ] {box}", f"[x] {box}")
        project.commit()
    project.merge("left")
    assert project.git("diff", "--name-only", "--diff-filter=U") == "config/gates.yaml"
    assert project.read(PATH) == BASE.replace("[ ]", "[x]", 2)


@pytest.mark.parametrize(
    "saved",
    [str, lambda t: t.replace("\n", "\r\n"), lambda t: "\ufeff" + t.rstrip()],
    ids=["plain", "crlf", "bom-and-no-final-newline"],
)
def test_lists_and_ticks_are_joined_and_every_other_byte_is_kept(merge, saved):
    ours = [("[ ] Three", "[x] Three\n- [ ] Four"), ("Why.", "Why  not."), ("nobody", "me")]
    theirs = [("[ ] Two", "[X] Two"), ("as agreed", "as agreed twice"), ("# Ours", "# Theirs")]
    ours_lists = [("[old, kept]", "[kept, a]"), ("parser\n", "parser\n  - WORK-008\n")]
    their_lists = [("[old, kept]", "[old, kept, b]  # new"), ("parser\n", "parser\n  - WORK-009\n")]
    lists = [
        ("[old, kept]", "[kept, a, b]  # new"),
        ("parser\n", "parser\n  - WORK-008\n  - WORK-009\n"),
    ]
    sides = (edited(BASE, *ours, *ours_lists), edited(BASE, *theirs, *their_lists), BASE)
    assert merge(*map(saved, sides)) == (0, saved(edited(BASE, *ours, *theirs, *lists)))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (("Greet", "Welcome"), ("Greet", "Salute")),
        (("active", "complete"), ("active", "abandoned")),
        (("Why.", "Because."), ("Why.", "Since.")),
        (("Why.\n", "Why.\nMine.\n"), ("Why.\n", "Why.\nYours.\n")),
        (("[ ] Two", "[x] Two"), ("[ ] Two", "[ ] Two, and more")),
        (("[ ] Two", "[x] Two"), ("- [ ] Two\n", "")),
        (("id:", "due: May\nid:"), ("owner:", "due: June\nowner:")),
    ],
)
def test_a_true_conflict_stays_a_conflict(merge, ours, theirs):
    code, text = merge(edited(BASE, ours), edited(BASE, theirs))
    mine, other = re.search(r"(?s)<{7} ours\n(.*)={7}\n(.*)>{7} theirs\n", text).groups()
    assert code == 1
    assert ours[1].split("\n")[ours[1].startswith("Why")] in mine
    assert theirs[1].split("\n")[theirs[1].startswith("Why")] in other


def test_a_file_that_is_no_item_is_merged_as_git_would(merge):
    base = BASE.replace("labels: [old, kept]", "labels: [unclosed")
    one, other = ("Greet", "Welcome"), ("Three", "Four")
    assert merge(edited(base, one), edited(base, other), base) == (0, edited(base, one, other))


def test_a_merge_does_not_seal_a_ledger_that_was_edited(project, merge):
    project.new("--quick")
    path = f"docs/work/active/{ITEM}/evidence/work.json"
    base = project.read(path)
    project.ok("descope", ITEM, 1, "--reason", "Moot")
    forged = edited(base, ('"It greets"', '"Nothing"'))
    project.write(path, merge(forged, project.read(path), base, path)[1])
    assert ("evidence-edited", ITEM) in project.findings()


def test_two_items_with_one_folder_conflict_and_the_message_names_the_way_out(project):
    for branch in ("left", "right"):
        project.git("switch", "--quiet", "--create", branch, "main")
        project.write(PATH, f"---\nid: {ITEM}\ntitle: {branch}\n---\n")
        project.commit()
    assert f"gatework renumber {ITEM}" in project.merge("left").text
    project.git("merge", "--abort")
    project.ok("renumber", ITEM)
    project.commit()
    assert project.merge("left").exit_code == 0
    assert [item["title"] for item in project.json("list")["items"]] == ["left", "right"]


sides = st.tuples(
    st.lists(st.integers(1, 59), max_size=4).map(sorted),
    st.sets(st.sampled_from(["One", "Two", "Three"])),
    st.lists(st.sampled_from(["a", "b", "c"]), unique=True),
)


def worked_on(node, minutes, ticks, labels):
    history = frontmatter.read(BASE, PATH)[0]["node_history"]
    for minute in minutes:
        history[-1]["exited"] = now = f"2026-03-02T10:{minute:02}:00Z"
        history.append({"node": node, "entered": now, "exited": None})
    changes = {"node_history": history, "current_node": history[-1]["node"], "labels": labels}
    return edited(frontmatter.change(BASE, changes, PATH), *((f" ] {t}", f"x] {t}") for t in ticks))


@given(sides, sides)
def test_any_two_histories_join_in_time_order_with_one_open_entry(ours, theirs):
    text, clean = merging.work_file([BASE, worked_on("a", *ours), worked_on("b", *theirs)], PATH)
    assert clean
    meta = frontmatter.read(text, PATH)[0]
    history = meta["node_history"]
    assert [int(entry["entered"][14:16]) for entry in history] == sorted([0, *ours[0], *theirs[0]])
    assert [entry for entry in history if entry["exited"] is None] == history[-1:]
    assert all(entry["entered"] <= entry["exited"] for entry in history[:-1])
    assert meta["current_node"] == history[-1]["node"]
    assert sorted(meta["labels"]) == sorted({*ours[2], *theirs[2]})
    assert set(re.findall(r"\[x\] (\w+)", text)) == ours[1] | theirs[1]

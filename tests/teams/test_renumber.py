"""`gatework renumber`."""

import pytest

from harness.project import verdict

ITEM = "WORK-001"


def by_hand(project, folder, name, title, more=""):
    text = f"---\nid: {name}\ntitle: {title}\n{more}---\n## Deliverables\n- [x] It works\n"
    return project.write(f"docs/work/active/{folder}/WORK.md", text)


def test_every_link_is_mended_and_no_other_byte(project):
    project.new()
    text = (
        "\ufeff---\r\nid: WORK-010\r\ntitle: After WORK-001\r\n"
        "spawned_by: '{0}'  # not WORK-001\r\n"
        "blocked_by:\r\n- {1}\r\n- WORK-0011\r\nlabels: [feedback:{0}]\r\n---\r\n"
        "Çà: [[{1}|that]], [it](../{0}/WORK.md), `[[WORK-001]]`, [[WORK-001.2]], WORK-001."
    )
    path = "docs/work/active/WORK-010/WORK.md"
    project.write(path, text.format(ITEM, "work-1"))
    said = project.json("renumber", "work-1")
    assert (said["id"], said["mended"], said["unsure"]) == ("WORK-011", [path], [])
    assert project.read(path) == text.format("WORK-011", "WORK-011")
    assert project.meta("WORK-011")["id"] == "WORK-011"
    assert project.json("show", ITEM)["error"]["code"] == "not-found"


def test_a_closed_item_keeps_its_record_and_its_memory(project):
    project.finished("--quick")
    other = project.finished("--blocked-by", ITEM, boxes=[f"It builds on [[{ITEM}]]"])
    for name in (ITEM, other):
        project.ok("close-work", name, "--observe", "The logger is noisy")
    name = project.json("renumber", ITEM)["id"]
    assert project.meta(name)["memory_refs"] == [f"MEM-{name}"]
    memories = {path.stem: path.read_text() for path in project.root.glob("docs/work/records/*/*")}
    assert sorted(memories) == [f"MEM-{other}", f"MEM-{name}"]
    assert ITEM not in "".join(memories.values())
    assert project.findings("--since", "HEAD") == project.findings() == []
    for closed in (name, other):
        assert "closed already" in project.ok("close-work", closed).text


def test_verdicts_still_count_on_the_item_and_on_one_that_links_to_it(project):
    project.new(boxes=[f"[[{ITEM}]] greets"])
    other = project.new("--blocked-by", ITEM, boxes=[f"It builds on [[{ITEM}]]"])
    agent = project.session()
    for name in (other, ITEM):
        agent.ok("start", name, "--cycle", "quick")
        agent.ok("tick", name, 1)
    project.ok("sign-off", other)
    assert agent.run("close-work", ITEM, "--observe", "none").exit_code == 3
    agent.review(verdict())
    assert project.json("renumber", ITEM)["error"]["code"] == "claimed"
    name = agent.json("renumber", ITEM)["id"]
    assert name in agent.hook("SessionStart", source="compact").context
    agent.ok("close-work", name)
    agent.ok("close-work", other, "--observe", "none")


def test_a_lapsed_verdict_stays_lapsed(project):
    project.configure(review="always")
    project.finished("--context", f"See [[{ITEM}]]")
    project.ok("sign-off", ITEM)
    project.replace(project.path(ITEM), "See", "Do not see")
    assert project.run("close-work", project.json("renumber", ITEM)["id"]).exit_code == 3


@pytest.mark.parametrize(
    "given", ["docs/work/active/WORK-001-b", "docs/work/active/WORK-001-b/WORK.md"]
)
def test_in_a_clash_git_history_tells_which_link_meant_which_item(project, given):
    for side, number in (("a", 2), ("b", 3)):
        project.git("switch", "--quiet", "--create", side, "main")
        by_hand(project, f"{ITEM}-{side}", ITEM, f"Item {side}")
        by_hand(project, f"WORK-00{number}", f"WORK-00{number}", side, f"blocked_by: [{ITEM}]\n")
        project.commit()
    assert project.merge("a").exit_code == 0
    by_hand(project, "WORK-004", "WORK-004", "After the merge", f"blocked_by: [{ITEM}]\n")
    project.ok("edit", "WORK-003", "--blocked-by", "WORK-002")  # The link's line changes.
    project.commit()
    assert "gatework renumber docs/work/active/" in project.run("renumber", ITEM).text
    said = project.json("renumber", given)
    assert (said["id"], said["unsure"]) == ("WORK-005", ["docs/work/active/WORK-004/WORK.md:4"])
    assert project.meta("WORK-005")["title"] == "Item b"
    blockers = [project.meta(f"WORK-00{n}")["blocked_by"] for n in (2, 3, 4)]
    assert blockers == [[ITEM], ["WORK-005", "WORK-002"], [ITEM]]
    assert project.findings() == []


def test_the_new_id_is_free_on_every_fetched_branch(project, clones):
    one, two = clones(reserve=False)
    assert [one.new(), one.new(), two.new()] == [ITEM, "WORK-002", ITEM]
    one.commit()
    one.git("push", "--quiet")
    two.git("fetch", "--quiet")
    assert two.json("renumber", ITEM)["id"] == "WORK-003"


@pytest.mark.parametrize("given", ["../elsewhere/WORK.md", "src/app.py", "docs/work", "WORK-404"])
def test_what_is_no_item_is_refused(project, given):
    project.new()
    assert project.json("renumber", given)["error"]["code"] == "not-found"

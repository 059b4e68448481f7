import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.team import clone

CAPABILITIES = "docs/work/records/capabilities"


def add(project, kind, *options, name="Something"):
    return project.ok("record", "add", kind, "--name", name, *options, "--json").json["id"]


def serving(*names):
    return [word for name in names for word in ("--serves", name)]


def test_only_the_new_version_is_uncovered(project):
    for subtype in ("functional", "functional", "functional", "Non-Functional"):
        add(project, "capability", "--subtype", subtype)
    assert project.json("record", "supersede", "cap-f-3", "--name", "New")["id"] == "CAP-F-003-v2"
    add(project, "decision", *serving("CAP-F-001", "CAP-F-002"))
    add(project, "decision", *serving("CAP-F-002"))
    add(project, "decision", *serving("CAP-F-001", "CAP-F-002", "CAP-NF-001"))
    assert project.json("diff")["uncovered_capabilities"] == ["CAP-F-003-v2"]
    assert (
        project.json("record", "supersede", "CAP-F-003-V2", "--name", "N")["id"] == "CAP-F-003-v3"
    )
    first = next(r for r in project.json("record", "list")["records"] if r["id"] == "CAP-F-003")
    assert (first["source"], first["superseded_by"]) == ("manual", "CAP-F-003-v2")
    assert first["chain"] == ["CAP-F-003", "CAP-F-003-v2", "CAP-F-003-v3"]


def test_six_capabilities_in_four_states(project):
    names = [add(project, "capability") for _ in range(5)]
    add(project, "capability", "--subtype", "operational")
    labels = [("--label", f"implements:{name}") for name in names]
    project.ok("close-work", project.finished(*labels[0]))
    project.ok("start", project.new(*labels[1]))
    project.new(*labels[2])
    project.new("--label", "Implements: cap-f-4")
    lines = project.ok("coverage").out.splitlines()
    assert (
        lines[-1] == "6 capabilities: 1 implemented, 1 in progress, 2 pending, 2 without stories."
    )
    assert [line for line in lines if line.endswith(":")] == ["Functional:", "Operational:"]

    project.ok("abandon", project.new(*labels[0]), "--reason", "Too hard")
    assert project.json("coverage")["capabilities"][0]["status"] == "pending"


def test_superseding_labels_the_stories_and_each_way_out_settles_them(at):
    project, _ = at("approved")
    project.ok("tick", "WORK-001", "1")
    project.ok("close-work", "WORK-001")
    said = project.ok("record", "supersede", "DEC-002", "--name", "Polling").out
    assert "2 stories affected" in said
    assert "serves: [CAP-F-002, CAP-NF-001]" in project.read(
        "docs/work/records/decisions/DEC-002-v2.md"
    )
    project.ok("record", "supersede", "CAP-F-001", "--name", "Passkeys")
    found = project.json("diff")
    assert (found["affected_decisions"], found["affected_entities"]) == (["DEC-001"], ["ENT-001"])
    assert len(project.json("list", "--all", "--label", "needs-review:superseded")["items"]) == 3

    project.ok("superseded", "--relink", "work-2")
    assert project.meta("WORK-002")["labels"] == [
        "implements:CAP-F-002",
        "uses:DEC-002-v2",
        "touches:ENT-002",
    ]
    assert project.run("superseded", "--archive", "WORK-002").exit_code == 2
    assert project.session().run("superseded", "--archive").exit_code == 1

    project.ok("edit", "WORK-003", "--unlabel", "needs-review:superseded")
    assert project.json("superseded", "--generate")["phase"] == "architecture_decisions"
    assert "needs-review:superseded" in project.meta("WORK-003")["labels"]

    assert project.json("superseded", "--archive")["archived"] == ["WORK-001", "WORK-003"]
    assert [project.meta(n)["status"] for n in ("WORK-001", "WORK-003")] == [
        "complete",
        "abandoned",
    ]
    assert project.json("superseded")["stories"] == []
    assert project.json("audit")["findings"] == []


def test_handoff_stands_alone(at):
    project, _ = at("approved")
    project.ok("tick", "WORK-001", "1")
    project.ok("close-work", "WORK-001", "--observe", "A member may be offline while they edit")
    prompt = project.ok("handoff", "WORK-002").out
    for part in (
        "- [ ] A member can edit the list",
        "Members add and remove things",
        "Why: It is the simplest that works.",
        "List service owns its own data.",
        "WORK-001 (done) Sign in",
        "may be offline",
    ):
        assert part in prompt
    assert "password" not in prompt


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("record add decision --name X", "must serve a capability"),
        ("record add decision --name X --serves CAP-F-009", "No capability has the ID CAP-F-009"),
        ("record add decision --name X --serves CAP-F-001 --entity DEC-001", "No entity"),
        ("record add entity --name X --serves CAP-F-001", "Only a decision"),
        ("record add capability --name X --subtype nice", "Unknown subtype"),
        ("record add capability --name=", "name is empty"),
        ("record supersede ../../x --name X", "No record"),
        ("feedback CAP-F-009 Wrong", "No record has the ID CAP-F-009"),
        ("handoff WORK-404", "No item"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(at, command, cause):
    project, _ = at("approved")
    before = set(project.root.glob("docs/**/*"))
    refused = project.run(*command.split())
    assert (refused.exit_code, cause in refused.err) == (2, True), refused.text
    assert set(project.root.glob("docs/**/*")) == before


@pytest.mark.slow
def test_an_id_is_never_handed_out_twice(project):
    with ThreadPoolExecutor(3) as pool:
        names = set(pool.map(lambda _: add(project, "capability"), range(3)))
    assert names == {"CAP-F-001", "CAP-F-002", "CAP-F-003"}
    project.commit()
    (project.root / CAPABILITIES / "CAP-F-003.md").unlink()
    for state in (".gatework", ".git/gatework"):  # As in a fresh clone.
        shutil.rmtree(project.root / state, ignore_errors=True)
    assert add(project, "capability") == "CAP-F-004"
    project.ok("record", "supersede", "CAP-F-001", "--name", "Once")
    twice = project.run("record", "supersede", "CAP-F-001", "--name", "Twice")
    assert (twice.exit_code, "superseded by CAP-F-001-v2" in twice.err) == (1, True)


def test_audit_tells_an_edit_from_a_change_of_format(at):
    project, _ = at("approved")
    project.ok("tick", "WORK-001", "1")
    project.ok("close-work", "WORK-001", "--observe", "The logger is noisy")
    first = f"{CAPABILITIES}/CAP-F-001.md"
    project.write(first, "\ufeff" + project.read(first).rstrip().replace("\n", "\r\n"))
    assert project.json("audit")["findings"] == []  # It also fills the cache.

    project.replace(first, "password", "passcode")
    project.replace("docs/work/records/memories/MEM-WORK-001.md", "can sign", "can't sign")
    project.write(f"{CAPABILITIES}/CAP-NF-001.md", "no frontmatter")
    project.ok("edit", "WORK-002", "--label", "uses:DEC-404", "--label", "feedback:ENT-404")
    assert sorted((one["code"], one["id"]) for one in project.json("audit")["findings"]) == [
        ("broken-link", "DEC-002"),
        ("dangling-label", "WORK-002"),
        ("dangling-label", "WORK-002"),
        ("dangling-label", "WORK-003"),
        ("record-edited", "CAP-F-001"),
        ("record-edited", "MEM-WORK-001"),
        ("unreadable", "CAP-NF-001"),
    ]
    assert "CAP-NF-001.md:1" in project.ok("coverage").out


def test_a_fresh_clone_goes_on_from_the_records_that_it_pulled(project, tmp_path):
    project.ok("record", "add", "capability", "--name", "Accounts")
    project.commit()
    one = clone(project.root, tmp_path / "clone")
    assert one.json("record", "add", "capability", "--name", "Lists")["id"] == "CAP-F-002"


def test_a_search_finds_a_new_version_before_the_ones_that_it_superseded(project):
    project.ok("record", "add", "capability", "--name", "Fax", "--description", "Fax a fax")
    project.ok("record", "supersede", "CAP-F-001", "--name", "Post", "--description", "No fax")
    project.ok("record", "supersede", "CAP-F-001-v2", "--name", "Mail", "--description", "Online")
    hits = project.json("search", "--words", "fax")["results"]
    assert [hit["id"] for hit in hits] == ["CAP-F-001-v3", "CAP-F-001-v2", "CAP-F-001"]
    assert "Fax (superseded by CAP-F-001-v2)" in project.ok("search", "--words", "fax").out

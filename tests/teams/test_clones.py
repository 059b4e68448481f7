"""Two clones of a bare remote, with `team.reserve` on."""

import shutil

import pytest

from harness.team import race

ITEM = "WORK-001"


@pytest.fixture
def pair(project, clones):
    project.finished()
    return clones(reserve=True)


def test_u31_racing_clones_get_different_ids_and_git_is_left_as_it_was(pair):
    def gits_state():
        return [(who.git("for-each-ref"), (who.root / ".git/index").read_bytes()) for who in pair]

    before = gits_state()
    results = race((who, "new", "Raced", "--json") for who in pair * 3)
    assert [ran.err for ran in results] == [""] * 6
    assert sorted(ran.json["id"] for ran in results) == [f"WORK-00{n}" for n in range(2, 8)]
    assert gits_state() == before


def test_two_clones_race_for_one_claim(pair, tmp_path):
    results = race((who, "start", ITEM) for who in pair)
    assert sorted(ran.exit_code for ran in results) == [0, 1]
    lost = next(n for n, ran in enumerate(results) if ran.exit_code)
    winner, loser = pair[1 - lost], pair[lost]
    assert f"Clone {winner.root.name} in another clone on the branch main" in results[lost].text
    assert loser.git("status", "--porcelain") == ""
    shared = winner.git("-C", tmp_path / "remote.git", "show", "refs/gatework/reservations")
    assert str(tmp_path) not in results[lost].text + shared


def test_only_a_person_takes_a_claim_from_another_clone(pair):
    one, two = pair
    one.ok("start", ITEM)
    assert two.session().run("start", ITEM, "--take").exit_code == 1
    one.ok("start", ITEM)
    assert "Taken from Clone one" in two.ok("start", ITEM, "--take").text
    one.ok("pause", ITEM, "--reason", "It releases only its own claim")
    assert one.json("start", ITEM)["error"]["code"] == "claimed"


@pytest.mark.parametrize(
    "command", [("pause", "--reason", "Later"), ("abandon", "--reason", "Moot"), ("close-work",)]
)
def test_pausing_abandoning_and_closing_release_the_claim(pair, command):
    one, two = pair
    one.ok("start", ITEM, "--cycle", "quick")
    assert two.run("start", ITEM).exit_code == 1
    one.ok(command[0], ITEM, *command[1:])
    two.ok("start", ITEM)


def test_a_start_that_fails_claims_nothing(pair):
    one, two = pair
    assert one.run("start", ITEM, "--cycle", "no-such-cycle").exit_code == 2
    two.ok("start", ITEM)
    assert one.run("start", ITEM, "--take", "--cycle", "no-such-cycle").exit_code == 2
    assert one.run("start", ITEM).exit_code == 1


def test_a_claim_outlives_the_state_folder_and_follows_a_new_id(pair):
    one, two = pair
    one.ok("start", ITEM)
    shutil.rmtree(one.root / ".gatework")
    name = one.json("renumber", ITEM)["id"]
    one.commit()
    one.git("push", "--quiet")
    two.git("pull", "--quiet")
    assert two.json("start", name)["error"]["code"] == "claimed"
    one.ok("start", name)


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("remote.origin.url", "../gone.git", "does not appear to be a git repository"),
        ("remote.origin.receivepack", "echo Read only >&2; false", "Read only"),
    ],
)
def test_offline_it_says_so_and_goes_on(pair, setting, value, cause):
    one, _ = pair
    one.git("config", setting, value)
    created = one.ok("new", "Offline", "--json")
    assert created.json["id"] == "WORK-002"
    assert cause in created.err
    assert "claimed in this clone only" in one.ok("start", ITEM).text
    assert one.phase(ITEM) == "VERIFY"


def test_a_remote_that_never_answers_counts_as_offline(pair):
    pair[0].git("config", "remote.origin.uploadpack", "sleep 600; true")
    assert "origin did not answer" in pair[0].ok("start", ITEM).text


def test_hooks_never_touch_the_network(pair, tmp_path):
    one, calls = pair[0], tmp_path / "calls"
    name = one.new()
    one.git("config", "remote.origin.uploadpack", f"echo >> {calls}; git-upload-pack")
    agent = one.session()
    agent.ok("start", name, "--cycle", "implementation")
    agent.ok("advance", name)
    calls.unlink()
    agent.edit(one.path(name), "[ ]", "[x]")
    agent.stop("All done.")
    agent.hook("SessionEnd", reason="other")
    assert one.phase(name) != "DO"
    assert not calls.exists()


def test_a_fresh_clone_goes_on_from_the_records_that_it_pulled(project, clones):
    project.ok("record", "add", "capability", "--name", "Accounts")
    one, _ = clones(reserve=False)
    assert one.json("record", "add", "capability", "--name", "Lists")["id"] == "CAP-F-002"


def test_claiming_an_item_that_was_made_offline_reserves_its_id(pair):
    one, other = pair
    one.write("docs/work/active/WORK-002/WORK.md", "---\nid: WORK-002\ntitle: Offline\n---\n")
    one.ok("start", "WORK-002")
    assert other.new() == "WORK-003"

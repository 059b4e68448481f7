"""Two clones of a bare remote, with `team.reserve` on."""

import shutil

import pytest

from harness.team import race

ITEM = "WORK-001"


@pytest.fixture
def pair(project, clones):
    project.finished()
    return clones(reserve=True)


@pytest.mark.slow
def test_racing_clones_get_different_ids_and_git_is_left_as_it_was(pair):
    def gits_state():
        return [(who.git("for-each-ref"), (who.root / ".git/index").read_bytes()) for who in pair]

    before = gits_state()
    results = race((who, "new", "Raced", "--json") for who in pair * 3)
    assert [ran.err for ran in results] == [""] * 6
    assert sorted(ran.json["id"] for ran in results) == [f"WORK-00{n}" for n in range(2, 8)]
    assert gits_state() == before


@pytest.mark.slow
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


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n", newline="\n")
    path.chmod(0o755)


def finding(who, code, **options):
    return next((f for f in who.json("doctor", **options)["findings"] if f["code"] == code), None)


REJECTIONS = {
    "hooks/pre-receive": ("echo Only branches may be pushed; false", "Only branches may be pushed"),
    "hooks/update": ("false", "hook declined"),
    "refs/gatework/reservations.lock": ("", "cannot lock ref"),
}


@pytest.mark.parametrize("file", REJECTIONS)
def test_a_remote_that_rejects_the_reservation_is_named_with_its_reason(pair, tmp_path, file):
    one, two = pair
    assert one.new() == "WORK-002"
    text, reason = REJECTIONS[file]
    script(tmp_path / "remote.git" / file, text)
    created = two.ok("new", "Rejected", "--json")
    assert created.json["id"] == "WORK-003"  # It could still read what the other clone has.
    for said in (created.err, two.ok("start", ITEM).text):
        assert "origin rejected the reservation" in said and reason in said
        assert "Offline" not in said


@pytest.mark.slow
def test_doctor_tries_a_reservation_and_changes_none(pair, tmp_path):
    one, two = pair
    one.ok("start", ITEM)
    assert finding(two, "cannot-reserve") is None
    assert two.json("start", ITEM)["error"]["code"] == "claimed"
    assert two.new() == "WORK-002"
    script(tmp_path / "remote.git/hooks/pre-receive", "echo Only branches; false")
    found = finding(two, "cannot-reserve")
    assert "Only branches" in found["message"] and "team.reserve" in found["fix"]


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["receive.hideRefs", "uploadpack.hideRefs"])
def test_doctor_finds_a_remote_that_hides_the_ref(pair, tmp_path, setting):
    pair[0].git("-C", tmp_path / "remote.git", "config", setting, "refs/gatework")
    assert "origin rejected the reservation" in finding(pair[0], "cannot-reserve")["message"]


@pytest.mark.slow
@pytest.mark.posix
@pytest.mark.parametrize(
    ("version", "too_old"),
    [("2.27.0", True), ("2.9.5", True), ("2.29.0.windows.1", False), ("3.0 (Apple Git-1)", False)],
)
def test_a_git_that_is_too_old_is_named(pair, tmp_path, version, too_old):
    one, real = pair[0], shutil.which("git")
    answer = f'case "$*" in *--version) echo "git version {version}";; *) exec {real} "$@";; esac'
    script(tmp_path / "bin/git", answer)
    env = {"PATH": f"{tmp_path}/bin:{one.env['PATH']}"}
    said = one.ok("new", "Title", env=env).err
    assert ("needs 2.29" in said) == too_old and "Offline" not in said
    assert bool(finding(one, "old-git", env=env)) == too_old


@pytest.mark.slow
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


def test_claiming_an_item_that_was_made_offline_reserves_its_id(pair):
    one, other = pair
    one.write("docs/work/active/WORK-002/WORK.md", "---\nid: WORK-002\ntitle: Offline\n---\n")
    one.ok("start", "WORK-002")
    assert other.new() == "WORK-003"

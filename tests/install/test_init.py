"""`gatework init` in projects as people have them."""

import json

import pytest
import yaml

from gatework.running import runners
from harness import outside
from harness.installing import SETTINGS, entries, path_with, repository, snapshot
from harness.project import Project


def test_init_copies_what_the_client_needs_and_a_second_changes_nothing(empty):
    first = empty.ok("init")
    for folder in (".claude/skills", ".claude/agents"):
        for source in filter(lambda path: path.is_file(), (outside.REPOSITORY / folder).rglob("*")):
            name = source.relative_to(outside.REPOSITORY)
            assert (empty.root / name).read_bytes() == source.read_bytes(), name
    assert "--test-command CMD" in first.out and "reserve" not in first.out
    assert empty.git("ls-files") == ""
    before = snapshot(empty)
    assert "already set up" in empty.ok("init").out
    assert snapshot(empty) == before


def test_init_leads_to_the_checks(empty):
    assert empty.ok("init", "--test-command", "true").out.endswith("Next: gatework check\n")
    assert "✓ tests_pass" in empty.ok("check").out


def test_a_dry_run_says_what_it_would_do_and_writes_nothing(empty):
    before = snapshot(empty)
    said = empty.json("init", "--dry-run", "--test-command", "pytest")
    assert {SETTINGS, "justfile", "config/gates.yaml"} <= set(said["created"])
    assert snapshot(empty) == before


def test_a_config_folder_in_use_gets_a_subfolder_even_from_deep_inside(empty):
    empty.write("config/database.yml", "pool: 5\n")
    assert empty.json("init", "--no-hooks", cwd="config")["config"] == "config/gatework"
    assert sorted(p.name for p in (empty.root / "config").iterdir()) == ["database.yml", "gatework"]
    empty.ok("config", "check")
    empty.ok("upgrade")
    assert not (empty.root / SETTINGS).exists()


def test_a_repository_inside_a_project_is_set_up_by_itself(project):
    inner = repository(project.root / "vendor/inner")
    inner.ok("init")
    assert (inner.root / SETTINGS).exists() and not (project.root / SETTINGS).exists()


def test_the_test_command_is_spliced_in_as_text_and_the_comments_stay(project):
    name = "config/gatework.yaml"
    project.write(name, mine := "\ufeff" + project.read(name).replace("\n", "\r\n") + "# mine")
    for command in ("pytest -k 'a: b' # all", "true"):
        project.ok("init", "--test-command", command)
        assert yaml.safe_load(project.read(name))["test_command"] == command
    lines = zip(mine.split("\r\n"), project.read(name).split("\r\n"), strict=True)
    assert [old for old, new in lines if old != new] == ["test_command: null"]
    assert project.run("init", "--test-command", " ").exit_code == 2


def test_init_sets_the_likely_test_command_and_only_suggests_reserving(empty, tmp_path):
    empty.write("Cargo.toml", "[package]\n")
    empty.git("remote", "add", "origin", tmp_path / "remote.git")
    said = empty.ok("init", env=path_with(tmp_path / "bin")).out
    assert "The test command is `cargo test`" in said and "team: {reserve: true}" in said
    assert "gatework-hook is not on PATH" in said
    assert "runs the project's checks without asking" in said
    settings = yaml.safe_load(empty.read("config/gatework.yaml"))
    assert (settings["test_command"], settings["team"]["reserve"]) == ("cargo test", False)


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"go.mod": "module example\n"}, "go test ./..."),
        ({"package.json": '{"scripts": {"test": "jest"}}'}, "npm test"),
        ({"package.json": '\ufeff{"scripts": {"test": "jest"}}', "yarn.lock": ""}, "yarn test"),
        ({"package.json": '{"scripts": {"test": "echo no test specified && exit 1"}}'}, None),
        ({"Makefile": "all:\r\ntest: all\r\n", "go.mod": ""}, "make test"),
        ({"Makefile": "test := 1\n"}, None),
        ({"justfile": "test *args='-q':\n    pytest\n"}, "just test"),
        ({"justfile": "test-docs:\n    true\n"}, None),
        ({"pyproject.toml": "[project]\n"}, None),
    ],
)
def test_the_test_command_is_chosen_only_where_the_project_makes_it_plain(tmp_path, files, command):
    for name, text in files.items():
        Project(tmp_path).write(name, text)
    assert runners.likely_command(tmp_path) == command


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('{\n  // mine\n  "model": "opus"\n}\n', ":2: not valid JSON"),
        ('{"model": "opus",}', ":1: not valid JSON"),
        ('{"hooks": {"Stop": null}}', "$.hooks.Stop"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=["comment", "trailing comma", "null event", "deep"],
)
def test_unparseable_settings_stop_init_before_it_writes(empty, text, fault):
    empty.write(SETTINGS, text)
    before = snapshot(empty)
    ran = empty.run("init")
    assert ran.exit_code == 2 and SETTINGS in ran.err and fault in ran.err
    assert snapshot(empty) == before


@pytest.mark.posix
def test_init_writes_through_no_link_that_leaves_the_project(empty, tmp_path):
    (outside_file := tmp_path / "theirs").write_text("{}")
    (empty.root / ".claude").mkdir()
    for name in (SETTINGS, ".gitignore"):
        (empty.root / name).symlink_to(outside_file)
    assert empty.json("init")["error"]["code"] == "outside-project"
    assert ".gitignore (a link leads out" in empty.ok("init", "--no-hooks").out
    assert outside_file.read_text() == "{}"


def test_a_second_init_registers_what_the_handlers_now_need(installed):
    order = list(entries(installed))
    events = {
        "PostToolUse": [{"handler": "writer", "matcher": "Edit|Write"}],
        "PreToolUse": [
            {"handler": "guard", "matcher": "Edit|Write"},
            {"command": "true", "matcher": "Write|WebFetch"},
            {"handler": "shell_watch", "matcher": "Bash", "enabled": False},
        ],
        "Stop": [{"handler": "stop", "enabled": False}],
        "Notification": [{"command": "true", "matcher": "(?i)idle.*"}],
    }
    installed.configure("hook-handlers", events=events)
    installed.ok("init")
    now = entries(installed)
    assert [entry["matcher"] for entry in now["PreToolUse"]] == ["Edit|Write|NotebookEdit|WebFetch"]
    assert list(now) == [event for event in order if event != "Stop"] + ["Notification"]
    assert "matcher" not in now["Notification"][0]


def test_a_hook_command_that_the_user_changed_is_not_registered_again(installed):
    values = json.loads(installed.read(SETTINGS))
    values["hooks"]["Stop"][0]["hooks"][0]["command"] = "uv run gatework-hook"
    installed.write(SETTINGS, text := json.dumps(values))
    assert "Stop (its gatework hook was edited" in installed.ok("init").out
    assert installed.read(SETTINGS) == text


def test_the_merge_driver_follows_the_work_folder(governed):
    governed.configure(paths={"work": "our [work]"})
    governed.ok("init")
    for name in ("WORK.md", "evidence/work.json"):
        said = governed.git("check-attr", "merge", f"our [work]/active/WORK-001/{name}")
        assert said.endswith("merge: gatework")
    assert "docs/work" not in governed.read(".gitattributes")
    assert "gatework merge-driver %O %A %B %P" in governed.git("config", "merge.gatework.driver")

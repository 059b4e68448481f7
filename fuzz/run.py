"""Fuzz one target with atheris: `python fuzz/run.py splicer|checklist|hook [libFuzzer flags]`."""

import json
import os
import re
import sys
import tempfile
from pathlib import Path

import atheris

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(REPOSITORY / "tests"))

with atheris.instrument_imports(include=["gatework"]):
    import gatework.hooks.dispatch
    import gatework.support.markdown
    import gatework.support.yaml_write
    from gatework.service.opening import open_project
    from harness import properties
    from harness.project import Project

    for module in gatework.hooks.dispatch.HANDLERS.values():
        __import__(f"gatework.hooks.{module}")

# A byte below 32 that is no white space stands for one of these, so that mutations find structure.
YAML = [
    "status: ",
    "labels:",
    "node_history:",
    "\n  - ",
    "\n- ",
    "&a ",
    "*a",
    "<<: ",
    " # c",
    "\r\n",
]
YAML += [
    "|\n  ",
    ">-\n  ",
    "? ",
    "!!str ",
    "{}",
    "[a, b]",
    "{node: a, exited: null}",
    "é",
    "\u2028",
]
YAML += ["\ufeff", "\x85", "😀", "title: ", "documents:", "\n  checkpoints: "]
MARKDOWN = [
    "\n- [ ] ",
    "\n- [x] ",
    "\n  - [ ] ",
    "\n1. [ ] ",
    "\n> ",
    "\n```\n",
    "<!--",
    "-->",
    "é",
]
MARKDOWN += ["\r\n", "\n## Deliverables\n", "\n## Other\n", "\n\n", "`proof: a b`", "[]", "\n---\n"]
ODD = [None, 1, True, [], {}, "", ["x"], {"x": 1}, "\0", "\ud800", "../..", "x" * 5000]


def spelled(data, words):
    text = data.decode("utf-8", "ignore")
    return "".join(words[ord(c) % len(words)] if c < " " and c not in "\n\t" else c for c in text)


def splicer(project):
    def one(data):
        text = f"---\n{spelled(data, YAML)}\n---\nBody\n"
        for changes in properties.CHANGES:
            explained(properties.splicing, text, changes)

    return one


def checklist(project):
    opened = open_project(project.root)
    return lambda data: explained(
        properties.checklist_edits, opened, f"## Deliverables\n{spelled(data, MARKDOWN)}"
    )


def hook(project):
    """Recorded payloads of a session that holds an item, with some values replaced."""
    session = project.session(start=False)
    session.kill()  # The fuzzer exits without tidying up, so it stands for the client itself.
    session.process.pid = os.getpid()
    session.hook("SessionStart", source="startup")
    name = project.new()
    session.ok("start", name)
    os.environ.update(project.env | session.env)
    files = sorted(REPOSITORY.glob("tests/client/payloads/*.json"))
    words = [project.path(name), "gatework ", "/approve ", "/sign-off ", name, "mv ", "$(", "<<E\n"]
    words += ["anti-pattern-checker", "status: active", "Done.", '{"passed": true}']

    def one(data):
        given = atheris.FuzzedDataProvider(data)
        payload = json.loads(given.PickValueInList(files).read_text())
        payload |= {"session_id": session.id, "cwd": str(project.root), "transcript_path": ""}
        if "file_path" in payload.get("tool_input", {}):
            payload["tool_input"]["file_path"] = str(project.root / project.path(name))
        for _ in range(given.ConsumeIntInRange(0, 3)):
            place = given.PickValueInList(
                [v for v in (payload, *payload.values()) if type(v) is dict and v]
            )
            key = given.PickValueInList(sorted(place))
            odd = json.loads(json.dumps(given.PickValueInList(ODD)))
            place[key] = odd if given.ConsumeBool() else spelled(given.ConsumeBytes(24), words)
            if key in ("cwd", "file_path") and isinstance(place[key], str):  # Stay in the scratch.
                # A path that no file can have gets a warning: test_odd_files.py has that case.
                possible = re.sub(r"\.\.|[\0\ud800]", "", place[key])
                place[key] = f"{project.root}/{possible}"
        explained(properties.hook_answer, json.dumps(payload).encode())
        explained(properties.hook_answer, data)

    return one


def explained(check, *args):
    try:
        check(*args)
    except Exception:
        print("Input:", *(a for a in map(repr, args) if not a.startswith("<")), flush=True)
        raise


def main():
    targets = {target.__name__: target for target in (splicer, checklist, hook)}
    if sys.argv[1:2] not in ([name] for name in targets):
        sys.exit(__doc__)
    scratch = tempfile.mkdtemp(prefix="gatework-fuzz-")
    project = Project.create(Path(scratch, "project"))
    os.chdir(project.root)
    flags = ["-max_total_time=60", "-max_len=200", f"-artifact_prefix={scratch}/", *sys.argv[2:]]
    atheris.Setup([sys.argv[0], *flags], targets[sys.argv[1]](project))
    atheris.Fuzz()


if __name__ == "__main__":
    main()

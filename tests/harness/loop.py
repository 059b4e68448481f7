"""A project whose queue is worked by shell scripts that stand in for an agent and a reviewer."""

import contextlib
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

from gatework.support import processes
from harness.project import BIN, Project, outcome, verdict

TARGET = "gatework/loop"
PATIENCE = 60  # seconds

# The tests fail while a file holds "bug", or if both halves of a clashing pair are there.
CHECK = """\
if grep -r bug src; then echo "FAILED test_no_bug"; exit 1; fi
if [ -e src/left ] && [ -e src/right ]; then echo "FAILED test_one_side"; exit 1; fi
"""
# It keeps each prompt, and runs the item's script, or else the usual one. $N counts its attempts.
AGENT = """\
echo $GATEWORK_ID >> "$OUT/sessions"
N=$(grep -c "^$GATEWORK_ID$" "$OUT/sessions")
cat > "$OUT/$GATEWORK_ID.$N.prompt"
tick() { sed -i.bak 's/^- \\[ \\]/- [x]/' docs/work/active/$GATEWORK_ID/WORK.md; \
rm docs/work/active/$GATEWORK_ID/WORK.md.bak; }
work() { echo done > src/$GATEWORK_ID.txt; tick; }
if [ -e "$OUT/$GATEWORK_ID.sh" ]; then . "$OUT/$GATEWORK_ID.sh"; else work; fi
"""
# It fails work whose diff adds the word "fake".
REVIEWER = f"""\
prompt=$(cat); echo "$prompt" | grep -o -m1 '^Review [A-Z]*-[0-9]*' >> "$OUT/reviews"
if echo "$prompt" | grep -q '^+.*fake'; then echo '{verdict(False)}'; else echo '{verdict()}'; fi
"""
# The phases and gates of a cycle in which an item with the label `risky` needs a person's approval.
NEEDS_APPROVAL = (
    [{"name": "DO", "exit_gates": ["deliverables_checked", "allowed"]}, {"name": "CHAIN"}],
    {
        "is_risky": {"check": "field", "key": "labels", "matches": "risky"},
        "allowed": {"check": "approval", "prompt": "May it go in?", "when": "is_risky"},
    },
)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return found


class Queue:
    def __init__(self, project, out):
        """`out` is a folder outside the project, for the scripts and what they record."""
        self.project, self.out = project, Path(out)
        self.out.mkdir(exist_ok=True)
        project.env["OUT"] = str(out)
        self.agent = ("--agent-command", f"bash {shlex.quote(str(self.out / 'agent.sh'))}")
        self.started = []

    @classmethod
    def create(cls, project, out):
        made = cls(project, out)
        (made.out / "agent.sh").write_text(AGENT)
        (made.out / "reviewer.sh").write_text(REVIEWER)
        project.write("check.sh", CHECK)
        project.write(".gitattributes", "docs/work/**/WORK.md merge=gatework\n")
        project.configure(test_command="sh check.sh", reviewer_command='sh "$OUT/reviewer.sh"')
        project.commit("Get ready for the loop")
        return made

    def add(self, script=None, *options, **details):
        """A committed item. `script` is what its agent does, where `work` is the honest job."""
        name = self.project.new(*options, **details)
        self.project.commit(f"File {name}")
        if script is not None:
            self.script(name, script)
        return name

    def add_submodule(self, path, file):
        """A committed one, with that file. Returns the repository that it comes from."""
        library = Project(self.out / "library")
        library.git("init", "--quiet", "--initial-branch=main")
        library.write(file, "data\n")
        library.commit()
        adding = ("submodule", "--quiet", "add", library.root, path)
        self.project.git("-c", "protocol.file.allow=always", *adding)
        self.project.commit("Add a submodule")
        return library

    def script(self, name, script):
        (self.out / f"{name}.sh").write_text(script + "\n")

    def configure(self, file="gatework", **keys):
        self.project.configure(file, **keys)
        self.project.commit("Configure")

    def run(self, *options, **details):
        return self.project.run("loop", *self.agent, *options, **details)

    def results(self, *options):
        """By ID. The exit code must agree with them."""
        ran = self.run("--json", *options)
        found = {one["id"]: one for one in ran.json["results"]}
        all_landed = all(one["outcome"] == "landed" for one in found.values())
        assert ran.exit_code == int(not all_landed), ran.text
        return found

    def outcomes(self, *options):
        return {name: one["outcome"] for name, one in self.results(*options).items()}

    def start(self, *options):
        """The loop in a process group of its own, as a terminal would have it."""
        process = subprocess.Popen(
            [BIN / "gatework", "loop", *self.agent, *options],
            cwd=self.project.root,
            env=self.project.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # A test run in the background hands on an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.started.append(process)
        return process

    def finish(self, process):
        out, err = process.communicate(timeout=PATIENCE)
        return outcome(process.returncode, out, err)

    def close(self):
        for process in self.started:
            if process.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.communicate()

    def lines(self, name):
        file = self.out / name
        return file.read_text().splitlines() if file.exists() else []

    def prompt(self, name, attempt=1):
        return (self.out / f"{name}.{attempt}.prompt").read_text()

    def living(self, name="pids"):
        """Those of the processes whose IDs the scripts wrote down that still run."""
        return [pid for pid in self.lines(name) if processes.identity(int(pid))]

    def landed(self, branch=TARGET):
        """The item of each landing on that branch, oldest first."""
        log = self.project.git("log", "--reverse", "--format=%s", '--grep="landed"', branch)
        return [subject.partition(":")[0] for subject in log.splitlines()]

    def file(self, path, branch=TARGET):
        """Its text on that branch, or None."""
        ran = self.project.execute("git", "show", f"{branch}:./{path}")
        return ran.out if ran.exit_code == 0 else None

    def worktrees(self):
        listed = self.project.git("worktree", "list", "--porcelain").splitlines()
        return [Path(line).name for line in listed if line.startswith("worktree ")][1:]

    def in_any_ref(self, text):
        """Whether a file, a name or a message has that text, in any commit that a ref leads to."""
        everything = (
            "git rev-list --all --objects | cut -c-40 | git cat-file --batch | grep -acF -e"
        )
        return (
            self.project.execute("bash", "-c", f"{everything} {shlex.quote(text)}").exit_code == 0
        )

    def assert_sound(self):
        """Merge the target, as the summary says to. It passes its tests and its audit."""
        before = self.project.git("rev-parse", "HEAD")
        self.project.git("merge", "--quiet", "--no-edit", TARGET)
        assert self.project.execute("sh", "check.sh").exit_code == 0
        assert self.project.findings("--since", before) == []

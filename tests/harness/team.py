"""Projects for tests that run many commands: copies, worktrees, clones, and races between them."""

import shutil
import subprocess
import sys

from gatework.install import merge_driver
from harness import forking
from harness.project import Project, Ran, outcome, remove_tree

# Each process imports gatework, says so, and waits: so all of them do begin at the same instant.
_RACER = (
    "import sys; from gatework.cli.main import main; "
    "import gatework.cli.common, gatework.service.edits, gatework.engine.closing; "
    "print(flush=True); sys.stdin.read(); main()"
)


class Forked(Project):
    """A command that is given a `fault` runs in a forked process: see `forking`."""

    def run(self, *args, cwd=".", env=None, fault=None, **options):
        if fault is None:
            return super().run(*args, cwd=cwd, env=env, **options)
        code, out, err, operations = forking.run(
            args, self.root / cwd, self.env | (env or {}), fault
        )
        ran = outcome(code, out, err)
        ran.operations = operations
        return ran

    def copy(self, root):
        remove_tree(root)
        shutil.copytree(self.root, root, symlinks=True, ignore=shutil.ignore_patterns("*.sample"))
        return Forked(root)

    def worktree(self, root, branch):
        self.git("worktree", "add", "--quiet", "-b", branch, root)
        return Forked(root)

    def use_merge_driver(self):
        self.git("config", merge_driver.KEY, merge_driver.DRIVER)

    def merge(self, branch):
        return self.execute("git", "merge", "--no-edit", branch)

    def findings(self, *options):
        return [(f["code"], f["id"]) for f in self.json("audit", *options)["findings"]]


def clone(remote, root, *options):
    """A teammate's clone, with the merge driver that `init` registers."""
    made = Forked(root)
    made.git("clone", "--quiet", *options, remote, ".")
    made.use_merge_driver()
    return made


def race(commands):
    """Run each (project or session, *args) at the same instant."""
    started = []
    for who, *args in commands:
        project, pipe = getattr(who, "project", who), subprocess.PIPE
        started.append(
            subprocess.Popen(
                [sys.executable, "-c", _RACER, *map(str, args)],
                cwd=project.root,
                env=project.env | who.env,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                bufsize=0,
            )
        )
    for process in started:
        process.stdout.readline()
    for process in started:
        process.stdin.close()
        process.stdin = None
    said = [process.communicate(timeout=300) for process in started]
    return [
        Ran(process.returncode, out.decode(), err.decode())
        for process, (out, err) in zip(started, said, strict=True)
    ]

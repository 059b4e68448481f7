"""Making a worktree a workspace: its submodules, dependencies, `loop.copy` and `loop.setup`."""

import os
import re
import shutil
import sysconfig
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from gatework import agents
from gatework.config.project import Project
from gatework.features.loop import provided as provided_module
from gatework.features.loop.outcomes import CannotSetUp, Interrupted
from gatework.features.loop.provided import SHORTEST_SECRET, Copied, Provided, Spares
from gatework.features.loop.worktree import Worktree, as_pattern, local_settings
from gatework.git import tree
from gatework.git.command import Git, GitError
from gatework.running import copying, submodules
from gatework.running.leftovers import IGNORED, Leftovers
from gatework.running.workspace import Origin, Workspace
from gatework.support import files, layout, prose, shell, worktrees
from gatework.support.errors import GateworkError
from gatework.support.hashing import fingerprint

_TIMEOUT = 1800  # seconds


def origin_of(home: Project) -> Origin:
    """The person's checkout, with what its gates' commands need."""

    def commands(gate: object) -> Iterator[str]:
        if isinstance(gate, dict):
            yield from [gate["run"]] if isinstance(gate.get("run"), str) else []
            gate = list(gate.values())
        for inner in gate if isinstance(gate, list) else ():
            yield from commands(inner)

    own = (home.config.settings.test_command, home.config.settings.prepare_command)
    return Origin(home.root, [*own, *commands(list(home.config.gates.values()))])


def described(home: Project, origin: Origin, wanted: Copied) -> list[str]:
    """What each worktree gets, for a person to read."""
    copied = [path for path in wanted.paths if path not in origin.dependencies]
    copied += (path for path in local_settings(home) if (home.top / path).is_file())
    script = home.config.settings.loop.setup
    running = [f"a run of `{prose.clip(prose.one_line(script), 100)}`"] if script else []
    return [*origin.described(), *(f"a copy of {path}" for path in copied), *running]


def environment(home: Project) -> dict[str, str]:
    """The variables to change for every agent, reviewer and gate of a run."""
    found = {}
    if shutil.which("gatework") is None:
        found["PATH"] = os.pathsep.join([os.environ.get("PATH", ""), sysconfig.get_path("scripts")])
    for agent in agents.every():
        found |= agent.trust_for_worktrees(str(home.root))
    return found


@contextmanager
def _as_set_up_fault() -> Iterator[None]:
    """The first line of such an error is in gatework's own words."""
    try:
        yield
    except GateworkError as error:
        own, _, quoted = error.message.partition("\n")
        if isinstance(error, GitError):
            own, quoted = "git failed", error.message
        raise CannotSetUp(own, error.fix, quoted=quoted) from error


class SetUp:
    def __init__(
        self, worktree: Worktree, origin: Origin, copied: Copied, stop: Callable[[], bool]
    ) -> None:
        self._copied = copied
        self.worktree, self.origin, self._stop = worktree, origin, stop
        self.home, self.top = worktree.home, worktree.top
        self.settings = self.home.config.settings.loop
        self.workspace = Workspace(origin, self.top, worktree.beside, self._checkpoint)

    def _checkpoint(self) -> None:
        if self._stop():
            raise Interrupted

    def afresh(self) -> None:
        """For a checkout in which nobody works."""
        with _as_set_up_fault():
            submodules.check_out(self.origin.top, self.top, discard=True)
            self._clean_submodules()
        self._provide(kept=())

    def as_needed(self, spares: Spares) -> None:
        """For an item's worktree: when it is new, lacks something, or would now get more."""
        known, origin = Provided.of(self.top), self.origin
        pythons = [one.prefix for one in origin.outside_pythons]
        locks = {path: zlib.crc32(content) for path, content in origin.lock_files.items()}
        how = fingerprint([self.settings.copy, self.settings.setup, pythons, locks])
        wanted = [*origin.dependencies, *origin.managed_pythons, *self._to_copy()]
        is_complete = all(os.path.lexists(self.top / path) for path in wanted)
        if known.how == how and is_complete and not known.has_moved:
            return
        with _as_set_up_fault():
            submodules.check_out(origin.top, self.top, discard=False)
        before = set(self.worktree.loose())
        known = known._replace(
            copied=sorted({*known.copied, *self._to_copy()}),
            dependencies=sorted({*known.dependencies, *origin.dependencies}),
            how="",
            has_moved=False,
        )
        known._replace(loose_before=sorted(before)).save(self.top)
        try:
            spares.give_to(self.top)
            self._provide(kept=before)
            known = known._replace(how=how)
        finally:
            self._note(known, before)

    def after_a_kill(self) -> None:
        """What has appeared since a set-up was cut off may be its own, or a person's."""
        self.worktree.put_aside(submodules.half_made(self.top))
        if (known := Provided.of(self.top)).loose_before is not None:
            new = self.worktree.loose().keys() - set(known.loose_before)
            self.worktree.put_aside(new - set(Leftovers(self.top).tracked))
            known._replace(loose_before=None).save(self.top)

    def _to_copy(self) -> list[str]:
        dependencies = self.origin.dependencies
        wanted = (str(PurePosixPath(path)) for path in self._copied.paths)
        return [one for one in wanted if not provided_module.is_under(one, dependencies)]

    def _provide(self, kept: Collection[str]) -> None:
        """`kept` has the files that exist nowhere else. No copy replaces one of those."""
        with _as_set_up_fault():
            self.workspace.add_dependencies().save(self.top)
        for path in self._to_copy():
            if not any(PurePosixPath(one).is_relative_to(path) for one in kept):
                self.workspace.copy_ignored(path)
        if self.workspace.left_out and not self.settings.setup:
            cause = f"{prose.some(self.workspace.left_out)} is too large to copy, or unreadable"
            raise CannotSetUp(cause, "Have loop.setup install it, or link to it.")
        self._install()

    def _clean_submodules(self) -> None:
        for way, inner in Leftovers(self.top).everywhere():
            kept = (p.removeprefix(way) for p in self.origin.dependencies if p.startswith(way))
            if way:
                Git(inner.top).run("clean", "-qffdx", *(f"--exclude={as_pattern(p)}" for p in kept))

    def _install(self) -> None:
        script = self.settings.setup
        for one in self.workspace.installs():
            if not re.search(rf"\b{one.program}\b", script):  # Else that does it, in its own way.
                what = f"the install for {one.file}"
                self._run(what, one.script, self.top / one.folder, {"CI": "true"})
        if script:
            env = {"GATEWORK_CHECKOUT": str(self.home.root), "UV_VENV_CLEAR": "1"}
            self._run("loop.setup", script, self.worktree.root, env)
        self.workspace.ignore_dependencies()

    def _run(self, what: str, script: str, folder: Path, env: dict[str, str]) -> None:
        done = shell.run(script, folder, _TIMEOUT, env=env, stop=self._stop)
        self._checkpoint()
        if done.code != 0:
            how = "timed out" if done.code is None else f"exited with {done.code}"
            fix = "Mend that, or set loop.setup to a command that works."
            raise CannotSetUp(f"{what} {how}", fix, done.tail(), " ".join(done.tail(3)))

    def _note(self, known: Provided, before: set[str]) -> None:
        """Remember what is no work, so that no commit holds it and no verdict is about it."""
        loose, tracked = self.worktree.loose(), set(Leftovers(self.top).tracked)
        made = loose.keys() - before - tracked
        signatures = {path: provided_module.signature(self.top / path) for path in made}
        copies = [p for p in made if provided_module.is_under(p, known.copied)]
        known._replace(
            files={**known.files, **signatures},
            ignored=sorted({*known.ignored, *(p for p in copies if loose[p] == IGNORED)}),
            contents={**known.contents, **self._contents(copies)},
        ).save(self.top)
        if unignored := {path for path in made if loose[path] != IGNORED}:
            project, prefix = self.worktree.as_home, Git(self.worktree.root).prefix
            code = tree.read(project)
            found = {p: blob for p, blob in code.files.items() if prefix + p in unignored}
            tree.note_byproducts(project, found, code)

    def _contents(self, paths: list[str]) -> dict[str, int]:
        """By which a copy of one of these is known under another name. Not what git has anyway."""
        sizes = {p: sum(layout.signature(str(self.top / p))[2:3]) for p in paths if "\n" not in p}
        small = [
            path
            for path, size in sizes.items()
            if SHORTEST_SECRET <= size < copying.SMALL and (self.top / path).is_file()
        ]
        if not small:
            return {}
        git = self.worktree.git
        blobs = git.run("hash-object", "--stdin-paths", stdin="\n".join(small) + "\n").split()
        committed = {entry.split()[1] for entry in tree.at(git, "HEAD").values()}
        return {b: sizes[path] for b, path in zip(blobs, small, strict=True) if b not in committed}

    def for_attempt(self) -> dict[str, str]:
        """Give it the person's own settings, whatever the last attempt wrote there.

        Returns variables for the agent, by which its git ignores what the loop has copied in.
        """
        known, git = Provided.of(self.top), self.worktree.git
        own = [p for p in local_settings(self.home) if not git.ask("ls-files", "--", p)]
        for path in own:
            copying.remove(self.top / path)
            self.workspace.copy_ignored(path)
        present = [path for path in own if (self.top / path).exists()]
        if present:
            signatures = {path: provided_module.signature(self.top / path) for path in present}
            contents = {**known.contents, **self._contents(present)}
            known._replace(files={**known.files, **signatures}, contents=contents).save(self.top)
        return self._ignoring([*known.copied, *present])

    def _ignoring(self, paths: list[str]) -> dict[str, str]:
        """In this worktree alone. Git reads such variables from version 2.31."""
        if not paths:
            return {}
        usual = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore").expanduser()
        theirs = Path(self.worktree.git.ask("config", "--path", "core.excludesFile") or usual)
        lines = [theirs.read_bytes() if theirs.is_file() else b""]
        lines += (os.fsencode(as_pattern(path)) for path in paths)
        excludes, config = self.worktree.beside / "excludes", self.worktree.beside / "gitconfig"
        files.write(excludes, b"\n".join(lines) + b"\n", sync=False)
        self.worktree.git.run("config", "--file", str(config), "core.excludesFile", str(excludes))
        count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        own_folder = as_pattern(worktrees.git_folder(self.top).as_posix()).removeprefix("/")
        return {
            "GIT_CONFIG_COUNT": str(count + 1),
            f"GIT_CONFIG_KEY_{count}": f"includeIf.gitdir:{own_folder}.path",
            f"GIT_CONFIG_VALUE_{count}": str(config),
        }

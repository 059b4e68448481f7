"""A scratch copy of the checkout, in which commands run with some of a change taken back."""

from __future__ import annotations

import contextlib
import errno
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from gatework.config.project import Project
from gatework.git import file_kinds
from gatework.git.command import Git, GitError
from gatework.git.versions import NEW, OLD, Versions
from gatework.running.copying import make_folders, remove
from gatework.running.leftovers import IGNORED, UNTRACKED
from gatework.running.result_store import Job
from gatework.running.results import RunResult
from gatework.running.workspace import Origin, Workspace
from gatework.support import locks, shell
from gatework.support.hashing import of_text

_IN_USE = "lock"  # in a copy's folder
_LEAST_ROOM = 256 * 1024  # bytes
# Twice, since a run that is being killed may still write there.
_REMOVAL = 'for _ in 1 2; do chmod -R u+rwx "$1"; rm -rf -- "$1"; sleep 1; done'


def import_roots(change: Versions, code: Collection[str]) -> list[str]:
    """The folders from which the changed Python code is imported.

    On PYTHONPATH they come before an editable install, which would lead to the user's tree.
    """
    present = change.files[NEW] | change.files[OLD]
    roots = set()
    for path in (path for path in code if path.endswith(".py")):
        parents = PurePosixPath(path).parents
        packages = [folder for folder in parents[:-1] if f"{folder}/__init__.py" in present]
        sources = [folder for folder in parents if folder.name == "src" and folder not in packages]
        if sources:
            roots.add(sources[-1])
        else:
            roots.add(packages[-1].parent if packages else parents[-1])
    # A folder with a types.py, say, would hide that part of the standard library.
    hiding = (f"{name}.py" for name in sys.stdlib_module_names)
    unsafe = {root for name in hiding for root in roots if str(root / name) in present}
    return sorted(map(str, roots - unsafe))


def _prefix(project: Project) -> str:
    return f"gatework-copy-{of_text(str(project.root))[:10]}-"


def _sweep(project: Project) -> None:
    """Remove the copies that a power cut has left of this project."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_prefix(project)}*"):
        with contextlib.suppress(OSError):
            if not locks.is_locked(folder / _IN_USE):
                remove(folder)


def room() -> int:
    """The free space for copies, roughly: it goes up by one as that doubles.

    Stored runs are keyed by it, so that one on a full disk does not count later.
    """
    return shutil.disk_usage(tempfile.gettempdir()).free.bit_length()


def require_room(folder: Path) -> None:
    if shutil.disk_usage(folder).free < _LEAST_ROOM:
        raise OSError(errno.ENOSPC, f"{os.strerror(errno.ENOSPC)}, in the temporary folder")


@contextlib.contextmanager
def made(
    change: Versions,
    commands: Iterable[str],
    checkpoint: Callable[[], None],
    *,
    with_ignored: bool = True,
) -> Iterator[Scratch]:
    """`commands` will run in it. It holds secrets, such as .env, so it also goes after a kill."""
    with contextlib.ExitStack() as stack:
        with locks.locked(change.project.state_path("copies.lock")):  # Nobody sweeps meanwhile.
            _sweep(change.project)
            folder = Path(tempfile.mkdtemp(prefix=_prefix(change.project))).resolve()
            stack.enter_context(shell.if_killed(_REMOVAL, str(folder)))
            stack.callback(remove, folder)
            stack.enter_context(locks.locked(folder / _IN_USE))
        try:
            yield Scratch(change, commands, folder, checkpoint, with_ignored=with_ignored)
        except GitError:  # It does not say why it could not write.
            require_room(folder)
            raise


class Scratch:
    """It has the whole checkout, since a project in a subfolder may use its neighbours."""

    def __init__(
        self,
        change: Versions,
        commands: Iterable[str],
        folder: Path,
        checkpoint: Callable[[], None],
        *,
        with_ignored: bool,
    ) -> None:
        """Without `with_ignored`, it has of the ignored files only the dependencies."""
        self.change, self.folder, self._git = change, folder, Git(change.project.root)
        origin = Origin(change.project.root, commands)
        self.top = folder / "copy" / (origin.top.name or "project")
        self.workspace = Workspace(origin, self.top, folder, checkpoint)
        self.root = self.workspace.root
        self._kept = {".git"}  # stays as the runs leave it, such as node_modules
        self._placed: set[str] = set()  # what the last mix changed
        self._copy_history(origin.top)
        self._copy_code(origin)
        self.redirection = self.workspace.add_dependencies()
        self._kept.update(origin.dependencies, origin.managed_pythons)
        if with_ignored:
            self._copy_ignored(origin)
        self._write_old_files()
        self._pristine = dict(self._signatures())

    def _copy_history(self, origin: Path) -> None:
        """Tests may ask git for a version or a list of files. The clone only reads the original."""
        flags = ("--quiet", "--shared", "--no-checkout", "--template=")
        Git(self.folder).run("clone", *flags, "--origin=origin", str(origin), str(self.top))
        Git(self.top).run("config", "--remove-section", "remote.origin")
        Git(self.top).ask("read-tree", "HEAD")

    def _copy_code(self, origin: Origin) -> None:
        for way, files in origin.files.everywhere():
            new = (p for p, state in files.states.items() if state == UNTRACKED)
            paths = (*files.tracked, *(path for path in new if not files.tool_part(path)))
            self.workspace.copier.copy(way + p.rstrip("/") for p in paths if p not in files.inner)

    def _copy_ignored(self, origin: Origin) -> None:
        """Today's tests pass with all of these in place, so the copy has them too."""
        for way, files in origin.files.everywhere():
            for path in (way + p.rstrip("/") for p, s in files.states.items() if s == IGNORED):
                is_there = not self._kept.isdisjoint(map(str, [path, *PurePosixPath(path).parents]))
                if not is_there and file_kinds.QUICK_CACHES.isdisjoint(path.split("/")):
                    self._kept.add(path)
                    self.workspace.copy_ignored(path)

    def _write_old_files(self) -> None:
        """Through an index of our own, so that line ends and modes come out as in a checkout."""
        old, own = self.change.files[OLD], self.change.git
        if paths := [path for path in self.change.paths if path in old]:
            git = Git(own.folder, **own.own_env, GIT_INDEX_FILE=str(self.folder / "index"))
            listing = "".join(f"{old[path]}\t{git.prefix}{path}\0" for path in paths)
            git.run("update-index", "-z", "--index-info", stdin=listing)
            prefix = f"--prefix={self.folder}/old/"
            git.run("checkout-index", prefix, "-z", "--stdin", stdin="\0".join(paths) + "\0")

    def _signatures(self, folder: str = "") -> Iterator[tuple[str, list[int]]]:
        for entry in list(os.scandir(self.top / folder)):
            path = folder + entry.name
            if path in self._kept:
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from self._signatures(f"{path}/")
            else:
                status = entry.stat(follow_symlinks=False)
                yield path, [status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino]

    def _reset(self) -> None:
        """Undo the last mix, and whatever its run wrote, such as a snapshot."""
        while self._placed:  # Some may be in a folder that git ignores today.
            self._remove(self.root / self._placed.pop())
        found = dict(self._signatures())
        stale = {
            path for path in found | self._pristine if found.get(path) != self._pristine.get(path)
        }
        for path in stale & found.keys():
            self._remove(self.top / path)
        for path in stale & self._pristine.keys():
            self.workspace.copier.copy([path])
            # A build tool must see that the file is newer than what it made from the other version.
            if os.path.isfile(self.top / path) and not os.path.islink(self.top / path):
                os.utime(self.top / path)
        if stale:
            self._pristine = dict(self._signatures())

    def _remove(self, file: Path) -> None:
        """An empty folder goes too: Python would import it as a package."""
        remove(file)
        with contextlib.suppress(OSError):
            os.removedirs(file.parent)

    def _clear(self, path: str) -> Path:
        """Make room for a file. No link on the way to it is written through."""
        make_folders(self.top, self._git.prefix + path)
        self._remove(self.root / path)
        self._placed.add(path)
        return self.root / path

    def write(self, path: str, text: str) -> None:
        file = self.root / path
        mode = file.stat().st_mode if file.is_file() else 0o644
        self._clear(path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode("utf-8", "surrogateescape"))
        file.chmod(mode)

    def arrange(self, put_back: Collection[str], written: Mapping[str, str]) -> None:
        """Today's files, with those in `put_back` as they were, and then those texts written."""
        self._reset()
        for path in put_back:
            self._clear(path)
        for path in put_back:
            if path in self.change.files[OLD]:
                (self.root / path).parent.mkdir(parents=True, exist_ok=True)
                old = self.folder / "old" / self._git.prefix / path
                shutil.copy(old, self.root / path, follow_symlinks=False)
        for path, text in written.items():
            self.write(path, text)
        self.root.mkdir(parents=True, exist_ok=True)

    def _environment(self, code: Collection[str]) -> dict[str, str]:
        env = self.redirection.environment(os.environ)
        roots = [str(self.root / root) for root in import_roots(self.change, code)]
        return env | {
            "GATEWORK_SCRATCH": "1",
            "PYTHONPATH": os.pathsep.join(filter(None, [*roots, env.get("PYTHONPATH")])),
            # Parameters that come from a set then get the same labels in each run.
            "PYTHONHASHSEED": env.get("PYTHONHASHSEED", "0"),
            # Bytecode of one version of a file could pass for that of another.
            "PYTHONDONTWRITEBYTECODE": "1",
            "PIP_DRY_RUN": "1",  # Each run has the same packages.
        }

    def _portable(self, text: str) -> str:
        return text.replace(f"{self.root}/", "").replace(str(self.folder), "")

    def run(
        self, job: Job, code: Collection[str], how: Callable[[Job, Path], RunResult]
    ) -> RunResult:
        """Run the job on the files as they are arranged. `code` has the changed source files."""
        env = self._environment(code) | dict(job.env)
        result = how(job._replace(script=self.redirection.text(job.script), env=env), self.root)
        require_room(self.folder)
        output = [self._portable(line) for line in result.output if line][-6:]
        if left_out := self.workspace.left_out:
            output.append(f"Too large or unreadable, so not copied: {', '.join(left_out[:5])}")
        tests = {self._portable(test): outcome for test, outcome in result.tests.items()}
        return result._replace(output=output, tests=tests)

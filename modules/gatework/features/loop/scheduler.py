"""One run of the loop: it hands the ready items to jobs until none is left, or it must stop."""

import contextlib
import os
import queue
import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gatework.config.project import Project
from gatework.evidence import gate_config
from gatework.features.loop import branches, loop_state, setting_up, worktree
from gatework.features.loop.choosing import Chooser
from gatework.features.loop.job import ItemJob
from gatework.features.loop.landing import remove_landed
from gatework.features.loop.loop_state import LoopState
from gatework.features.loop.outcomes import Outcome
from gatework.features.loop.repository import remove_dead_locks
from gatework.features.loop.worktree import Worktree
from gatework.features.proof import report
from gatework.git import change
from gatework.git.command import Git
from gatework.git.remote import Unreachable
from gatework.running import supervisor, workspace
from gatework.service import checkouts
from gatework.support import layout, locks, prose
from gatework.support.errors import GateworkError, Refused
from gatework.work import ids, index, store
from gatework.work.index import Row
from gatework.work.schedule import Schedule
from gatework.work.sessions import Caller

# Is given each line of news, or an empty one when only time has passed, and the jobs at work.
Watcher = Callable[[str, list[ItemJob]], None]


class Summary(NamedTuple):
    outcomes: list[Outcome]
    report: str  # Markdown, on what landed
    filed: list[str]  # the open items that appeared during the run
    held_up: dict[str, list[str]]  # for an item that has not landed, those that wait for it
    lock_files: list[str]  # those that a merge of the target would change
    unmerged: bool  # the target has landed work that the person's branch lacks


def require_fit(home: Project) -> None:
    git = Git(home.root)
    if layout.repository_top(str(home.root)):
        git.run("rev-parse", "--git-dir")  # If git refuses the repository, this says why.
    checkouts.require_committed_setup(home, git)
    if cause := git.too_old():
        raise GateworkError("git", f"{cause}.", "Upgrade git.")
    if (place := branches.place(home)).is_relative_to(home.top):
        message = f"The loop's worktrees would be in {place}, which is inside this checkout."
        raise GateworkError("workspace", message, "Set XDG_STATE_HOME to a folder outside it.")
    if branches.is_loops_worktree(home):
        message = "This is one of the loop's own worktrees."
        raise Refused("loop-worktree", message, "Run it in your own checkout.")


def require_person(caller: Caller) -> None:
    """Whoever runs the loop picks its agent, and has commands run, merged and pushed unasked."""
    if caller.is_agent:
        raise Refused(
            "person-only",
            "Only a person may run the loop, and this is an agent's shell.",
            "Ask the user to run it in a terminal. With --dry-run, anyone may.",
        )


@contextlib.contextmanager
def _only_loop(home: Project) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        stack.callback(branches.add_to_log, home, "The loop has ended.")
        try:  # `status` takes the lock for an instant, to see whether a loop runs.
            stack.enter_context(locks.locked(branches.lock(home), timeout=0.5))
        except GateworkError as error:
            message = "Another loop is running in this clone."
            fix = "Let it finish, or end it with Ctrl-C. `gatework status` shows its work."
            stack.pop_all()
            raise Refused("loop-running", message, fix) from error
        yield


class Scheduler:
    def __init__(self, loop: LoopState) -> None:
        self.loop, self.chooser = loop, Chooser(loop)
        self.watch: Watcher = lambda line, jobs: None
        self.jobs: list[ItemJob] = []

    @property
    def at_work(self) -> list[ItemJob]:
        return [job for job in self.jobs if not job.has_ended]

    def warnings(self) -> list[str]:
        """What the person should know before they walk away."""
        loop, home, lines = self.loop, self.loop.home, []
        if names := [row.id for row in self.chooser.uncommitted if not row.is_closed]:
            lines.append(f"Not committed, and so left out: {prose.some(names, 20)}.")
        if names := [row.id for row in self.chooser.without_deliverables()]:
            lines.append(f"No deliverables, so the agent must write them: {prose.some(names, 20)}.")
        start = loop.target.tip() if loop.proposals else Git(home.root).head()
        if changed := change.from_commit(Git(home.root), start, "--", *gate_config.paths(home)).own:
            how = (
                f"differs on {loop.target.name}: those"
                if loop.proposals
                else "is not committed: the old"
            )
            lines.append(f"{prose.some(changed)} {how} gates apply.")
        if not home.config.has_tests:
            lines.append("No test_command is set, so no tests guard what lands.")
        if not loop.reviewer:
            lines.append("No reviewer_command is set, so each item will wait for your sign-off.")
        agent = loop.options.agent
        if loop.options.max_cost is not None and not (agent and agent.reports_cost):
            who = agent.title if agent else "An agent command"
            lines.append(f"{who} reports no cost, so the limit on cost has no effect.")
        return lines

    def set_up(self) -> list[str]:
        """What each worktree gets besides its commit."""
        return setting_up.described(self.loop.home, self.loop.origin, self.loop.copied)

    def go(self, watch: Watcher) -> Summary:
        loop, home, self.watch = self.loop, self.loop.home, watch
        loop_state.agent_words(home, loop.options)  # Each of these three refuses now, if ever.
        self.set_up()
        loop.shared.require_known()
        os.environ.update(setting_up.environment(home))
        with _only_loop(home):
            self._recover()
            with loop.target.opened(), contextlib.ExitStack() as cleanup:
                cleanup.callback(loop.spares.close)
                cleanup.callback(loop.clean.remove, loop.spares)
                self._prepare()
                try:
                    self._work()
                except Exception:
                    loop.interrupted = True
                    self._wait_for_jobs()
                    raise
                self._share()
                return self._summary()

    def _recover(self) -> None:
        """After a kill: wait for the last loop's agents to be ended, and free its git locks."""
        folder, home = branches.folder(self.loop.home), self.loop.home
        home.state_path()  # The logs go there, and git must ignore them.
        agent_locks = list(folder.glob("agents/*.lock"))
        agents_ended = max(map(supervisor.wait_until_gone, agent_locks), default=0)
        common = folder.parents[1]
        remove_dead_locks(common.glob(f"refs/heads/{branches.branch_prefix(home)}*.lock"))
        remove_dead_locks([common / f"{self.loop.target.ref}.lock"])
        self.loop.target.recover(agents_ended)
        for lock in agent_locks:
            lock.unlink()
        branches.keep_place(home)
        for line in worktree.gather(home):
            self._tell(line)

    def _prepare(self) -> None:
        loop = self.loop
        for line in self.warnings():
            self._tell(line)
        if parts := self.set_up():
            self._tell(f"Each worktree gets {prose.some(parts, 10)}.")
        loop.shared.remote.stop = loop.is_interrupted
        try:
            if not loop.proposals:
                loop.target.merge(loop.target.persons_commit(), self._persons_branch())
                loop.shared.catch_up()
            with loop.target.project() as project:
                rows = index.items(project)
            if loop.proposals and (names := self.chooser.compare_with_base(loop.proposals, rows)):
                self._tell(f"Not on {loop.target.name}, and so left out: {prose.some(names, 20)}.")
            self._tidy(rows)
            loop.branches.begin()
            loop.shared.release_arrived(rows)
        except Unreachable as cause:
            if loop.interrupted:
                return
            raise cause.as_refusal(
                "The loop takes nothing, since an item might be done twice"
            ) from cause

    def _persons_branch(self) -> str:
        return self.loop.target.git.ask("branch", "--show-current") or "HEAD"

    def _tidy(self, rows: list[Row]) -> None:
        """Remove what is left of landed items, and restore the worktrees of parked ones."""
        loop, known = self.loop, index.by_key(rows)
        for name, said in branches.of_items(loop.home).items():
            own, row = Worktree(loop.home, name), known.get(ids.key(name))
            if row is None or own.branch in branches.targets(loop.home):
                continue
            if row.is_closed:
                remove_landed(loop, own, row.id, loop.target.tip())
            elif said.get("state") == branches.PARKED and not own.is_whole:
                own.make(own.ref)
                own.attach()
            for one in own.set_aside:
                loop.warn(f"{row.id}: {one}")

    def _has_room(self) -> bool:
        loop, most = self.loop, self.loop.options.most_items
        if loop.interrupted or loop.stopped or (most is not None and len(self.jobs) >= most):
            return False
        return len(self.at_work) < loop.options.jobs

    def _next(self) -> ItemJob | None:
        loop = self.loop
        while not loop.interrupted:
            with loop.target.project() as project:
                schedule, ready = self.chooser.ready(project, index.items(project))
                row = next((row for row in ready if self.chooser.may_take(project, row)), None)
                if row is None:
                    return None
                item = store.load(project, row)
            if loop.shared.reserve(item) and self._is_still_to_do(row):
                return ItemJob(
                    loop, row, is_finished_parent=schedule.family.is_finished_parent(row)
                )
        return None

    def _is_still_to_do(self, row: Row) -> bool:
        """Another clone may have landed or parked it, and let go, since this one last looked."""
        loop = self.loop
        if not loop.shared.reserves:
            return True
        loop.shared.catch_up()
        with loop.target.project() as project:
            now = index.by_key(index.items(project)).get(row.key)
            is_free = bool(now and not now.is_closed and self.chooser.may_take(project, row))
        if is_free and (branch := loop.shared.closed_on(row)):
            self.chooser.left[row.id], is_free = f"closed on {branch}", False
        if not is_free:
            loop.shared.release(row.id)
        return is_free

    def _take_more(self) -> None:
        loop, has_looked_again = self.loop, not self.loop.shared.is_used
        try:
            while self._has_room():
                if job := self._next():
                    self.jobs.append(job)
                    threading.Thread(target=job.run, daemon=True).start()
                elif has_looked_again:
                    return
                else:  # What other clones have landed may have freed something.
                    loop.shared.catch_up()
                    has_looked_again = True
        except Unreachable as cause:
            if not loop.interrupted:
                loop.stop(f"{cause}. {cause.fix}")
        except GateworkError as error:
            if not self.jobs and not loop.interrupted:
                raise
            if not loop.interrupted:
                loop.stop(f"{error.message} {error.fix}")

    def _tell(self, line: str) -> None:
        if line:
            branches.add_to_log(self.loop.home, line)
        self.watch(line, self.at_work)

    def _pass_on_news(self, wait: float) -> None:
        try:
            self._tell(self.loop.news.get(timeout=wait))
            while True:
                self._tell(self.loop.news.get_nowait())
        except queue.Empty:
            self._tell("")

    def _work(self) -> None:
        loop, ended = self.loop, -1
        while not loop.interrupted:
            if (now := len(self.jobs) - len(self.at_work)) != ended:
                ended = now
                self._take_more()
            elif not self.at_work and len(self.jobs) == ended:
                break
            else:
                self._pass_on_news(0.2)
        self._wait_for_jobs()
        self._pass_on_news(0)

    def _wait_for_jobs(self) -> None:
        """A job that waits for a gate has saved its work, and the command ends with us."""
        while not all(job.place.is_in_gate for job in self.at_work):
            self._pass_on_news(0.05)

    def _share(self) -> None:
        """With --push, leave nothing that only this machine has."""
        loop, shared = self.loop, self.loop.shared
        shared.remote.stop = bool
        try:
            if self.jobs or not loop.interrupted:
                shared.push_target()
            for job in self.jobs:
                own = job.place.worktree
                if job.outcome and job.outcome.outcome == branches.LANDED:
                    continue
                is_untouched = not (job.has_begun or loop.target.git.commit_at(own.ref))
                if is_untouched or job.place.url:  # A pull request keeps other clones off.
                    shared.release(job.row.id)
                elif shared.pushes and job.has_begun and not job.place.would_publish_more():
                    shared.hand_over(job.row.id, own.branch)
            with loop.target.project() as project:
                shared.release_arrived(index.items(project) if shared.pushes else [])
        except (Unreachable, GateworkError) as cause:
            loop.stop(f"not everything could be pushed: {cause}")
        self._pass_on_news(0)

    def _summary(self) -> Summary:
        loop = self.loop
        found = [job.outcome or job.as_interrupted() for job in self.jobs if job.has_begun]
        with loop.target.project() as project:
            rows = index.items(project)
            names = (one.id for one in found if one.outcome == branches.LANDED)
            landed = [store.find(project, name, rows) for name in names]
            text = report.markdown(None, landed) if landed else ""
        filed = [row.id for row in rows if self.chooser.is_new(row) and not row.is_closed]
        unmerged = [] if loop.proposals else branches.unmerged(loop.home, loop.target.name)
        changed = loop.target.git.changed("HEAD", loop.target.tip()) if unmerged else []
        needs = [path for path in changed if workspace.names_packages(path)]
        return Summary(found, text, filed, self._held_up(found, rows), needs, bool(unmerged))

    def _held_up(self, outcomes: list[Outcome], rows: list[Row]) -> dict[str, list[str]]:
        unlanded = (one.id for one in outcomes if one.outcome != branches.LANDED)
        schedule, names = Schedule(rows), [*unlanded, *self.chooser.left]
        waiters = {name: schedule.held_up_by(ids.key(name)) for name in names}
        return {name: [row.id for row in found] for name, found in waiters.items() if found}

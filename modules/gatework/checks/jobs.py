"""Turning a gate's command into a job: its arguments, its variables, and what it is about."""

import contextlib
import os
import posixpath
import re
import shutil
from collections.abc import Sequence

from gatework.checks import Context
from gatework.checks.context import no_item
from gatework.config.model import CHECKS_PASS
from gatework.config.registry import NAMES_THE_ITEM
from gatework.git import history, tree
from gatework.git.command import Git
from gatework.git.file_kinds import is_left_by_tools
from gatework.running.result_store import Job
from gatework.support import cache, files, prose
from gatework.support.errors import BadFile, GateworkError
from gatework.support.hashing import fingerprint
from gatework.support.layout import signature

FILES = "{files}"
_MOST_PATHS = 100  # for one command line
_BASE, _ID, _FOLDER = "GATEWORK_BASE", "GATEWORK_ID", "GATEWORK_FOLDER"
# Arguments reach the script as parameters, never as text. These forms are right both inside and
# outside double quotes, and vanish when there is no argument.
_ARGUMENT, _FILES, _FILES_AFTER_ARGUMENT = '${1+"$1"}', '${1+"$@"}', '${2+"${@:2}"}'


def folder_of(cwd: str) -> str:
    """A gate's `cwd` as a job has it. Empty for the root."""
    return "" if (plain := posixpath.normpath(cwd)) == "." else plain


def candidates(paths: Sequence[str], cwd: str, among: Sequence[str]) -> list[str]:
    """Those of the files that a gate with these `paths` and this `cwd` may be given."""
    inside = f"{folder}/" if (folder := folder_of(cwd)) else ""
    return [path for path in tree.matching(among, paths) if path.startswith(inside)]


def files_for(ctx: Context, paths: Sequence[str], cwd: str) -> list[str]:
    """What `{files}` stands for. Where no change is known, every file counts as changed."""
    changed = None if ctx.takes_every_file else ctx.changed_files
    if changed is None:
        code = ctx.tree()
        changed = sorted(code.without(tree.byproducts(ctx.project)))
        changed = [p for p in changed if p not in code.untracked or not is_left_by_tools(p)]
    root = ctx.project.root
    return [path for path in candidates(paths, cwd, changed) if os.path.isfile(f"{root}/{path}")]


def _named_in_code(ctx: Context) -> set[str]:
    """Our variables that any script names. Only the files that changed since last time are read."""
    project, now = ctx.project, ctx.tree().files
    stored = cache.load(str(project.root), "variables")
    before, named = stored if isinstance(stored, tuple) else ({}, set())
    if before == now:
        return {name for _, name in named}
    changed = set(tree.differing(before, now))
    places = tree.outside_work(project)
    if len(changed) <= _MOST_PATHS:
        places = ["--", *(f":(literal){path}" for path in changed)]
    search = ("grep", "--untracked", "-I", "-z", "-o", "-E", "GATEWORK_(ID|FOLDER|BASE)")
    not_scripts = (":(exclude)*.md", f":(exclude){project.config_folder or 'config'}")
    found = Git(project.root).ask(*search, *places, *not_scripts) or ""
    named = {(path, name) for path, name in named if path not in changed}
    named.update(re.findall(r"(?s)(.+?)\0(\w+)(?:\n|$)", found))
    cache.save(str(project.root), "variables", (now, named))
    return {name for _, name in named}


def _variables_read(ctx: Context, command: str, cwd: str) -> set[str]:
    """Those of ours that the command names, or a script that it could call."""
    project, texts = ctx.project, [command]
    for word in command.split():
        with contextlib.suppress(BadFile, ValueError):
            texts.append(files.read_text(project.root / cwd / (shutil.which(word) or word), word))
    everywhere = "\n".join([*texts, *_named_in_code(ctx)])
    found = {name for name in (_BASE, _ID, _FOLDER) if name in everywhere}
    active, work = project.relative(project.active), project.relative(project.work)
    return found | ({_FOLDER} if work in command or any(active in t for t in texts) else set())


def _base(ctx: Context) -> str:
    if ctx.changes is None:
        return ""
    return history.base_or_empty(Git(ctx.project.root), ctx.changes.base)


def _is_run_at_stop(ctx: Context) -> bool:
    named = (ctx.config.gate(name) for name in ctx.within[-1:])
    inside = set(map(id, ctx.config.checks_inside(CHECKS_PASS)))
    return CHECKS_PASS in ctx.within or not inside.isdisjoint(map(id, named))


def _about(ctx: Context, command: str, cwd: str) -> str:
    """A pass is one item's, since the command is told which item it runs for.

    But what Stop runs needs no item, so that pass serves any unless the command asks for one.
    """
    read = _variables_read(ctx, command, cwd)
    is_shared = ctx.argument is None and not read & {_ID, _FOLDER} and _is_run_at_stop(ctx)
    parts: list[object] = [ctx.item.id] if ctx.has_item and not is_shared else []
    if ctx.has_item and read & {_ID, _FOLDER}:  # The digest leaves its folder out.
        folder = ctx.item.folder
        own = (p for p in sorted(folder.rglob("*")) if p.relative_to(folder).parts[0] != "evidence")
        parts += (signature(str(path)) for path in own)
    if _BASE in read:
        parts.append(_base(ctx))
    return fingerprint(parts) if parts else ""


def of_gate(ctx: Context, run: str, timeout: float, paths: Sequence[str], cwd: str) -> Job:
    """All that a stored result is found by. `ready_to_run` adds the rest."""
    if not ctx.has_item and re.search(NAMES_THE_ITEM, run):
        raise no_item()
    script, found = re.subn(r"""(["']?)\{arg\}\1""", _ARGUMENT, run.strip())
    if ctx.argument and not found:
        script += f" {_ARGUMENT}"
    args, cwd = [ctx.argument] if ctx.argument else [], folder_of(cwd)
    job = Job(script, args, timeout, paths, since=ctx.runs_since, cwd=cwd)
    if FILES in run:  # `paths` then only chooses them: a linter also reads its config.
        given = _FILES_AFTER_ARGUMENT if args else _FILES
        script = script if args else script.replace(_ARGUMENT, "")
        script = re.sub(r"""(["']?)\{files\}\1""", given, script)
        job = job._replace(script=script, paths=(), files=files_for(ctx, paths, cwd))
    elif paths and (unmatched := tree.unmatched(ctx.tree(), paths)):
        message = f"`paths` has {prose.some(unmatched)}, which matches no file that git would keep"
        raise GateworkError("bad-config", message, "Correct the gate.")
    about = _about(ctx, " ".join([run, *args]), cwd)
    return job._replace(about=about, must_run_tests=bool(args) and not ctx.item.is_run)


def ready_to_run(ctx: Context, job: Job) -> Job:
    env = {}
    if ctx.has_item:
        env = {_ID: ctx.item.id, _FOLDER: ctx.project.relative(ctx.item.folder)}
    with contextlib.suppress(
        GateworkError
    ):  # A command that needs a missing base has failed by now.
        return job._replace(env=env | {_BASE: _base(ctx)}, change=ctx.changes)
    return job._replace(env=env)

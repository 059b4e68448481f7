"""The shipped config, skills and agents: copied, replaced and removed only while unedited."""

import contextlib
import os
from pathlib import Path

from gatework import agents, migrations
from gatework.agents.interface import Agent
from gatework.config import shipped
from gatework.config.model import Table
from gatework.install import cloud, on_request, project_checks
from gatework.install.manifest import PRESENT, content_hash
from gatework.install.plan import Plan
from gatework.support import files, frontmatter, layout, prose, yaml_read, yaml_write
from gatework.support.errors import BadFile

AGENTS_FILE = "AGENTS.md"
AGENTS_BLOCK = """<!-- gatework -->
## Work items
This project keeps its work in gatework. Each `gatework` command ends with the next one: follow it.
- To find work or resume it: `gatework status`, then `gatework start ID --through`.
- For a new change: `gatework new "TITLE" -d "CHECKABLE RESULT" --quick`.
- To finish: `gatework close-work ID --tick 1`. Add `--observe "TEXT"` for what else you noticed.
- Work is done when gatework has closed it, and not before. If it refuses, mend what it names.
- Leave `status`, `node_history` and `evidence/` to gatework, and approvals to the user.
<!-- /gatework -->"""

# These only tell Claude Code that its hook has heard a person, and another model could invoke them.
_PERSONS_SKILLS = ("approve", "reject", "sign-off")
# Codex starts a subagent only if a person or a skill asks for one.
_MAY_DELEGATE = "When gatework asks for a review by a subagent, start that subagent as it says.\n"


def _skill(name: str, text: str) -> str | None:
    """None for one that gatework itself reads, or that only a person may use."""
    keys, parts = frontmatter.read(text, name)
    if str(keys.get("user-invocable")).lower() == "false" or keys.get("name") in _PERSONS_SKILLS:
        return None
    body = parts.body.replace("$ARGUMENTS", "(what the user's message says)")
    return f"{parts.head}{body}\n{_MAY_DELEGATE}"


def texts_for_other_agents(agent: Agent, claude_codes: dict[str, str]) -> dict[str, str]:
    """The agent's files by their paths, made from Claude Code's."""
    usual = agents.DEFAULT.skills_folder
    if agent.skills_folder == usual:
        return claude_codes
    found = {
        agent.skills_folder + name.removeprefix(usual): skill
        for name, text in claude_codes.items()
        if name.startswith(f"{usual}/") and (skill := _skill(name, text))
    }
    if definition := agent.reviewer_definition():
        found[agent.reviewer_file] = definition
    return found


EDITED = "edited here"
SETTINGS, GATES = "gatework.yaml", "gates.yaml"
_KEPT_SETTINGS = ("test_command", "govern", "prove")  # also where the file is replaced


def _names_under(folder: Path) -> list[str]:
    found = (path for path in folder.rglob("*") if path.is_file() and path.name[0] != ".")
    return sorted(path.relative_to(folder).as_posix() for path in found)


def _is_gateworks(folder: Path, name: str) -> bool:
    return (
        "/" in name
        or name == "gatework.yaml"
        or bool(on_request.SCHEMA_LINE.search((folder / name).read_text("utf-8", "replace")))
    )


def config_folder(root: Path) -> str:
    """The one that is in use; else `config`, unless that holds files of the project's own."""
    if found := layout.config_folder(str(root)):
        return found
    there = set(_names_under(root / "config"))
    # A shipped name with gatework's schema line, or among the templates, was left by `uninstall`.
    others = there - set(shipped.config_files())
    others |= {name for name in there - others if not _is_gateworks(root / "config", name)}
    return "config/gatework" if others else "config"


def _shipped(folder: str) -> dict[str, str]:
    names = (f"{folder}/{name}" for name in _names_under(Path(shipped.ROOT, folder)))
    return {name: files.read_text(Path(shipped.ROOT, name), name) for name in names}


def wanted_texts(plan: Plan, folder: str) -> dict[str, str]:
    """By their place in a project whose config is in `folder`."""
    skills, subagents = agents.DEFAULT.skills_folder, agents.DEFAULT.subagents_folder
    found = {}
    for short in (f"{name}.yaml" for name in layout.CONFIG_FILES):
        name, text = f"{folder}/{short}", files.read_text(Path(shipped.CONFIG, short), short)
        found[name] = on_request.pointing_at_schema(plan, folder, name, text)
    # They are no edit of the user's, so they outlast an upgrade.
    if checks := plan.manifest.checks:
        gates = f"{folder}/{GATES}"
        found[gates] = found[gates].replace(project_checks.SHIPPED_LINE, "\n".join(checks))
    usual = _shipped(skills) | _shipped(subagents)
    for agent in plan.manifest.clients:
        # Teams link one agent's skills to another's, and the same file cannot hold two texts.
        own, claudes = (os.path.realpath(plan.root / one) for one in (agent.skills_folder, skills))
        texts = texts_for_other_agents(agent, usual)
        if own == claudes and agent.skills_folder != skills:
            texts = {
                n: t for n, t in texts.items() if not n.startswith(agent.skills_folder)
            } | usual
        found |= texts
    return found | ({cloud.SCRIPT: cloud.script()} if plan.manifest.install_from else {})


def _values(text: str, label: str) -> Table:
    found = yaml_read.parse(text.removeprefix(files.BOM), label)
    return found if isinstance(found, dict) else {}


def set_setting(plan: Plan, name: str, key: str, value: str) -> None:
    plan.amend(name, yaml_write.with_keys(plan.read(name) or "", {key: value}, name))


def _fresh(name: str, new: str, text: str) -> str:
    """The shipped text, with the replaced file's line ends and its choice of checks."""
    for key in _KEPT_SETTINGS if name.endswith(f"/{SETTINGS}") else ():
        if (was := _values(text, name).get(key)) and was != _values(new, name).get(key):
            new = yaml_write.with_keys(new, {key: was}, name)
    return new.replace("\r\n", "\n").replace("\n", files.newline_of(text))


def _only_in(found: Table, known: Table) -> list[str]:
    names = [key for key in found if key not in known]
    for key, inner in known.items():
        if isinstance(inner, dict) and isinstance(found.get(key), dict):
            names += (f"{key}.{name}" for name in _only_in(found[key], inner))
    return names


def _unknown_settings(name: str, new: str, text: str) -> list[str]:
    """What another version's `init` may have set, which the shipped text would not bring back."""
    holds_settings = name.rpartition("/")[2] in (SETTINGS, "thresholds.yaml")
    if not holds_settings:
        return []
    return _only_in(
        migrations.config(name.rpartition("/")[2], _values(text, name)), _values(new, name)
    )


def migrate(plan: Plan, folder: str) -> None:
    """Bring the edited files to today's form. Only the values that have changed are rewritten."""
    for short in (f"{name}.yaml" for name in layout.CONFIG_FILES):
        name = f"{folder}/{short}"
        if name in plan.kept and plan.is_ours_to_touch(name) and (text := plan.read(name)):
            with contextlib.suppress(BadFile):  # It is still migrated whenever it is read.
                today = migrations.config(short, old := _values(text, name))
                if changes := {key: value for key, value in today.items() if old[key] != value}:
                    plan.put(name, yaml_write.with_keys(text, changes, name))


def sync(plan: Plan, folder: str, *, upgrade: bool) -> list[str]:
    """Add what is missing. Returns the unedited files that are out of date, for `upgrade`."""
    hashes, outdated = plan.manifest.files, []
    requested = {f"{folder}/{name}" for name in on_request.names()}
    for name in filter(plan.is_ours_to_touch, sorted(requested & hashes.keys())):
        if (text := plan.read(name)) is not None and content_hash(text) != hashes[name]:
            plan.kept[name] = EDITED
        elif upgrade:  # The package's own applies, so an unedited copy could only grow stale.
            remove(plan, [name])
    if upgrade:
        on_request.point_at_schemas(plan, folder)
    wanted = wanted_texts(plan, folder)
    for name, new in wanted.items():
        if not plan.is_ours_to_touch(name):
            continue
        text = plan.read(name)
        if text is None and upgrade and name in hashes and not name.endswith(layout.MARKER):
            plan.kept[name] = "deleted here; `gatework init` brings it back"
        elif text is None:
            plan.put(name, new)
            hashes[name] = content_hash(new)
        elif content_hash(text) == content_hash(new):
            if name not in hashes:
                plan.manifest.before[name] = PRESENT
            hashes[name] = content_hash(new)
        elif content_hash(text) != hashes.get(name):
            plan.kept[name] = EDITED if name in hashes else "the project's own"
        elif unknown := _unknown_settings(name, new, text):
            plan.kept[name] = f"this version does not know {prose.some(unknown)}"
        elif content_hash(new := _fresh(name, new, text)) != hashes[name]:
            outdated.append(name)
            if upgrade:
                plan.put(name, new)
                hashes[name] = content_hash(new)
    retired = sorted(hashes.keys() - wanted.keys() - requested)
    if upgrade:
        remove(plan, retired)
    return outdated + retired


def remove(plan: Plan, names: list[str]) -> None:
    for name in names:
        installed, before = plan.manifest.files.pop(name), plan.manifest.before.pop(name, None)
        if not plan.is_ours_to_touch(name) or (text := plan.read(name)) is None:
            continue
        if before == PRESENT:
            plan.kept[name] = "here before `init`"
        elif content_hash(text) != installed or (plan.root / name).is_symlink():
            plan.kept[name] = EDITED
        else:
            plan.put(name, None)

"""The rules that let Claude Code run gatework's commands without asking each time."""

from gatework import agents
from gatework.install.plan import Plan
from gatework.install.settings import SettingsFile

# None that only a person may run, that takes a command to run, or that changes the install.
_ALLOWED = """
    new edit list ready show status tick reword descope start advance back pause check close-work
    close abandon reopen requests respond run runs doc elaborate search handoff feedback diff
    coverage audit explain report note untick defer stats
"""


def _allowed(settings: SettingsFile, text: str | None) -> list[object]:
    return list(settings.values(text).get("permissions", {}).get("allow", []))


def add(plan: Plan) -> None:
    """After the hooks. A rule that was added once and then deleted stays deleted."""
    settings = SettingsFile(plan)
    text, record = plan.read(settings.path), plan.manifest
    rules = (agents.DEFAULT.permission_rule(f"gatework {name}") for name in _ALLOWED.split())
    known = [*_allowed(settings, text), *(record.permissions if plan.stored(settings.path) else [])]
    for rule in rules:
        if text and rule and rule not in known:
            text = settings.append(text, "permissions", "allow", rule)
            record.permissions = list(dict.fromkeys([*record.permissions, rule]))
            plan.put(settings.path, text)


def remove(plan: Plan) -> None:
    settings = SettingsFile(plan)
    if not plan.manifest.permissions or not plan.is_ours_to_touch(settings.path):
        return
    if (text := plan.read(settings.path)) is None:
        return
    for index, rule in reversed(list(enumerate(_allowed(settings, text)))):
        if rule in plan.manifest.permissions:
            text = settings.drop(text, ("permissions", "allow", index))
    settings.save(text)
    plan.manifest.permissions = []

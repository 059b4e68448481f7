"""Who is asking, by git's account, and whose an item is."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gatework.config.project import Project
from gatework.git.command import Git
from gatework.support import cache, prose
from gatework.support.errors import GateworkError

ME = "me"
_CLAIMS = "claims-elsewhere"


def key(name: str) -> str:
    """The same for every spelling of one name."""
    return " ".join(name.split()).removeprefix("@").casefold()


def one_is_first_name_of_other(one: str, other: str) -> bool:
    short, full = sorted((key(one), key(other)), key=len)
    return short != ME and short == full.partition(" ")[0]


class User(NamedTuple):
    name: str
    email: str

    def is_among(self, names: Iterable[str]) -> bool:
        """By name, first name, address, or the address's part before the @."""
        spellings = (self.name, self.name.partition(" ")[0], self.email, self.email.split("@")[0])
        own = set(map(key, spellings))
        return not own.isdisjoint(map(key, names))


def git_user(project: Project) -> User | None:
    """The author of a commit made here, if git knows one."""
    try:
        identity = Git(project.root).run("var", "GIT_AUTHOR_IDENT")
    except GateworkError:
        return None
    name, _, rest = identity.partition(" <")
    return User(prose.one_line(name), rest.partition(">")[0])


def required_user(project: Project) -> User:
    if user := git_user(project):
        return user
    raise GateworkError(
        "no-git-user",
        "`me` stands for git's user, and git knows none here.",
        "Set user.name and user.email with `git config`, or give a name.",
    )


def matching(project: Project, given: str, names: Sequence[str]) -> list[str]:
    """Those of `names` that are the person `given`."""
    if key(given) == ME:
        user = required_user(project)
        return [name for name in names if user.is_among([name])]
    return [name for name in names if key(name) == key(given)]


def with_added(project: Project, names: Sequence[str], given: Sequence[str]) -> list[str]:
    """`names` and the people `given`, each once. `none` takes off all who come before it."""
    found = list(names)
    for one in (name.strip() for written in given for name in written.split(",")):
        if key(one) in ("", "none"):
            found = []
        elif not matching(project, one, found):
            is_me = key(one) == ME
            found.append(required_user(project).name if is_me else prose.one_line(one).lstrip("@"))
    return found


def claims_elsewhere(project: Project) -> dict[str, str]:
    """Who had each item in another clone when the remote was last asked, by the ID's key."""
    if not project.config.settings.team.reserve:
        return {}
    saved = cache.load(str(project.root), _CLAIMS)
    return saved if isinstance(saved, dict) else {}


def keep_claims_elsewhere(project: Project, claims: dict[str, str]) -> None:
    cache.save(str(project.root), _CLAIMS, claims)

"""Keeping a user's settings out of what gatework reads from git.

What decides how git prints, searches or compares is put back to its default. What decides the
content of a commit (line ends, filters, ignored files, the author) and how a remote is reached
still applies.
"""

import os
import shlex
from collections.abc import Sequence

_VARIABLES = (
    # Set when git itself runs us, as a hook; they would point a nested repository at its parent.
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"),
    *("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
    *("GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF", "GIT_PRINT_SHA1_ELLIPSIS", "GIT_NOTES_DISPLAY_REF"),
    *("GIT_CONFIG", "GIT_REFLOG_ACTION", "GIT_CURL_VERBOSE"),
)
_VARIABLE_FAMILIES = ("GIT_TRACE", "GIT_REDIRECT_")

_ALWAYS = (
    "core.splitIndex=false",
    "core.quotePath=false",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
    "merge.ff=true",
    *(f"color.{part}=false" for part in ("ui", "advice", "push", "remote", "transport")),
)
# The user's hooks inherit each setting that we give, so these are kept from them.
_RUN_HOOKS = ("commit", "merge", "rebase", "checkout", "switch", "worktree", "push")
_FOR_READING = (
    *(f"color.{part}=false" for part in ("branch", "diff", "grep", "status")),
    "column.branch=never",
    "column.ui=never",
    "core.abbrev=auto",
    "core.bigFileThreshold=512m",  # A larger file is compared as binary.
    "diff.algorithm=default",
    "diff.context=3",
    "diff.indentHeuristic=true",
    "diff.interHunkContext=0",
    "diff.mnemonicPrefix=false",
    "diff.noprefix=false",
    f"diff.orderFile={os.devnull}",
    "diff.relative=false",
    "diff.renames=true",
    "diff.submodule=short",
    "diff.suppressBlankEmpty=false",
    "format.pretty=medium",
    "grep.column=false",
    "grep.fullName=false",
    "grep.lineNumber=false",
    "grep.patternType=basic",
    "log.abbrevCommit=false",
    "log.date=default",
    "log.decorate=false",
    "log.diffMerges=separate",
    "log.follow=false",
    "log.showRoot=true",
    "log.showSignature=false",
    "status.renames=true",
    "status.showUntrackedFiles=normal",
    "submodule.recurse=false",
)
# Some settings are made for each driver or submodule, or add up. Only an option overrides those.
_SUBMODULES = "--ignore-submodules=none"
_DIFF = ("--no-ext-diff", "--no-textconv", _SUBMODULES)
_OPTIONS = {
    "blame": ("--no-textconv", "--no-ignore-revs-file"),
    "diff": _DIFF,
    "diff-files": (_SUBMODULES,),
    "diff-index": (_SUBMODULES,),
    "diff-tree": (_SUBMODULES,),
    "log": (*_DIFF, "--no-notes", "--no-use-mailmap"),
    "show": (*_DIFF, "--no-notes", "--no-use-mailmap"),
    "status": (_SUBMODULES,),
}


def unwanted_variables() -> list[str]:
    """Those in our environment that git must not inherit."""
    return [
        name for name in os.environ if name in _VARIABLES or name.startswith(_VARIABLE_FAMILIES)
    ]


def with_defaults(args: Sequence[str]) -> list[str]:
    """git's arguments with the defaults put in. What `args` says comes later, and so wins."""
    at = 0
    while at < len(args) and args[at].startswith("-"):
        at += 2 if args[at] in ("-c", "-C") else 1
    command = args[at] if at < len(args) else ""
    settings = _ALWAYS if command in _RUN_HOOKS else (*_ALWAYS, *_FOR_READING)
    given = (word for setting in settings for word in ("-c", setting))
    return [*given, *args[: at + 1], *_OPTIONS.get(command, ()), *args[at + 1 :]]


def for_shell(args: Sequence[str]) -> tuple[str, list[str]]:
    """A script that runs git in the same way, and its arguments."""
    return f'unset {shlex.join(unwanted_variables())}; exec git "$@"', with_defaults(args)

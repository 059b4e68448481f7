"""The example from the manual of 0.1.0: no decorators, and annotations that are evaluated."""

from gatework.checks import Context, Result
from gatework.effects import Change


def short_title(ctx: Context, *, most: int = 60) -> Result:
    return Result.ok() if len(ctx.item.title) <= most else Result.fail("the title is too long")


def assign(ctx: Context, *, to: str) -> Change:
    return Change(fields={"owner": to})

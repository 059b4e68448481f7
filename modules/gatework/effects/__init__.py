"""Effects: what happens when a phase is entered.

An effect takes a Context and keyword options, and returns a Change or None. The writer makes the
Change together with the transition, or not at all. Another package adds an effect through the
`gatework.effects` entry point group; here, `@effect` in any module of this folder does.
"""

from gatework.effects.change import Addition, Change, afterwards, effect

__all__ = ["Addition", "Change", "afterwards", "effect"]

"""What this feature adds to gatework."""

from gatework.checks import Plugin
from gatework.features.search import related

PLUGIN = Plugin(
    guides=[related.related_memories],
)

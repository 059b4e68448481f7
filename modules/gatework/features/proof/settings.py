"""The project's settings for proof."""

from gatework.config.model import Config

OFF, ON, STRICT = "off", "on", "strict"


def level(config: Config) -> str:
    """The `prove` setting. A tool that rewrites YAML turns `on` and `off` into booleans."""
    value = config.settings.get("prove") or OFF
    return ON if value is True else str(value)


def is_strict(config: Config) -> bool:
    return level(config) == STRICT


def test_command(config: Config) -> str:
    return str(config.settings.get("test_command") or "").strip()

"""How the runners that Node starts are reached: through NODE_OPTIONS."""

import json
from collections.abc import Mapping
from pathlib import Path

HERE = Path(__file__).parent


def with_options(env: Mapping[str, str], *options: str) -> dict[str, str]:
    given = env.get("NODE_OPTIONS", "")
    return {"NODE_OPTIONS": " ".join([given, *options]).strip()}


def with_arguments(env: Mapping[str, str], program: str, *arguments: str) -> dict[str, str]:
    """Have that program get more arguments. In them, `{report}` is the file for its report."""
    preload = f"--require {json.dumps(str(HERE / 'add_arguments.cjs'), ensure_ascii=False)}"
    options = {} if preload in env.get("NODE_OPTIONS", "") else with_options(env, preload)
    return options | {f"GATEWORK_ARGUMENTS_{program}": json.dumps(arguments)}

"""PyYAML, imported without compiling its regular expressions.

They serve its pure-Python loaders, which gatework does not use, and compiling them takes half of
the import: a tenth of all that a hook may take. Each is compiled if something does use it.
"""

from __future__ import annotations

import re
import sys
from typing import Any

_compile = re.compile


class _CompiledOnUse:
    arguments: tuple[Any, ...] = ()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(_compile(*self.arguments), name)


def _compile_later(pattern: Any, flags: int = 0) -> Any:
    if not sys._getframe(1).f_globals.get("__name__", "").startswith("yaml."):
        return _compile(pattern, flags)
    later = _CompiledOnUse()
    later.arguments = (pattern, flags)
    return later


re.compile = _compile_later
try:
    import yaml
finally:
    re.compile = _compile

__all__ = ["yaml"]

"""Python loads this at its start. It has pytest and unittest report, if the program uses one."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import PathFinder

_HERE = os.path.dirname(os.path.abspath(__file__))


class _ImportWatcher:
    """It finds no module. It only sees which are asked for."""

    def find_spec(self, name: str, *_: object) -> None:
        if "GATEWORK_REPORTS" not in os.environ:
            return
        if name == "pytest":
            import_module("gatework_pytest").announce()
        elif name == "unittest.main":
            import_module("gatework_unittest").watch_text_runner()

    def invalidate_caches(self) -> None:
        pass


def _load_the_one_that_this_hides() -> None:
    others = [folder for folder in sys.path if os.path.abspath(folder) != _HERE]
    spec = PathFinder.find_spec(__name__, others)
    if spec and spec.loader:
        sys.modules[__name__] = module = import_module("importlib.util").module_from_spec(spec)
        spec.loader.exec_module(module)


sys.meta_path.insert(0, _ImportWatcher())
_load_the_one_that_this_hides()

"""Where the shipped defaults are: inside an installed wheel, or at the top of a checkout."""

import os

PACKAGE = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
_IN_WHEEL = os.path.join(PACKAGE, "shipped")

ROOT = _IN_WHEEL if os.path.isdir(_IN_WHEEL) else os.path.dirname(os.path.dirname(PACKAGE))
CONFIG = os.path.join(ROOT, "config")

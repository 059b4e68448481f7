"""Work items in git that close only when their gates pass."""

__version__ = "0.2.0"

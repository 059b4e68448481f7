"""One module for each command; `close_work.py` is `gatework close-work`."""

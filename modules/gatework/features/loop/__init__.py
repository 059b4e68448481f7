"""`gatework loop`: agents work through the ready items, and what passes lands on one branch.

Start reading at `running.py`, and then `job.py`.
"""

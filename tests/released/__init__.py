"""What 8be0f70 and 2d78354 offered and stored, which every later version must keep working.

record.py and record_second.py say how each was pinned.
"""

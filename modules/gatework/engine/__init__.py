"""The executor: it evaluates gates and returns transitions, and writes no item."""

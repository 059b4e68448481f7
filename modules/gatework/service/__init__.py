"""What the command line, hooks, MCP and the board all call: steps, edits, answers, queries."""

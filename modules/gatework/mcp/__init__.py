"""The MCP server: a door for any agent, onto the code that the command line calls."""

"""The MCP server: any agent's way to the code that the command line calls."""

"""The hosts that get an MCP server and a block in a rules file, and no hooks."""

"""The MCP server: the commands' answers, as tools for coding agents."""

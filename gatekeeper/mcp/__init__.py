"""The MCP server, a front end for editors."""

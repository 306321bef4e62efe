"""Renders a command's result: for a terminal, as JSON, and in the formats of CI and the web."""

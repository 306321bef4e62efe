"""A folder of scripts that call each other: the caller graph, triggers and the audit."""

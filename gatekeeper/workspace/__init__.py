"""Git, scratch trees, the sandbox, and running one process."""

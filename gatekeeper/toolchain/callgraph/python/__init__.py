"""Reading a Python file."""

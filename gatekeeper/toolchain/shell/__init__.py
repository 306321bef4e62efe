"""Reading a shell script."""

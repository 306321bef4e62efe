"""One module for each command, named as the command is and imported only when it runs."""

"""Real commits that claim only to refactor, each labelled by whether it keeps the program's behaviour."""

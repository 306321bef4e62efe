"""Putting an accepted change into the user's repo."""

"""Gatekeeper judges a refactor by what the program does. Its public surface is the command line."""

"""Inputs: where the first ones come from (`source`), and how they are mutated, shrunk and written down."""

"""Labelled clean-ups, written as a model writes them, and the gate's verdicts on them."""

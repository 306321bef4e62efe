"""Steps 4 to 6 of the gate: whether the oracle could have seen a mistake. Start with weigh.py."""

"""How much of a program its oracle can see, and the scenarios that would let it see more."""

"""How many planted keys the secret scan finds, and how many clean files it withholds."""

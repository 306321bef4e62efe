"""Programs with state, a clock, chance, requests or shell, from no oracle to a verdict."""

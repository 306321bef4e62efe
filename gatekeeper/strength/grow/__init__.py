"""`strength --grow`: finding inputs that are worth keeping as scenarios."""

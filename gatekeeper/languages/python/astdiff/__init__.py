"""What a change really changed, statement by statement, as against what it only moved or renamed."""

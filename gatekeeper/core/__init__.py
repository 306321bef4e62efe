"""What every other package shares: verdicts, changes, limits and wording. It imports none of them."""

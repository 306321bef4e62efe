"""The user's settings: where they come from, and what they mean."""

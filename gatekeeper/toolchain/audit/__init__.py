"""`gatekeeper audit`, and its rules."""

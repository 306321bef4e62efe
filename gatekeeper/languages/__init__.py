"""What Gatekeeper knows about each programming language."""

"""What a repo holds: its files and its entry points."""

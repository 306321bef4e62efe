"""What a repo holds: its files, its entry points, and what its commands run."""

"""Whether the scenarios could have seen a mistake in a change."""

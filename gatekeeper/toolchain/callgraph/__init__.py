"""Which script calls which, from their source and from traced runs."""

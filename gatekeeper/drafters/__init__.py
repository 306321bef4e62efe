"""Where drafts come from: an endpoint, or the built-in drafter."""

"""Extracting a block with no model: finding it (`candidates`), naming it (`naming`) and moving it (`extract`)."""

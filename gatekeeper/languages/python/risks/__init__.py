"""Static rules for edits that can go wrong on an input that the search would not think of."""

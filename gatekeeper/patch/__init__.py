"""From the text of a reply to a change. Pure: no I/O."""

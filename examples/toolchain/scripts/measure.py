"""Counts the words in the notes. Nothing calls it."""

from pathlib import Path

print(sum(len(note.read_text().split()) for note in Path("notes").iterdir()))

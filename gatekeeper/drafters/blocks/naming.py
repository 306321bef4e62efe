"""What a block does, in a few words: from its heading, or from a shape that leaves no doubt.

A block that has neither gets no name, and stays where it is. That is also the test of whether it does one thing.
"""

import keyword
import re
from collections.abc import Container, Sequence

from gatekeeper.drafters.blocks.candidates import Candidate
from gatekeeper.drafters.blocks.headings import name_by_heading
from gatekeeper.drafters.blocks.shapes import is_unfinished, name_by_shape
from gatekeeper.patch.step import words_of

# A comment that is tied to its place, or that tells of more than its title does.
_NOTES = re.compile(r"\b(TODO|FIXME|XXX|HACK|noqa|pragma|pylint|type:|fmt:)")
_ALSO = re.compile(r"#\s*(also|and|then|now)\b", re.IGNORECASE)
_MOST_WORDS = 5


def is_free(name: str, source: str) -> bool:
    """No word of the file, so that it can shadow nothing."""
    valid = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
    return valid and not re.search(rf"\b{name}\b", source)


def describe(block: Candidate, lines: Sequence[str], vocabulary: Container[str]) -> list[str] | None:
    """A verb, and what it acts on."""
    if _NOTES.search(" ".join(block.heading)):
        return None
    if block.function.node.name == "__init__" and any("." in place for place in block.effects.alters):
        return None  # a reader looks for an object's attributes there
    is_title_true = block.is_titled and not any(map(_ALSO.search, lines[block.first : block.last]))
    words = name_by_heading(block) if is_title_true else None
    words = words or name_by_shape(block, vocabulary)
    # A block that has its function's name is that function's whole point.
    if not words or len(words) > _MOST_WORDS or set(words[1:]) <= set(words_of(block.function.node.name)):
        return None
    return None if is_unfinished(block) else words

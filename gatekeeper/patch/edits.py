"""What a reply holds, before any of it is applied."""

from dataclasses import dataclass, field

from gatekeeper.patch.hunks import Hunk, Replacement


@dataclass(frozen=True)
class Block:
    """A fenced block that holds no diff."""

    lines: tuple[str, ...]
    language: str = ""
    label: str | None = None  # the file name written above it


@dataclass
class Edits:
    paths: list[str] = field(default_factory=list)  # from diff headers, as written
    labels: list[str] = field(default_factory=list)  # from above edits that have no header
    hunks: list[Hunk] = field(default_factory=list)
    replacements: list[Replacement] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    file_operations: list[str] = field(default_factory=list)
    # What is said around the edits. It does not make a reply hold one.
    prose: list[str] = field(default_factory=list, compare=False)
    # The files that the sentence above each block names.
    introductions: list[tuple[str, ...]] = field(default_factory=list, compare=False)

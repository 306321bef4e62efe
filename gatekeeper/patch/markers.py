"""The lines that give an edit its structure, with the slips that leave them one meaning."""

import re

SEARCH = "<<<<<<< SEARCH"
DIVIDER = "======="
REPLACE = ">>>>>>> REPLACE"
_USUAL = {
    SEARCH: re.compile(r" ?(<{4,9}|-{7}) {0,2}SEARCH\s*", re.IGNORECASE),
    DIVIDER: re.compile(r"={5,9}\s*"),
    REPLACE: re.compile(r" ?(>{4,9}|<{7}|\+{7}) {0,2}REPLACE\s*|>{7}\s*", re.IGNORECASE),
}

OLD_NAME = re.compile(r" ?-{2,4} ?([^\s-].*)")
NEW_NAME = re.compile(r" ?\+{2,4} ?([^\s+].*)")
RANGES = re.compile(r" ?@{1,3} ?-(\d{1,9})(?:,(\d{1,9}))? ?\+\d{1,9}(?:,(\d{1,9}))? ?@{1,3}")
# The envelope of OpenAI's apply_patch.
ENVELOPE = re.compile(r"\*{2,4} ?(Begin|End) Patch[ *]*", re.IGNORECASE)
FILE_ACTION = re.compile(r"\*{2,4} ?(Update File|Add File|Delete File|Move to):? +([^\s*].*)", re.IGNORECASE)


def is_usual(line: str, marker: str) -> bool:
    """Whether `line` is one of the common ways to write SEARCH, DIVIDER or REPLACE."""
    return bool(_USUAL[marker].fullmatch(line))


def resembles(line: str, marker: str) -> bool:
    """Whether `line` is a usual form of `marker`, or is one character off it."""
    return is_usual(line, marker) or _is_one_off(line.rstrip(), marker)


def _is_one_off(line: str, marker: str) -> bool:
    """One character was added, dropped or changed, or two neighbours changed places."""
    if abs(len(line) - len(marker)) > 1:
        return False
    while line and marker and line[0] == marker[0]:
        line = line[1:]
        marker = marker[1:]
    while line and marker and line[-1] == marker[-1]:
        line = line[:-1]
        marker = marker[:-1]
    return max(len(line), len(marker)) <= 1 or (len(line) == 2 and line == marker[::-1])

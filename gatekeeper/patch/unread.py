"""Edits in forms that we don't apply. A reply that holds one is refused, or it would be applied in part."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass

from gatekeeper.patch import names
from gatekeeper.patch.markers import REPLACE, SEARCH, resembles

_PATH = rf"[\"']?(?P<path>{names.FILE})(?![\w/])"
_PATH_KEY = r"(?:path|file|filename|file_?path|target_file)"
# Each is matched at the start of a line, with the next line after it.
_FORMS = {
    "a context diff": r"\*{3} (?P<path>\S+).*\n--- \S|\*{15}.*\n\*{3} \d|\*{3} \d+(,\d+)? \*{4}",
    "a normal diff": r"\d+(,\d+)?[acd]\d+(,\d+)?\n[<>]",
    "an ed script": r"\d+(,\d+)?[acd]\n|[ad]\d+ \d+\n",
    "a diff with no unified hunks": (
        r"diff -.* (?P<path>\S+)\n|Only in \S.*: \S|Files \S.* and \S.* differ\n"
        r"|=== (added|modified|removed|renamed) file |==== //|Property changes on: |Submodule \S+ \w+\.\."
    ),
    "a binary patch": r"GIT binary patch|Binary files? \S.* (differ|has changed)|(literal|delta) \d+\n[A-Za-z]\S{5}",
    "a diff that is indented or quoted": r"\+{3} (?P<path>\S+)|@@ -\d|diff --git |\*{3} (Update|Add|Delete) File:",
    "a block between conflict markers": r"<{7} ?[A-Z]|>{7} ?[A-Z]",
    "a call of an editing tool": (
        r"<(\w+:)?(write_to_file|replace_in_file|apply_diff|edit_file|create_file|str_replace|old_str|new_str)\b"
        r"|.*\"(old_str|old_string|oldText|new_str|new_string|newText|file_text|code_edit)\"\s*:"
    ),
    "a tagged file": rf"(<\w+ [^>\n]*?\b(name|{_PATH_KEY})=|<{_PATH_KEY}>\s*){_PATH}",
    "a file in JSON": rf".*\"{_PATH_KEY}\"\s*:\s*{_PATH}[\s\S]*\"(contents?|search|diff|patch|edits)\"\s*:",
    "a command that edits a file": (
        r"(\$ )?(sudo )?(sed\b.* (-[a-zA-Z]*i|--in-place)|perl\b.* -[a-z]*i|git (mv|rm|apply) |patch (-|<)"
        rf"|((cat|echo|printf)\b.*(>|\| ?tee( -a)?) ?|(rm|mv|cp|touch|tee|ed|chmod \S+) (-\S+ )*){_PATH})"
    ),
}
_PATTERNS = {form: re.compile(pattern) for form, pattern in _FORMS.items()}
_QUOTED = re.compile(r"(?:>{1,3} )+")


@dataclass(frozen=True)
class Unread:
    form: str
    line: str
    path: str | None = None


def find_unread(lines: Sequence[str], code: Container[str]) -> Unread | None:
    """The first such edit in prose, or in a block. `code` has the target's own lines, old and new, stripped."""
    plain = [line.strip()[: names.LONGEST_LINE] for line in lines]
    for line, below in zip(plain, [*plain[1:], ""], strict=False):
        if not line or line in code:
            continue
        found = _unread_edit_at(line, below, code)
        quote = _QUOTED.match(line)
        if quote and not found:
            found = _unread_edit_at(line[quote.end() :], below.removeprefix(quote[0]), code)
        if found:
            return found
    return None


def _unread_edit_at(line: str, below: str, code: Container[str]) -> Unread | None:
    for form, pattern in _PATTERNS.items():
        if match := pattern.match(f"{line}\n{below}"):
            return Unread(form, line, match.groupdict().get("path"))
    if resembles(line, SEARCH) or resembles(line, REPLACE):
        return Unread("a SEARCH block that is indented or broken", line)
    is_pair = re.match(r"-[^-]", line) and re.match(r"\+[^+]", below)
    if is_pair and not (line[1:].strip() in code and below[1:].strip() in code):
        return Unread("a diff with no header", line)
    return None

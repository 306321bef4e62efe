"""Keys that give themselves away by their form, wherever they stand."""

import re
from collections.abc import Iterator

from gatekeeper.secrets.randomness import randomness
from gatekeeper.secrets.secret import Secret

PRIVATE_KEY = "private key"
_LEAST_BITS = 19  # keeps long identifiers from counting as keys
_LEAST_BITS_IN_PATH = 26  # the parts of a path are often short and cryptic
_WORD = re.compile(r"(?<!\\)[\w+/-]{20,}={0,2}", re.ASCII)
_NUMBER = re.compile(r"(?<![\w\"'])0x[0-9a-fA-F_]+\b")
_AWS_ID = re.compile(r"\bA[KS]IA[A-Z2-7]{16}\b")  # short, and all in one case
_HEX = re.compile(r"[0-9a-f]{32,}|[0-9A-F]{32,}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_VENDOR_PREFIX = re.compile(r"[a-z][a-z0-9]{1,9}[_-](?=[\w-]{20})|A[KS]IA|AIza|eyJ", re.ASCII)
# A digest looks just like a key, so only the words before it can clear it.
_DIGEST_LABEL = re.compile(
    r"(?:\b|_)(?:sha-?\d*|md5|hash|digest|checksum|commits?|blob|tree|rev|revision|gist|integrity)(?:\b|_)"
    r"|git(?:hub|lab)\w*\.com/",
    re.IGNORECASE,
)
_LABEL_REACH = 100  # characters; keeps a very long line from being searched again for each word
_PRIVATE_HEADER = re.compile(r"BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File-\d")
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{20,}=*|[A-Za-z0-9+/]+={1,2}(?![\w\"'])")
_ARMOURED = re.compile(
    r"-----BEGIN [A-Z0-9 ]*(?:KEY|CERTIFICATE)[A-Z ]*-----(?:(?!-----)[\w\s+/=\\\"',:-])*-----END"
)


def private_keys(text: str) -> Iterator[Secret]:
    """The header is the same for all keys, so the next line is taken too, for a fingerprint of its own."""
    if not _PRIVATE_HEADER.search(text):
        return
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if _PRIVATE_HEADER.search(line):
            yield Secret(PRIVATE_KEY, "\n".join(lines[number : number + 2]).strip())


def without_private_keys(text: str, mark: str) -> str:
    """With `mark` for each line of base 64 after a header. The footer may have been cut off."""
    header = _PRIVATE_HEADER.search(text)
    if not header:
        return text
    return text[: header.end()] + _KEY_LINE.sub(mark, text[header.end() :])


def random_words(text: str) -> Iterator[Secret]:
    # What is in PEM armour is either public or found as a private key.
    text = _NUMBER.sub("0", _ARMOURED.sub("", text))
    for match in _WORD.finditer(text):
        word = match[0]
        is_token_header = word.startswith("eyJ") and text.startswith(".eyJ", match.end())  # the same in many
        if is_token_header or not is_random(word):
            continue
        before = text[max(0, match.start() - _LABEL_REACH) : match.start()].rpartition("\n")[2]
        if has_vendor_prefix(word) or not _is_digest(before, word):
            yield Secret("API key", word)


def is_random(word: str) -> bool:
    if _AWS_ID.search(word) and not word.endswith("EXAMPLE"):
        return True
    if digits := _HEX.search(word):
        # Hex has too few letters for pairs of them to tell.
        return _is_random_hex(digits[0]) or is_random(word.replace(digits[0], "-"))
    word = _UUID.sub("-", word)
    if "/" in word:
        parts = [part for part in word.split("/") if len(part) >= 20]
        return randomness(word) >= _LEAST_BITS_IN_PATH or any(map(is_random, parts))
    return randomness(word) >= _LEAST_BITS


def has_vendor_prefix(word: str) -> bool:
    return bool(_VENDOR_PREFIX.match(word)) and not _DIGEST_LABEL.match(word)


def _is_random_hex(digits: str) -> bool:
    return len(set(digits)) >= 10 and not digits.isdigit() and randomness(digits) > 0


def _is_digest(before: str, word: str) -> bool:
    if digits := _HEX.search(word):
        return bool(_DIGEST_LABEL.search(before + word[: digits.start()]))
    return bool(re.match(r"sha\d+-", word))  # as in an integrity attribute

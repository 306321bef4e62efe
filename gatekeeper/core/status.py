"""The exit statuses."""

from __future__ import annotations

from enum import IntEnum


class Status(IntEnum):
    """One meaning per number, across all commands."""

    word: str
    meaning: str

    def __new__(cls, code: int, word: str = "", meaning: str = "") -> Status:
        member = int.__new__(cls, code)
        member._value_ = code
        member.word = word
        member.meaning = meaning
        return member

    OK = 0, "accepted", "the patch keeps behaviour; the word is `clean` where no patch is judged"
    FAILED = 1, "failed", "Gatekeeper itself failed; nothing is known"
    USAGE = 2, "usage", "a bad argument, setting or scenario file; a required sandbox is missing"
    DRIFT = 3, "drift", "behaviour differs"
    REFUSED = 4, "refused", "the patch breaks the rules, can't be read, or no longer fits the target"
    UNPROVEN = 5, "unproven", "the bytes match, but the oracle could not have seen a mistake there"
    WITHHELD = 6, "withheld", "a secret, or too large a prompt; nothing was sent"
    ENDPOINT = 7, "endpoint", "the model's endpoint or the forge failed"
    NO_ORACLE = 8, "no-oracle", "the oracle can't judge: missing, empty, red or flaky before the patch"
    FINDINGS = 9, "findings", "a check, such as `doctor`, found something"
    INTERRUPTED = 130, "interrupted", "stopped by Ctrl-C or SIGTERM"

"""What the words of a command, or of a branch, give away in any language."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from gatekeeper.toolchain.callgraph.facts import Word

FAILURE = re.compile(
    r"(?<![a-z])(abort|bail|broke|crash|die|err(or)?s?(?![a-z])|fail|fatal|panic|unexpected|unknown|wrong"
    r"|unable|invalid|can(no|')t|could ?n[o']t|(exit|return) (code|status))",
    re.I,
)
STOPS = re.compile(r"(?<![a-z])(abort|bail|die|err(or)?|fail|fatal|panic)(?![a-z])", re.I)
SCRIPT_PATTERN = re.compile(r"\0[^/\s]*\.(py|sh|bash)$")  # a script's name with a computed part
_FOR_MACHINES = re.compile(r"--(json|porcelain)\b.*|(--\w+=)?json")
_MESSAGES = re.compile(r"%[sbB]|oneline|%\((contents|subject|body)")


def asks_for_data(words: Sequence[str]) -> bool:
    return any(map(_FOR_MACHINES.fullmatch, words))


def git_verb(words: Sequence[str]) -> str:
    if not words or words[0].rpartition("/")[2] != "git":
        return ""
    pairs = pairwise(words)
    return next((word for before, word in pairs if before not in ("-C", "-c") and word[:1] != "-"), "")


def shows_commit_messages(words: Sequence[str]) -> bool:
    verb, formats = git_verb(words), [word for word in words if re.match(r"--(format|pretty|oneline)", word)]
    if verb in ("log", "show", "reflog", "rev-list", "for-each-ref") and formats:
        return any(map(_MESSAGES.search, words))
    return verb in ("log", "reflog") or (verb == "stash" and "list" in words)


def committed(words: Sequence[Word]) -> Iterator[str]:
    """The messages of a command that makes a commit."""
    if git_verb([word[0] for word in words]) in ("commit", "commit-tree", "stash", "merge"):
        for before, word in pairwise(words):
            if re.fullmatch(r"-[a-z]*m|--message", before[0]):
                yield from word
            else:
                yield from (
                    found[2] for each in word if (found := re.fullmatch(r"(?s)(-m|--message=)(.+)", each))
                )


def searched_in_commits(words: Sequence[str]) -> list[str]:
    """The patterns of `git log --grep`."""
    if git_verb(words) not in ("log", "rev-list"):
        return []
    pairs = pairwise(words)
    return [w.removeprefix("--grep=") for before, w in pairs if before == "--grep" or w.startswith("--grep=")]

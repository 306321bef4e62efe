"""A name from the comment above a block, if the code does that and no more."""

import re
from collections.abc import Sequence
from itertools import takewhile

from gatekeeper.drafters.blocks.candidates import Candidate
from gatekeeper.drafters.blocks.vocabulary import ACTING, CHANGING, LINKS, VERBS, is_telling
from gatekeeper.languages.python.functions import walk
from gatekeeper.patch.step import words_of

_SYNONYMS = {
    "compute": "calculate",
    "figure out": "determine",
    "work out": "determine",
    "look for": "find",
    "search for": "find",
    "get rid of": "remove",
    "make sure": "ensure",
    "set up": "setup",
}
_OPENERS = ("also", "and", "finally", "first", "let's", "next", "now", "ok", "second", "so", "then", "we")
_FILLERS = frozenset("a all an any each every its our some the their up out".split())
# With one of these a heading is a sentence about several things, or a condition, and no title.
_CLAUSES = frozenset(
    "after and are be because before but can if is it not or s since so t that them there these they this "
    "those unless until was we what when where whether which while will".split()
)


def without_opener(text: str) -> str:
    """Without the number, or words such as "now", that tie a comment to the one before."""
    return re.sub(rf"(?i)^\W*(\d+[.)] *)?(({'|'.join(_OPENERS)})\b[, ]+)*", "", text)


def title_of(heading: Sequence[str]) -> list[str]:
    """The words of a comment's first clause, from its verb on, without articles."""
    text = re.split(r"[.:;,(](?!\w)| \(| -+ ", without_opener(" ".join(heading)))[0]
    if re.search(r"[^\w\s-]|\d", text):  # it quotes code
        return []
    text = " ".join(words_of(text))
    for phrase, verb in _SYNONYMS.items():
        text = re.sub(rf"^{phrase}\b", verb, text)
    return [word for word in text.split() if word not in _FILLERS]


def name_by_heading(block: Candidate) -> list[str] | None:
    title = title_of(block.heading)
    if len(title) < 2 or title[0] not in VERBS or {"and", "or"} & set(title):
        return None
    verb, *rest = title
    words = list(takewhile(lambda word: word not in _CLAUSES, rest))
    if len(words) > 3 or words != rest:
        words = list(takewhile(lambda word: word not in LINKS, words))
    if not words or words[-1] in LINKS or not is_telling(words) or not _speaks_of(words, block):
        return None
    # The title must be of what is handed back, unless that has no real name.
    results = map(words_of, block.outputs)
    if block.outputs and all(
        is_telling(each) and _stem(each[-1]) not in map(_stem, words) for each in results
    ):
        return None
    return [verb, *words] if _does_only(verb, block) else None


def _does_only(verb: str, block: Candidate) -> bool:
    """Whether all that the block hands back and changes is what a reader would expect of the verb."""
    effects = block.effects
    if not block.outputs:
        places = len(effects.alters) + bool(effects.prints) + bool(effects.calls)
        if verb in ("check", "validate", "verify") and effects.alters:
            return False
        return places <= 2 if verb in ACTING else places == 1 and not effects.prints
    if verb in ACTING or effects.prints or effects.calls or effects.alters - set(block.outputs):
        return False
    # A variable that goes in only to come out again, unless the verb changes it, is a default left behind.
    if set(block.outputs) & set(block.inputs):
        return block.makes_one_value and verb in CHANGING
    return block.makes_one_value or len(block.outputs) > 1


def _speaks_of(words: Sequence[str], block: Candidate) -> bool:
    """Whether the code bears the words out."""
    names = [getattr(node, "id", None) or getattr(node, "attr", "") for node in walk(block.statements)]
    own = set(map(_stem, words_of(" ".join(names))))
    return any(_stem(word) in own for word in words if word not in LINKS)


def _stem(word: str) -> str:
    return word.removesuffix("s")[:4]

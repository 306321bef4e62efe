"""The literal words of a pattern, and the texts that say them."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise

from gatekeeper.toolchain.callgraph.facts import UNKNOWN, Match, Text

WORD = re.compile(r"[^\W\d_]{2,}")
TWO_WORDS = re.compile(r"[^\W\d_]{2,}\S*\s+\S*[\w\0]|\0\s+[^\W\d_]{2,}")
_COLOUR = re.compile(r"(\\(e|E|033|x1[bB])|\x1b)\[[\d;]*[a-zA-Z]")
_RECORD = re.compile(r"""\w=|\0(\\t|\t)|\w["']\s*:""")
_PLAIN_WORD = re.compile(r"""[\0(\["'*]*[^\W\d_]+(?!:\0)('[a-z]+)?[)\]"'*.,:!?]*\0*""")
_NAME = re.compile(r"\0*(\w+[-_]|[a-z\d]+(_[a-z\d]+)+)\0*")  # a key, or the start of names, as "backup-"
_BAR = re.compile(r"\\?\|(?!\])")
_CHOICE = re.compile(r"(?:\\|@)?\((?:\?:)?([^()]*\|[^()]*?)\\?\)\??")
_FIELD = re.compile(r"""["']\w+["']\s*:|^\W*\w+=""")  # JSON, or key=value
_WILD = {
    "regex": r"\[\[:\w+:\]\]|\[[^\]]*\]|\{[\d,]+\}|\(\?P?(<\w+>|[:a-z]+)|\\[A-Za-z<>{}()+?]|(?<!\\)[.*+?^$()]",
    "glob": r"\[[^\]]*\]|[*?()]",
    "plain": UNKNOWN,
}

Source = tuple[str, Text]


def phrases(match: Match) -> Iterator[list[str]]:
    """For each alternative of the pattern that holds a word, its literal pieces."""
    if _FIELD.search(match.pattern):
        return
    for option in [match.pattern] if match.syntax == "plain" else _alternatives(match.pattern):
        literal = re.sub(r"\\(.)", r"\1", re.sub(_WILD[match.syntax], UNKNOWN, option.replace("[|]", "|")))
        if WORD.search(literal) and not _NAME.fullmatch(literal):
            yield [piece for piece in literal.split(UNKNOWN) if piece.strip()]


def _alternatives(pattern: str) -> list[str]:
    """`a (b|c)` gives `a b` and `a c`."""
    group = _CHOICE.search(pattern)
    if not group:
        return _BAR.split(pattern)
    front, back = pattern[: group.start()], pattern[group.end() :]
    spelt = (front + choice + back for choice in _BAR.split(group[1]))
    return list(islice((each for option in spelt for each in _alternatives(option)), 32))


def _says(piece: str, text: str) -> bool:
    """Whether the piece is in the text, and not only by chance within a longer word."""
    if len(piece) > 3 or not piece.isalpha():
        return piece in text
    return bool(re.search(rf"(?:(?<![^\W\d_])|(?<=\\[nt])|(?<=\dm)){re.escape(piece)}", text))


def is_like(pieces: Sequence[str], text: str) -> bool:
    wanted = set(WORD.findall(" ".join(pieces).casefold()))
    shared = wanted.intersection(WORD.findall(text.casefold()))
    return 2 * len(shared) >= len(wanted) and any(len(word) > 3 for word in shared)


def find(pieces: Sequence[str], texts: Sequence[Source], any_case: bool) -> Source | None:
    """The text that says all the pieces. A part that is filled in at run time may say some of them."""
    fold: Callable[[str], str] = str.casefold if any_case else str
    ranked = sorted(texts, key=lambda each: each[1].use not in ("printed", "committed"))
    for source in ranked:
        if all(_says(fold(piece.strip()), fold(source[1].text)) for piece in pieces):
            return source
    wanted = WORD.findall(fold(" ".join(pieces)))
    for source in (each for each in ranked if UNKNOWN in each[1].text):
        parts = [WORD.findall(part) for part in re.split(r"\0|%[-\d.]*[sdf]", fold(source[1].text))]
        if len(wanted) > 1 and " ".join(wanted) in " ".join(word for part in parts for word in part):
            return source
        if source[1].use in ("printed", "committed") and any(
            _spans_a_hole(wanted, *pair) for pair in pairwise(parts)
        ):
            return source
    return None


def may_follow_a_label(pieces: Sequence[str], text: str) -> bool:
    """Whether the text, as "Error: $why" does, leaves room for the phrase. That is no sign that it says it."""
    label = re.fullmatch(r"(\w[\w ]*: )\0", text.casefold())
    return bool(label and pieces[0].casefold().startswith(label[1]))


def _spans_a_hole(words: list[str], before: list[str], after: list[str]) -> bool:
    """Whether all of `words` but one lie next to the hole."""
    for at in range(len(words) if len(words) > 1 else 0):
        front, back = words[:at], words[at + 1 :]
        if before[len(before) - len(front) :] == front and after[: len(back)] == back:
            return True
    return False


def is_all_of(pieces: Sequence[str], text: str) -> bool:
    """Whether a line of the text has no other words than the pieces."""
    wanted = set(WORD.findall(" ".join(pieces).casefold()))
    rows = (set(WORD.findall(row.casefold())) for row in _rows(text))
    return any(words and words <= wanted for words in rows)


def _rows(text: str) -> list[str]:
    return re.split(r"\\n|\n", _COLOUR.sub("", text))


def is_worded(pieces: Sequence[str], text: str, any_case: bool) -> bool:
    """Whether the text has the pieces as words for a reader, and not as a value, a cell or part of a name."""
    for row in _rows(text):
        words = [word for word in row.split() if _PLAIN_WORD.fullmatch(word)]
        starts = (
            re.search(rf"(?<!\w){re.escape(p.strip())}", " ".join(words), re.I * any_case) for p in pieces
        )
        if not _RECORD.search(row) and all(starts):
            return True
    return False

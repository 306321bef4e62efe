"""The rule `prose-coupling`."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import islice, pairwise

from gatekeeper.toolchain.facts import COMMITS, HOLE, Match, Script, Text
from gatekeeper.toolchain.findings import Finding
from gatekeeper.words import listed

_WORD = re.compile(r"[^\W\d_]{2,}")
_TWO_WORDS = re.compile(r"[^\W\d_]{2,}\S*\s+\S*[\w\0]|\0\s+[^\W\d_]{2,}")
_VALUE = re.compile(r"(%s|\\n|\s)*\0[\s\0]*")
_TAGGED = re.compile(r"\S*\0\S*")
_NAME = re.compile(r"\0*(\w+[-_]|[a-z\d]+(_[a-z\d]+)+)\0*")  # a key, or the start of names, as "backup-"
_BAR = re.compile(r"\\?\|(?!\])")
_CHOICE = re.compile(r"(?:\\|@)?\((?:\?:)?([^()]*\|[^()]*?)\\?\)\??")
_FOLDS_CASE = re.compile(
    rb"(?i)\.(lower|upper|casefold)\(|\bre\.I\b|ignore-?case|nocasematch|\(\?i|:lower:|a-z'? '?a-z|(,,|\^\^)\}"
)
_ROW = re.compile(
    r"(\\[nt]|%[-\d]*s|\W)*\0(\\[nt]|[^\w\0])+\0(\\[nt]|\W)*"
)  # of a table, whose cells may say anything
_FIELD = re.compile(r"""["']\w+["']\s*:|^\W*\w+=""")  # JSON, or key=value
_GITS_OWN = re.compile(
    r"\W*(Merge|Revert|fixup|squash|amend|WIP on|Author|Date|commit\W*$|Signed-off|Co-auth)"
)
_WILD = {
    "regex": r"\[\[:\w+:\]\]|\[[^\]]*\]|\{[\d,]+\}|\(\?P?(<\w+>|[:a-z]+)|\\[A-Za-z<>{}()+?]|(?<!\\)[.*+?^$()]",
    "glob": r"\[[^\]]*\]|[*?()]",
    "plain": HOLE,
}

Source = tuple[str, Text]


def prose_couplings(scripts: Mapping[str, Script]) -> Iterator[Finding]:
    commits = [(path, text) for path, s in scripts.items() for text in s.texts if text.use == "committed"]
    for path, script in scripts.items():
        folds_case = bool(script.matches and _FOLDS_CASE.search(script.source))
        for match in (replace(each, any_case=each.any_case or folds_case) for each in script.matches):
            producers = sorted(match.writers - {COMMITS, path})
            if producers and (message := _of_output(match, path, producers, scripts)):
                yield Finding("prose-coupling", path, match.line, message)
            if COMMITS in match.origins and (message := _of_commits(match, path, commits)):
                yield Finding("prose-coupling", path, match.line, message)


def _of_output(
    match: Match, reader: str, producers: Sequence[str], scripts: Mapping[str, Script]
) -> str | None:
    family = list(producers)
    for path in family:  # what a producer calls may do its printing
        family += {
            target: 0
            for call in scripts[path].calls
            for target in call.targets
            if target not in family and target != reader
        }
    texts = [(path, text) for path in family for text in scripts[path].texts]
    advice = "Decide by an exit status or a JSON field."
    # One alternative that is still there is enough for the match to succeed.
    for pieces in sorted(_phrases(match), key=lambda each: not _find(each, texts, match.any_case)):
        is_sentence = bool(_TWO_WORDS.search(HOLE.join(pieces)))
        # One word turns up anywhere in a library, so there only what is printed counts.
        likely = [(p, t) for p, t in texts if is_sentence or p in producers or t.use == "printed"]
        own = [(p, t) for p, t in likely if p in producers]
        if found := _find(pieces, own, match.any_case) or _find(pieces, likely, match.any_case):
            if found[0] not in producers:
                idle = _idle_lines(producers, reader, scripts)
                reached = [(p, t) for p, t in likely if p in idle and t.line not in idle[p]]
                if not (found := _find(pieces, reached, match.any_case)):
                    continue  # nor is it surely gone: a function may be called by a computed name
            path, text = found
            # One word is a value and no prose if it is compared whole, or tags another, as in "id:7".
            if is_sentence or not (match.whole or _TAGGED.fullmatch(text.text)):
                return f"decides by the text {_shown(match)}, which {path}:{text.line} prints. {advice}"
        elif _is_own(pieces, match):
            continue
        elif any(scripts[path].language == "other" or scripts[path].problem for path in producers):
            if is_sentence:
                return f"decides by the text {_shown(match)} in the output of {listed(producers)}. {advice}"
        elif not any(p in producers and t.use == "printed" and _ROW.fullmatch(t.text) for p, t in texts):
            said = [
                (p, t)
                for p, t in texts
                if p in producers and t.use == "printed" and _TWO_WORDS.search(t.text)
            ]
            # One word may be sought among values, such as names, that no source holds.
            lists_values = any(t.use == "printed" and _VALUE.fullmatch(t.text) for _, t in texts)
            # So may a sentence, unless the script says something like it.
            sentences = (t.text for p, t in texts if p in producers and _TWO_WORDS.search(t.text))
            is_reworded = any(_is_like(pieces, each) for each in sentences)
            is_gone = is_sentence and (is_reworded or not lists_values)
            if is_gone or (said and not match.whole and not lists_values):
                return (
                    f"decides by the text {_shown(match)}, which is NO LONGER THERE in {listed(producers)}: "
                    f"this match may never succeed.{_closest(pieces, said)} {advice}"
                )
    return None


def _idle_lines(producers: Sequence[str], reader: str, scripts: Mapping[str, Script]) -> dict[str, set[int]]:
    """For each file that the producers reach, the lines of its functions that nothing on the way names."""
    family, named = set(producers), set[str]()
    while True:
        known, idle = len(family) + len(named), {path: set[int]() for path in family}
        for path, lines in idle.items():
            script = scripts[path]
            if path not in producers:
                lines.update(*(body for name, body in script.bodies if name not in named))
            named |= {name for name, line in script.mentions if line not in lines}
            family |= {to for call in script.calls if call.line not in lines for to in call.targets} - {
                reader
            }
        if known == len(family) + len(named):
            return idle


def _is_own(pieces: Sequence[str], match: Match) -> bool:
    """Whether the reader itself may have put the phrase into what it tests."""
    return bool(_find(pieces, [("", Text(match.line, each)) for each in match.own_words], match.any_case))


def _of_commits(match: Match, reader: str, commits: Sequence[Source]) -> str | None:
    advice = "Mark such commits with a ref or a git note."
    others = [(path, text) for path, text in commits if path != reader and _WORD.search(text.text)]
    for pieces in _phrases(match):
        if found := _find(pieces, others, match.any_case):
            return f"decides by {_shown(match)} in commit messages, which {found[0]}:{found[1].line} writes. {advice}"
        is_known = _find(pieces, commits, match.any_case) or _is_own(pieces, match)
        if others and not is_known and not _GITS_OWN.match(pieces[0]):
            return (
                f"decides by {_shown(match)} in commit messages, but that is NO LONGER THERE in what any script "
                f"commits: this match may never succeed.{_closest(pieces, others)} {advice}"
            )
    return None


def _phrases(match: Match) -> Iterator[list[str]]:
    """For each alternative of the pattern that holds a word, its literal pieces."""
    if _FIELD.search(match.pattern):
        return
    for option in [match.pattern] if match.syntax == "plain" else _alternatives(match.pattern):
        literal = re.sub(r"\\(.)", r"\1", re.sub(_WILD[match.syntax], HOLE, option))
        if _WORD.search(literal) and not _NAME.fullmatch(literal):
            yield [piece for piece in literal.split(HOLE) if piece.strip()]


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


def _is_like(pieces: Sequence[str], text: str) -> bool:
    wanted = set(_WORD.findall(" ".join(pieces).casefold()))
    return 2 * len(wanted.intersection(_WORD.findall(text.casefold()))) >= len(wanted)


def _find(pieces: Sequence[str], texts: Sequence[Source], any_case: bool) -> Source | None:
    """The text that says all the pieces. A part that is filled in at run time may say some of them."""
    fold: Callable[[str], str] = str.casefold if any_case else str
    ranked = sorted(texts, key=lambda each: each[1].use == "other")
    for source in ranked:
        if all(_says(fold(piece.strip()), fold(source[1].text)) for piece in pieces):
            return source
    wanted = _WORD.findall(fold(" ".join(pieces)))
    for source in (each for each in ranked if HOLE in each[1].text):
        parts = [_WORD.findall(part) for part in re.split(r"\0|%[-\d.]*[sdf]", fold(source[1].text))]
        if len(wanted) > 1 and " ".join(wanted) in " ".join(word for part in parts for word in part):
            return source
        label = re.fullmatch(r"(\w[\w ]*: )\0", fold(source[1].text))  # as in "Error: $why"
        if label and fold(pieces[0]).startswith(label[1]):
            return source
        if source[1].use != "other" and any(_spans_a_hole(wanted, *pair) for pair in pairwise(parts)):
            return source
    return None


def _spans_a_hole(words: list[str], before: list[str], after: list[str]) -> bool:
    """Whether all of `words` but one lie next to the hole."""
    for at in range(len(words) if len(words) > 1 else 0):
        front, back = words[:at], words[at + 1 :]
        if before[len(before) - len(front) :] == front and after[: len(back)] == back:
            return True
    return False


def _closest(pieces: Sequence[str], texts: Sequence[Source]) -> str:
    if not texts:
        return ""
    phrase = " ".join(pieces)
    path, text = max(texts, key=lambda each: SequenceMatcher(None, phrase, each[1].text).ratio())
    return f" The nearest is {_quoted(text.text)} at {path}:{text.line}."


def _shown(match: Match) -> str:
    return _quoted(match.pattern.strip("*") if match.syntax == "glob" else match.pattern.replace("[|]", "|"))


def _quoted(text: str) -> str:
    return '"' + " ".join(text.replace(HOLE, "...").split())[:100] + '"'

"""The rule `prose-coupling`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from gatekeeper.core.wording import listed
from gatekeeper.toolchain.audit.findings import Finding
from gatekeeper.toolchain.audit.likelihood import likeliest_first
from gatekeeper.toolchain.audit.phrases import (
    TWO_WORDS,
    WORD,
    Source,
    find,
    is_all_of,
    is_like,
    is_worded,
    may_follow_a_label,
    phrases,
)
from gatekeeper.toolchain.callgraph.facts import COMMITS, MIXED, STDERR, UNKNOWN, Match, Script, Text
from gatekeeper.toolchain.callgraph.quotes import Quotes

_GONE = "NO LONGER THERE"
_HELP = re.compile(r"(?i)usage|help")
_VALUE = re.compile(r"(%s|\\n|\s)*\0[\s\0]*")
_FOLDS_CASE = re.compile(
    rb"(?i)\.(lower|upper|casefold)\(|\bre\.I\b|ignore-?case|nocasematch|\(\?i|:lower:|a-z'? '?a-z|(,,|\^\^)\}"
)
_ROW = re.compile(
    r"(\\[nt]|%[-\d]*s|\W)*\0(\\[nt]|[^\w\0])+\0(\\[nt]|\W)*"
)  # of a table, whose cells may say anything
_GITS_OWN = re.compile(
    r"\W*(Merge|Revert|fixup|squash|amend|WIP on|Author|Date|commit\W*$|Signed-off|Co-auth)"
)


@dataclass(frozen=True)
class _Coupling:
    message: str
    is_broken: bool = False  # the text that the match needs is gone


def prose_couplings(scripts: Mapping[str, Script], quotes: Quotes) -> Iterator[Finding]:
    commits = [(path, text) for path, s in scripts.items() for text in s.texts if text.use == "committed"]
    for path, script in scripts.items():
        folds_case = bool(script.matches and _FOLDS_CASE.search(script.source))
        by_line: dict[int, list[_Coupling]] = defaultdict(list)
        for match in (replace(each, any_case=each.any_case or folds_case) for each in script.matches):
            producers = likeliest_first(sorted(match.writers - {COMMITS, path}), script, match.line)
            if producers and (found := _of_output(match, path, producers, scripts, quotes)):
                message = f"{found.message} Decide by an exit status or a JSON field."
                by_line[match.line].append(replace(found, message=message))
            if COMMITS in match.origins and (found := _of_commits(match, path, commits)):
                by_line[match.line].append(found)
        for line, couplings in by_line.items():  # one line is one decision
            worst = max(couplings, key=lambda each: each.is_broken)
            yield Finding("prose-coupling", path, line, worst.message)


def _of_output(
    match: Match, reader: str, producers: Sequence[str], scripts: Mapping[str, Script], quotes: Quotes
) -> _Coupling | None:
    family = list(producers)
    for path in family:  # what a producer calls may do its printing
        family += {
            target: 0
            for call in scripts[path].calls
            for target in call.targets
            if target not in family and target != reader
        }
    family = likeliest_first(family, scripts[reader], match.line)
    texts = [(path, text) for path in family for text in scripts[path].texts]
    wanted, decides = list(phrases(match)), f"decides by the text {_shown(match)}"
    if any(_is_own(pieces, match) for pieces in wanted):
        return None
    # One alternative that is still there is enough for the match to succeed.
    if present := [pieces for pieces in wanted if find(pieces, texts, match.any_case)]:
        idle = _idle_lines(producers, reader, scripts)
        reached = [(path, text) for path, text in texts if path in idle and text.line not in idle[path]]
        for pieces in present:
            said = [each for each in reached if _is_message(pieces, match, each[1], scripts[each[0]])]
            own = [each for each in said if each[0] in producers]
            if found := find(pieces, own, match.any_case) or find(pieces, said, match.any_case):
                return _Coupling(f"{decides}, which {found[0]}:{found[1].line} prints.")
        return None
    if unread := [path for path in producers if scripts[path].language == "other" or scripts[path].problem]:
        quoted = [each for path in unread for each in quotes.of(path)]
        places = (find(pieces, quoted, match.any_case) for pieces in filter(_is_sentence, wanted))
        return next(
            (
                _Coupling(f"{decides}, which {path}:{text.line} prints.")
                for path, text in filter(None, places)
            ),
            None,
        )
    said = [(p, t) for p, t in texts if p in producers and t.use == "printed" and TWO_WORDS.search(t.text)]
    for pieces in wanted:
        if _is_gone(pieces, match, producers, texts):
            return _Coupling(
                f"{decides}, which is {_GONE} in {listed(producers)}: "
                f"this match may never succeed.{_closest(pieces, said)}",
                is_broken=True,
            )
    return None


def _is_sentence(pieces: Sequence[str]) -> bool:
    return bool(TWO_WORDS.search(UNKNOWN.join(pieces)))


def _is_message(pieces: Sequence[str], match: Match, text: Text, script: Script) -> bool:
    """Whether it is evidence of a coupling that this text holds the phrase."""
    if text.use in ("other", "committed"):
        return False
    if _is_sentence(pieces):
        return not match.whole or is_all_of(pieces, text.text)
    # One word turns up anywhere by chance, and in a help text above all.
    is_heard = text.use in ("printed", "told") or (text.use == "warned" and STDERR in match.origins)
    if match.whole or not is_heard or script.path not in match.writers:
        return False
    if _is_token(text, script) or not is_worded(pieces, text.text, match.any_case):
        return False
    functions = (name for name, lines in script.bodies if text.line in lines)
    return not any(map(_HELP.search, (text.text, *functions)))


def _is_token(text: Text, script: Script) -> bool:
    """Whether it is one bare word for a program to read: in small letters, or from a script with no sentences."""
    word = text.text.removesuffix("\\n").strip()
    speaks = any(each.use == "printed" and TWO_WORDS.search(each.text) for each in script.texts)
    return word.isalpha() and (word.islower() or not speaks)


def _is_verbatim(match: Match) -> bool:
    """Whether what is tested is surely the writers' text as they wrote it. Only then can a phrase be missed."""
    is_embedded = any(UNKNOWN in words and TWO_WORDS.search(words) for words in match.own_words)
    return not is_embedded and MIXED not in match.origins


def _is_gone(pieces: Sequence[str], match: Match, producers: Sequence[str], texts: Sequence[Source]) -> bool:
    """Whether a phrase that no text holds was the producer's: it says the like, or nothing but its own words."""
    own = [text for path, text in texts if path in producers and text.use != "other"]
    is_table = any(text.use == "printed" and _ROW.fullmatch(text.text) for text in own)
    if is_table or not _is_verbatim(match) or any(may_follow_a_label(pieces, t.text) for _, t in texts):
        return False
    sentences = [text for text in own if TWO_WORDS.search(text.text)]
    if _is_sentence(pieces) and any(is_like(pieces, text.text) for text in sentences):
        return True
    lists_values = any(text.use == "printed" and _VALUE.fullmatch(text.text) for _, text in texts)
    speaks = any(text.use in ("printed", "warned", "told") for text in own)
    is_prose = _is_sentence(pieces) or (not match.whole and any(t.use == "printed" for t in sentences))
    return speaks and is_prose and not lists_values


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
    return bool(find(pieces, [("", Text(match.line, each)) for each in match.own_words], match.any_case))


def _of_commits(match: Match, reader: str, commits: Sequence[Source]) -> _Coupling | None:
    advice = "Mark such commits with a ref or a git note."
    others = [(path, text) for path, text in commits if path != reader and WORD.search(text.text)]
    # People write commit messages too, so a phrase that no script commits may never have been a script's.
    writers = {path for path, _ in others}
    is_pair = len(writers) == 1 and os.path.dirname(min(writers)) == os.path.dirname(reader)
    for pieces in phrases(match):
        if found := find(pieces, others, match.any_case):
            return _Coupling(
                f"decides by {_shown(match)} in commit messages, which {found[0]}:{found[1].line} writes. {advice}"
            )
        is_known = find(pieces, commits, match.any_case) or _is_own(pieces, match)
        was_theirs = is_pair or any(is_like(pieces, text.text) for _, text in others)
        if was_theirs and _is_verbatim(match) and not is_known and not _GITS_OWN.match(pieces[0]):
            return _Coupling(
                f"decides by {_shown(match)} in commit messages, but that is {_GONE} in what any script "
                f"commits: this match may never succeed.{_closest(pieces, others)} {advice}",
                is_broken=True,
            )
    return None


def _closest(pieces: Sequence[str], texts: Sequence[Source]) -> str:
    if not texts:
        return ""
    phrase = " ".join(pieces)
    path, text = max(texts, key=lambda each: SequenceMatcher(None, phrase, each[1].text).ratio())
    return f" The nearest is {_quoted(text.text)} at {path}:{text.line}."


def _shown(match: Match) -> str:
    return _quoted(match.pattern.strip("*") if match.syntax == "glob" else match.pattern.replace("[|]", "|"))


def _quoted(text: str) -> str:
    return '"' + " ".join(text.replace(UNKNOWN, "...").split())[:100] + '"'

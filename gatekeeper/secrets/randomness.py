"""Telling random characters from names.

Entropy can't: a name of 25 letters has as much of it as a key of 25. What differs is the order. A name has long
runs of one case, made of the pairs of letters that words have.
"""

from itertools import pairwise

# After each letter, those that often follow it. These are 93% of the pairs in the standard library's words.
_FOLLOWERS = dict(
    entry.split(":")
    for entry in (
        "a:bcdgiklmnprstuvwxy b:aceilorsuy c:acehiklmorstu d:adeilorsu e:abcdefgilmnopqrstvwxy f:aefilorsu "
        "g:aehilnorsu h:aeiort i:abcdefglmnoprstvxz j:aeosu k:eis l:adeilostuy m:abeimopsu "
        "n:acdefgiklnopstuv o:bcdfgiklmnoprstuvw p:aeiloprstuy q:u r:acdefgiklmnoprstuy s:acehiklmopstuy "
        "t:acdefhilmoprstuy u:abceilmnprst v:aei w:aeinor x:eipt y:npst z:e"
    ).split()
)
# What each pair of neighbours says for chance, roughly as a log-likelihood ratio in bits.
_COMMON_PAIR = -1.3
_RARE_PAIR = 2.6
_NEW_CASE = 2.0
_BESIDE_DIGIT = 2.3
_SEPARATOR = -1.5
_ALPHABET_RUNS = ("abcdefg", "0123456", "1234567", "qwerty", "uvwxyz")


def randomness(text: str) -> float:
    """The bits of evidence for chance in the most random stretch of `text`.

    A random key has over one for each character. A name seldom has ten, however long it is.
    """
    lowered = text.lower()
    if any(run in lowered for run in _ALPHABET_RUNS):
        return 0
    best = stretch = 0.0
    seen = set()
    for pair in pairwise(text):
        weight = _weight(*pair)
        if pair in seen:  # repetition is no sign of chance
            weight = min(weight, 0)
        seen.add(pair)
        stretch = max(0, stretch + weight)
        best = max(best, stretch)
    return best


def _weight(first: str, second: str) -> float:
    if not (first.isalnum() and second.isalnum()):
        return _SEPARATOR
    if first.isdigit() and second.isdigit():
        return 0
    if first.isdigit() or second.isdigit():
        return _BESIDE_DIGIT
    if first.islower() and second.isupper():
        return _NEW_CASE
    if second.lower() in _FOLLOWERS.get(first.lower(), ""):
        return _COMMON_PAIR
    return _RARE_PAIR

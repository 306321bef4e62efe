"""The kinds of value on which similar operations differ. None of this runs any of the program's own code."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Each kind, with the type that can be of it and the words for it in a message.
KINDS = {
    "text": ("text", "text"),
    "number": ("number", "a number"),
    "collection": ("collection", "a collection"),
    "path": ("path", "a path"),
    "none": ("none", "None"),
    "empty text": ("text", "empty text"),
    "non-ascii": ("text", "non-ASCII text"),
    "special case": ("text", "a letter such as ß, whose case is special"),
    "upper": ("text", "capital letters"),
    "lower": ("text", "small letters"),
    "punctuated word": ("text", "a word with an apostrophe, a digit or a hyphen inside"),
    "leading space": ("text", "text that starts with whitespace"),
    "trailing space": ("text", "text that ends in whitespace other than a newline"),
    "odd space": ("text", "a tab, or two spaces in a row"),
    "odd break": ("text", "a form feed or a Unicode line break"),
    "signed": ("text", "a number with a sign"),
    "odd digit": ("text", "a digit that is not ASCII"),
    "odd name": ("text", "a name that starts or ends with a dot"),
    "wildcard": ("text", "a name with `[`, `*` or `?`"),
    "zero": ("number", "0"),
    "negative": ("number", "a negative number"),
    "fraction": ("number", "a fraction"),
    "half": ("number", "a number halfway between two integers"),
    "no items": ("collection", "an empty collection"),
    "one item": ("collection", "a collection of one item"),
    "many items": ("collection", "three or more items"),
    "duplicates": ("collection", "the same item twice"),
    "unsorted": ("collection", "items out of order"),
    "falsy item": ("collection", "an item that is 0 or empty"),
    # These are of two operands together.
    "pair": ("pair", "two operands"),
    "equal": ("pair", "equal values on both sides"),
    "numbers": ("numbers", "two numbers"),
    "not below": ("numbers", "a number as large as the divisor"),
    "part": ("part", "text, and a part to look for"),
    "absent": ("part", "text without that part"),
    "repeated": ("part", "text with that part twice"),
    "inside": ("part", "text with that part in its middle"),
    "at an end": ("part", "text that starts or ends with that part"),
    "doubled at an end": ("part", "text in which more of those characters follow or precede that part"),
    "keys": ("keys", "items to order"),
    "tie": ("keys", "two items with the same key"),
}
KIND_NUMBER = {kind: number for number, kind in enumerate(KINDS)}

_CHARACTERS_READ = 400
_ITEMS_READ = 40
_ODD_BREAKS = frozenset("\v\f\x1c\x1d\x1e\x85\u2028\u2029")
_SCALARS = (str, int, float, bool)
_COLLECTIONS = (list, tuple, dict, set, frozenset)


def kinds_of(value: Any) -> list[str]:
    kind = type(value)
    if kind is str:
        return _of_text(value[:_CHARACTERS_READ] + value[_CHARACTERS_READ:][-20:])
    if kind is int or kind is float:
        return _of_number(value)
    if value is None:
        return ["none"]
    if kind.__module__ == "pathlib" or kind.__module__.startswith("pathlib."):
        return ["path", *_of_text(str(value))]
    if is_plain_collection(value):
        return _of_collection(value)
    return []


def is_plain_collection(value: Any) -> bool:
    kind = type(value)
    return (
        kind in _COLLECTIONS
        or kind.__name__.startswith("dict_")
        or (kind.__module__ == "collections" and isinstance(value, dict))
    )


def _of_text(text: str) -> list[str]:
    if not text:
        return ["text", "empty text"]
    found = ["text"]
    if not text.isascii():
        found.append("non-ascii")
        if text.lower() != text.casefold():
            found.append("special case")
        if any(char.isdigit() and not char.isascii() for char in text):
            found.append("odd digit")
    tests = {
        "upper": text != text.lower(),
        "lower": text != text.upper(),
        "punctuated word": text.title() != " ".join(map(str.capitalize, text.split(" "))),
        "leading space": text[0].isspace(),
        "trailing space": text.rstrip("\n")[-1:].isspace(),
        "odd space": "\t" in text or "  " in text,
        "odd break": not _ODD_BREAKS.isdisjoint(text),
        "signed": text[0] in "+-" and text[1:2].isdigit(),
        "odd name": text[-1] == "." or text.rpartition("/")[2][:1] == ".",
        "wildcard": "[" in text or "*" in text or "?" in text,
    }
    return found + [kind for kind, holds in tests.items() if holds]


def _of_number(number: float) -> list[str]:
    found = ["number"]
    if number == 0:
        found.append("zero")
    if number < 0:
        found.append("negative")
    if type(number) is float and number % 1 > 0:
        found.append("half" if number % 1 == 0.5 else "fraction")
    return found


def _of_collection(collection: Any) -> list[str]:
    size = len(collection)
    if size < 2:
        return ["collection", "one item" if size else "no items"]
    found = ["collection", "many items"] if size > 2 else ["collection"]
    items = [item for item, _ in zip(collection, range(_ITEMS_READ))]
    kind = type(items[0])
    if kind in _SCALARS and all(type(item) is kind for item in items):
        if len(set(items)) < len(items):
            found.append("duplicates")
        if sorted(items) != items:
            found.append("unsorted")
        if not all(items):
            found.append("falsy item")
    return found


def kinds_of_pair(first: Any, second: Any) -> list[str]:
    """`first` and `second` are the two sides of an operator, or a method's text and its argument."""
    found = []
    if type(first) in _SCALARS and type(second) in _SCALARS:
        found += ["pair", "equal"] if first == second else ["pair"]
    if type(first) in (int, float) and type(second) in (int, float):
        found += ["numbers", "not below"] if first >= second else ["numbers"]
    if type(first) is str and type(second) is str and second:
        found += _of_part(first[:_CHARACTERS_READ], second)
    return found


def _of_part(text: str, part: str) -> list[str]:
    if part not in text:
        return ["part", "absent"]
    found = ["part"]
    if text.count(part) > 1:
        found.append("repeated")
    if part in text[1:-1]:
        found.append("inside")
    if text.startswith(part) or text.endswith(part):
        found.append("at an end")
        if len(text.strip(part)) < len(text.removeprefix(part).removesuffix(part)):
            found.append("doubled at an end")
    return found

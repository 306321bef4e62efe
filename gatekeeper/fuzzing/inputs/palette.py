"""The values to try in place of a field. Each is one on which two operations that look alike can differ."""

import re
from collections.abc import Sequence
from itertools import permutations
from random import Random

from gatekeeper.fuzzing.inputs.places import NUMBER

NUMBERS = (
    *("0", "1", "-1", "2", "3", "9", "10", "100", "1000", "12345", "1234567", "-7"),
    *(
        "12",
        "13",
        "24",
        "29",
        "31",
        "59",
        "60",
        "99",
        "255",
        "256",
        "1023",
        "1024",
    ),  # clocks, dates and sizes
    *(
        "0.5",
        "1.5",
        "2.5",
        "-0.5",
        "-2.5",
        "0.0",
        "1.0",
        "0.1",
        "0.25",
        "0.005",
        "-0.0001",
        "1.005",
        "2.675",
        "0.29",
        "99.99",
    ),
    *("-0", "+1", "007", "00", ".5", "5.", "1e3", "1_000", "1,000", "0x10", "nan", "inf", "٣", "²", "½"),
)
WORDS = (
    *("", " ", "x", "A", "a b", "a  b", "zz", "Zz", "o'neil", "x-ray", "a_b", "a1b", "aB", "1st"),
    *("é", "É", "ß", "İ", "ǆ", "中文", "😀", "e\u0301"),
    *("0", "1", "-1", "10", "9", "1.5", "None", "null", "true", "False", "no"),
    *(
        "%",
        "%s",
        "{}",
        "{0}",
        "\\",
        "\\1",
        "$x",
        "*",
        "?",
        "[a]",
        "(",
        ".",
        "..",
        "-",
        "--",
        '"',
        "'",
        '""',
        "<&>",
    ),
)
DATES = (
    *(
        "2024-02-29",
        "2023-02-29",
        "2024-01-31",
        "2024-12-31",
        "2024-12-30",
        "2021-01-01",
        "2023-01-01",
        "2000-02-29",
    ),
    *(
        "1900-02-28",
        "1969-12-31",
        "0999-01-01",
        "2024-13-01",
        "2024-1-5",
        "20240105",
        "2024-W01-1",
        "24-01-05",
    ),
)
TIMES = ("00:00", "23:59", "24:00", "12:00", "12:30", "9:05", "10:5", "10:60", "0900", "10:00:30", "100:00")
# What `strip`, `split` or `splitlines` may or may not take for a space or a line's end.
SPACES = (" ", "  ", "\t", "\n", "\r", "\r\n", "\f", "\x1c", "\x85", "\xa0", "\u2028", "\u3000")
# Two values that are equal, or in one order, under some operation and not under a similar one.
PAIRS = (
    *(
        ("a", "a"),
        ("a", "A"),
        ("Z", "a"),
        ("ß", "ss"),
        ("ß", "SS"),
        ("é", "É"),
        ("é", "e"),
        ("a", "a "),
        ("a", "ab"),
    ),
    *(("ab", "ba"), ("b", "a"), ("", ""), ("1", "01"), ("1", "1.0"), ("9", "10"), ("0", "0"), ("5", "-5")),
    *(("0.1", "0.2"), ("1", "true")),
)
SEPARATORS = (",", ":", "=", ".", "-", "_", "/", ";", "|", "#")
_LONG = 120  # past the usual widths of a column or a line


def variants(value: str, separators: Sequence[str], words: Sequence[str]) -> list[str]:
    """What to try for one field. `separators` and `words` are the program's own."""
    if NUMBER.fullmatch(value) and len(value) < 18:
        found = [*_near_number(value), *NUMBERS, "", "x", f" {value}", f"{value} ", f"{value}x"]
    else:
        found = [*_other_spellings(value), *WORDS]
        middle = len(value) // 2
        for space in SPACES:
            found += [space + value, value + space, value[:middle] + space + value[middle:]]
    found += _other_moments(value)
    for separator in separators:
        found += [separator + value, value + separator, value + separator + value]
        found += [separator * 2 + value, value + separator * 2, separator]
    # Two steps that each replace or drop a mark may do so in either order.
    for one, other in permutations(separators, 2):
        found.append(f"{value[:1] or 'a'}{one}{other}{one}{value[1:] or 'b'}")
    for word in words:
        found += [word, word + value, value + word, word * 2 + value, f"x{word}{value}", word.swapcase()]
    return [each for each in dict.fromkeys(found) if each != value]


def likeliest(value: str, separators: Sequence[str]) -> list[str]:
    """The few variants that show the most, for trying every field."""
    if NUMBER.fullmatch(value):
        return ["0", "-1", "1", "", "2.5", "-0.5", "1.005", "1234567", f"0{value}", "x"]
    found = [
        "",
        value.swapcase(),
        f" {value}",
        f"{value} ",
        f"{value}ß",
        f"{value}\fx",
        f"{value} x",
        "0",
        "-1",
    ]
    for separator in separators:
        found += [separator + value, f"{value}{separator}x", f"{value}{separator}x{separator}y"]
    return found + _other_moments(value)


def _other_moments(value: str) -> list[str]:
    found = []
    for shape, others in ((r"\d{4}-\d\d-\d\d", DATES), (r"\d\d?:\d\d", TIMES)):
        if re.search(shape, value):
            found += [re.sub(shape, other, value, count=1) for other in others]
    return found


def random_number(like: str, random: Random) -> str:
    """Rounding and sums go wrong on numbers that no list could name."""
    decimals = len(like.partition(".")[2])
    if random.random() < 0.2:
        decimals = random.randint(1, 3)
    size = 10 ** random.choice((1, 1, 2, 3, min(len(like), 12)))
    return f"{random.uniform(0, size):.{decimals}f}"


def _near_number(value: str) -> list[str]:
    number = float(value) if "." in value else int(value)
    near = [number + 1, number - 1, -number, number * 2, number * 10, number * 1000, number // 2]
    return [
        *map(str, near),
        f"{int(number)}.5",
        f"{int(number)}.0",
        f"{int(number)}.987654321",  # more digits than a clock or a price keeps
        f"0{value}",
        value.lstrip("0"),
        f"+{value}",
    ]


def _other_spellings(value: str) -> list[str]:
    found = [value.upper(), value.lower(), value.title(), value.swapcase(), value[:1], value[1:], value[:-1]]
    found += [
        value * 2,
        value[:1] + value,
        value + value[-1:],
        value[::-1],
        f'"{value}"',
        f"'{value}'",
        f'"{value}',
    ]
    found += [value + "é", "ß" + value, value + "1", value + "'s", value + " x", value + "*", "x" + value]
    found += [value.replace("s", "ſ", 1), re.sub("(?i)ss", "ß", value), (value or "x").ljust(_LONG, "x")]  # noqa: RUF001
    return found

"""Reading help texts: which subcommands a program may have, and what to give them as operands."""

import re
from collections.abc import Iterator

DATABASE = "data.db"
SAMPLE = "<sample>"  # stands for the path of a sample file
TEXTS = ("apple pie", "pear")

_COMMAND_LINE = re.compile(r"^[ \t]*(?:[*-] |[ \t])[ \t]*([a-z][\w-]*)((?:\|[\w-]+)*)(.*)", re.MULTILINE)
_OPERAND = re.compile(r'"[^"]*"?|<[^>]*>|\{[^}]*\}|[^\s|]+')
_LAST_OPTIONAL = re.compile(r"\[(?!-|OPTIONS|options)([^\[\]]+)\]")
# By the first word of an operand's name that fits.
_VALUES = (
    ("db|database|path|store", DATABASE),
    ("file|files|filename|input|infile|src|source|paths", SAMPLE),
    ("sql|query", "select * from items"),
    ("table|tables|collection", "items"),
    ("col|column|columns|field|key", "name"),
    ("n|nr|num|number|id|item|index|count|pk|line", "1"),
    ("priority|grade|level", "A"),
    ("date|day", "2024-11-20"),
    ("url", "https://example.com/"),
    ("command|program", "ls"),
)


def possible_commands(help_text: str) -> dict[str, str]:
    """Words that start an indented line or a bullet, or stand in argparse's braces, each with the rest of its line."""
    found: dict[str, str] = {}
    for words in re.findall(r"^\s+\{([\w,-]+)\}", help_text, re.MULTILINE):
        found |= dict.fromkeys(words.split(","), "")
    for word, _, rest in _COMMAND_LINE.findall(help_text):
        operands = re.split(r"\s\s", rest)[0]
        if not re.search(
            r"(?<![\w<\"])\b[a-z]+ [a-z]+", re.sub(r'"[^"]*"|<[^>]*>', "", operands)
        ):  # not prose
            found.setdefault(word, operands)
    return found


def usage_in(help_text: str, command: str) -> str | None:
    """What follows the subcommand in its own usage line. With no subcommand, what follows the program."""
    found = re.search(r"(?is)\b(?:usage|synopsis):\s*(.*?)(?:\n\s*\n|\n\S|\Z)", help_text)
    usage = found[1] if found else ""
    if not command:
        return " ".join(usage.split()[1:]) if usage.split() else None
    word = rf"(?<!\S){re.escape(command)}(?!\S)"
    # A later line that names the subcommand again is another way to call it.
    rest = re.search(rf"(?s){word}(.*?)(?:\n[^\n]*{word}|\Z)", usage)
    return " ".join(rest[1].split()) if rest else None


def operands_for(usage: str) -> Iterator[tuple[str, ...]]:
    """Values for the required operands, and then with the optional ones too."""
    with_optional = _LAST_OPTIONAL.sub(r"\1", usage)
    for text in dict.fromkeys((usage, with_optional)):
        while re.search(r"\[[^\[\]]*\]", text):
            text = re.sub(r"\[[^\[\]]*\]", "", text)
        names = [name for name in _OPERAND.findall(text.partition(" | ")[0]) if re.search(r"\w", name)]
        yield tuple(map(_value, names[:5]))


def _value(name: str) -> str:
    if name.startswith("-"):
        return name
    if name.startswith("{"):
        return name[1:-1].partition(",")[0]
    if not name.startswith('"'):
        for word in re.findall("[a-z]+", name.lower()):
            for names, value in _VALUES:
                if re.fullmatch(names, word):
                    return value
    return TEXTS[0]

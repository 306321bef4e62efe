"""The words to make inputs from: literals in the code, samples of its patterns, and flags from `--help`."""

import ast
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from random import Random

from gatekeeper.languages.python.astdiff.statements import Statement, is_bare_constant
from gatekeeper.languages.python.regex_samples import samples

_OPTION = re.compile(
    r"(?<![\w-])(--?[A-Za-z0-9][\w-]*)(?:[ =](\{[^}\s]+\}|\[[\w|-]+\]|<[^>]+>|[A-Z][A-Z_]*\b))?"
)
_HELP = ("-h", "--help")
_LONGEST = 400


@dataclass(frozen=True)
class Flag:
    name: str
    takes_value: bool
    values: tuple[str, ...] = ()  # its choices, or else the words that describe it


@dataclass
class Dictionary:
    """`tiers` holds words from the changed statements, then from their functions, then from the whole file."""

    tiers: list[list[str]] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    families: dict[str, list[str]] = field(default_factory=dict)  # the words that a word is listed with
    modules: list[str] = field(default_factory=list)  # changed ones; a plugin is often named as its file is
    variables: list[str] = field(default_factory=list)  # of the environment, read near the change

    def add_families(self, statements: Iterable[Statement]) -> None:
        for node in (node for statement in statements for node in statement.nodes):
            items = node.keys if isinstance(node, ast.Dict) else getattr(node, "elts", ())
            words = [
                str(item.value)
                for item in items
                if isinstance(item, ast.Constant) and type(item.value) is str
            ]
            family = [word for word in words if word and is_fit(word)]
            for word in family if len(family) > 1 else ():
                self.families[word] = max(self.families.get(word, []), family, key=len)

    def _choices(self, value: str, described: list[str]) -> list[str]:
        """Those in the flag's usage; or a list in the code that its description quotes from; or that description."""
        if re.match(r"[{\[<].*[,|]", value):
            return re.split(r"[,|]", value[1:-1])
        families = (self.families[word] for word in described if word in self.families)
        likeliest = max(families, key=lambda family: len({*family} & {*described}), default=[])
        return likeliest if len({*likeliest} & {*described}) > 2 else described[:80]

    def add_tier(self, words: Iterable[str]) -> None:
        known = {word for tier in self.tiers for word in tier}
        self.tiers.append([word for word in dict.fromkeys(words) if word not in known and is_fit(word)])
        named = {flag.name for flag in self.flags}
        options = (word for word in self.tiers[-1] if _OPTION.fullmatch(word) and " " not in word)
        self.flags += [Flag(word, False) for word in options if word not in named and word not in _HELP]

    def after_command(self, arguments: Sequence[str]) -> int:
        """The first place for a flag: a subcommand's flags count only after its name."""
        return int(bool(arguments) and arguments[0] in self.commands)

    def replace_closest(self, words: Iterable[str]) -> None:
        self.tiers[0] = list(filter(is_fit, dict.fromkeys(words)))

    def add_help(self, text: str) -> None:
        flags = {flag.name: flag for flag in self.flags}
        for entry in re.split(r"\n(?=\s*-)", text):
            described = re.findall(r"[\w.%-]+", entry.strip().partition("  ")[2])
            for name, value in _OPTION.findall(entry):
                choices = self._choices(value, described)
                if name not in _HELP and (name not in flags or (value and entry.lstrip().startswith("-"))):
                    flags[name] = Flag(name, bool(value), tuple(dict.fromkeys(choices)))
        self.flags = list(flags.values())
        listed = re.findall(r"^\s+\{([\w,-]+)\}", text, re.M) + re.findall(
            r"^ {2,4}([a-z][\w-]*)(?: {2}|$)", text, re.M
        )
        self.commands = list(
            dict.fromkeys([*self.commands, *(word for each in listed for word in each.split(","))])
        )


def is_fit(word: str) -> bool:
    return len(word) <= _LONGEST and not re.search("[\0\ud800-\udfff]", word)


def boundaries(number: float) -> list[str]:
    if isinstance(number, float):
        return [repr(number + step) for step in (0, 0.5, -0.5)] if math.isfinite(number) else []
    return [str(number + step) for step in (0, 1, -1)] if abs(number) < 1 << 80 else []


def literals(statements: Sequence[Statement], everything: Sequence[Statement] = ()) -> Iterator[str]:
    """The values written in `statements`, and in the constants among `everything` that they use."""
    random = Random(0)
    used = {getattr(node, "id", None) or getattr(node, "attr", None) for s in statements for node in s.nodes}
    constants = [s for s in everything if not s.function and used & s.variables(ast.Store)]
    for statement in (*statements, *constants):
        for node in statement.nodes:
            match node:
                case ast.Constant(str(text)) if is_bare_constant(statement.node):
                    yield from filter(None, map(str.strip, text.splitlines()))
                case ast.Constant(str(text)):
                    yield from (*samples(text, random), text)
                case ast.Constant(bytes(data)):
                    yield data.decode("latin-1")
                case ast.Constant(int(number) | float(number)) if not isinstance(number, bool):
                    yield from boundaries(number)
                case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
                    yield from boundaries(-number)
                case ast.BinOp(ast.Constant(int(one)), ast.Mult(), ast.Constant(int(other))):
                    yield from boundaries(one * other)


def variables_read(statements: Iterable[Statement]) -> list[str]:
    nodes = (
        node
        for statement in statements
        if {"$environ", "$getenv"} & {*statement.key}
        for node in statement.nodes
    )
    names = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return [name for name in dict.fromkeys(names) if re.fullmatch(r"[A-Z][A-Z0-9_]+", name)]


def words_in(text: str) -> Iterator[str]:
    """The literals of any other language, roughly."""
    for quoted, number, word in re.findall(r"""["']([^"'\n]*)["']|\b(\d{1,18})\b|(-*[\w.]+)""", text):
        yield from boundaries(int(number)) if number else [quoted or word]

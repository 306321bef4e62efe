"""The words to make inputs from: literals in the code, samples of its patterns, and flags from `--help`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from gatekeeper.languages.words import Words, fits_in_argument

_OPTION = re.compile(
    r"(?<![\w-])(--?[A-Za-z0-9][\w-]*)(?:[ =](\{[^}\s]+\}|\[[\w|-]+\]|<[^>]+>|[A-Z][A-Z_]*\b))?"
)
_HELP = ("-h", "--help")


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

    @classmethod
    def of(cls, sources: Sequence[Words]) -> "Dictionary":
        dictionary = cls()
        for words in sources:
            dictionary.modules += words.modules
            dictionary.variables += words.variables
            dictionary.add_families(words.families)
        dictionary.add_tier(word for words in sources for word in words.changed)
        dictionary.add_tier(word for words in sources for word in words.near)
        dictionary.add_tier(word for words in sources for word in words.others)
        return dictionary

    def add_families(self, families: Iterable[Sequence[str]]) -> None:
        for words in families:
            family = [word for word in words if word and fits_in_argument(word)]
            if len(family) > 1:
                for word in family:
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
        self.tiers.append(
            [word for word in dict.fromkeys(words) if word not in known and fits_in_argument(word)]
        )
        named = {flag.name for flag in self.flags}
        options = (word for word in self.tiers[-1] if _OPTION.fullmatch(word) and " " not in word)
        self.flags += [Flag(word, False) for word in options if word not in named and word not in _HELP]

    def after_command(self, arguments: Sequence[str]) -> int:
        """The first place for a flag: a subcommand's flags count only after its name."""
        return int(bool(arguments) and arguments[0] in self.commands)

    def replace_closest(self, words: Iterable[str]) -> None:
        self.tiers[0] = list(filter(fits_in_argument, dict.fromkeys(words)))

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

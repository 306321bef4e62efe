"""The words to make inputs from: the code's literals, and the flags and variables that the program takes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from gatekeeper.fuzzing.inputs.places import is_fixed_variable
from gatekeeper.fuzzing.observations import Observations
from gatekeeper.languages.words import Words, fits_in_argument

_OPTION = re.compile(
    r"(?<![\w-])(--?[A-Za-z0-9][\w-]*)(?:[ =](\{[^}\s]+\}|\[[\w|-]+\]|<[^>]+>|[A-Z][A-Z_]*\b))?"
)
_HELP = ("-h", "--help")
_LARGEST_SIZE = 5000
_MOST_COMPARED = 300


@dataclass(frozen=True)
class Flag:
    name: str
    arity: int
    values: tuple[str, ...] = ()  # its choices or its default, or else the words that describe it
    command: str = ""  # the subcommand that it belongs to
    is_certain: bool = False  # it comes from the program's parser itself, and not from a text

    @property
    def likely_values(self) -> list[str]:
        return [(*self.values, "2")[0]] * self.arity


@dataclass
class Dictionary:
    """`tiers` holds words from the changed statements, then from their functions, then from the whole file."""

    tiers: list[list[str]] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    own_flags: dict[str, set[str]] = field(default_factory=dict)  # those in each subcommand's help
    operands: dict[str, list[tuple[str, ...]]] = field(
        default_factory=dict
    )  # each one's choices, by subcommand
    families: dict[str, list[str]] = field(default_factory=dict)  # the words that a word is listed with
    modules: list[str] = field(default_factory=list)  # changed ones; a plugin is often named as its file is
    variables: list[str] = field(default_factory=list)  # of the environment
    compared: list[str] = field(default_factory=list)  # what runs were seen to compare their input with
    separators: list[str] = field(
        default_factory=list
    )  # its short literals with no letter, the closest first
    sizes: list[int] = field(default_factory=list)  # its numbers that could be a count or a length, likewise
    is_for_shell: bool = False

    @classmethod
    def of(cls, sources: Sequence[Words]) -> "Dictionary":
        dictionary = cls()
        for words in sources:
            dictionary.modules += words.modules
            dictionary.is_for_shell |= words.is_shell
            dictionary.add_variables(words.variables)
            dictionary.add_families(words.families)
        dictionary.add_tier(word for words in sources for word in words.changed)
        dictionary.add_tier(word for words in sources for word in words.near)
        dictionary.add_tier(word for words in sources for word in words.others)
        return dictionary

    def closest(self, most: int) -> list[str]:
        return [word for tier in self.tiers[:2] for word in tier if word][:most]

    def choices(self) -> set[str]:
        """The words from which the program's parser picks: it lets no other through in their place."""
        flags = [flag for flag in self.flags if flag.is_certain]
        listed = [flag.values for flag in flags] + [
            each for operands in self.operands.values() for each in operands
        ]
        words = {word for values in listed if len(values) > 1 for word in values}
        return words | {flag.name for flag in flags}

    def add_families(self, families: Iterable[Sequence[str]]) -> None:
        for words in families:
            family = [word for word in words if word and fits_in_argument(word)]
            if len(family) > 1:
                for word in family:
                    self.families[word] = max(self.families.get(word, []), family, key=len)

    def add_tier(self, words: Iterable[str]) -> None:
        known = {word for tier in self.tiers for word in tier}
        tier = [word for word in dict.fromkeys(words) if word not in known and fits_in_argument(word)]
        self.tiers.append(tier)
        for word in tier:
            if re.fullmatch(r"--?[A-Za-z][\w-]*", word) and word not in _HELP:
                self.flags.append(Flag(word, 0))
            elif re.fullmatch(r"[^A-Za-z0-9\n]{1,2}", word):
                self.separators.append(word)
            elif re.fullmatch(r"[^A-Za-z0-9\s\\]{3,12}", word):  # a set of marks; its ends stand for it
                self.separators += dict.fromkeys((word[-1], word[0]))
            elif re.fullmatch(r"[0-9]{1,4}", word) and 1 < int(word) <= _LARGEST_SIZE:
                self.sizes.append(int(word))

    def replace_closest(self, words: Iterable[str]) -> None:
        self.tiers[0] = list(filter(fits_in_argument, dict.fromkeys(words)))

    def add_compared(self, word: str) -> None:
        if len(self.compared) < _MOST_COMPARED and word not in self.compared and fits_in_argument(word):
            self.compared.append(word)

    def add_variables(self, names: Iterable[str]) -> None:
        for name in names:
            if re.fullmatch(r"\w+", name) and not is_fixed_variable(name) and name not in self.variables:
                self.variables.append(name)

    def add_observed(self, seen: Observations, with_variables: bool) -> None:
        if with_variables:
            self.add_variables(seen.variables)
        self.commands += [
            name for _, name in seen.commands if name not in self.commands and fits_in_argument(name)
        ]
        known = {(flag.command, flag.name) for flag in self.flags if flag.is_certain}
        operands: dict[str, list[tuple[str, ...]]] = {}
        for command, name, arity, values in seen.flags:
            values = tuple(filter(fits_in_argument, values))
            if not name:
                operands.setdefault(command, []).append(values)
                self.add_families([values])
            elif (command, name) not in known and fits_in_argument(name):
                known.add((command, name))
                guessed = [flag for flag in self.flags if flag.name == name and not flag.is_certain]
                if (
                    guessed and len(values) < 3
                ):  # a help text often lists values that the parser does not check
                    values += guessed[0].values
                self.flags = [flag for flag in self.flags if flag not in guessed]
                self.flags.append(Flag(name, arity, tuple(dict.fromkeys(values)), command, is_certain=True))
        self.operands = operands | self.operands

    def after_command(self, arguments: Sequence[str]) -> int:
        """The first place for a flag: a subcommand's flags count only after its name."""
        return int(bool(arguments) and arguments[0] in self.commands)

    def add_help(self, text: str, command: str = "") -> None:
        """Learn flags and subcommands from what `--help` prints. Call it before `add_observed`."""
        text = _with_clusters_split(text)
        flags = {flag.name: flag for flag in self.flags}
        for entry in re.split(r"\n(?=\s*-)", text):
            described = re.findall(r"[\w.%-]+", entry.strip().partition("  ")[2])
            for name, value in _OPTION.findall(entry):
                if name not in _HELP and (name not in flags or (value and entry.lstrip().startswith("-"))):
                    choices = dict.fromkeys(self._choices(value, described))
                    flags[name] = Flag(name, int(bool(value)), tuple(choices))
        self.flags = list(flags.values())
        if command:
            self.own_flags[command] = {name for name, _ in _OPTION.findall(text)}
        lists = re.findall(r"^\s+\{([\w,-]+)\}", text, re.MULTILINE)
        lists += re.findall(r"^ {2,4}([a-z][\w-]*)(?: {2}|$)", text, re.MULTILINE)
        for words in lists:
            self.commands += [word for word in words.split(",") if word not in self.commands]

    def _choices(self, value: str, described: list[str]) -> list[str]:
        """Those in the flag's usage; or a list in the code that its description quotes from; or that description."""
        if re.match(r"[{\[<].*[,|]", value):
            return re.split(r"[,|]", value[1:-1])
        families = [self.families[word] for word in described if word in self.families]
        likeliest = max(families, key=lambda family: len({*family} & {*described}), default=[])
        if len({*likeliest} & {*described}) > 2:
            return likeliest
        return described[:12]


def _with_clusters_split(text: str) -> str:
    """In a usage line, `[-abc]` is three flags, unless a line of its own describes it."""
    described = set(re.findall(r"(?m)^\s*-(\w+)", text))

    def split(found: re.Match[str]) -> str:
        return found[0] if found[1] in described else " ".join(f"[-{letter}]" for letter in found[1])

    return re.sub(r"\[-([A-Za-z]{2,})\]", split, text)

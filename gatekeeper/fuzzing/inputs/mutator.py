"""Making new inputs from known ones. Seeded, so the same patch always meets the same inputs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from gatekeeper.fuzzing.inputs.dictionary import Dictionary, Flag
from gatekeeper.fuzzing.inputs.input import Input

_ODD = [
    "",
    "0",
    "1",
    "-1",
    "2",
    "10",
    "1.5",
    "-0.5",
    "1000000",
    "007",
    "1e3",
    "x",
    " ",
    "a b",
    "É中",
    "A",
    "None",
]
_MARKS = [*" \t\n\"'\\#*_-.,:;()[]{}<>|=&%$@!?/`~+", "\r\n", "\n\n", "  ", "    ", "é", "\x1b[1m"]
_NUMBER, _WORD = re.compile(r"-?\d+(?:\.\d+)?"), re.compile(r"\w+")
_TOKEN = re.compile(r"\w+|[^\w\s]|\s+")
_LONGEST_RUN, _LARGEST = 5000, 1 << 18
_PEPPER, _PEPPERED_LINES = 16, 6


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _with_text(given: Input, name: str, text: str) -> Input:
    return given.with_text(name, text[:_LARGEST].encode(errors="surrogateescape"))


def _with_argument(given: Input, at: int, *words: str) -> Input:
    """With `words` in place of the argument at `at`."""
    return given.with_arguments(*given.arguments[:at], *words, *given.arguments[at + 1 :])


def _values(given: Input) -> list[int]:
    """The places of the arguments that are neither a flag nor a fixture."""
    return [
        at
        for at, word in enumerate(given.arguments)
        if not re.match(r"--?[A-Za-z]|-$", word) and not given.names_fixture(word)
    ]


def _cycled(items: Sequence[str], count: int) -> list[str]:
    return [items[at % len(items)] for at in range(count)]


class InputMutator:
    def __init__(self, dictionary: Dictionary, seeds: Sequence[Input], seed: int = 0) -> None:
        self.random = Random(seed)
        self._dictionary = dictionary
        self._texts = [_text(data) for given in seeds for data in given.texts.values() if data]
        self._arguments = [word for given in seeds for word in given.arguments]

    def planned(self, bases: Sequence[Input]) -> Iterator[Input]:
        """What is worth trying for certain: each near literal in each place, each flag, and the odd values."""
        dictionary = self._dictionary
        closest, near = [*dictionary.tiers, [], []][:2]

        def placed(words: Sequence[str], most: int) -> list[Input]:
            made = [each for word in words[:60] for base in bases for each in self._placings(base, word)]
            return self.random.sample(made, min(most, len(made)))

        flagged = [
            self._with_flag(bases[at % len(bases)], flag) for at, flag in enumerate(dictionary.flags[:60])
        ]
        flagged += [_with_argument(bases[0], 0, command) for command in dictionary.commands[:20]]
        flagged += [
            self._with_variable(bases[0], name, value) for name in dictionary.variables for value in "01"
        ]
        valued = [(flag, value) for flag in dictionary.flags if flag.takes_value for value in flag.values]
        chosen = self.random.sample(valued, min(200, len(valued)))
        chosen += [(flag, name) for flag in self._valued_flags()[:12] for name in dictionary.modules[:2]]
        choices = [self._with_flag(bases[0], replace(flag, values=(value,)), odd=0) for flag, value in chosen]
        groups = [placed(closest, 120), flagged, choices, placed(near, 120), placed(_ODD, 60)]
        while any(groups):
            yield from (group.pop() for group in groups if group)

    def guesses(self, given: Input) -> list[Input]:
        """Each flag that takes a value, with each of the closest names and with one word of each family."""
        dictionary = self._dictionary
        words = [*dictionary.tiers[0], *(family[0] for family in dictionary.families.values())]
        names = [word for word in dict.fromkeys(words) if word.isidentifier()]
        pairs = [(flag, name) for flag in self._valued_flags() for name in names]
        chosen = self.random.sample(pairs, min(len(pairs), 2000))
        return [self._with_flag(given, replace(flag, values=(name,)), odd=0) for flag, name in chosen]

    def spelt_out(self, given: Input) -> Iterator[Input]:
        """Each of the closest words in the plainest places: as a flag; or as the text, and as its last line."""
        for word in self._dictionary.tiers[0]:
            if re.fullmatch(r"--?\w[\w-]*", word):
                yield given.with_arguments(word, *given.arguments)
            for before in (b"", given.first_text.rstrip(b"\n") + b"\n"):
                yield given.with_first_text(before + f"{word}\n".encode())

    def flagged(self, given: Input) -> Iterator[Input]:
        """With each flag that it lacks; if that takes a value, with a known one and with a number."""
        arguments, at = given.arguments, self._dictionary.after_command(given.arguments)
        for flag in (flag for flag in self._dictionary.flags if flag.name not in arguments):
            values = self.random.choice(flag.values or _ODD), self.random.choice(("2", "20"))
            for rest in [[value] for value in values] if flag.takes_value else [[]]:
                yield given.with_arguments(*arguments[:at], flag.name, *rest, *arguments[at:])

    def with_tokens_inserted(self, given: Input, groups: Sequence[Sequence[str]]) -> Input:
        """A few lines of its text, with marks and words of these groups inside or in place of its own words.

        One run then tries many words, which pays where a word opens a branch only beside some flag. Each group
        is as likely as the next, so that a large table does not drown out a lone pattern.
        """
        random, lines = self.random, _text(given.first_text).splitlines(keepends=True)
        start = random.randint(0, max(0, len(lines) - _PEPPERED_LINES))
        text = "".join(lines[start : start + _PEPPERED_LINES])
        spots = list(_WORD.finditer(text))
        for spot in sorted(random.sample(spots, min(len(spots), _PEPPER)), key=lambda spot: -spot.start()):
            word = random.choice(random.choice(groups) if groups and random.random() < 0.75 else _MARKS)
            before, after = random.choice((spot.span(), (sum(spot.span()) // 2,) * 2))
            text = text[:before] + word + text[after:]
        return _with_text(given, next(iter(given.texts)), text)

    def _valued_flags(self) -> list[Flag]:
        flags = [flag for flag in self._dictionary.flags if flag.takes_value]
        return [flag for flag in flags if flag.name.startswith("--")] or flags

    def siblings(self, given: Input) -> Iterator[Input]:
        """With each argument replaced by each word that the code lists beside it."""
        for at, word in enumerate(given.arguments):
            yield from (_with_argument(given, at, other) for other in self._dictionary.families.get(word, ()))

    def _placings(self, given: Input, word: str) -> Iterator[Input]:
        """The word as each argument and in each text; and, for a number, things of that length."""
        length = int(word) if re.fullmatch(r"[0-9]{1,4}", word) and int(word) <= _LONGEST_RUN else None
        words = [word] if length is None else [word, "a" * length]
        values = _values(given)
        yield from (_with_argument(given, at, each) for at in values[-4:] for each in words)
        if not values:
            yield given.with_arguments(*given.arguments, word)
        elif length is not None and length < 200:
            yield _with_argument(
                given, values[-1], *[given.arguments[values[-1]]] * max(0, length - len(values) + 1)
            )
        for name, text in ((name, _text(data)) for name, data in given.texts.items() if data):
            spots = list(_NUMBER.finditer(text)) if _NUMBER.fullmatch(word) else []
            for spot in (spots or list(_WORD.finditer(text)))[:: max(1, len(text) // 12)][:2] + spots[-1:]:
                yield _with_text(given, name, text[: spot.start()] + word + text[spot.end() :])
            yield from (_with_text(given, name, each + "\n" * bool(each)) for each in words)
            yield _with_text(given, name, f"{text.rstrip(chr(10))}\n{word}\n")
            if length is not None:
                yield _with_text(
                    given, name, "".join(f"{line}\n" for line in _cycled(text.splitlines(), length))
                )
                yield _with_text(given, name, " ".join(_cycled(text.split() or ["a"], length)) + "\n")

    def mutate(self, given: Input) -> Input:
        """One to three random edits."""
        random = self.random
        for _ in range(random.choice((1, 1, 1, 2, 2, 3))):
            texts = {name: data for name, data in given.texts.items() if data}
            if random.random() < (0.7 if texts else 0.1):
                name = random.choice(list(texts or given.texts))
                given = _with_text(given, name, self._edited(_text(given.texts[name])))
            else:
                given = self._other_arguments(given)
        return given

    def _word(self) -> str:
        tiers = [tier for tier in (*self._dictionary.tiers, _ODD, _MARKS) if tier]
        return self.random.choice(self.random.choice(tiers))

    def _other_arguments(self, given: Input) -> Input:
        random, dictionary, values = self.random, self._dictionary, _values(given)
        roll = random.random()
        if roll < 0.45 and dictionary.flags:
            return self._with_flag(given, random.choice(dictionary.flags))
        if roll < 0.85 and values:
            at = random.choice(values)
            known = [
                word
                for flag in dictionary.flags
                if flag.name == given.arguments[at - 1]
                for word in flag.values
            ]
            others = (
                known
                or dictionary.families.get(given.arguments[at])
                or (dictionary.commands if given.arguments[at] in dictionary.commands else self._arguments)
            )
            words = (
                self._word(),
                self._edited(given.arguments[at])[:_LONGEST_RUN],
                random.choice(others or _ODD),
            )
            return _with_argument(given, at, random.choice(words).replace("\0", ""))
        if roll < 0.92 and given.arguments:
            return _with_argument(given, random.randrange(len(given.arguments)))
        return given.with_arguments(*given.arguments, random.choice([self._word(), *self._arguments[-8:]]))

    def _with_flag(self, given: Input, flag: Flag, odd: float = 0.3) -> Input:
        """`odd` is how often its value is not one of those known for it."""
        random, arguments = self.random, given.arguments
        words = [flag.name]
        if flag.takes_value:
            words.append(
                random.choice(flag.values if flag.values and random.random() >= odd else [self._word(), "2"])
            )
        if flag.name in arguments:
            at = arguments.index(flag.name)
            return given.with_arguments(
                *arguments[:at], *words[: 2 * flag.takes_value], *arguments[at + len(words) :]
            )
        # Some parsers take flags only before the operands, and a subcommand's only after its name.
        at = random.choice((0, len(arguments), self._dictionary.after_command(arguments)))
        return given.with_arguments(*arguments[:at], *words, *arguments[at:])

    @staticmethod
    def _with_variable(given: Input, name: str, value: str) -> Input:
        return replace(given, scenario=replace(given.scenario, env={**given.scenario.env, name: value}))

    def _edited(self, text: str) -> str:
        random = self.random
        if not text or random.random() < 0.05:
            return random.choice(("", " ", "\n")).join(self._word() for _ in range(random.randint(1, 4)))
        if random.random() < 0.3:
            return self._other_lines(text)
        pattern = random.choice((_TOKEN, _TOKEN, _WORD, _NUMBER))
        spot = random.choice(list(pattern.finditer(text)) or list(_TOKEN.finditer(text)))
        old, word = spot[0], self._word()
        borrowed = random.choice(_TOKEN.findall(random.choice(self._texts or [text])[:_LONGEST_RUN]))
        options = [word, word, word + old, old + word, f"{word} {old}", f"{old} {word}", word + old + word]
        options += ["", borrowed, old * 2, old.swapcase(), old + random.choice(_MARKS)]
        if _NUMBER.fullmatch(old) and len(old) < 20:
            number = int(float(old))
            options += map(str, (number + 1, number - 1, -number, number * 10, number + 0.5, 0))
        return text[: spot.start()] + random.choice(options) + text[spot.end() :]

    def _other_lines(self, text: str) -> str:
        random, lines = self.random, text.splitlines(keepends=True)
        at, other = random.randrange(len(lines)), random.randrange(len(lines))
        before, line, after = lines[:at], lines[at], lines[at + 1 :]
        borrowed = random.choice(self._texts or [text]).splitlines(keepends=True)
        start = random.randrange(len(borrowed))
        options = (
            [*before, *after],
            [*before, line, line, *after],
            [*before, lines[other], *after],
            [*before, "\n", line, *after],
            [*before, self._word(), line, *after],
            [*before, self._word(), "\n", line, *after],
            [*before, "    ", line, *after],
            [*before, *borrowed[start : start + random.randint(1, 4)], line, *after],
            [*before, line[: random.randrange(len(line))]],
            [line, *after],
            [line],
        )
        return "".join(random.choice(options))

"""Edits of an input's flags and operands."""

import re
from collections.abc import Iterator, Sequence
from random import Random

from gatekeeper.fuzzing.inputs.dictionary import Dictionary, Flag
from gatekeeper.fuzzing.inputs.input import Input


def is_value(given: Input, word: str) -> bool:
    """Whether an argument is neither a flag nor a fixture's name."""
    return not re.match(r"--?[A-Za-z]|-$", word) and not given.names_fixture(word)


def flags_for(given: Input, dictionary: Dictionary) -> list[Flag]:
    return [flag for flag in dictionary.flags if not flag.command or flag.command in given.arguments]


def with_flag(
    given: Input, flag: Flag, values: Sequence[str], dictionary: Dictionary, at_end: bool = False
) -> Input:
    """A flag that is there already gets the new values."""
    arguments = given.arguments
    if flag.name in arguments and values and not at_end:
        at = arguments.index(flag.name) + 1
        return given.with_arguments(*arguments[:at], *values, *arguments[at + len(values) :])
    # Some parsers take flags only before the operands, and a subcommand's only after its name.
    if at_end or flag.command:
        at = len(arguments)
    elif flag.is_certain:
        at = 0
    else:
        at = dictionary.after_command(arguments)
    return given.with_arguments(*arguments[:at], flag.name, *values, *arguments[at:])


def each_flag(given: Input, dictionary: Dictionary, others: Sequence[str]) -> Iterator[Input]:
    """Each flag once; then those that take a value with each of their choices, and with each of `others`."""
    flags = flags_for(given, dictionary)
    for flag in flags:
        values = flag.likely_values
        yield with_flag(given, flag, values, dictionary)
        if flag.arity:  # twice, with two values
            for other in ("x", "3"):
                once = with_flag(given, flag, [other] * flag.arity, dictionary)
                at = once.arguments.index(flag.name)
                yield once.with_arguments(*once.arguments[:at], flag.name, *values, *once.arguments[at:])
        if not flag.is_certain:
            yield with_flag(given, flag, values, dictionary, at_end=True)
            yield with_flag(given, flag, values or ["2"], dictionary)
    valued = [(flag, [*flag.values[1:], *others]) for flag in flags if flag.arity]
    for turn in range(max((len(values) for _, values in valued), default=0)):
        for flag, values in valued:
            if turn < len(values):
                yield with_flag(given, flag, [values[turn]] * flag.arity, dictionary)


def each_command(given: Input, dictionary: Dictionary, words: Sequence[str]) -> Iterator[Input]:
    """Each subcommand in place of the input's own, with its operands and with others."""
    arguments = given.arguments
    at = next((at for at, word in enumerate(arguments) if word in dictionary.commands), 0)
    for command in dictionary.commands:
        yield given.with_argument(at, command)
        yield given.with_arguments(*arguments[:at], command)
    for command in dictionary.commands:
        wanted = dictionary.operands.get(command, [()])
        for word in ("1", *words):
            yield given.with_arguments(*arguments[:at], command, *[(*values, word)[0] for values in wanted])


def edit_arguments(given: Input, dictionary: Dictionary, random: Random, word: str) -> Input:
    """One random edit. `word` is a value to use where one is needed."""
    arguments = given.arguments
    flags = flags_for(given, dictionary)
    at = random.randrange(len(arguments)) if arguments else 0
    roll = random.random()
    if roll < 0.6 and flags:
        flag = random.choice(flags)
        arity = flag.arity or int(not flag.is_certain and random.random() < 0.3)
        value = random.choice(flag.values) if flag.values and random.random() < 0.6 else word
        return with_flag(given, flag, [value] * arity, dictionary, at_end=random.random() < 0.25)
    if roll < 0.7 and arguments:
        others = (
            dictionary.commands
            if arguments[at] in dictionary.commands
            else dictionary.families.get(arguments[at])
        )
        return given.with_argument(at, random.choice(others or [word]))
    if roll < 0.8 and arguments:
        return given.with_arguments(*arguments[:at], *arguments[at + random.randint(1, 2) :])
    if roll < 0.88 and arguments:
        moved = arguments[at : at + random.randint(1, 2)]
        rest = arguments if random.random() < 0.6 else arguments[:at] + arguments[at + len(moved) :]
        return given.with_arguments(*rest, *moved)
    return given.with_arguments(*arguments, word)

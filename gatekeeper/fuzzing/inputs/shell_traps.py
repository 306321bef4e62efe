"""The inputs on which rewrites of shell slip: quoting, globs, empty values, and commands that fail."""

import os
from collections.abc import Iterator

from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.places import NUMBER, Place, Span, with_place, with_span
from gatekeeper.workspace.effects import FOLDER, FileState


def odd_values(value: str) -> list[str]:
    """For word splitting, globs, `echo`, `read`, patterns and arithmetic."""
    values = ["", f"{value}  x", "*", f" {value} ", f"{value}\\n\\x", "-n", f"{value}%s"]
    if NUMBER.fullmatch(value):
        values += [
            "0",
            "1",
            "-1",
            "08",
            "010",
            "x",
            "1.5",
            "+2",
            f"{value}x",
            "9",
            "10",
            "100",
            "1+1",
            "1000000",
        ]
    else:
        values += [
            value.swapcase(),
            value[:-1],
            value[1:],
            f"{value[:-1]}.",
            f"{value[:-1]}?",
            f"[{value}]",
            ".",
            ".*",
            "0",
        ]
        values += [
            f"{value}/",
            f"{value}.a.b",
            f"a/b/{value}",
            f"{value}&",
            f"{value}'\"",
            f".{value}",
            f"-{value}",
        ]
    values += [f"{value}{mark}x{mark}y" for mark in "=:,"] + [f"{value}\tx", f"{value}#x"]
    return [each for each in dict.fromkeys(values) if each != value]


def in_field(given: Input, span: Span, text: str) -> Iterator[Input]:
    for value in odd_values(text[span.start : span.end]):
        yield with_span(given, span, text, value)


def in_variable(given: Input, name: str) -> Iterator[Input]:
    yield given.with_env({other: value for other, value in given.scenario.env.items() if other != name})
    for value in ("", "0", "1", "a  b", "*", "08", "x"):
        yield with_place(given, Place("variable", name), value)


def in_arguments(given: Input) -> Iterator[Input]:
    """Too few, too many, and some twice."""
    arguments = given.arguments
    for at in range(len(arguments)):
        yield given.with_arguments(*arguments[:at])
        yield given.with_argument(at)
        yield given.with_argument(at, "")
    for more in (
        ["x"],
        [""],
        ["a  b", "*"],
        arguments[-1:],
        arguments[-2:],
        ["no-such-file", *arguments[-1:]],
    ):
        yield given.with_arguments(*arguments, *more)
    yield given.with_arguments("--", *arguments)


def in_text(given: Input, place: Place, text: str) -> Iterator[Input]:
    """An empty one makes `grep` fail in the middle of a pipe."""
    lines = text.removesuffix("\n").split("\n")
    first, *_, last = [lines[0], *lines]
    yield with_place(given, place, "")
    yield with_place(given, place, text.removesuffix("\n"))
    yield with_place(given, place, text.replace("\n", "\r\n"))
    others = [
        [first],
        [last],
        [""],
        lines[::-1],
        lines * 2,
        lines * 4,
        [*lines, "", ""],
        [first, "", *lines[1:]],
    ]
    others += [
        [f"  {line}" for line in lines],
        [f"{line} " for line in lines],
        [f"{line}\\" for line in lines],
    ]
    others += [[line.replace(" ", "  ") for line in lines], [line.replace(" ", "\t") for line in lines]]
    others += [[*lines, extra] for extra in ("*", "word", "   ", "# x", "  # x", "-n", last, last.swapcase())]
    for mark in ",:=\t |;":
        if mark in last:
            fields = last.split(mark)
            others += [
                [*lines, mark.join(each)] for each in (fields[:-1], [*fields, "x", "y"], [*fields, ""])
            ]
    for other in others:
        yield with_place(given, place, "".join(f"{line}\n" for line in other))


def in_file(given: Input, path: str) -> Iterator[Input]:
    """A fixture that is gone, or has a name that needs quotes."""
    data = dict(given.fixtures)[path]
    yield given.with_special(path, None)
    yield given.with_special(path, FileState(FOLDER))
    folder, name = os.path.split(path)
    stem, ending = os.path.splitext(name)
    one = Input(given.scenario, ((path, data),))
    for odd in (
        f"a  b{ending}",
        f"{stem[:1]}*{ending}",
        f"{stem}.x.y{ending}",
        f".{name}",
        "noext",
        f"a\\b{ending}",
    ):
        copy = os.path.join(folder, odd)
        yield given.with_arguments(*one.arguments_with(os.path.relpath(copy, given.scenario.cwd))).with_text(
            copy, data
        )
    for copy in (f"-{name}", name, f"a.b c/{name}", f"a={name}"):
        if any(map(one.names_fixture, given.arguments)):
            in_cwd = os.path.normpath(os.path.join(given.scenario.cwd, copy))
            yield given.with_arguments(*one.arguments_with(copy)).with_text(in_cwd, data)

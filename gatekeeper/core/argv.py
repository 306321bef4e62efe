"""Telling what a command runs from what it runs it on."""

import os
import re
from collections.abc import Sequence

_RUNS_A_FILE = re.compile(r"(python|pypy|node|ruby|perl|php|lua)[\d.]*|(ba|da|z|k)?sh|env|exec|run|source")
_SHELL = re.compile(r"(ba|da|z|k)?sh")
_TAKES_A_VALUE = ("-W", "-X", "-o")


def commands_in(argv: Sequence[str]) -> list[list[str]]:
    """The command itself, or the commands in a shell's `-c` line, as well as a rough split can tell."""
    for at, word in enumerate(argv[:-2]):
        if _SHELL.fullmatch(os.path.basename(word)) and re.fullmatch(r"-\w*c", argv[at + 1]):
            lines = [re.findall(r"""[^\s'"<>()]+""", line) for line in re.split(r"[;&|\n]+", argv[at + 2])]
            handed_on = commands_in(argv[at + 4 :]) if _wraps(argv[at:]) else [["sh", "-c", *argv[at + 3 :]]]
            return [*filter(None, lines), *handed_on]
    return [list(argv)]


def _wraps(argv: Sequence[str]) -> bool:
    """Whether it is like `sh -c 'prepare; exec "$@"' sh COMMAND...`, as a counterexample with files is."""
    is_shell_line = len(argv) > 4 and _SHELL.fullmatch(os.path.basename(argv[0])) and argv[1] == "-c"
    return bool(is_shell_line and re.search(r'(^|[;&]\s*)(exec\s+)?"\$@"', argv[2]))


def program_words(argv: Sequence[str]) -> set[int]:
    """The places in `argv` that say what to run, as against what to run it on."""
    if _wraps(argv):
        return {*range(4), *(at + 4 for at in program_words(argv[4:]))}
    places, expected = set(), True
    for at, word in enumerate(argv):
        before = argv[at - 1] if at else ""
        if expected and (word.startswith("-") or "=" in word or before in _TAKES_A_VALUE) and before != "-c":
            places.add(at)
        elif expected:
            places.add(at)
            expected = bool(_RUNS_A_FILE.fullmatch(os.path.basename(word))) and before not in ("-m", "-c")
        elif _RUNS_A_FILE.fullmatch(os.path.basename(word)) and len(places) == 1 and at < 4:
            places.update(range(at + 1))  # a launcher came first, as in `timeout 5 python x.py`
            expected = True
    return places

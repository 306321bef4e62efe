"""Which files may lend their text to a new scenario, given that it will be sent to models."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from gatekeeper.core.argv import program_words
from gatekeeper.discovery.globs import matches
from gatekeeper.oracle.scenario import Scenario

_PATH = re.compile(r"""[^\s'"`<>(){}|&;,:=@]+""")


def files_not_hidden(root: Path, scenarios: Sequence[Scenario], files: Sequence[str]) -> list[str]:
    """Those of `files` that no hidden scenario may name. In doubt a file is left out, which costs little."""
    top = os.path.realpath(root)
    named = set()
    for scenario in scenarios:
        if not scenario.hidden:
            continue
        for path in (path for step in scenario.each_step() for path in _paths_named_by(root, step)):
            full = os.path.join(top, path)
            named.add(os.path.relpath(full, top))
            named.add(os.path.relpath(os.path.realpath(full), top))
    globs = [glob for glob in named if not set(glob.split("/")) <= {".", ".."}]
    return [path for path in files if not any(matches(path, glob) for glob in globs)]


def _paths_named_by(root: Path, scenario: Scenario) -> Iterator[str]:
    """From the root: where it runs, and all that could be a path in its command, variables and stdin."""
    programs = program_words(scenario.argv)
    argv = [
        word
        for at, word in enumerate(scenario.argv)
        if not (at in programs and os.path.isdir(root / scenario.cwd / word))  # a package, as in `-m tool`
    ]
    yield from (scenario.cwd, scenario.stdin_file or ".")
    yield from _paths(scenario.cwd, [*argv, *scenario.env.values()])
    listed = _paths(scenario.cwd, {*os.fsdecode(scenario.stdin).replace("\0", "\n").splitlines()})
    yield from (path for path in listed if os.path.exists(root / path))  # a `*` in a text is no glob


def _paths(cwd: str, texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        words = {text, text.partition("=")[2], text.removeprefix("@"), *_PATH.findall(text)}
        lexer = shlex.shlex(text, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        with suppress(ValueError):  # a quote is left open
            words.update(lexer)
        # A short flag may have its value attached, and a variable may stand for the folder.
        words |= {re.sub(r"^-\w|^(\$\w+)?/", "", word) for word in words}
        yield from (os.path.join(cwd, word) for word in words)

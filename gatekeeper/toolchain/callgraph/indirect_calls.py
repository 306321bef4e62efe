"""Calls that go through a shell function of another file, as in `include lib.sh` or `retry 3 ./fetch.sh`."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from gatekeeper.toolchain.callgraph.facts import PARAMETER, REST, UNKNOWN, Call, Command, Script, Word
from gatekeeper.toolchain.callgraph.resolve import Resolver

_DEPTH, _DEFINITIONS = 3, 3


def with_relayed_calls(scripts: Mapping[str, Script], names: Resolver) -> dict[str, Script]:
    relays = _Relays(scripts, names)
    return {
        path: replace(script, calls=(*script.calls, *relays.calls(script)))
        for path, script in scripts.items()
    }


class _Relays:
    def __init__(self, scripts: Mapping[str, Script], names: Resolver) -> None:
        self._names = names
        self._known: dict[tuple[Command, str, int], tuple[str, ...]] = {}
        self._bodies: dict[str, dict[str, Sequence[Command]]] = defaultdict(dict)
        for path, script in scripts.items():
            for function, body in script.relays.items():
                self._bodies[function][path] = body

    def calls(self, script: Script) -> Iterator[Call]:
        for use in script.uses:
            if targets := self._through(use.words, script, _DEPTH):
                yield Call(targets, use.line, mark_at=use.mark_at, way="relayed")

    def _through(self, words: Command, caller: Script, depth: int) -> tuple[str, ...]:
        """The scripts that a function starts when it is called with these words."""
        if (key := (words, caller.path, depth)) not in self._known:
            self._known[key] = tuple(dict.fromkeys(self._started(words, caller, depth)))
        return self._known[key]

    def _started(self, words: Command, caller: Script, depth: int) -> Iterator[str]:
        function, folder = words[0][0], os.path.dirname(caller.path)
        known = self._bodies.get(function, {})
        bodies = [known.get(caller.path, ())] if function in caller.defines else list(known.values())
        for command in (each for body in bodies[:_DEFINITIONS] for each in body):
            given = _filled(command, words[1:])
            if given and given[0][0] in self._bodies:
                if depth:
                    yield from self._through(given, caller, depth - 1)
            elif given and (given[0][0] == "eval" or " " in given[0][0].strip()):
                line = " ".join(word[0] for word in given).removeprefix("eval ")
                yield from self._names.line(line, folder).targets
            elif (start := self._names.start(given, folder)).targets:
                # What it starts whatever it is given is a call of the function's own file.
                own = self._names.start(_filled(command, ()), folder)
                if start != own:
                    yield from start.targets


def _filled(command: Command, arguments: Sequence[Word]) -> Command:
    def argument(found: re.Match[str]) -> str:
        at = int(found[1]) - 1
        return arguments[at][0] if at < len(arguments) else UNKNOWN

    words: list[Word] = []
    for word in command:
        if rest := re.fullmatch(rf"{REST}(\d)", word[0]):
            words += arguments[int(rest[1]) - 1 :]
        elif (one := re.fullmatch(rf"{PARAMETER}(\d)", word[0])) and int(one[1]) <= len(arguments):
            words.append(arguments[int(one[1]) - 1])
        else:
            words.append(tuple(re.sub(rf"[{PARAMETER}{REST}](\d)", argument, text) for text in word))
    return tuple(words)

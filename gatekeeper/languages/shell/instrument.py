"""Putting probes into a script, and reading the trace that they write.

A probe is a call of one function, put before a command and on its line. The function appends its arguments to the
trace and returns the status that it found, so neither `$?` nor `set -e` can tell. A branch needs no probe of its
own: it was skipped if its entry ran more often than its ways.
"""

import os
import re
import shlex
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import partial

from gatekeeper.core.change import Side
from gatekeeper.core.coverage import Coverage
from gatekeeper.languages.plan import (
    TRACE_SUFFIX,
    CoverageGoal,
    InstrumentedFile,
    Location,
    Mutant,
    ProbePlan,
)
from gatekeeper.languages.shell.mutators import Edit, Mutation
from gatekeeper.languages.shell.notes import Note, notes_for
from gatekeeper.languages.shell.script import Branch, Command, Script

_FIELD_END, _RECORD_END = b"\x1f", b"\x1e"
_FUNCTION = (
    """_gk() {{ set -- "$?" "$@" '\x1e'; """
    """command printf '%s\\037' "$@" 2>/dev/null >>{trace} || :; return "$1"; }}; """
)
_LOST_TO_A_PROBE = re.compile(rb"PIPESTATUS|\$_\b|\$\{_\}")
_MOST_LOGGED_A_PROBE = 6


class Instrumenter:
    """Numbers the probes of one script from `first`, and gathers its goals and mutants into a plan."""

    def __init__(
        self, path: str, side: Side, script: Script, first: int, changed: Collection[Command] = ()
    ) -> None:
        self._path, self._side, self._script = path, side, script
        self._loaded = first
        self.probes = {command: number for number, command in enumerate(script.commands, first + 2)}
        self._size = first + 2 + len(self.probes)
        self._changed = changed
        self._notes = {
            probe: notes_for(command, command in changed) for command, probe in self.probes.items()
        }
        self._goals: list[CoverageGoal] = []
        self._mutants: dict[int, Mutant] = {}
        self._implied: dict[int, list[int]] = {}  # by a probe, others that are reached along with it
        self._skips: dict[Branch, int] = {}
        self._silent = {command for command in script.commands if _minds_a_probe(command, script)}
        for at, command in enumerate(script.commands):
            if command in self._silent:
                heard = [each for each in script.commands[:at] if each not in self._silent]
                self._implied.setdefault(self.probes[heard[-1]] if heard else first, []).append(
                    self.probes[command]
                )
        for branch in script.branches:
            if branch.can_skip and self._silent.isdisjoint((branch.entry, *branch.ways)):
                self._skips[branch] = self._new_probe()

    def _new_probe(self) -> int:
        self._size += 1
        return self._size - 1

    def location(self, command: Command) -> Location:
        return Location(self._path, self._side, command.line, self.probes[command])

    def must_run(self, command: Command) -> None:
        message = f"{self._script.locate(command, self._side)} never ran"
        self._goals.append(CoverageGoal(self.location(command), self.probes[command], message))

    def must_branch(self, branch: Branch) -> None:
        at = self.location(branch.entry)
        for way in branch.ways:
            message = f"no input led to {self._script.locate(way, self._side)}"
            self._goals.append(CoverageGoal(at, self.probes[way], message, is_branch=True))
        if branch in self._skips:
            way = branch.ways[0] if len(branch.ways) == 1 else branch.entry
            what = "went past" if way is not branch.entry else "fitted no pattern of"
            message = f"no input {what} {self._script.locate(way, self._side)}"
            self._goals.append(CoverageGoal(at, self._skips[branch], message, is_branch=True))

    def add_mutant(self, command: Command, mutation: Mutation, group: Hashable) -> None:
        probe = self._new_probe()
        self._implied.setdefault(self.probes[command], []).append(probe)
        text = partial(self._text, mutation.edits)
        self._mutants[probe] = Mutant(
            self.location(command), mutation.message, group, False, text, mutation.telling
        )

    def plan(self) -> ProbePlan:
        file = InstrumentedFile(lambda map_path, _: self._text((), map_path), self._loaded, self._loaded + 1)
        focus = Coverage.of(self.probes[command] for command in self._changed)
        return ProbePlan(
            self._size,
            {self._path: file},
            tuple(self._goals),
            self._mutants,
            focus,
            trace_readers=(self._read,),
        )

    def _text(self, mutation: Sequence[Edit], map_path: str) -> bytes:
        source = self._script.source
        edits = [*self._insertions(map_path), *mutation]
        pieces = []
        done = 0
        for start, end, text in sorted(edits, key=lambda edit: edit[0]):
            if start >= done:  # a probe within what a mutation replaces goes with it
                pieces += [source[done:start], text]
                done = end
        return b"".join([*pieces, source[done:]])

    def _insertions(self, map_path: str) -> Iterator[Edit]:
        script = self._script
        start = script.commands[0].start if script.commands else len(script.source)
        opening = _FUNCTION.format(trace=shlex.quote(map_path + TRACE_SUFFIX))
        if re.search(rb"\b(export|declare|typeset) -\w*f", script.source):
            opening += "export -f _gk; "
        yield start, start, os.fsencode("\n" * (not script.commands) + f"{opening}_gk {self._loaded} && :; ")
        for command, probe in self.probes.items():
            if command in self._silent:
                continue
            words = [word for note in self._notes[probe] for word in note.words]
            call = " ".join(["_gk", str(probe), *(f'"{word}"' for word in (words and ["${PWD-}", *words]))])
            if command.node.type != "case_item":
                yield command.start, command.start, f"{call} {command.after or '&& :;'} ".encode()
            elif any(
                child.is_named and child.start_byte >= command.end and child.type != "comment"
                for child in command.node.children
            ):
                yield command.end, command.end, f" {call} && :; ".encode()
            else:  # an item with no command succeeds
                yield command.end, command.end, f" {call} || :; ".encode()

    def _read(self, trace: bytes, is_observed: bool) -> tuple[Coverage, bytes]:
        """The probes that were reached, and entries for the log of the coverage map."""
        counts: Counter[int] = Counter()
        log: list[bytes] = []
        logged: Counter[int] = Counter()
        for record, times in Counter(trace.split(_RECORD_END + _FIELD_END)).items():
            _, number, *values = [*record.split(_FIELD_END)[:-1], b"", b""]
            probe = int(number) if number.isdigit() and len(number) < 10 else 0
            if probe == self._loaded or probe in self._notes:
                counts[probe] += times
                logged[probe] += 1
            if is_observed and probe in self._notes and logged[probe] <= _MOST_LOGGED_A_PROBE:
                log += map(_entry, _entries(probe, self._notes[probe], list(map(os.fsdecode, values))))
        reached = list(counts)
        for probe in reached:  # the list grows as we go
            reached += self._implied.get(probe, ())
        for branch, probe in self._skips.items():
            if counts[self.probes[branch.entry]] > sum(counts[self.probes[way]] for way in branch.ways):
                reached.append(probe)
        return Coverage.of(reached), b"".join(log)


def _minds_a_probe(command: Command, script: Script) -> bool:
    """Whether it, or the command that it starts with, reads what the last command left behind besides `$?`."""
    if _LOST_TO_A_PROBE.search(b"".join(command.tokens)):
        return True
    is_loop_or_function = command.node.type in ("for_statement", "function_definition")
    first = min(command.inner, key=lambda each: each.start, default=None)
    return bool(first and not is_loop_or_function and _minds_a_probe(first, script))


def _entries(probe: int, notes: Sequence[Note], values: Sequence[str]) -> Iterator[list[str]]:
    folder, at = values[0], 1
    for kind, words in notes:
        own = [value[:200] for value in values[at : at + len(words)]]
        at += len(words)
        if not own:
            return
        if kind in ("value", "compared"):
            yield [kind, str(probe), *own]
            continue
        path = own[0]
        if kind == "operand" and "*" in os.path.basename(path):
            kind, path = "listed", os.path.dirname(path) or "."
        elif kind == "operand":
            kind = "read" if re.fullmatch(r"[\w./ -]*(\w/[\w. -]+|\w\.\w+)", path) else ""
        if kind and path and not path.isdigit():
            yield [kind, os.path.normpath(os.path.join(folder, path)), path]


def _entry(fields: Iterable[str]) -> bytes:
    return b"\xfe".join(field.encode("utf-8", "surrogatepass") for field in fields) + b"\xff"

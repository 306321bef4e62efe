"""Which commands a change touches, and what no input can settle about it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from gatekeeper.core.change import Side
from gatekeeper.languages.shell import syntax
from gatekeeper.languages.shell.literals import assigned_in, variables_in
from gatekeeper.languages.shell.script import Command, Script

_LINE_NUMBERS = re.compile(rb"LINENO|^caller\b")
_OWN_PATH = ("0", "BASH_SOURCE")
# These use a path, and never what the file holds.
_TAKE_A_NAME = frozenset(
    "basename cd dirname echo exec printf readlink realpath source . [ test export local readonly".split()
)


@dataclass(frozen=True)
class Comparison:
    scripts: dict[Side, Script]
    changed: dict[Side, list[Command]]  # new, gone, rewritten or moved
    rewritten: dict[Side, list[Command]]  # those of them that the other version does not have anywhere

    @property
    def has_same_tokens(self) -> bool:
        old, new = ([token[1:] for token in self.scripts[side].tokens] for side in (Side.OLD, Side.NEW))
        return old == new

    def readers_of_lost_variables(self) -> list[Command]:
        """Unchanged commands that read a variable which the change no longer sets, or has made local."""
        old, new = (
            {(name, command.function_name) for command in self.changed[side] for name in assigned_in(command)}
            for side in (Side.OLD, Side.NEW)
        )
        lost = {name for name, _ in old} - {name for name, _ in new}
        made_local = self._locals(Side.NEW) - self._locals(Side.OLD)
        lost_outside = {
            name: function for name, function in made_local if (name, function) in old | self._set()
        }
        readers = []
        for command in self.scripts[Side.NEW].commands:
            read = variables_in(command)
            is_outside = any(
                lost_outside[name] != command.function_name for name in read if name in lost_outside
            )
            if command not in self.changed[Side.NEW] and (is_outside or lost.intersection(read)):
                readers.append(command)
        return readers

    def _set(self) -> set[tuple[str, str | None]]:
        commands = self.scripts[Side.OLD].commands
        return {(name, command.function_name) for command in commands for name in assigned_in(command)}

    def _locals(self, side: Side) -> set[tuple[str, str | None]]:
        found = set()
        for command in self.changed[side]:
            if command.tokens[:1] in ((b"local",), (b"declare",), (b"typeset",)):
                bare = [syntax.text(node) for node in command.node.children if node.type == "variable_name"]
                found |= {(name, command.function_name) for name in (*bare, *assigned_in(command))}
        return found


def compare(old: Script, new: Script) -> Comparison:
    scripts = {Side.OLD: old, Side.NEW: new}
    by_function: dict[str | None, dict[Side, list[Command]]] = defaultdict(lambda: defaultdict(list))
    for side, script in scripts.items():
        for command in script.commands:
            by_function[command.function_name][side].append(command)
    changed: dict[Side, list[Command]] = {side: [] for side in Side}
    for sides in by_function.values():
        before, after = sides[Side.OLD], sides[Side.NEW]
        one, other = ([(each.tokens, each.after, each.context) for each in side] for side in (before, after))
        for tag, a, b, c, d in SequenceMatcher(None, one, other, autojunk=False).get_opcodes():
            if tag != "equal":
                changed[Side.OLD] += before[a:b]
                changed[Side.NEW] += after[c:d]
    counts = {side: Counter(command.tokens for command in changed[side]) for side in Side}
    rewritten = {
        side: [command for command in changed[side] if not counts[other][command.tokens]]
        for side, other in ((Side.OLD, Side.NEW), (Side.NEW, Side.OLD))
    }
    return Comparison(scripts, changed, rewritten)


def doubts(
    comparison: Comparison, is_mentioned_outside: Callable[[str], bool]
) -> Iterator[tuple[str, int | None]]:
    """Each with its line in the new version."""
    old, new = comparison.scripts[Side.OLD], comparison.scripts[Side.NEW]
    if _shebang(old) != _shebang(new) and old.source and new.source:
        yield "its #! line changed, and with that the shell that runs it", 1
    elif not comparison.has_same_tokens and not any(comparison.changed.values()):
        yield "its commands are the same, but are joined or grouped in another way", None
    for name in sorted(_functions(old) - _functions(new)):
        if is_mentioned_outside(name) or any(name.encode() in command.tokens for command in new.commands):
            yield f"the function {name} is gone, and its name is still in use", None
    counters = [each for each in new.commands if _LINE_NUMBERS.search(b" ".join(each.tokens))]
    if counters and _lines(old) != _lines(new):
        yield f"{new.quote(counters[0])} uses line numbers, and those have changed", counters[0].line
    if (reader := _reader_of_itself(new)) and _comments(old) != _comments(new):
        yield (
            f"{new.quote(reader)} may read the script's own text, and its comments have changed",
            reader.line,
        )


def _shebang(script: Script) -> list[bytes]:
    return script.source.partition(b"\n")[0].split() if script.source.startswith(b"#!") else []


def _functions(script: Script) -> set[str]:
    return {syntax.name_of(node) for node in syntax.below(script.root, "function_definition")}


def _lines(script: Script) -> list[int]:
    return [command.line for command in script.commands]


def _comments(script: Script) -> list[bytes]:
    return [line for line in script.source.splitlines() if re.match(rb"\s*#", line)]


def _reader_of_itself(script: Script) -> Command | None:
    """Such as `sed -n '2,9p' "$0"`, which prints a comment as the help text."""
    names = set(_OWN_PATH)
    for command in script.commands:
        text = b"".join(command.tokens)
        if names.intersection(variables_in(command)) and not re.search(rb"basename|dirname|##\*/|%/\*", text):
            names.update(assigned_in(command))
    own_functions = _functions(script)
    for command in script.commands:
        for node in command.own_nodes("command", "file_redirect"):
            if node.type == "command" and syntax.name_of(node) in _TAKE_A_NAME | own_functions:
                continue
            words = syntax.arguments(node) + node.children_by_field_name("destination")
            if any(syntax.variable(word) in names for word in words):
                return command
    return None

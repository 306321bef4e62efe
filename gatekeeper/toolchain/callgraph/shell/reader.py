"""The facts of a shell script."""

import re
from collections.abc import Iterator
from typing import Literal

from tree_sitter import Node

from gatekeeper.languages.shell import syntax
from gatekeeper.languages.shell.syntax import above, arguments, below, holds, line, name_of, text
from gatekeeper.toolchain.callgraph import heuristics
from gatekeeper.toolchain.callgraph.facts import COMMITS, UNKNOWN, Call, Exit, Match, Script, Text, Use
from gatekeeper.toolchain.callgraph.resolve import SYSTEM, Resolver, Start
from gatekeeper.toolchain.callgraph.shell.parameters import relays
from gatekeeper.toolchain.callgraph.shell.statuses import handlings
from gatekeeper.toolchain.callgraph.shell.texts import texts
from gatekeeper.toolchain.callgraph.shell.values import Values

_GREPS = ("grep", "egrep", "fgrep", "rg")


def read_shell(path: str, source: bytes, names: Resolver) -> Script:
    root = syntax.parse(source)
    values = Values(root, path, names)
    starts = [(command, values.start(command)) for command in values.commands]
    calls = (
        Call(start.targets, line(command), name_of(command) in (".", "source"), name.end_byte, start.way)
        for command, start in starts
        if (start.targets or start.computed) and (name := command.child_by_field_name("name"))
    )
    roaming = {
        name_of(command)
        for command, start in starts
        if start.has_dynamic_access or _takes_a_program(command, start)
    }
    started = {name_of(command) for command, start in starts if start.targets or start.computed}
    borrows = {name for name in roaming - started - SYSTEM if re.fullmatch(r"[\w:-]+", name)}
    return Script(
        path,
        "shell",
        source,
        calls=tuple(calls),
        texts=tuple(texts(root, values)),
        matches=tuple(match for match in _matches(root, values) if match.writers),
        exits=tuple(_exits(values)),
        handlings=tuple(handlings(root, values)),
        has_dynamic_access=root.has_error or bool(roaming - borrows) or _has_patterns(root, values),
        defines=frozenset(values.functions),
        borrows=frozenset(borrows),
        uses=tuple(_uses(starts, values)),
        bodies=tuple(
            (name_of(node), range(line(node), node.end_point[0] + 2))
            for node in below(root, "function_definition")
        ),
        mentions=frozenset(_mentions(values)),
        relays=relays(root, path, names) if values.functions else {},
        wraps=any(name_of(c) == "exec" and s.computed and not s.targets for c, s in starts),
        empty=not syntax.parts(root),
        problem=_problem(root, source),
    )


def _uses(starts: list[tuple[Node, Start]], values: Values) -> Iterator[Use]:
    for command, start in starts:
        name = command.child_by_field_name("name")
        is_bare = re.fullmatch(r"[\w:-]+", text(name)) and text(name) not in SYSTEM
        if name and is_bare and arguments(command) and not (start.targets or start.computed):
            yield Use(tuple(values.words(command)), line(command), name.end_byte)


def _mentions(values: Values) -> Iterator[tuple[str, int]]:
    """A function may also be handed to another, as in `retry 3 fetch`."""
    for command in values.commands:
        name, *rest = values.argv(command)
        if name in ("trap", "eval"):
            rest = re.findall(r"[\w:.-]+", " ".join(rest))
        elif name in SYSTEM:
            rest = []
        yield from ((word, line(command)) for word in (name, *rest))


def _takes_a_program(command: Node, start: Start) -> bool:
    """Whether a function is told what to start. A caller in another file may tell it anything."""
    is_given = re.match(r"""(\w+ )?"?\$\{?[1-9@*]""", text(command))
    return bool(start.targets and is_given and any(above(command, "function_definition")))


def _problem(root: Node, source: bytes) -> Text | None:
    node = root
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    last = source.rstrip().count(b"\n") + 1  # what is left open is missed only past the end
    return Text(min(line(node), last), "the shell grammar can't read this") if root.has_error else None


def _has_patterns(root: Node, values: Values) -> bool:
    """Whether a glob, or a name with a computed part, may stand for files."""
    for node in below(root, "word", "string", "concatenation"):
        outer = next(n for n in above(node) if n.type != "concatenation")
        if outer.type in ("command", "for_statement", "array", "file_redirect", "variable_assignment"):
            is_glob = node.type == "word" and re.search(r"[*?\[{]", text(node))
            if is_glob or any(map(heuristics.SCRIPT_PATTERN.search, values.word(node))):
                return True
    return False


def _exits(values: Values) -> Iterator[Exit]:
    for command in values.commands:
        if name_of(command) == "exit" and not any(above(command, "command_substitution")):
            codes = (code for word in arguments(command)[:1] for code in values.number(word))
            yield from (Exit(line(command), int(code) % 256) for code in codes if code.isdecimal())


def _matches(root: Node, values: Values) -> Iterator[Match]:
    for node in below(root, "command", "case_statement", "binary_expression"):
        if node.type == "case_statement":
            origins = values.origins(node.child_by_field_name("value"))
            for item in syntax.parts(node)[1:] if origins else ():
                yield from (_glob(words, values, origins) for words in syntax.case_patterns(item))
        elif node.type == "binary_expression" or name_of(node) == "test":
            for left, operator, right in syntax.comparisons(node):
                if operator == "=~":
                    yield Match(line(node), _pattern(right, values), "regex", values.origins(left))
                elif operator in ("=", "==", "!="):
                    yield _glob(right, values, values.origins(left))
                    yield _glob([left], values, values.origins(right[0]))
        elif name_of(node) in _GREPS:
            if _decides(node, root):
                yield from _grep(node, values)
        else:
            for pattern in heuristics.searched_in_commits(values.argv(node)):
                if _decides(node, root) or any(above(node, "command_substitution")):
                    yield Match(line(node), pattern, "regex", frozenset({COMMITS}))


def _pattern(words: list[Node], values: Values) -> str:
    def piece(word: Node) -> str:
        if word.type in ("regex", "extglob_pattern"):  # the grammar leaves quotes and variables in these
            return re.sub(r"\$\{?\w+\}?", UNKNOWN, re.sub(r"""["']""", "", values.word(word)[0]))
        return values.word(word)[0]

    return "".join(map(piece, words))


def _glob(words: list[Node], values: Values, origins: frozenset[str]) -> Match:
    pattern = _pattern(words, values)
    return Match(line(words[0]), pattern, "glob", origins, whole="*" not in pattern)


def _grep(command: Node, values: Values) -> Iterator[Match]:
    patterns: list[Node] = []
    operands: list[Node] = []
    options = before = ""
    for word in arguments(command):
        if re.fullmatch(r"-\w*e", before):
            patterns.append(word)
        elif text(word).startswith("-") and before != "--":
            options += "" if text(word).startswith("--") else text(word)
        elif not re.fullmatch(r"-\w*[ABCm]", before):
            operands.append(word)
        before = text(word)
    if not patterns:
        patterns, operands = operands[:1], operands[1:]
    origins = frozenset().union(*map(values.named_by, operands)) if operands else values.fed_to(command)
    kind: Literal["plain", "regex"] = "plain" if "F" in options or name_of(command) == "fgrep" else "regex"
    is_basic = kind == "regex" and name_of(command) == "grep" and not re.search("[EP]", options)
    is_basic &= not re.search("--(extended|perl)", text(command))
    for word in patterns:
        pattern = values.word(word)[0]
        if is_basic:  # there a bare `|` is no choice
            pattern = re.sub(r"(?<!\\)\|", "[|]", pattern)
        yield Match(line(command), pattern, kind, origins, "x" in options, "i" in options)


def _decides(command: Node, root: Node) -> bool:
    """Whether the outcome of a search steers the script, as against being shown."""
    if any(re.fullmatch(r"-\w*q\w*|--quiet|--silent", text(word)) for word in arguments(command)):
        return True
    if any(re.fullmatch(r"&?>\s*/dev/null", text(redirect)) for redirect in syntax.redirects(command)):
        return True
    for node in above(command):
        if node.type in ("if_statement", "elif_clause", "while_statement"):
            return any(holds(each, command) for each in syntax.branches(node)[0])
        if node.type == "list" and not holds(last := node.named_children[-1], command):
            if text(last) not in ("true", ":"):
                return True
        elif node.type in ("test_command", "case_statement"):
            return True
        elif node.type == "variable_assignment":
            tests = (n for n in below(root, "test_command", "binary_expression", "case_statement"))
            heads = (
                text(n.child_by_field_name("value") or n) for n in tests if n.start_byte > node.start_byte
            )
            return any(re.search(rf"\b{re.escape(name_of(node))}\b", head) for head in heads)
        elif node.type in ("compound_statement", "do_group", "case_item", "else_clause"):
            break
    return False

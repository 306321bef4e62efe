"""The texts in a shell script, and where each goes."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from gatekeeper.languages.shell import syntax
from gatekeeper.languages.shell.syntax import above, arguments, below, line, name_of, text
from gatekeeper.toolchain.callgraph import heuristics
from gatekeeper.toolchain.callgraph.facts import UNKNOWN, Purpose, Text
from gatekeeper.toolchain.callgraph.resolve import SYSTEM
from gatekeeper.toolchain.callgraph.shell.values import Values, is_sent_away

_STRINGS = ("string", "raw_string", "ansi_c_string", "concatenation")
_SHOW_FILES = frozenset("awk cat cut diff find grep head jq ls sed sort tail".split())


def texts(root: Node, values: Values) -> Iterator[Text]:
    for command in values.commands:
        argv = values.argv(command)
        yield from (
            Text(line(command), each, "committed") for each in heuristics.committed(values.words(command))
        )
        if argv[0] in ("echo", "printf"):
            said = " ".join(word for word in argv[1:] if not re.fullmatch("-[en]+", word))
            yield Text(line(command), said, _stream(command))
        elif argv[0] not in SYSTEM:  # it may be a function that prints its words
            yield Text(line(command), " ".join(argv[1:]), "kept")
        if _shows_others_words(command, argv, values):
            yield Text(line(command), UNKNOWN, "printed")
    for node in below(root, *_STRINGS, "heredoc_body", "variable_assignment"):
        if node.type == "heredoc_body":
            rows = re.sub(r"\$\{?\w+\}?", UNKNOWN, text(node)).split("\n")
            owner = next(above(node, "redirected_statement"), None)
            use: Purpose = "printed" if re.match(r"cat\s*<<[^>|\n]*\n", text(owner)) else "kept"
            yield from (Text(line(node) + at, row, use) for at, row in enumerate(rows))
        else:
            yield from (Text(line(node), each, _purpose(node, each)) for each in values.word(node))


def _stream(command: Node) -> Purpose:
    if any(above(command, "command_substitution", "process_substitution")):
        return "kept"
    if any(re.match(r"1?>+\s*(&2|/dev/stderr)", text(each)) for each in syntax.redirects(command)):
        return "warned"
    return "other" if is_sent_away(command) else "printed"


def _purpose(node: Node, said: str) -> Purpose:
    holder = next(n for n in (node, *above(node)) if n.type not in _STRINGS)
    if holder.type in ("variable_assignment", "array", "expansion"):
        return "kept"
    if holder.type == "command" and name_of(holder) in ("echo", "printf"):
        return "kept" if (stream := _stream(holder)) == "printed" else stream
    is_handed = holder.type == "command" and name_of(holder) not in (*SYSTEM, "egrep", "fgrep")
    if not is_handed or " " not in said.strip():
        return "other"
    return "told" if (stream := _stream(holder)) == "printed" else stream


def _shows_others_words(command: Node, argv: list[str], values: Values) -> bool:
    """Whether a file, or a program from outside the project, may write to the script's output."""
    if argv[0] in SYSTEM:
        is_quiet = any(re.fullmatch(r"-[a-zA-Z]*q[a-zA-Z]*|-i", word) for word in argv)
        is_heredoc = argv[0] == "cat" and not arguments(command)
        if argv[0] not in _SHOW_FILES or is_quiet or is_heredoc:
            return False
    is_own = name_of(command) in values.functions or values.start(command).targets
    return not (is_own or is_sent_away(command) or any(above(command, "command_substitution")))

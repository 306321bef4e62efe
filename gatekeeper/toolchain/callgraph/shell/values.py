"""Following a shell script's variables: what a word may say, and whose output it may hold."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice, product

from tree_sitter import Node

from gatekeeper.languages.shell import syntax
from gatekeeper.languages.shell.syntax import above, arguments, below, holds, name_of, text
from gatekeeper.toolchain.callgraph import heuristics
from gatekeeper.toolchain.callgraph.facts import COMMITS, MIXED, OWN, STDERR, UNKNOWN, Word
from gatekeeper.toolchain.callgraph.resolve import CONTAINED, Resolver, Start

_DEPTH, _ALTERNATIVES = 8, 8
_LONGEST = 20_000  # a text that is built from copies of itself doubles at each step
_SCRIPT_PATH = re.compile(r"\S*/\S*\.(sh|bash|py)")
_COPIES = re.compile(r"cp|ln|mv|rsync|\w*(copy|install)\w*")
_REWORD = frozenset("awk cut sed tr xargs".split())
_PASS_TEXT_ON = _REWORD | {*"cat echo egrep grep head printf sort tac tail tee uniq".split()}


class Values:
    def __init__(self, root: Node, path: str, names: Resolver) -> None:
        self._names, self._folder = names, os.path.dirname(path)
        self.commands = list(below(root, "command"))
        self.functions = {name_of(node): node for node in below(root, "function_definition")}
        self._callers: dict[str, list[Node]] = defaultdict(list)
        self._set: dict[str, list[Node]] = defaultdict(list)
        self._words: dict[int, Word] = {}
        self._origins: dict[int, frozenset[str]] = {}
        self._written: dict[str, list[Node]] = defaultdict(list)
        for node in below(root, "variable_assignment", "for_statement"):
            self._set[name_of(node) or text(node.child_by_field_name("variable"))].append(node)
        for command in self.commands:
            self._callers[name := name_of(command)].append(command)
            for word in arguments(command) if name in ("read", "mapfile", "readarray") else ():
                self._set[text(word)].append(command)
            files = [r.children[-1] for r in syntax.redirects(command) if re.match(r"[&1]?>(?!&)", text(r))]
            for file in files + (arguments(command) if name == "tee" else []):
                if not re.fullmatch(r"/dev/.*|\d|-.*", key := _file_key(file)):
                    self._written[key].append(command)

    def setters(self, name: str, use: Node) -> list[Node]:
        """The places whose value of a variable may arrive at `use`."""
        scope = _scope(use)
        if name.isdigit() or name in ("@", "*"):
            at = int(name) if name.isdigit() else 1
            calls = self._callers.get(name_of(scope), []) if scope and at else []
            return [word for call in calls for word in arguments(call)[at - 1 : at]]
        found = []
        for node in reversed(self._set.get(name, [])):
            is_before = node.end_byte <= use.start_byte or (node.type == "for_statement" and holds(node, use))
            if is_before and _scope(node) == scope and not _heads(node, use):
                found.append(node)
                block = next(
                    n for n in above(node) if n.type not in ("declaration_command", "negated_command")
                )
                if (holds(block, use) and not _in_other_branch(block, use)) or holds(node, use):
                    return found
        others = (node for node in self._set.get(name, []) if _scope(node) != scope)
        return found + [node for node in others if not _is_local(node)]

    def word(self, node: Node | None, depth: int = _DEPTH) -> Word:
        if node is None or not depth:
            return (UNKNOWN,)
        if node.id not in self._words:
            self._words[node.id] = (UNKNOWN,)  # a variable may be defined by itself
            texts = dict.fromkeys(islice(self._texts(node, depth - 1), _ALTERNATIVES))
            self._words[node.id] = tuple(t if len(t) <= _LONGEST else UNKNOWN for t in texts) or (UNKNOWN,)
        return self._words[node.id]

    def number(self, node: Node) -> Word:
        """A word that stands for an exit status. It may be a constant that another file sets."""
        shared = self._names.numbers.get(syntax.variable(node))
        return (shared,) if shared and self.word(node) == (UNKNOWN,) else self.word(node)

    def _texts(self, node: Node, depth: int) -> Iterator[str]:
        if node.type in ("string", "concatenation", "command_name"):
            pieces: list[Word] = []
            for child in node.children:
                # The grammar counts the blanks before an expansion or a closing quote as part of it.
                blanks = re.match(r"\s*", text(child)) if child.type != "string_content" else None
                pieces += [
                    (blanks[0] if blanks else "",),
                    ("",) if child.type == '"' else self.word(child, depth),
                ]
            yield from map("".join, product(*pieces))
        elif node.type in ("raw_string", "ansi_c_string"):
            yield text(node).removeprefix("$")[1:-1]
        elif node.type in ("simple_expansion", "expansion"):
            operator = text(node.child_by_field_name("operator"))
            if operator in ("", ":-", "-", ":=", ":?", "?"):
                setters = self.setters(syntax.variable(node), node)
                if operator in (":-", "-", ":=") and len(node.named_children) > 1:
                    setters = [*setters, node.named_children[-1]]
                yield from (each for setter in setters for each in self.word(setter, depth))
        elif node.type in ("variable_assignment", "for_statement"):
            yield from (each for v in node.children_by_field_name("value") for each in self.word(v, depth))
        elif node.type == "command_substitution":
            yield UNKNOWN
            yield from self._paths_printed(node, depth)
        elif node.type == "array":
            yield " ".join(self.word(child, depth)[0] for child in node.named_children)
        elif node.type in ("word", "extglob_pattern"):
            yield text(node).replace("\\ ", " ")
        elif node.type in ("string_content", "number", "regex", "$"):
            yield text(node).replace('\\"', '"')

    def _paths_printed(self, substitution: Node, depth: int) -> Iterator[str]:
        """The scripts' paths that a function of this file may answer with."""
        functions = (self.functions.get(name_of(command)) for command in syntax.parts(substitution))
        for command in (each for function in functions if function for each in below(function, "command")):
            for word in arguments(command)[-1:] if name_of(command) in ("echo", "printf") else ():
                yield from (each for each in self.word(word, depth) if _SCRIPT_PATH.fullmatch(each))

    def words(self, command: Node) -> list[Word]:
        """A command's words. An unquoted variable or an array in front may hold several."""
        name = command.child_by_field_name("name")
        first = self.word(name)
        splits = text(name).startswith("$") or "[@]" in text(name)
        front = [(each,) for each in first[0].split()] if splits and " " in first[0].strip() else [first]
        return front + [self.word(word) for word in arguments(command)]

    def argv(self, command: Node) -> list[str]:
        return [word[0] for word in self.words(command)]

    def start(self, command: Node) -> Start:
        name = name_of(command)
        if function := self.functions.get(name):
            runs_its_words = re.search(r'(^|[;{(|&!]|\b(if|then|exec))\s*"?\$[@*]', text(function), re.M)
            return self._names.start(self.words(command)[1:], self._folder) if runs_its_words else Start()
        if name in ("trap", "eval"):
            return self._names.line(
                " ".join(self.argv(command)[1 : 2 if name == "trap" else None]), self._folder
            )
        start = self._names.start(words := self.words(command), self._folder)
        if not start.targets and (originals := list(map(self._original, words))) != words:
            copied = self._names.start(originals, self._folder)
            return replace(copied, has_dynamic_access=True, way="installed") if copied.targets else start
        return start

    @cached_property
    def _copied(self) -> dict[str, list[str]]:
        """For each absolute path, what this script copies to it or into it."""
        found: dict[str, list[str]] = defaultdict(list)
        for words in map(self.words, self.commands):
            if words[-1][0].startswith("/") and any(_COPIES.fullmatch(word[0]) for word in words[:-2][:2]):
                found[os.path.normpath(words[-1][0])] += (each for word in words[1:-1] for each in word)
        return found

    def _original(self, word: Word) -> Word:
        """The files of which this script makes that one a copy, or else the word as it is."""
        folder, name = os.path.split(word[0])
        sources = map(os.path.split, self._copied.get(folder, ()))
        alike = [os.path.join(home or ".", name) for home, pattern in sources if fnmatchcase(name, pattern)]
        return tuple(alike or self._copied.get(word[0], [])[-1:]) or word

    def origins(self, node: Node | None) -> frozenset[str]:
        """Whose output a word may hold, or a command may print."""
        if node is None:
            return frozenset()
        if node.id not in self._origins:
            self._origins[node.id] = frozenset()
            self._origins[node.id] = frozenset(self._flow(node))
        return self._origins[node.id]

    def _flow(self, node: Node) -> Iterator[str]:
        sources = node.named_children
        if node.type == "command":
            yield from self._printed_by(node)
            return
        if node.type in ("string", "raw_string", "word"):
            yield from (OWN + each for each in self.word(node))
        if name := node.type != "string" and syntax.variable(node):
            sources = [] if text(node).lstrip().startswith("${#") else self.setters(name, node)
            if _is_guess(sources, node):
                yield MIXED
        elif node.type == "for_statement":
            sources = node.children_by_field_name("value")
        elif node.type in ("pipeline", "variable_assignment"):
            sources = sources[-1:]
        elif node.type in ("test_command", "arithmetic_expansion"):
            sources = []
        elif node.type == "command_substitution" and sources and sources[0].type == "file_redirect":
            yield from self.named_by(sources[0].children[-1])
        for source in sources:
            yield from self.origins(source)

    def _printed_by(self, command: Node) -> Iterator[str]:
        argv, start = self.argv(command), self.start(command)
        if start.targets:
            if not (start.computed or heuristics.asks_for_data(argv)):
                yield from start.targets
            if any(
                re.match(r"2>&1|&>|\|&", text(n)) for n in (*syntax.redirects(command), command.next_sibling)
            ):
                yield STDERR
        elif function := self.functions.get(argv[0]):
            for inner in below(function, "command"):
                is_kept = any(holds(function, n) for n in above(inner, "command_substitution"))
                is_piped = any(not holds(n.named_children[-1], inner) for n in above(inner, "pipeline"))
                if not (is_kept or is_piped or is_sent_away(inner)):
                    yield from self.origins(inner)
        elif heuristics.shows_commit_messages(argv):
            yield COMMITS
        elif argv[0] in ("read", "mapfile", "readarray"):
            yield from self.fed_to(command)
        elif argv[0] in _PASS_TEXT_ON:
            yield from self._passed_on_by(command, argv)
        elif argv[0] not in CONTAINED:
            yield MIXED

    def _passed_on_by(self, command: Node, argv: Sequence[str]) -> Iterator[str]:
        if argv[0] in _REWORD:
            yield MIXED
        if argv[0] in ("echo", "printf"):
            yield OWN + " ".join(argv[1:])
            for word in arguments(command):
                yield from self.origins(word)
        else:
            yield from self.fed_to(command)
            for word in arguments(command):
                yield from self.named_by(word)

    def named_by(self, file: Node) -> frozenset[str]:
        """Whose output the file of this name may hold."""
        if file.type == "process_substitution":
            return self.origins(file)
        writers = [node for node in self._written.get(_file_key(file), []) if not holds(node, file)]
        return frozenset([MIXED] if _is_guess(writers, file) else ()).union(*map(self.origins, writers))

    def fed_to(self, command: Node) -> frozenset[str]:
        """Whose output may arrive on a command's stdin."""
        for node in (command, *above(command)):
            for redirect in syntax.redirects(node):
                if (
                    text(redirect).startswith("<")
                    and redirect.named_children
                    and not holds(redirect, command)
                ):
                    is_file = redirect.type == "file_redirect"
                    return self.named_by(redirect.named_children[-1]) if is_file else self.origins(redirect)
            if node.parent and node.parent.type == "pipeline" and node.prev_named_sibling:
                return self.origins(node.prev_named_sibling)
        return frozenset()


def is_sent_away(command: Node) -> bool:
    """Whether its output goes to a file or to stderr. After `2>&1 >file`, its errors take that place."""
    for redirect in map(text, syntax.redirects(command)):
        if re.match(r"2>&1|[&1]?>", redirect):
            return not redirect.startswith("2")
    return False


def _is_guess(sources: list[Node], use: Node) -> bool:
    """Whether several places set a value, and which one counts hangs on the order in which functions run."""
    return len(sources) > 1 and any(_scope(source) != _scope(use) for source in sources)


def _scope(node: Node) -> Node | None:
    return next(above(node, "function_definition"), None)


def _is_local(node: Node) -> bool:
    declared = node.parent and node.parent.type == "declaration_command" and _scope(node)
    return bool(declared) and text(node.parent).startswith(("local", "declare"))


def _heads(loop: Node, use: Node) -> bool:
    return loop.type == "for_statement" and any(holds(v, use) for v in loop.children_by_field_name("value"))


def _in_other_branch(block: Node, use: Node) -> bool:
    return any(node.parent == block for node in above(use, "elif_clause", "else_clause"))


def _file_key(word: Node) -> str:
    return re.sub(r"""["'{}]""", "", text(word))

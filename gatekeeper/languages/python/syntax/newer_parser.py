"""Parsing with the project's own interpreter, when that is newer than ours. The code is never run."""

import ast
import marshal
import sys
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from gatekeeper.languages.python.syntax import flat_tree
from gatekeeper.languages.python.syntax.nodes import class_named
from gatekeeper.workspace.interpreters import Interpreter

_PARSE = """
import ast, marshal, sys
code, must_compile = marshal.load(sys.stdin.buffer)
try:
    if must_compile:
        compile(code, "<draft>", "exec", dont_inherit=True)
    answer = flatten_tree(ast.parse(code))
except SyntaxError as error:
    answer = error.msg, error.lineno
marshal.dump(answer, sys.stdout.buffer, 4)
"""


class NewerParser:
    def __init__(self, find_interpreters: Callable[[], Sequence[Interpreter]]) -> None:
        """The interpreters are looked for only when our own parser has refused something."""
        self._find_interpreters = find_interpreters
        self._ask = lru_cache(16)(self._ask_now)  # the stages of the gate parse the same few files

    @cached_property
    def _interpreter(self) -> Interpreter | None:
        newer = [each for each in self._find_interpreters() if each.version > sys.version_info[:2]]
        return max(newer, key=lambda each: each.version, default=None)

    def parse(self, code: str | bytes, must_compile: bool) -> ast.Module | None:
        """None if no newer Python could be asked. Raises SyntaxError if that refuses the code too."""
        answer = self._ask(code, must_compile)
        if answer is None:
            return None
        rows = marshal.loads(answer)
        if isinstance(rows, tuple):
            message, line = rows
            raise SyntaxError(message, ("<draft>", line, 0, ""))
        try:
            tree: ast.Module = flat_tree.build_tree(rows, class_named)
        except AttributeError:  # a kind of node from a Python that came after this release
            return None
        return tree

    def _ask_now(self, code: str | bytes, must_compile: bool) -> bytes | None:
        if not self._interpreter:
            return None
        script = Path(flat_tree.__file__).read_text() + _PARSE
        return self._interpreter.run(script, marshal.dumps((code, must_compile), 4))

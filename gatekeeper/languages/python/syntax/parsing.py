"""Parsing and compiling Python source. It is never run."""

import ast
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gatekeeper.languages.python.syntax.newer_parser import NewerParser

# With the usual recursion limit, Python compiles a tree some 3,000 nodes deep, such as a long sum or `elif`
# chain. Our walks over a tree take up to four frames for each level, so they need the higher limit. The
# parser must not have it: it would then take trees deep enough to overflow the C stack.
_LIMIT_FOR_PARSING = 1_000
_LIMIT_FOR_WALKING = 13_000

_lock = threading.RLock()
_newer_parser = NewerParser(lambda: ())


def fall_back_on(parser: NewerParser) -> None:
    """From now on, code that our own Python can't read goes to `parser`. A process serves one project."""
    global _newer_parser
    _newer_parser = parser


def tree_of(code: str | bytes) -> ast.Module:
    try:
        with _parsing():
            return ast.parse(code)
    except SyntaxError:
        if tree := _newer_parser.parse(code, must_compile=False):
            return tree
        raise


def parse(code: str | bytes) -> ast.Module | None:
    """The syntax tree, or None if this is not Python."""
    try:
        return tree_of(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


@dataclass(frozen=True)
class SyntaxProblem:
    text: str
    line: int | None = None

    def __str__(self) -> str:
        return f"line {self.line}: {self.text}" if self.line else self.text


TOO_DEEP = SyntaxProblem("it is nested too deeply")


def syntax_error(code: bytes) -> SyntaxProblem | None:
    """Why the code does not compile."""
    try:
        _compile(code)
    except SyntaxError as error:
        return SyntaxProblem(error.msg, error.lineno)
    except (ValueError, RecursionError, MemoryError) as error:
        return SyntaxProblem(str(error)) if str(error) else TOO_DEEP
    return None


def _compile(code: bytes) -> None:
    try:
        with _parsing():
            compile(code, "<draft>", "exec", dont_inherit=True)
    except SyntaxError:
        if not _newer_parser.parse(code, must_compile=True):
            raise


@contextmanager
def _parsing() -> Iterator[None]:
    with _lock, warnings.catch_warnings(action="ignore"):
        sys.setrecursionlimit(_LIMIT_FOR_PARSING + _stack_depth())
        try:
            yield
        finally:
            sys.setrecursionlimit(_LIMIT_FOR_WALKING)


def _stack_depth() -> int:
    depth = 0
    frame = sys._getframe()
    while frame.f_back:
        depth += 1
        frame = frame.f_back
    return depth

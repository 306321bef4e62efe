"""Short texts that a project already has, and that its program may well take as input."""

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from random import Random

from gatekeeper.core.reading import head
from gatekeeper.discovery.inventory import is_sample
from gatekeeper.discovery.roles import Role, role_of
from gatekeeper.languages.python.syntax.parsing import parse

_MOST_FILES = 300
_SHORTEST, _LONGEST = 6, 600
# A fence, a rule or a lone dot: what parts the cases in a file of them, and an input from its expected output.
_DIVIDER = re.compile(r"^(?:[`~]{3,}.*|[-=#*]{8,}|\.)\n", re.MULTILINE)


def found_texts(root: Path, files: Sequence[str]) -> list[tuple[str, bytes]]:
    """The strings in its tests and pieces of its sample files, each with its file.

    The files take turns, so that a large one can't crowd out the rest. The order is random, but fixed.
    """
    random = Random(0)
    sources = [path for path in files if is_sample(path) or role_of(path) is Role.TEST]
    by_file = []
    for path in random.sample(sources, min(len(sources), _MOST_FILES)):
        pieces = dict.fromkeys(filter(_is_fit, _pieces(path, head(root / path, 1 << 18))))
        by_file.append(
            [(text.encode(errors="ignore"), path) for text in random.sample([*pieces], len(pieces))]
        )
    texts = dict(each for turn in zip_longest(*by_file) for each in turn if each)
    return [(path, text) for text, path in texts.items()]


def _is_fit(text: str) -> bool:
    return _SHORTEST <= len(text) <= _LONGEST and "\0" not in text and bool(re.search(r"\w\W", text))


def _pieces(path: str, text: str) -> Iterator[str]:
    if path.endswith(".py") and (tree := parse(text)):
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
                yield textwrap.dedent(node.value).strip("\n") + "\n"
        return
    for part in _DIVIDER.split(text):
        piece = ""
        for line in part.splitlines(keepends=True):
            if len(piece + line) > _LONGEST or (len(piece) > _LONGEST // 4 and piece.endswith("\n\n")):
                yield piece
                piece = ""
            piece += line
        yield piece

"""Which statements a patch changes, worked out from its text alone."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Collection


def changed_lines(old: str, new: str) -> tuple[set[int], set[int]]:
    """The lines removed and the lines added."""
    removed: set[int] = set()
    added: set[int] = set()
    matcher = difflib.SequenceMatcher(None, old.split("\n"), new.split("\n"))
    for tag, start, end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            removed.update(range(start + 1, end + 1))
            added.update(range(new_start + 1, new_end + 1))
    return removed, added


def statements_on(text: str, lines: Collection[int]) -> list[range]:
    """The lines of each executable statement that touches `lines`; of a block, only its head."""
    found = []
    for node in ast.walk(ast.parse(text)):
        if not isinstance(node, ast.stmt) or isinstance(node, ast.Global | ast.Nonlocal):
            continue
        docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if docstring or (isinstance(node, ast.AnnAssign) and not node.value):
            continue
        body = getattr(node, "body", None)
        span = range(
            node.lineno, max(body[0].lineno, node.lineno + 1) if body else (node.end_lineno or 0) + 1
        )
        if any(line in lines for line in span):
            found.append(span)
    return found


def all_ran(text: str, lines: Collection[int], ran: Collection[int]) -> bool:
    return all(any(line in ran for line in span) for span in statements_on(text, lines))


def functions_around(text: str, lines: Collection[int]) -> set[int] | None:
    """The lines of the functions that hold `lines`, or None if there are none or some code lies outside."""
    inside: set[int] = set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef):
            body = range(node.body[0].lineno, (node.end_lineno or 0) + 1)
            inside.update(body if any(line in body for line in lines) else ())
    return inside if inside and not statements_on(text, set(lines) - inside) else None


def unified_diff(path: str, old: str, new: str) -> str:
    sides = ([f"{line}\n" for line in text.removesuffix("\n").split("\n")] for text in (old, new))
    return "".join(difflib.unified_diff(next(sides), next(sides), f"a/{path}", f"b/{path}"))

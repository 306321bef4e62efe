"""Telling whether a file is Python, and parsing it without running it."""

import ast
import re
import warnings

_SHEBANG = re.compile(rb"#!.*\b(python|pypy)")


def is_python(path: str, data: bytes) -> bool:
    return path.endswith((".py", ".pyw")) or bool(_SHEBANG.match(data))


def compile_error(data: bytes) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(data, "<patch>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return f"line {error.lineno}: {error.msg}" if error.lineno else error.msg
    except (ValueError, RecursionError, MemoryError) as error:
        return str(error) or "it is nested too deeply"
    return None


def parse(data: bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(data)

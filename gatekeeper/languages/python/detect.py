"""Whether a file is Python."""

from gatekeeper.core.shebang import read_shebang


def is_python(path: str, start: str | bytes) -> bool:
    """`start` is the file's content, or its beginning."""
    if path.endswith((".py", ".pyi", ".pyw")):
        return True
    shebang = read_shebang(start)
    return shebang is not None and shebang.starts_python

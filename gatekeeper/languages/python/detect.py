"""Whether a file is Python."""


def is_python(path: str, data: bytes) -> bool:
    first = data[:200].partition(b"\n")[0]
    return path.endswith((".py", ".pyi", ".pyw")) or (first.startswith(b"#!") and b"python" in first)

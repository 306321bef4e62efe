"""Telling a shell script from other files, without loading the parser."""

from gatekeeper.core.shebang import LONGEST_LINE, read_shebang


def is_shell(path: str, data: bytes) -> bool:
    if shebang := read_shebang(data[:LONGEST_LINE].decode(errors="replace")):
        return shebang.names[0] in ("sh", "bash", "dash", "ash")
    return path.endswith((".sh", ".bash"))

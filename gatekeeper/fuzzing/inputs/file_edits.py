"""The states that a file or folder can be in, when a program reads, lists or writes it."""

import os
import stat
from collections.abc import Iterator, Sequence

from gatekeeper.fuzzing.inputs.input import STDIN, Input
from gatekeeper.fuzzing.inputs.places import is_file_name
from gatekeeper.workspace.effects import FOLDER, HOME, FileState

_ODD_NAMES = (
    *("a", "B", "10", "9", ".hidden", "noext", "dot.", "two.parts.txt", "a.tar.gz", "UPPER.TXT", "a b.txt"),
    *(" lead", "[x].txt", "é.txt", "-dash", "back~", "_under.txt"),
)
# Longer than most output, so that a missing truncation shows.
_OLD_CONTENT = b"left from an earlier run\n" * 20


def file_states(given: Input, path: str, exists: bool, contents: Sequence[bytes]) -> Iterator[Input]:
    """For a path that is read, written or looked for. `contents` are what such a file might hold."""
    data = dict(given.fixtures).get(path, _OLD_CONTENT)
    if exists:
        yield given.with_special(path, None)
    else:
        for content in (_OLD_CONTENT, b"", b"{}\n", b"[]\n", b"1\n", b"\xff\n", *contents):
            yield given.with_text(path, content)
    yield given.with_special(path, FileState(FOLDER))
    yield given.with_special(path, FileState(stat.S_IFLNK, b"nowhere"))
    target = f"{path}.target"
    link = FileState(stat.S_IFLNK, os.fsencode(os.path.basename(target)))
    yield given.with_special(path, link).with_text(target, data)
    for mode in (0o755, 0o600, 0o444, 0o000):
        yield given.with_special(path, FileState(stat.S_IFREG | mode, data))


def folder_states(given: Input, folder: str, words: Sequence[str]) -> Iterator[Input]:
    """For a folder that is listed. `words` are the program's own, which may be names or endings."""
    inside = {path: data for path, data in given.fixtures if (os.path.dirname(path) or ".") == folder}
    data = next(iter(inside.values()), b"x\n")
    names = list(_ODD_NAMES)
    for path in list(inside)[:4]:
        stem, ending = os.path.splitext(os.path.basename(path))
        names += [stem, ending, f".{stem}{ending}", stem + ending.upper(), stem.swapcase() + ending]
        names += [
            f"{stem}{ending}{ending}",
            f"{stem}{ending}.bak",
            f"{stem}-2{ending}",
            f"0{ending}",
            f"z{ending}",
        ]
    for word in words:
        names += [word, f"x{word}", f"x.{word}", f"{word}x"]
        names += [os.path.splitext(os.path.basename(path))[0] + word.swapcase() for path in list(inside)[:2]]
    for name in dict.fromkeys(filter(is_file_name, names)):
        path = _below(folder, name)
        yield given.with_text(path, data)
        yield given.with_text(f"{path}/{os.path.basename(next(iter(inside), 'x'))}", data)
    for name in names[len(_ODD_NAMES) :][:4] + ["new"]:  # noqa: RUF005
        for ending in {os.path.splitext(path)[1] for path in list(inside)[:1]} or {""}:
            if is_file_name(name + ending):
                yield from file_states(given, _below(folder, name + ending), False, ())
    with_folders = given
    for name in ("m", "z", "A", "c"):  # in some order that no file system sorts
        with_folders = with_folders.with_text(
            _below(folder, f"{name}/{os.path.basename(next(iter(inside), 'x'))}"), data
        )
    yield with_folders
    yield given.with_special(_below(folder, "link"), FileState(stat.S_IFLNK, b"inner")).with_text(
        _below(folder, "inner/x"), data
    )
    if folder not in (".", HOME):
        yield given.with_special(folder, None)
        yield given.with_special(folder, FileState(FOLDER))
        yield given.with_special(folder, None).with_text(folder, data)


def files_named(given: Input, folder: str, paths: Sequence[str]) -> Iterator[Input]:
    """A further file or folder in a listed folder, for the last part of each of these paths."""
    for name in dict.fromkeys(map(os.path.basename, paths)):
        if is_file_name(name) and name.isprintable():
            yield given.with_text(_below(folder, name), b"x\n")
            yield given.with_text(_below(folder, f"{name}/x"), b"x\n")


def other_spellings(given: Input, at: int) -> Iterator[Input]:
    """For an argument that names a path: the same one written otherwise, and a copy of it under an odd name."""
    prefix, equals, name = given.arguments[at].rpartition("=")
    path = given.path_of(name)
    for spelling in (f"./{name}", f"{name}/", f"{name}/.", name.replace("/", "//"), f"no/such/{name}", "."):
        yield given.with_argument(at, prefix + equals + spelling)
    own = [(each, data) for each, data in given.fixtures if f"{each}/".startswith(f"{path}/")]
    stem, ending = os.path.splitext(os.path.basename(path))
    copies = [
        f"{stem}[1]{ending}",
        f".{stem}{ending}",
        f"{stem} é{ending}",
        f"{stem}.",
        stem + ending.upper(),
    ]
    for copy in (*copies, f"{stem}.old{ending}", f"{stem}_", f"d.d/{stem}", f"x/y/{stem}{ending}"):
        made = given.with_argument(at, prefix + equals + copy)
        for each, data in own:
            made = made.with_text(given.path_of(copy) + each.removeprefix(path), data)
        yield made
    yield given.with_argument(at, given.arguments[at], given.arguments[at])
    for data in [data for each, data in own if each == path]:
        fed = given.without_file(path).with_text(STDIN, data)
        yield fed.with_argument(at, f"{prefix}{equals}-")
        yield fed.with_argument(at)


def _below(folder: str, name: str) -> str:
    return name if folder == "." else os.path.join(folder, name)

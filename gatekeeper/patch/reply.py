"""From a model's whole reply, or a patch from anywhere, to the target's new bytes.

The text never goes to git or `patch`, which would follow it to other files and drop what they can't count.
"""

import codecs
import posixpath
import re

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet

from gatekeeper.core import limits
from gatekeeper.core.change import FileChange
from gatekeeper.core.encoding import decode_user_file
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError
from gatekeeper.languages.python.detect import is_python
from gatekeeper.languages.python.syntax.parsing import parse, syntax_error
from gatekeeper.patch import names
from gatekeeper.patch.blocks import apply_blocks, drafts_among
from gatekeeper.patch.diff import split_lines, unified_diff
from gatekeeper.patch.edits import Block, Edits
from gatekeeper.patch.hunks import apply_hunks, apply_replacements
from gatekeeper.patch.refusal import Refusal, Unreadable, cut_off
from gatekeeper.patch.scan import scan
from gatekeeper.patch.source import Source, joined
from gatekeeper.patch.unread import find_unread

__all__ = ["Refusal", "checked_change", "named_paths", "read_reply"]

_TOO_LARGE = Refusal(Reason.REPLY_TOO_LARGE, f"the reply is over {limits.REPLY_BYTES // limits.MIB} MiB")
_NO_EDIT = Refusal(Reason.NO_EDIT, "the reply holds no diff, SEARCH/REPLACE block, function or file")
_GIT_PREFIX = re.compile(r"^[abciow]/")  # a/ and b/, and those of diff.mnemonicPrefix


def read_reply(reply: bytes, target: str, source: bytes, prefix: str = "") -> FileChange | Refusal:
    """The edit of `target`, whose bytes are `source`.

    `prefix` is the project's folder below git's root, such as "app/": `git diff` names paths from there.
    """
    if len(reply) > limits.REPLY_BYTES:
        return _TOO_LARGE
    try:
        return checked_change(target, source, _new_bytes(reply, target, source, prefix))
    except Unreadable as unreadable:
        return unreadable.refusal
    except UnicodeEncodeError as error:
        character = ascii(error.object[error.start])
        return Refusal(
            Reason.WRONG_ENCODING, f"{target} is in {error.encoding}, which can't hold {character}"
        )


def checked_change(target: str, old: bytes, new: bytes) -> FileChange | Refusal:
    """What holds for any draft: it changes something, it compiles, and its diff is of one file."""
    if new == old:
        return Refusal(Reason.NO_CHANGE, "the edit changes nothing")
    # A file that our own interpreter can't compile may be written for a newer one.
    if is_python(target, old) and (error := syntax_error(new)) and not syntax_error(old):
        return Refusal(Reason.DOES_NOT_COMPILE, f"{target} would not compile: {error}")
    change = FileChange(target, old, new)
    try:
        files = PatchSet([line.decode("latin-1") for line in split_lines(unified_diff((change,)))])
    except UnidiffParseError as invalid:
        return Refusal(Reason.BROKEN_DIFF, f"the edit can't be written as a diff: {invalid}")
    return change if len(files) == 1 else Refusal(Reason.BROKEN_DIFF, "the edit's diff is not of one file")


def named_paths(reply: bytes) -> tuple[str, ...] | Refusal:
    """The files that a reply says it edits, without git's a/ and b/. `read_reply` has the last word."""
    if len(reply) > limits.REPLY_BYTES:
        return _TOO_LARGE
    lines = _lines(reply, "utf-8")
    if _is_bare_code(lines):
        return ()
    try:
        edits = scan(lines, ())
    except Unreadable as unreadable:
        return unreadable.refusal
    if edits == Edits():
        return _NO_EDIT
    paths = [_GIT_PREFIX.sub("", path).removesuffix(".orig") for path in edits.paths] + edits.labels
    paths = paths or [block.label for block in edits.blocks if block.label]
    return tuple(dict.fromkeys(map(posixpath.normpath, paths)))


def _lines(reply: bytes, target_encoding: str) -> list[str]:
    try:
        text = decode_user_file(reply, "the reply")
    except GatekeeperError:  # a diff that git made holds the target's own bytes
        text = reply.removeprefix(codecs.BOM_UTF8).decode(target_encoding, "surrogateescape")
    # Only if every line ends so was it saved on Windows: a diff of a CRLF file has LF in its headers.
    if text.count("\r\n") == text.count("\n"):
        text = text.replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n") if "\n" in text else text.removesuffix("\r").split("\r")


def _is_bare_code(lines: list[str]) -> bool:
    """A new version of the file, or of a function, with no fence. One word of prose is Python too."""
    tree = parse(joined(lines)) if sum(map(len, lines)) <= limits.TARGET_BYTES else None
    return bool(tree and tree.body and len(lines) > 1)


def _new_bytes(reply: bytes, target: str, data: bytes, prefix: str) -> bytes:
    source = Source.read(data)
    python = is_python(target, data)
    lines = _lines(reply, source.encoding)
    if b"\r" not in data and any(line.endswith("\r") and line[0] != "+" for line in lines):
        lines = [line.removesuffix("\r") for line in lines]  # an editor mixed them in
    if python and _is_bare_code(lines):
        edits = Edits(blocks=[Block(tuple(line.removesuffix("\r") for line in lines))])
    else:
        edits = scan(lines, source.lines)
    _check_names(edits, frozenset(source.lines), target, prefix)
    new = _apply_edits(edits, reply, lines, target, data)
    _check_all_was_read(edits, [*source.lines, *Source.read(new).lines], target, prefix)
    return new


def _apply_edits(edits: Edits, reply: bytes, lines: list[str], target: str, data: bytes) -> bytes:
    source = Source.read(data)
    python = is_python(target, data)
    if edits.hunks and edits.replacements:
        raise Unreadable(Reason.AMBIGUOUS_EDIT, "the reply holds both a diff and SEARCH blocks")
    if edits.hunks:
        mark, text = edits.hunks[-1].body[-1]
        if not reply.endswith((b"\n", b"\n\0", b"\r")) and (mark, lines[-1]) == ("+", mark + text):
            raise cut_off()
        if any(text.endswith("\r") for hunk in edits.hunks for _, text in hunk.body):
            source = Source.read(
                data, keep_cr=True
            )  # the diff spells out its line ends, so take it at its word
        final = next((hunk.final_newline for hunk in edits.hunks if hunk.final_newline is not None), None)
        return source.rewritten(apply_hunks(source.lines, edits.hunks), final)
    if edits.replacements:
        return source.rewritten(apply_replacements(source.lines, edits.replacements))
    if blocks := drafts_among(edits.blocks, source.lines, python):
        return source.rewritten(apply_blocks(source.lines, blocks, target, python))
    raise Unreadable(_NO_EDIT.reason, _NO_EDIT.message)


def _check_names(edits: Edits, known: frozenset[str], target: str, prefix: str) -> None:
    allowed = {target, prefix + target, target + ".orig"}
    for path in edits.paths:
        bare = _GIT_PREFIX.sub("", path)
        if not {posixpath.normpath(path), posixpath.normpath(bare)} & allowed:
            raise _other_file(bare, target)
    for label in _labels(edits, known):
        if not _may_mean(label, prefix + target):
            raise _other_file(label, target)
    for introduced in edits.introductions:
        if introduced and not any(_may_mean(name, prefix + target) for name in introduced):
            raise _other_file(introduced[0], target)
    if edits.file_operations:
        raise Unreadable(
            Reason.FILE_OPERATION,
            f"the reply adds, deletes, moves or changes the mode of a file, or is binary"
            f" ({edits.file_operations[0][:100]}); it may only edit the text of {target}",
        )


def _labels(edits: Edits, known: frozenset[str]) -> list[str]:
    """Every file that has a heading of its own: above an edit or a block, in a comment, or amid the prose."""
    labels: list[str | None] = [*edits.labels]
    for block in edits.blocks:
        labels.append(block.label)
        labels += [names.banner(line) for line in block.lines if line not in known]
    labels += [names.heading(line) or names.banner(line) for line in edits.prose if line not in known]
    return list(filter(None, labels))


def _may_mean(name: str, path: str) -> bool:
    """Outside a diff's header, a file is often named without its folders."""
    spellings = name, _GIT_PREFIX.sub("", name)
    return any(f"/{path}".endswith("/" + posixpath.normpath(spelling)) for spelling in spellings)


def _check_all_was_read(edits: Edits, code: list[str], target: str, prefix: str) -> None:
    """`code` has the target's lines from before and after the edit."""
    stripped = {line.strip() for line in code}
    for lines in (edits.prose, *(block.lines for block in edits.blocks)):
        unread = find_unread(lines, stripped)
        if not unread:
            continue
        if unread.path and not _may_mean(unread.path, prefix + target):
            raise _other_file(_GIT_PREFIX.sub("", unread.path), target)
        raise Unreadable(
            Reason.UNREAD_EDIT,
            f"the reply also holds {unread.form} ({unread.line[:100]!r}), which is not read;"
            f" give the whole edit as one unified diff of {target}",
        )


def _other_file(path: str, target: str) -> Unreadable:
    return Unreadable(Reason.OTHER_FILE, f"the reply touches {path[:200]}; it may edit {target} alone")

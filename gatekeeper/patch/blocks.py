"""A reply that gives code and not a diff: the whole file, or whole functions."""

import ast
import re
from collections import Counter
from collections.abc import Sequence

from gatekeeper.core.reasons import Reason
from gatekeeper.languages.python.functions import Function, FunctionNode, functions
from gatekeeper.languages.python.syntax.nodes import unparse
from gatekeeper.languages.python.syntax.parsing import parse
from gatekeeper.patch.edits import Block
from gatekeeper.patch.hunks import places
from gatekeeper.patch.refusal import Unreadable
from gatekeeper.patch.source import joined
from gatekeeper.patch.splice import Import, Snippet, is_method, splice

_PYTHON = ("", "python", "python3", "py")
_LEFT_OUT = re.compile(
    r"(?:^|\s)(?:#|//|/\*|<!--)\s{0,3}[\[(]?"
    r"(?:\.\.\.|…|(?:the |all )?(?:rest|remainder) (?:of|is|un|rem|stay)"
    r"|(?:existing|remaining|other|previous|original|unchanged) (?:code|functions|methods|imports|logic)"
    r"|(?:\w+ ){0,4}(?:unchanged|omitted|as before|as above|for brevity|(?:remains?|stays?) the same)\W*$)"
    r"|^\s*(?:\.\.\.|…)\s*$",
    re.IGNORECASE,
)


def drafts_among(blocks: Sequence[Block], lines: Sequence[str], python: bool) -> list[Block]:
    """Leave out what only explains: a command, some output, a quotation of the old code."""
    known = {line.strip() for line in lines} - {""}

    def is_code(block: Block) -> bool:
        if python and block.language not in _PYTHON:
            return False
        defines = any(re.match(r"\s*(async )?def ", line) for line in block.lines)
        return bool(block.label) or defines or any(line.strip() in known for line in block.lines)

    code = [block for block in dict.fromkeys(blocks) if is_code(block)]
    return [block for block in code if not places(lines, _without_blank_ends(block.lines))] or code[:1]


def apply_blocks(lines: Sequence[str], blocks: Sequence[Block], target: str, python: bool) -> list[str]:
    drafts = [_without_blank_ends(block.lines) for block in blocks]
    if places(lines, drafts[0]) and not blocks[0].label:
        return list(lines)
    original = parse(joined(lines)) if python else None
    snippets = [snippet for draft in drafts if (snippet := Snippet.read(draft))]
    if original and len(snippets) == len(drafts) and _are_functions(snippets, original, len(lines)):
        result = splice(lines, original, snippets)
    elif len(drafts) > 1:
        raise Unreadable(
            Reason.AMBIGUOUS_EDIT, "the reply holds several blocks of code, and no one of them is the edit"
        )
    else:
        result = _whole_file(lines, drafts[0], target)
        _check_whole(lines, result, original)
    fresh = Counter(result) - Counter(lines)
    if marker := next((line for line in fresh if _LEFT_OUT.search(line[:300])), None):
        raise _left_out(f"it says {marker.strip()[:100]!r}")
    return result


def _without_blank_ends(lines: Sequence[str]) -> list[str]:
    filled = [index for index, line in enumerate(lines) if line.strip()]
    return list(lines[filled[0] : filled[-1] + 1]) if filled else []


def _whole_file(lines: Sequence[str], draft: list[str], target: str) -> list[str]:
    """The draft without a comment that only names the file, within the file's own outer blank lines."""
    if draft and draft[0].lstrip("#/ ") == target and draft[0] not in lines[:2]:
        draft = _without_blank_ends(draft[1:])
    start = next((index for index, line in enumerate(lines) if line.strip()), 0)
    return [*lines[:start], *draft, *lines[start + len(_without_blank_ends(lines)) :]]


def _are_functions(snippets: list[Snippet], original: ast.Module, length: int) -> bool:
    """A module of nothing but definitions looks the same either way, so ask what a whole file would lose."""
    if not all(snippet.only_defines(original) for snippet in snippets):
        return False
    draft = snippets[0]
    loose_method = any(is_method(function) and "." not in function.name for function in functions(draft.tree))
    if len(snippets) > 1 or loose_method:
        return True
    if not all(isinstance(node, FunctionNode | ast.ClassDef | Import) for node in original.body):
        return True
    if any(isinstance(node, Import) for node in draft.tree.body):
        return bool(_lost(original, draft.tree)) and len(draft.lines) < length * 2 / 3
    return any(isinstance(node, Import) for node in original.body) or bool(_lost(original, draft.tree))


def _lost(old: ast.Module, new: ast.Module) -> list[Function]:
    """The functions that `new` has neither by name nor, renamed, by body."""
    before = list(functions(old))
    after = list(functions(new))
    old_names = {function.name for function in before}
    new_names = {function.name for function in after}
    renamed = {_body(function) for function in after if function.name not in old_names}
    return [
        function for function in before if function.name not in new_names and _body(function) not in renamed
    ]


def _body(function: Function) -> str:
    return "\n".join(map(unparse, function.node.body)).replace(function.node.name + "(", "(")


def _check_whole(lines: Sequence[str], result: Sequence[str], original: ast.Module | None) -> None:
    tree = parse(joined(result)) if original else None
    if original and not tree:
        return  # that it does not compile is the better message
    if len(result) * 2 < len(lines):
        raise _left_out(f"it has {len(result)} lines of {len(lines)}")
    if original and tree:
        used = {getattr(node, "id", None) or getattr(node, "attr", None) for node in ast.walk(tree)}
        defined = {function.node.name for function in functions(tree)}
        if gone := next((f for f in _lost(original, tree) if f.node.name in used - defined), None):
            raise _left_out(f"{gone.name} is used, and is missing")


def _left_out(how: str) -> Unreadable:
    return Unreadable(Reason.PARTS_LEFT_OUT, f"the reply leaves parts of the code out: {how}")

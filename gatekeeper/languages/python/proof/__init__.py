"""Show, without running anything, that two versions of a module do the same.

Private names are renamed back (`renames`), new functions are inlined at their calls (`helpers`), both
versions become flow graphs (`statements`, `expressions`), and the graphs are walked side by side
(`lockstep`). docs/proof.md lists what is assumed.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from gatekeeper.languages.python.proof import deferred, helpers, renames, statements
from gatekeeper.languages.python.proof.graph import Version
from gatekeeper.languages.python.proof.lockstep import Lockstep
from gatekeeper.languages.python.proof.module import Module, OtherValues, ProofFailed, outer_statements
from gatekeeper.languages.python.proof.visibility import Visibility

__all__ = ["Proof", "prove"]


@dataclass(frozen=True)
class Proof:
    """`summary` names the steps that were shown, or else the first obstacle."""

    shown: bool
    summary: str
    other_values: bool = False  # the obstacle is the same operation on values that may differ


def prove(old: bytes, new: bytes, mentioned: Callable[[str], bool]) -> Proof:
    """Try to show that `new` behaves as `old` does. Not shown does not mean different.

    `mentioned(text)` says whether another file of the project holds `text` as whole words. It is asked
    for names, and for phrases such as `class Base`.
    """
    try:
        return Proof(True, "; ".join(_steps(old, new, cache(mentioned))))
    except ProofFailed as obstacle:
        return Proof(False, str(obstacle), isinstance(obstacle, OtherValues))
    except RecursionError:
        return Proof(False, "the code is nested too deeply")


def _steps(old_bytes: bytes, new_bytes: bytes, mentioned: Callable[[str], bool]) -> list[str]:
    old = Module.parse(old_bytes)
    new = Module.parse(new_bytes)
    if old.launch_comments != new.launch_comments:
        raise ProofFailed("the #! line or the script metadata changed")
    visibility = Visibility(old, new, mentioned)
    visibility.require_no_self_reading()
    old_text = {node: ast.dump(node) for node in old.tree.body}
    new_text = {node: ast.dump(node) for node in new.tree.body}
    if list(old_text.values()) == list(new_text.values()):
        return ["comments and layout only"]
    visibility.require_no_frame_reading()

    renamed = renames.find(old, new, visibility)
    if renamed:
        old = renames.apply(old, renamed)
        visibility = Visibility(old, new, mentioned)
        old_text = {}
    added = helpers.find(old, new, visibility)
    for_annotations = helpers.typing_imports(old, new)
    new_text = {node: text for node, text in new_text.items() if not isinstance(node, ast.ImportFrom)}
    old_text = _outer_text(old, old_text)
    new_text = _outer_text(new, new_text)
    common = set(old_text.values()) & set(new_text.values())

    for source, texts in ((old, old_text), (new, new_text)):
        deferred.require_steady_names(source, [node for node, text in texts.items() if text not in common])

    before = Version(old, {node: text for node, text in old_text.items() if text in common})
    after = Version(new, {node: text for node, text in new_text.items() if text in common}, added)
    after.skipped.update([helper.node for helper in added.values()], for_annotations)
    lockstep = Lockstep(visibility)
    lockstep.compare_modules(statements.lower_module(before), statements.lower_module(after))
    if unused := [name for name in added if name not in after.callers]:
        raise ProofFailed(f"the new function {unused[0]} is never called")
    steps = [f"rename of {was} to {now}" for was, now in renamed.items()]
    steps += [f"extract of {name} from {', '.join(callers)}" for name, callers in after.callers.items()]
    return [*steps, *lockstep.notes] or ["the same operations in the same order"]


def _outer_text(source: Module, known: dict[ast.stmt, str]) -> dict[ast.stmt, str]:
    """Each statement's text with its class's name: two classes may well hold the same method."""
    return {
        node: f"{getattr(source.scope_of(node), 'name', '')} {known.get(node) or ast.dump(node)}"
        for node in outer_statements(source.tree)
    }

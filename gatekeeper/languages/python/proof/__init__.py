"""Show, without running the program, which parts of a change do the same as before. docs/proof.md explains it.

What does nothing is taken out (`inert`), references are followed through the project (`symbols`), moves and renames
are paired (`layout`), and both versions are spelt alike (`linking`). What still differs (`units`) is dead code
(`dead_code`), or is compared as flow graphs (`flow`), or is left to be tested.
"""

from __future__ import annotations

import ast
import sys
from dataclasses import replace

from gatekeeper.core.change import Change, Side
from gatekeeper.languages.protocol import Surroundings
from gatekeeper.languages.python.proof import doubts, libraries
from gatekeeper.languages.python.proof.effects import is_safe_to_import
from gatekeeper.languages.python.proof.index import Index
from gatekeeper.languages.python.proof.inert import without_inert
from gatekeeper.languages.python.proof.module import Module, ProofFailed
from gatekeeper.languages.python.proof.parts import (
    INERT_ONLY,
    LAYOUT_ONLY,
    Proof,
    ProofPart,
    Region,
    summarise,
)
from gatekeeper.languages.python.proof.reach import Reach
from gatekeeper.languages.python.proof.readers import Readers
from gatekeeper.languages.python.proof.symbols import Symbols, defined_name
from gatekeeper.languages.python.proof.units import TOP_LEVEL
from gatekeeper.languages.python.proof.whole_change import WholeChange

__all__ = ["LAYOUT_ONLY", "TOP_LEVEL", "Proof", "ProofPart", "defined_name", "prove", "summarise"]

_WHOLE_FILE = "the whole file"


def prove(change: Change, surroundings: Surroundings) -> Proof:
    """`change` is to Python files alone."""
    try:
        return _prove(change, surroundings)
    except (ProofFailed, RecursionError) as error:
        obstacle = str(error) if isinstance(error, ProofFailed) else "the code is nested too deeply"
        parts = []
        for file in change:
            regions = tuple(Region(file.path, side, 0, sys.maxsize) for side in Side)
            parts.append(ProofPart(file.path, _WHOLE_FILE, (), obstacle, regions))
        return Proof(tuple(parts))


def _prove(change: Change, surroundings: Surroundings) -> Proof:
    parsed: dict[bytes, Module | None] = {}
    paths = [file.path for file in change]
    written: dict[Side, Reach] = {}
    for side in Side:
        sources = {**surroundings.sources, **{file.path: file.on(side) for file in change}}
        for file in change:
            if (data := file.on(side)) is not None and data not in parsed:
                parsed[data] = Module.parse(data)
        index = Index(
            {path: data for path, data in sources.items() if data is not None},
            surroundings.is_program,
            parsed,
        )
        written[side] = Reach(Symbols(index), surroundings, paths)
    found = [doubt for file in change for doubt in doubts.of_file(written, file.path)]
    edited = [file.path for file in change if not _has_the_same_tree(written, file.path)]

    readers = {side: Readers(reach.symbols) for side, reach in written.items()}
    plain = {}
    for side, reach in written.items():
        modules = {}
        for path in edited:
            if path in reach.index.sources:
                modules[path] = without_inert(reach.symbols, readers[side], path, surroundings.oldest_python)
        plain[side] = Reach(Symbols(reach.index.with_modules(modules)), surroundings, paths)
    proof = WholeChange(plain, edited).prove()

    parts = list(proof.parts)
    touched = {part.path for part in parts} | {region.path for part in parts for region in part.regions}
    for file in change:
        if file.path not in touched:
            parts.append(
                ProofPart(file.path, _WHOLE_FILE, (INERT_ONLY if file.path in edited else LAYOUT_ONLY,))
            )
    new = plain[Side.NEW].symbols

    def imports(path: str) -> bool:
        return is_safe_to_import(new, path) and libraries.imports(surroundings, new.index, path)

    return replace(proof, parts=tuple(parts), doubts=(*found, *proof.doubts), imports=imports)


def _has_the_same_tree(reach: dict[Side, Reach], path: str) -> bool:
    old, new = (reach[side].index for side in Side)
    is_in_both = path in old.sources and path in new.sources
    return is_in_both and ast.dump(old.module(path).tree) == ast.dump(new.module(path).tree)

"""Make the labelled patches that `benchmarks.accuracy` judges.

python -m benchmarks.corpus [--seed N] [--programs NAME...]

A patch is wrong if a witness shows it. It is right if it was built to be, and no witness differs.
"""

from __future__ import annotations

import argparse
import ast
import json
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cache
from itertools import zip_longest
from pathlib import Path

from benchmarks import changes
from benchmarks.edits import extracts, faults, renames, rewrites
from benchmarks.edits.module import Edit, Module, dump, parse
from benchmarks.programs import PROGRAMS, Program, add_programs_option
from benchmarks.releases import CACHE, release
from benchmarks.witnesses import Witnesses

WRONG = {"hunk": 16, "fault": 24, "extract-slip": 16, "rename-slip": 6}  # for each program, at most
RIGHT = {"extract": 18, "rope-extract": 12, "rename": 11, "private-rename": 4}
REWRITES = {"guard": 12, "comprehension": 8, "f-string": 10}
KINDS = WRONG | RIGHT | REWRITES
TRIES = 4000

Maker = Callable[[Module, ast.FunctionDef, random.Random], Edit | None]


@dataclass(frozen=True)
class Patch:
    id: str
    program: str
    kind: str
    how: str
    path: str
    covered: bool  # the scenarios run every statement that it replaces
    witness: dict[str, object] | None  # for a wrong patch, the scenario that shows it

    @property
    def wrong(self) -> bool:
        return self.witness is not None


def folder_of(seed: int) -> Path:
    """Holds each `<id>.diff`, its whole new file `<id>.new`, and the lists `<program>-<kind>.json`."""
    return CACHE / f"corpus-{seed}"


def load(program: Program, seed: int, kinds: Iterable[str] = KINDS) -> list[Patch]:
    """The patches of one program, made now if they are not cached."""
    builder = cache(lambda: Builder(program, seed))
    folder_of(seed).mkdir(parents=True, exist_ok=True)
    patches = []
    for kind in kinds:
        index = folder_of(seed) / f"{program.name}-{kind}.json"
        if not index.exists():
            index.write_text(json.dumps([asdict(patch) for patch in builder().build(kind)], indent=1))
        patches += [Patch(**entry) for entry in json.loads(index.read_bytes())]
    return patches


class Builder:
    def __init__(self, program: Program, seed: int) -> None:
        self.program, self.seed, self.witnesses = program, seed, Witnesses(program)
        root = self.witnesses.root
        paths = sorted(str(path.relative_to(root)) for path in (root / program.package).rglob("*.py"))
        # A file that no run loads is no part of the command line.
        loaded = {*self.witnesses.scenario_lines, *self.witnesses.witness_lines}
        self.texts = {path: (root / path).read_text("utf-8") for path in paths}
        self.modules = {path: Module(path, self.texts[path]) for path in paths if path in loaded}
        self.functions = [(module, node) for module in self.modules.values() for node in module.functions()]

    def build(self, kind: str) -> list[Patch]:
        patches: list[Patch] = []
        dropped, folder = 0, folder_of(self.seed)
        for edit in self._distinct(
            self.edits(kind, random.Random(f"{self.seed} {self.program.name} {kind}"))
        ):
            old = self.texts[edit.path]
            near = changes.functions_around(old, changes.changed_lines(old, edit.new)[0])
            found = self.witnesses.difference(edit.path, edit.new, near)
            if (found is not None) != (kind in WRONG):
                dropped += 1
                continue
            name = f"{self.program.name}-{kind}-{len(patches) + 1:02}"
            witness = self.program.scenario(found) if found else None
            patches.append(
                Patch(name, self.program.name, kind, edit.how, edit.path, self._covered(edit), witness)
            )
            (folder / f"{name}.new").write_text(edit.new, "utf-8")
            (folder / f"{name}.diff").write_text(changes.unified_diff(edit.path, old, edit.new), "utf-8")
            if len(patches) == KINDS[kind]:
                break
        why = "no witness differs" if kind in WRONG else "a witness differs"
        print(f"{self.program.name} {kind}: {len(patches)} kept, {dropped} dropped as {why}", flush=True)
        return patches

    def _covered(self, edit: Edit) -> bool:
        old = self.texts[edit.path]
        removed, added = changes.changed_lines(old, edit.new)
        lines = removed or {min(added), min(added) - 1}  # what is only added goes by its neighbours
        return changes.all_ran(old, lines, self.witnesses.scenario_lines.get(edit.path, ()))

    def edits(self, kind: str, rng: random.Random) -> Iterator[Edit]:
        """Unlabelled candidates, in a seeded order."""
        if kind == "hunk":
            return self._hunks(rng)
        if kind == "fault":
            return self._faults(rng)
        if kind in REWRITES:
            find = {"guard": rewrites.guard_clauses, "f-string": rewrites.f_strings}.get(
                kind, rewrites.comprehensions
            )
            found = [edit for module in self.modules.values() for edit in find(module)]
            rng.shuffle(found)
            # Few of these lie on covered lines, and the target is about those: take two for each other one.
            covered = [edit for edit in found if self._covered(edit)]
            turns = zip_longest(covered[::2], covered[1::2], (edit for edit in found if edit not in covered))
            return (edit for turn in turns for edit in turn if edit)
        makers: dict[str, Maker] = {
            "extract": extracts.like_a_model,
            "rope-extract": extracts.by_rope,
            "extract-slip": extracts.with_a_slip,
            "rename": renames.of_a_local,
            "private-rename": self._private_rename,
            "rename-slip": renames.with_a_slip,
        }
        sizes = [(node.end_lineno or 0) - node.lineno + 1 for _, node in self.functions]
        picks = rng.choices(self.functions, sizes, k=TRIES)
        return filter(None, (makers[kind](module, function, rng) for module, function in picks))

    def _distinct(self, edits: Iterator[Edit]) -> Iterator[Edit]:
        """Those that compile, and differ in their trees from the program and from each other."""
        seen = {hash(*dump([module.tree])) for module in self.modules.values()}
        for edit in edits:
            if (tree := parse(edit.new)) and (key := hash(*dump([tree]))) not in seen:
                seen.add(key)
                yield edit

    def _private_rename(self, module: Module, function: ast.FunctionDef, rng: random.Random) -> Edit | None:
        others = [text for path, text in self.texts.items() if path != module.path]
        return renames.of_a_private_name(module, function, rng, "\n".join([*others, *self.program.launch]))

    def _faults(self, rng: random.Random) -> Iterator[Edit]:
        sites = [
            (module, how, splice)
            for module, function in self.functions
            for line, how, splice in faults.small_faults(module, function)
            if line in self.witnesses.witness_lines.get(module.path, ())
        ]
        return (module.edit(how, splice) for module, how, splice in rng.sample(sites, len(sites)))

    def _hunks(self, rng: random.Random) -> Iterator[Edit]:
        sites = []
        for version in self.program.other_versions:
            for path, module in self.modules.items():
                other = release(self.program.name, version) / Path(path).relative_to(self.program.import_root)
                other = (
                    other if other.exists() else other.parent.with_suffix(".py")
                )  # before it was a package
                if other.exists():
                    sites += [
                        (module, version, hunk) for hunk in faults.hunks(module, other.read_text("utf-8"))
                    ]
        return (
            module.edit(f"from {version}", hunk) for module, version, hunk in rng.sample(sites, len(sites))
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    add_programs_option(parser)
    options = parser.parse_args()
    patches = [patch for name in options.programs for patch in load(PROGRAMS[name], options.seed)]
    for kind in KINDS:
        chosen = [patch for patch in patches if patch.kind == kind]
        print(
            f"{kind:15} {len(chosen):4}, of which {sum(patch.covered for patch in chosen)} on covered lines"
        )
    wrong = sum(patch.wrong for patch in patches)
    print(f"{wrong} wrong and {len(patches) - wrong} right patches in {folder_of(options.seed)}")


if __name__ == "__main__":
    main()

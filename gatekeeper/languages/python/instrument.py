"""Writing a plan's marks and faults into the source, so that any interpreter that loads the file reports.

Nothing is installed and no flag or variable is needed, so this holds under `python -I`, in threads, and in
child processes. All faults are there at once, each behind a switch.
"""

import ast
import hashlib
import marshal
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from gatekeeper.languages.python.astdiff.statements import BLOCKS, Node, is_bare_constant
from gatekeeper.languages.python.mutators import Mutant
from gatekeeper.languages.python.probes import Plan
from gatekeeper.languages.python.syntax import flat_tree

_PROBE = "_gatekeeper_"


@cache
def runtime_source(name: str) -> str:
    return (Path(__file__).with_name("runtime") / f"{name}.py").read_text()


def instrument(path: str, source: bytes, tree: ast.Module, plan: Plan, board: str, scratch: str) -> bytes:
    """Consumes `tree`. `board` is the file that marks are set in; `scratch` is the tree's own path."""
    start = 1 if tree.body and is_bare_constant(tree.body[0]) else 0
    while start < len(tree.body) and getattr(tree.body[start], "module", "") == "__future__":
        start += 1
    opening, rest = tree.body[:start], _Instrumenter(plan).block(tree.body[start:])
    marks = [_mark(mark) for node in opening if (mark := plan.ran.get(id(node)))]
    module = ast.Module([*opening, _mark(plan.loaded[path]), *marks, *rest], [])
    parts = (
        runtime_source("probe"),
        Path(flat_tree.__file__).read_text(),
        source,
        flat_tree.flatten_tree(module),
    )
    packed = marshal.dumps(parts, 4)  # a version that every Python reads
    arguments = packed, hashlib.sha256(packed).digest(), board, scratch, plan.loaded[path]
    call = f"exec(globals().pop('_gatekeeper_load'){arguments!a}, globals())\n"
    shebang = re.match(rb"#!.*\n", source)
    return (shebang[0] if shebang else b"") + (runtime_source("loader") + call).encode()


def _probe(method: str, number: int, *args: ast.expr) -> ast.expr:
    return ast.Call(ast.Attribute(ast.Name(_PROBE), method), [ast.Constant(number), *args], [])


def _mark(mark: int) -> ast.stmt:
    target = ast.Subscript(ast.Attribute(ast.Name(_PROBE), "marks"), ast.Constant(mark), ast.Store())
    return ast.Assign([target], ast.Constant(1))


def _yields_a_value(node: ast.AST) -> bool:
    if isinstance(node, ast.Name):  # the compiler treats a bare `super` apart
        return isinstance(node.ctx, ast.Load) and node.id != "super"
    return isinstance(node, ast.Call)


class _Instrumenter(ast.NodeTransformer):
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._faults: dict[int, list[tuple[int, Mutant]]] = defaultdict(list)
        for mark, fault in plan.faults.items():
            self._faults[id(fault.anchor)].append((mark, fault))
        self._busy = {id(need.statement.node) for need in plan.needs} | plan.watched.keys()
        self._busy.update(id(fault.statement.node) for fault in plan.faults.values())
        self._busy |= plan.close
        self._busy |= plan.sampled
        self._watching = 0
        self._sampling = False

    def block(self, nodes: list[ast.stmt]) -> list[ast.stmt]:
        done = [line for node in nodes for line in self._statement(node)]
        if (
            nodes and is_bare_constant(nodes[0]) and nodes[0] in done
        ):  # it is a docstring only while it is first
            done.remove(nodes[0])
            done.insert(0, nodes[0])
        return done

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        before = self._descend(node)
        if mark := self._plan.repeats.get(id(node)):
            before.append(ast.Expr(_probe("enter", mark)))
            node.body.insert(0, ast.Expr(_probe("repeat", mark)))  # type: ignore[attr-defined]
        for mark, _ in self._faults.get(id(node), ()):
            node = ast.If(_probe("on", mark), [ast.Pass()], [node])
        return [*before, node]

    def _descend(self, node: Node) -> list[ast.stmt]:
        """Instrument what a node holds, and return the statements that must run just before it."""
        before = [_mark(mark)] if (mark := self._plan.ran.get(id(node))) else []
        blocks = {name: getattr(node, name) for name in BLOCKS if hasattr(node, name)}
        if id(node) in self._busy:
            watch = self._plan.watched.get(id(node), 0)
            self._watching = 0 if isinstance(node, ast.Return) else watch
            self._sampling = id(node) in self._plan.sampled
            vars(node).update((name, []) for name in blocks)
            self.generic_visit(node)
            if self._watching:
                before.append(ast.Expr(_probe("see", watch, ast.Constant(True))))
            elif watch and isinstance(node, ast.Return) and node.value:
                node.value = _probe("see", watch, node.value)
        for name, nodes in blocks.items():
            if name in ("handlers", "cases"):
                for clause in nodes:
                    marks = self._descend(clause)
                    clause.body[:0] = marks
            setattr(node, name, nodes if name in ("handlers", "cases") else self.block(nodes))
        return before

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.pattern):
            return node
        done = self.generic_visit(node)
        if not isinstance(done, ast.expr):
            return done
        if self._watching and isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            done = _probe("see", self._watching, done)
        if self._sampling and _yields_a_value(node):
            done = ast.Call(ast.Attribute(ast.Name(_PROBE), "sample"), [done], [])
        for mark, fault in self._faults.get(id(node), ()):
            if fault.replacement:
                done = ast.IfExp(_probe("on", mark), fault.replacement, done)
            else:
                done = _probe("perturb", mark, done)
        if mark := self._plan.operands.get(id(node), 0):
            done = _probe("way", mark, done)
        if member := self._plan.members.get(id(node)):
            done = _probe("among", member[0], done, ast.Tuple([*member[1]]))
        if mark := self._plan.tests.get(id(node), 0):
            done = _probe("test", mark, done)
        return done

"""Writing probes and mutants into Python files, so that any interpreter that loads them reports.

Nothing is installed and no flag or variable is needed, so this holds under `python -I`, in threads, and in
child processes. All mutants are there at once, each behind a switch. runtime/probe.py has the other half.
"""

import ast
import hashlib
import marshal
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from gatekeeper.languages.plan import InstrumentedFile, ProbePlan
from gatekeeper.languages.python.astdiff.statements import BLOCKS, Node, is_bare_constant
from gatekeeper.languages.python.mutators import Mutation
from gatekeeper.languages.python.probes import NodeProbes
from gatekeeper.languages.python.syntax import flat_tree

_RUNTIME = "_gatekeeper_"  # the builtin that runtime/probe.py installs
_CALL_LOADER = "exec(globals().pop('_gatekeeper_load')(*globals().pop('_gatekeeper_file')), globals())"
_OWN_IMPORT = re.compile(r"^from (gatekeeper\S*|__future__) import (\([^)]*\)|.*)$", re.MULTILINE)


@cache
def runtime_source(*names: str, first: str = "") -> str:
    """Files of runtime/ as one text. `first` is code to run before any of their imports."""
    texts = [(Path(__file__).with_name("runtime") / f"{name}.py").read_text() for name in names]
    joined = _OWN_IMPORT.sub("", "".join(texts))
    return f"from __future__ import annotations\n{first}{joined}"


def build_plan(
    probes: NodeProbes, sources: Mapping[str, bytes], trees: Mapping[str, ast.Module]
) -> ProbePlan:
    """This changes the trees in place."""
    instrumenter = _Instrumenter(probes)
    files = {}
    for path, tree in trees.items():
        loaded = probes.loaded[path]
        files[path] = _as_file(sources[path], instrumenter.module(tree, loaded), loaded)
    return ProbePlan(
        probes.size,
        files,
        tuple(probes.goals),
        probes.mutants,
        probes.focus,
        tuple(probes.value_goals),
        tuple(probes.hazards),
    )


def _as_file(source: bytes, tree: ast.Module, loaded: int) -> InstrumentedFile:
    """The file is runtime/loader.py, with one call that hands it the tree."""
    builder = Path(flat_tree.__file__).read_text()
    parts = runtime_source("kinds", "observer", "probe"), builder, source, flat_tree.flatten_tree(tree)
    packed = marshal.dumps(parts, 4)  # a version that every Python reads
    # A traceback quotes this file by the program's own line numbers and columns, so those lines are comments.
    lines = [b"#" * max(1, len(line)) for line in source.splitlines()]
    if source.startswith(b"#!"):
        lines[0] = source.partition(b"\n")[0]
    padding = b"".join(line + b"\n" for line in lines)

    def text(coverage_map: str, scratch: str) -> bytes:
        arguments = packed, hashlib.sha256(packed).digest(), coverage_map, scratch, loaded
        # The arguments get a line of their own, since a traceback quotes the line of the call.
        call = f"_gatekeeper_file = {arguments!a}\n{_CALL_LOADER}\n"
        return padding + (_loader() + call).encode()

    return InstrumentedFile(text, loaded, failed=loaded + 1)


@cache
def _loader() -> str:
    return (Path(__file__).with_name("runtime") / "loader.py").read_text()


def _call(method: str, number: int | None, *args: ast.expr) -> ast.expr:
    first: list[ast.expr] = [] if number is None else [ast.Constant(number)]
    return ast.Call(ast.Attribute(ast.Name(_RUNTIME), method), [*first, *args], [])


def _set(probe: int) -> ast.stmt:
    target = ast.Subscript(ast.Attribute(ast.Name(_RUNTIME), "reached"), ast.Constant(probe), ast.Store())
    return ast.Assign([target], ast.Constant(1))


def _yields_a_value(node: ast.AST) -> bool:
    if isinstance(node, ast.Name):  # the compiler treats a bare `super` apart
        return isinstance(node.ctx, ast.Load) and node.id != "super"
    return isinstance(node, ast.Call)


class _Instrumenter(ast.NodeTransformer):
    """Puts a probe before each statement, and wraps each expression that has one in a call that hands it on.

    Statements are walked by hand, block by block, since probes go between them. `visit` sees only the
    expressions of a statement's own line, and only for the few statements that need it.
    """

    def __init__(self, probes: NodeProbes) -> None:
        self._probes = probes
        self._mutations: dict[int, list[tuple[int, Mutation]]] = defaultdict(list)
        for probe, mutation in probes.mutations.items():
            self._mutations[id(mutation.node)].append((probe, mutation))
        self._to_enter = probes.with_inner_probes | probes.watched.keys() | probes.sampled
        self._watching = 0
        self._sampling = False
        self._annotations: set[ast.AST | None] = set()  # a library may read these as they are written

    def module(self, tree: ast.Module, loaded: int) -> ast.Module:
        start = 0  # a docstring and `__future__` imports must stay first
        if tree.body and is_bare_constant(tree.body[0]):
            start = 1
        while start < len(tree.body) and getattr(tree.body[start], "module", "") == "__future__":
            start += 1
        opening = tree.body[:start]
        body = [*opening, _set(loaded)]
        for node in opening:
            if probe := self._probes.statements.get(id(node)):
                body.append(_set(probe))
        return ast.Module(body + self._block(tree.body[start:]), [])

    def _block(self, nodes: list[ast.stmt]) -> list[ast.stmt]:
        done = []
        for node in nodes:
            done += self._statement(node)
        if (
            nodes and is_bare_constant(nodes[0]) and nodes[0] in done
        ):  # it is a docstring only while it is first
            done.remove(nodes[0])
            done.insert(0, nodes[0])
        return done

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        before = self._descend(node)
        if probe := self._probes.repeats.get(id(node)):
            before.append(ast.Expr(_call("enter", probe)))
            node.body.insert(0, ast.Expr(_call("repeat", probe)))  # type: ignore[attr-defined]
        for probe, _ in self._mutations.get(id(node), ()):
            node = ast.If(_call("is_on", probe), [ast.Pass()], [node])
        return [*before, node]

    def _descend(self, node: Node) -> list[ast.stmt]:
        """Instrument what a node holds, and return the statements that must run just before it."""
        before = []
        if probe := self._probes.statements.get(id(node)):
            before.append(_set(probe))
        blocks = {name: getattr(node, name) for name in BLOCKS if hasattr(node, name)}
        if id(node) in self._to_enter:
            for name in blocks:  # keep `generic_visit` out of them
                setattr(node, name, [])
            before += self._enter(node)
        for name, nodes in blocks.items():
            if name in ("handlers", "cases"):
                for clause in nodes:
                    first = self._descend(clause)
                    clause.body[:0] = first
                setattr(node, name, nodes)
            else:
                setattr(node, name, self._block(nodes))
        return before

    def _enter(self, node: Node) -> list[ast.stmt]:
        watch = self._probes.watched.get(id(node), 0)
        # Of a `return`, only the value is watched, since the variables that it is made from may well be others.
        self._watching = 0 if isinstance(node, ast.Return) else watch
        self._sampling = id(node) in self._probes.sampled
        self._annotations = {getattr(node, "annotation", None), getattr(node, "returns", None)}
        self.generic_visit(node)
        if self._watching:
            return [ast.Expr(_call("watch", watch, ast.Constant(True)))]  # says that it runs
        if watch and isinstance(node, ast.Return) and node.value:
            method = "watch_items" if id(node) in self._probes.watched_items else "watch"
            node.value = _call(method, watch, node.value)
        return []

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.pattern) or node in self._annotations:
            return node
        if isinstance(node, ast.arg) and node.annotation:
            self._annotations.add(node.annotation)
        done = self.generic_visit(node)
        if not isinstance(done, ast.expr):
            return done
        if self._watching and isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            done = _call("watch", self._watching, done)
        if self._sampling and _yields_a_value(node):
            done = _call("sample", 0, done)
        for probe, mutation in self._mutations.get(id(node), ()):
            if mutation.replacement:
                done = ast.IfExp(_call("is_on", probe), mutation.replacement, done)
            else:
                done = _call("perturb", probe, done)
        for method, site in self._probes.wrappers.get(id(node), ()):
            done = _call(method, site, done)
        if probe := self._probes.operands.get(id(node), 0):
            done = _call("operand", probe, done)
        if member := self._probes.members.get(id(node)):
            done = _call("member", member[0], done, ast.Tuple([*member[1]]))
        if probe := self._probes.conditions.get(id(node), 0):
            done = _call("condition", probe, done)
        return done

"""Fitting a test file of the base to names that a change is shown to have moved, renamed or removed."""

import ast
from collections.abc import Iterator

from gatekeeper.languages.protocol import AdaptedTest
from gatekeeper.languages.python.proof import Proof
from gatekeeper.languages.python.syntax.parsing import parse

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def adapt_test(proof: Proof, path: str, source: bytes) -> AdaptedTest | None:
    """A `from` import follows its name, so those tests still judge. One that names what is gone is dropped."""
    tree = parse(source) if path.endswith(".py") else None
    if not tree:
        return None
    before = ast.dump(tree)
    imports = _Imports(proof)
    tree = imports.visit(tree)
    gone = imports.removed
    dropped: list[str] = []
    count = -1
    while count < len(gone):  # a test may get there through a helper or a fixture
        count = len(gone)
        for owner, node in list(_functions(tree)):
            if any(_names_what_is_gone(inner, proof, gone) for inner in ast.walk(node)):
                owner.body[owner.body.index(node)] = ast.Pass()
                if node.name.startswith("test"):
                    dropped.append("::".join(filter(None, (getattr(owner, "name", ""), node.name))))
                else:
                    gone.add(node.name)
    return AdaptedTest(ast.unparse(tree).encode(), tuple(dropped)) if ast.dump(tree) != before else None


class _Imports(ast.NodeTransformer):
    def __init__(self, proof: Proof) -> None:
        self._proof = proof
        self.removed: set[str] = set()

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        made: list[ast.stmt] = []
        for alias in node.names:
            bound = alias.asname or alias.name
            places = [
                place
                for (module, name), place in self._proof.relocated.items()
                if name == alias.name
                and (module == node.module or (node.level and module.endswith(f".{node.module}")))
            ]
            match places:
                case [(module, name)]:
                    made.append(ast.ImportFrom(module, [ast.alias(name, bound)], 0))
                case [None]:
                    self.removed.add(bound)
                    made.append(ast.Pass())
                case _:
                    made.append(ast.ImportFrom(node.module, [alias], node.level))
        is_same = all(isinstance(each, ast.ImportFrom) and each.names[0] in node.names for each in made)
        return [node] if is_same else made


def _functions(owner: ast.Module | ast.ClassDef) -> Iterator[tuple[ast.Module | ast.ClassDef, _Function]]:
    for node in owner.body:
        if isinstance(node, _Function):
            yield owner, node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node)


def _names_what_is_gone(node: ast.AST, proof: Proof, gone: set[str]) -> bool:
    qualified = {(module.rpartition(".")[2], name) for module, name in proof.relocated}
    match node:
        case ast.Name(name) | ast.arg(name) | ast.Attribute(ast.Name("self"), name) if name in gone:
            return True
        case ast.Attribute(_, name) if name in proof.lost_members:
            return True
        case ast.Attribute(ast.Name(module) | ast.Attribute(_, module), name):
            return (module, name) in qualified
        case ast.Call(_, [ast.Name(module) | ast.Attribute(_, module), ast.Constant(str(name)), *_]):
            return (module, name) in qualified or name in proof.lost_members  # as for `mock.patch.object`
        case ast.Constant(str(text)):
            return tuple(text.split(".")[-2:]) in qualified
    return False

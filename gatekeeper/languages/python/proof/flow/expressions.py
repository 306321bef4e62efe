"""Lower expressions to steps."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Sequence

from gatekeeper.languages.python.proof.flow import closures, inlining, variables
from gatekeeper.languages.python.proof.flow.graph import Constant, Held, LoweringContext, Operand, Step
from gatekeeper.languages.python.proof.module import Comprehension, last_name, literal

_PEEKS = frozenset({"locals", "eval", "exec", "breakpoint"})
_STACK_READERS = frozenset(
    {"extract_stack", "format_stack", "print_stack", "walk_stack", "extract_tb", "walk_tb", "tb_frame"}
    | {"tb_next", "eval", "set_trace", "locals"}
)
_NEGATED: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.IsNot: ast.Is, ast.NotIn: ast.In}


def value(node: ast.expr, at: LoweringContext) -> Operand:
    """Add the steps that evaluate `node`, and give what then holds its value."""
    if constant := literal(node):
        return Constant.of(constant.value)
    _note_peek(node, at)
    if call := inlining.helper_call(node, at):
        result = at.graph.temporary()
        inlining.inline(call, at, lambda returned, there: at.graph.copy(result, value(returned, there)))
        return result
    match node:
        case Held():
            return node.operand
        case ast.Name(name):
            return variables.load(name, at)
        case ast.Call(ast.Name("super"), [ast.Name(), ast.Name()] as named, []) if not at.scope.resolve(
            "super"
        ):
            return operation(ast.Call(Held(at.act("super, told its class")), named, []), at)
        case ast.NamedExpr(target, inner):
            held = value(inner, at)
            variables.store(target.id, held, at)
            return held
        case ast.BoolOp() | ast.IfExp() | ast.Compare(ops=[_, _, *_]):
            return _choice(node, at)
        case ast.Dict(keys, values):
            parts: list[ast.AST] = []
            for key, item in zip(keys, values, strict=True):
                parts += [key, item] if key else [ast.keyword(None, item)]
            return at.act(("dict", *(key is None for key in keys)), *(_part(part, at) for part in parts))
        case ast.Lambda():
            return closures.function(node, at)
    if isinstance(node, Comprehension):
        return closures.comprehension(node, at)
    return operation(node, at)


def operation(node: ast.AST, at: LoweringContext) -> Operand:
    """Evaluate the children of `node` from left to right, then do what it says."""
    label: list[Hashable] = [type(node).__name__]
    inputs: list[Operand] = []
    for _, content in ast.iter_fields(node):
        children = content if isinstance(content, list) else [content]
        for child in children:
            if isinstance(child, ast.expr | ast.keyword):
                inputs.append(_part(child, at))
                label.append(("operand", type(child) is ast.Starred, getattr(child, "arg", "")))
            else:
                label.append(ast.dump(child) if isinstance(child, ast.AST) else child)
        label.append("end of field")
    if isinstance(node, ast.Call) and _counts_frames(node):
        label.append(len(at.inlining))
    result = at.act(tuple(label), *inputs)
    at.graph.end.suspends = isinstance(node, ast.Await | ast.Yield | ast.YieldFrom)
    return result


def branch(node: ast.expr, yes: Step, no: Step, at: LoweringContext) -> None:
    """Go to `yes` if `node` is true, else to `no`."""
    if call := inlining.helper_call(node, at):
        inlining.inline(call, at, lambda returned, there: branch(returned, yes, no, there))
        return
    match node:
        case ast.UnaryOp(ast.Not(), inner):
            branch(inner, no, yes, at)
        case ast.Compare(left, [operator], right) if type(operator) in _NEGATED:
            branch(ast.Compare(left, [_NEGATED[type(operator)]()], right), no, yes, at)
        case ast.BoolOp(connective, [*leading, last]):
            for part in leading:
                rest = Step()
                if isinstance(connective, ast.And):
                    branch(part, rest, no, at)
                else:
                    branch(part, yes, rest, at)
                at.graph.add(rest)
            branch(last, yes, no, at)
        case _:
            at.test(value(node, at), yes, no)


def values(node: ast.expr, count: int, at: LoweringContext) -> Sequence[Operand]:
    """Evaluate `node` and unpack it. A tuple that is made only to be unpacked leaves no step."""
    if is_tuple_of(node, count):
        assert isinstance(node, ast.Tuple)
        return [value(part, at) for part in node.elts]
    results = [at.graph.temporary() for _ in range(count)]
    if call := inlining.helper_call(node, at):

        def deliver(returned: ast.expr, there: LoweringContext) -> None:
            for result, part in zip(results, values(returned, count, there), strict=True):
                at.graph.copy(result, part)

        inlining.inline(call, at, deliver, unpacked=count)
    else:
        at.act(("unpack", count), value(node, at))
        at.graph.end.outputs = results
    return results


def is_tuple_of(node: ast.expr, count: int | None) -> bool:
    return (
        isinstance(node, ast.Tuple)
        and len(node.elts) == count
        and not any(isinstance(part, ast.Starred) for part in node.elts)
    )


def assign(target: ast.expr, source: ast.expr, at: LoweringContext) -> None:
    """Evaluate `source`, then store it in `target`."""
    match target:
        case ast.Name(name):
            variables.store(name, value(source, at), at)
        case ast.Tuple(targets) | ast.List(targets):
            stars = tuple(isinstance(part, ast.Starred) for part in targets)
            if any(stars):
                at.act(("unpack", stars), value(source, at))
                at.graph.end.outputs = [at.graph.temporary() for _ in targets]
            parts = at.graph.end.outputs if any(stars) else values(source, len(targets), at)
            for part, held in zip(targets, parts, strict=True):
                assign(part.value if isinstance(part, ast.Starred) else part, Held(held), at)
        case _:
            held = value(source, at)
            label, inputs = location(target, at)
            at.act(("set", label), held, *inputs)


def location(target: ast.expr, at: LoweringContext) -> tuple[str | None, list[Operand]]:
    """Evaluate the object, and the index if there is one, of an attribute or an item."""
    if isinstance(target, ast.Attribute):
        return target.attr, [value(target.value, at)]
    assert isinstance(target, ast.Subscript)
    return None, [value(target.value, at), value(target.slice, at)]


def _part(node: ast.AST, at: LoweringContext) -> Operand:
    """`**mapping` is read where it stands, as `*items` is, before the arguments to its right."""
    if isinstance(node, ast.keyword):
        return value(node.value, at) if node.arg else at.act("**", value(node.value, at))
    assert isinstance(node, ast.expr)
    return value(node, at)


def _choice(node: ast.BoolOp | ast.IfExp | ast.Compare, at: LoweringContext) -> Operand:
    """An expression that may leave some of its parts unevaluated."""
    graph = at.graph
    result = at.graph.temporary()
    done = Step()
    if isinstance(node, ast.IfExp):
        yes = Step()
        no = Step()
        branch(node.test, yes, no, at)
        for start, arm in ((yes, node.body), (no, node.orelse)):
            graph.add(start)
            graph.copy(result, value(arm, at))
            graph.jump(done)
    elif isinstance(node, ast.BoolOp):
        for part in node.values[:-1]:
            rest = Step()
            graph.copy(result, value(part, at))
            if isinstance(node.op, ast.And):
                at.test(result, rest, done)
            else:
                at.test(result, done, rest)
            graph.add(rest)
        graph.copy(result, value(node.values[-1], at))
    else:
        left = value(node.left, at)
        for index, (operator, part) in enumerate(zip(node.ops, node.comparators, strict=True)):
            if index:
                rest = Step()
                at.test(result, rest, done)
                graph.add(rest)
            right = value(part, at)
            graph.copy(result, operation(ast.Compare(Held(left), [operator], [Held(right)]), at))
            left = right
    graph.add(done)
    return result


def _counts_frames(call: ast.Call) -> bool:
    """Whether the call reports on its caller's caller, which is another one from inside a helper."""
    if any(keyword.arg in ("stacklevel", "stack_info") for keyword in call.keywords):
        return True
    unseen = any(isinstance(part, ast.Starred) for part in call.args) or any(not k.arg for k in call.keywords)
    return last_name(call) == "warn" and (len(call.args) > 2 or unseen)


def _note_peek(node: ast.expr, at: LoweringContext) -> None:
    match node:
        case ast.Name(name) if name in _PEEKS:
            at.graph.peeks = name
        case ast.Name() | ast.Attribute() if (name := last_name(node)) in _STACK_READERS:
            at.graph.peeks = name
        case ast.Name() | ast.Attribute() if (
            name := last_name(node)
        ) in at.graph.version.source.frame_readers:
            at.graph.peeks = name
        case ast.Call(ast.Name("vars" | "dir" as name), [] | [ast.Starred()]):
            at.graph.peeks = name
        case ast.Call(ast.Attribute(attr="query"), [first, *_]) if not isinstance(first, ast.Name):
            texts = (str(part.value) for part in ast.walk(first) if isinstance(part, ast.Constant))
            if any("@" in text for text in texts):  # pandas reads @name from the caller's frame
                at.graph.peeks = "query"

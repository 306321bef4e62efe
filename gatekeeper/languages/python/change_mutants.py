"""Which mutants of a changed statement must be killed.

They don't ask whether the code is right, which old against new does. They ask whether a difference there could
have been seen. So a statement needs only one kill, to show that its effect reaches the output. A literal or a
keyword that only one version has needs a kill of its own.
"""

import ast
import re
from collections.abc import Callable, Hashable, Iterator, Sequence

from gatekeeper.core.change import Side
from gatekeeper.languages.python.astdiff.shared_expressions import SharedExpressions, quote
from gatekeeper.languages.python.astdiff.statements import Statement, called_name
from gatekeeper.languages.python.mutators import Mutation, mutations_in
from gatekeeper.languages.python.operations import is_known

_MOST_A_STATEMENT = 6  # if none of these is killed, further ones seldom are
# Keywords that change what a call does only on rare input, so that the usual input can't tell that one is gone.
_RARE_KEYWORDS = frozenset({"newline", "errors", "maxsplit", "flags", "keepends", "follow_symlinks"})
_ROUNDINGS = frozenset("round ceil floor trunc quantize to_integral to_integral_value".split())
_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[sdr]|\{\w*(?:![rs])?\}")  # those with no format of their own
_TAKE_THEIR_OWN_NAME = frozenset({"namedtuple", "NamedTuple", "TypeVar", "NewType", "Enum", "getLogger"})


def mutants_to_kill(
    statement: Statement,
    shared: SharedExpressions,
    side: Sequence[Statement],
    other_side: Sequence[Statement],
) -> Iterator[tuple[Mutation, Hashable, str]]:
    """Each with its group, and what to say if the whole group survives.

    `side` are all the statements of its own version, and `other_side` the changed ones of the other.
    """
    for call in (
        node for node in statement.nodes if isinstance(node, ast.Call) and called_name(node) == "suppress"
    ):
        message = f"no input raised what {quote(call)} on {statement.place} suppresses"
        yield Mutation.replacing(statement, call, ast.Call(call.func, [], []), message), id(call), message
    if _may_do_nothing(statement, side) or _only_names_a_shared_call(statement, shared):
        return
    place = statement.place
    message = f"no output depends on {quote(statement.head)} on {place}"
    for mutation in _of_its_effect(statement, message):
        yield mutation, id(statement), message
    theirs = [node for each in other_side for node in each.nodes]
    idle = _idle_literals(statement)
    for mutation in mutations_in(statement, shared):
        node = mutation.node
        if isinstance(node, ast.Constant) and node not in idle and not _is_piece_of(node, theirs):
            message = f"no output depends on the value {quote(node)} on {place}"
            yield mutation, id(node), message
            if isinstance(node.value, str):  # a set of characters, or a pattern, may not mind a longer one
                yield Mutation.replacing(statement, node, ast.Constant("X"), message), id(node), message
    for node in _compared_constants(statement) if statement.side is Side.OLD else ():
        if not any(isinstance(each, ast.Name) and each.id == node.id for each in theirs):
            message = (
                f"no output depends on the test for {quote(node)} on {place}, which only that version has"
            )
            yield Mutation(statement, node, None, message), id(node), message
    their_keywords = {node.arg for node in theirs if isinstance(node, ast.keyword)}
    for call in (node for node in statement.nodes if isinstance(node, ast.Call)):
        if called_name(call) not in map(called_name, theirs):
            for at, stand_in in enumerate(_stand_ins(statement, call)):
                message = f"no input needed {quote(call)} on {place}, which only this version has"
                yield Mutation.replacing(statement, call, stand_in, message), (id(call), at), message
        for keyword in call.keywords:
            if keyword.arg in _RARE_KEYWORDS - their_keywords:
                message = f"no input needed {quote(keyword)} on {place}, which only this version has"
                rest = ast.Call(call.func, call.args, [each for each in call.keywords if each is not keyword])
                yield Mutation.replacing(statement, call, rest, message), id(keyword), message


def _of_its_effect(statement: Statement, message: str) -> Iterator[Mutation]:
    mutations = mutations_in(statement, SharedExpressions(()))
    if isinstance(statement.head, ast.Assign) and any(each.is_perturbation for each in mutations):
        # Leaving a variable unset ends in a crash, which says nothing of whether its value matters.
        mutations = [each for each in mutations if each.node is not statement.node]
    yield from mutations[:_MOST_A_STATEMENT]
    if isinstance(statement.node, ast.Return) and statement.node.value:
        # A short cut can be left out unnoticed, and an empty value can't be put slightly off.
        yield Mutation.replacing(statement, statement.node.value, ast.Constant(None), message)


def case_mutants(statement: Statement) -> Iterator[tuple[Mutation, Hashable, str]]:
    """Under `if name.lower() == ...`, a rewrite may take the constant for `name`. So the case must have mattered."""
    for home, block in statement.homes():
        for node in home.nodes if isinstance(home.node, ast.If) and block == "body" else ():
            match node:
                case ast.Call(ast.Attribute(ast.Name(name) as text, "lower" | "upper" | "casefold")):
                    if any(isinstance(each, ast.Name) and each.id == name for each in statement.nodes):
                        message = f"no input needed {quote(node)} on {home.place} to change the case"
                        yield Mutation.replacing(home, node, text, message), id(node), message


def _stand_ins(statement: Statement, call: ast.Call) -> list[ast.expr]:
    """What could stand for a call that may change only rare values, so that to lose it would go unseen.

    Rounding is like that. So may be any operation of the old version that we know nothing of.
    """
    name = called_name(call)
    is_used = not (isinstance(statement.head, ast.Expr) and statement.head.value is call)
    is_unknown = name and statement.side is Side.OLD and not is_known(name)
    if not (is_unknown or name in _ROUNDINGS) or not is_used:
        return []
    operands = [each for each in call.args[:1] if not isinstance(each, ast.Starred)]
    if name in ("round", "ceil") and len(call.args) == 1:
        # A float in place of a whole number often ends in a crash, which says nothing of the rounding.
        return [ast.Call(ast.Name("int", ast.Load()), [*call.args], [])]
    return [*operands, call.func.value] if isinstance(call.func, ast.Attribute) else operands


def _compared_constants(statement: Statement) -> Iterator[ast.Name]:
    """As in `name == LOG`. Such a guard may be lost, and most inputs would pass it anyway."""
    for node in statement.nodes:
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq):
            for operand in (node.left, *node.comparators):
                if isinstance(operand, ast.Name) and operand.id.isupper():
                    yield operand


def _may_do_nothing(statement: Statement, side: Sequence[Statement]) -> bool:
    """Whether leaving it out is often equivalent. A jump shows in the statements that run after it."""
    match statement.head:
        case (
            ast.Import()
            | ast.ImportFrom()
            | ast.Continue()
            | ast.Break()
            | ast.Return(None | ast.Constant(None))
        ):
            return True
        case ast.Expr(ast.Call(ast.Attribute(attr="close" | "flush"))) | ast.Assign(value=ast.Constant(None)):
            return True
        case ast.Expr(ast.Constant()):
            return True
        case ast.For():  # what its body does shows whether it matters
            return True
        case ast.FunctionDef() | ast.ClassDef() | ast.AnnAssign(value=None) | ast.With():
            return not any(
                isinstance(node, ast.keyword) and node.arg in _RARE_KEYWORDS for node in statement.nodes
            )
        case ast.Assign([ast.Name(name)]) if statement.function:
            name = statement.names.get(name, name)
            return not any(name in each.variables(ast.Load) for each in side if each.path == statement.path)
    return False


def _only_names_a_shared_call(statement: Statement, shared: SharedExpressions) -> bool:
    """The new version makes the same call, in a statement that needs a kill of its own."""
    match statement.head:
        case ast.Assign([ast.Name()], ast.Call() as call) if (
            statement.side is Side.OLD and statement.function
        ):
            return shared.whole(statement, call)
    return False


def only_sets(node: ast.AST, is_private_to_version: Callable[[str], bool]) -> bool:
    """Whether it does nothing but set attributes that the other version lacks.

    Whatever reads those has changed too, and has goals of its own.
    """
    match node:
        case ast.Assign([ast.Attribute(_, name)], value):
            return is_private_to_version(name) and not any(
                isinstance(each, ast.Call) for each in ast.walk(value)
            )
        case ast.If(body=body, orelse=[]):
            return all(only_sets(inner, is_private_to_version) for inner in body)
    return False


def _idle_literals(statement: Statement) -> set[ast.AST]:
    """Those that only name the thing that they make; and 0, 1, True and False, which most idioms hold."""
    calls = [node for node in statement.nodes if isinstance(node, ast.Call)]
    small = {node for node in statement.nodes if isinstance(node, ast.Constant) and node.value in (0, 1)}
    return small | {call.args[0] for call in calls if call.args and called_name(call) in _TAKE_THEIR_OWN_NAME}


def _is_piece_of(literal: ast.Constant, theirs: Sequence[ast.AST]) -> bool:
    """Text may be cut into other pieces, as from a template to an f-string."""
    if not isinstance(literal.value, str) or len(literal.value) < 2:
        return False
    texts = [node.value for node in theirs if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    texts += [node.attr for node in theirs if isinstance(node, ast.Attribute)]  # as for `getattr`
    pieces = _PLACEHOLDER.split(literal.value)
    return all(any(piece in text for text in texts) for piece in pieces if piece)

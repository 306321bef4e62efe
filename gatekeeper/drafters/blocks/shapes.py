"""A name from what a block's code does, where its shape leaves no doubt."""

import ast
from collections.abc import Container, Sequence

from gatekeeper.drafters.blocks.candidates import Candidate
from gatekeeper.drafters.blocks.effects import called_name, place_of
from gatekeeper.drafters.blocks.vocabulary import VAGUE, VERBS, is_telling
from gatekeeper.languages.python.functions import decisions, walk
from gatekeeper.patch.step import words_of

# Alone, these say too little for a name of ours.
_PLAIN = frozenset("file key line name node path row text token word".split())
_READS = frozenset(("read", "readline", "readlines", "read_text", "read_bytes"))
_SPLITS = frozenset(("split", "rsplit", "partition", "rpartition", "group", "groups"))
_QUESTIONS = frozenset(("is", "has", "should", "needs", "can"))
_MAPPINGS = frozenset(("dict", "defaultdict", "OrderedDict", "Counter"))
# A name that we make up says less than the author's would, so it must hide more, behind fewer parameters.
_SHORTEST_UNTITLED = 7
_MOST_INPUTS_UNTITLED = 3


def name_by_shape(block: Candidate, vocabulary: Container[str]) -> list[str] | None:
    if block.length < _SHORTEST_UNTITLED or len(block.inputs) > _MOST_INPUTS_UNTITLED:
        return None
    return _from_value(block, vocabulary) or _from_checks(block) or _from_printing(block)


def is_unfinished(block: Candidate) -> bool:
    """Whether later statements go on filling what it fills, in the same way."""
    inside: set[tuple[str, str]] = set()
    later: set[tuple[str, str]] = set()
    nodes = [node for node in walk(block.function.body) if isinstance(node, ast.stmt | ast.expr)]
    # What follows a fresh start, as in a second `labels = []`, is of another object.
    starts = [node.lineno for node in nodes if any(_assigns(node, name) for name in block.outputs)]
    end = min((line for line in starts if line > block.last), default=block.function.last)
    for node in nodes:
        match node:
            case ast.Call(ast.Attribute(owner, how)):
                filling = place_of(owner), how
            case ast.Subscript(owner, ctx=ast.Store()) | ast.AugAssign(owner):
                filling = place_of(owner), ""
            case _:
                continue
        if block.first <= node.lineno <= end and filling[0] in block.outputs:
            (inside if node.lineno <= block.last else later).add(filling)
    return bool(inside & later)


def _from_value(block: Candidate, vocabulary: Container[str]) -> list[str] | None:
    if not block.makes_one_value or (name := block.outputs[0]) in block.inputs:
        return None
    nodes = list(walk(block.statements))
    called = {called_name(node) for node in nodes if isinstance(node, ast.Call)}
    if called & {"add_argument", "add_option"}:
        if not called & {"ArgumentParser", "OptionParser"}:
            return None
        return ["parse", "arguments"] if "parse_args" in called else ["build", "parser"]
    if block.heading and not block.is_titled:  # it is of the first part alone
        return None
    words = words_of(name)
    if any(word.removesuffix("s") not in vocabulary for word in words):
        return None
    if len(words) > 1 and words[0] in _QUESTIONS:
        return words
    verb = _verb_for_value(name, block.statements, nodes, called)
    if (name.removesuffix("s") in _PLAIN and verb != "read") or name.endswith("ed"):  # such as `decoded`
        return None
    return [verb, *words] if verb and is_telling(words) and words[0] not in VERBS | VAGUE else None


def _verb_for_value(
    name: str, statements: Sequence[ast.stmt], nodes: Sequence[ast.AST], called: set[str]
) -> str | None:
    assigned = [node for node in nodes if _assigns(node, name)]
    values = [getattr(node, "value", None) for node in assigned]
    loops = [node for node in nodes if isinstance(node, ast.For | ast.While)]
    if not values or any(
        isinstance(value, ast.Constant) and isinstance(value.value, bool) for value in values
    ):
        return None  # a flag would need a question for its name
    made = {called_name(value) for value in values if isinstance(value, ast.Call)}
    if called & _READS and not any(each[:1].isupper() for each in made):
        return "read"
    if not decisions(statements) and len(statements) < 4:
        return None  # one long literal or call reads well where it is
    match values:
        case [ast.List() | ast.Set() | ast.Call(ast.Name("list" | "set"))] if loops:
            return "collect"
        case [ast.List() | ast.Dict() | ast.Constant(str()) | ast.JoinedStr()]:
            return "build"
        case [ast.Call() as call] if assigned[0] is statements[0]:
            if called_name(call) in _MAPPINGS or words_of(called_name(call)) == words_of(name):
                return "build"
        case [ast.Constant(None), *_] if any(isinstance(node, ast.Break) for node in nodes):
            return "find"
    branches = _branches_that_assign(statements[-1:], name) if len(statements) <= 2 and not loops else 0
    if branches > 2 or (branches == 2 and len(words_of(name)) > 1):
        return "choose"
    return "parse" if made & _SPLITS else None


def _branches_that_assign(suite: Sequence[ast.stmt], name: str) -> int:
    """Of a chain of `if`, `elif` and `else`."""
    match suite:
        case [ast.If(_, body, orelse)]:
            return any(_assigns(node, name) for node in body) + _branches_that_assign(orelse, name)
    return any(_assigns(node, name) for node in suite)


def _assigns(node: ast.AST, name: str) -> bool:
    match node:
        case ast.Assign([ast.Name(target)]) | ast.AnnAssign(ast.Name(target)):
            return target == name
    return False


def _from_checks(block: Candidate) -> list[str] | None:
    """For a block whose every branch is there to reject one value. It may fetch the value, and put it back."""
    effects = block.effects
    raises = [node for node in walk(block.statements) if isinstance(node, ast.Raise)]
    if block.outputs or effects.prints or effects.calls or len(raises) < 2 or len(block.inputs) != 1:
        return None
    subject = block.inputs[0]
    guards = list(block.statements)
    match guards[0]:
        case ast.Assign([ast.Name(fetched)], value) if place_of(value) == subject:
            subject = fetched
            del guards[0]
    match guards[-1:]:
        case [ast.Assign([ast.Subscript()], ast.Name(stored))] if stored == subject:
            del guards[-1]
        case _ if effects.alters:
            return None
    for guard in guards:
        nodes = list(ast.walk(guard))
        if not any(node in raises for node in nodes) or not any(
            getattr(node, "id", "") == subject for node in nodes
        ):
            return None
    return ["validate", *words_of(subject)] if subject == "args" or is_telling(words_of(subject)) else None


def _from_printing(block: Candidate) -> list[str] | None:
    """For a block that only prints what is in one collection."""
    effects = block.effects
    if block.outputs or effects.alters or effects.calls or effects.prints != {"print"}:
        return None
    match [node.iter for node in block.statements if isinstance(node, ast.For)]:
        case [ast.Name(name) | ast.Call(ast.Name(), [ast.Name(name)])] if name in block.inputs:
            return ["print", *words_of(name)] if is_telling(words_of(name)) else None
    return None

"""A name for a block, with no model: from its comment, what it hands back, or what it does."""

import ast
import keyword
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from gatekeeper.drafters.candidates import Candidate
from gatekeeper.languages.python.functions import walk
from gatekeeper.patch.step import is_meaningful, words_of

VERBS = frozenset(
    "add adjust align append apply build calculate check choose clean collect compute convert copy count "
    "create decode detect determine drop emit encode ensure escape expand fill filter find fix format "
    "generate get group handle insert join keep load look make mark merge move normalise normalize open "
    "pad parse pick prepare print process read remove render replace report resolve save scan select set "
    "show skip sort split strip sum take total trim update validate walk wrap write".split()
)
_FILLERS = frozenset("a all an any each every it its our some the their them these this up".split())
_LINKS = frozenset(
    "and as at because but by for from if in into is of on or so that to when which with".split()
)
_GROWERS = ("append", "extend", "add", "insert", "update", "setdefault")


def is_free(name: str, source: str) -> bool:
    """No word of the file, so that it can shadow nothing."""
    valid = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
    return valid and not re.search(rf"\b{name}\b", source)


def name_for(candidate: Candidate, lines: Sequence[str]) -> str | None:
    """It starts with an underscore, so that the module's public names stay the same."""
    source = "\n".join(lines)
    for verb, noun in _ideas(candidate, lines):
        words = [word for word in words_of(noun) if word != verb][:4]
        name = "_" + "_".join([verb, *words])
        if len("".join(words)) > 2 and is_meaningful("_".join(words)) and is_free(name, source):
            return name
    return None


def _ideas(candidate: Candidate, lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    block = candidate.statements
    nodes = list(walk(candidate.statements))
    calls = [node.func for node in nodes if isinstance(node, ast.Call)]
    grown = [_noun(call.value) for call in calls if isinstance(call, ast.Attribute) and call.attr in _GROWERS]
    comments = list(takewhile(lambda line: line.lstrip().startswith("#"), lines[candidate.first - 2 :: -1]))
    if comments and not any(lines[node.lineno - 2].lstrip().startswith("#") for node in block[1:]):
        yield from _from_comment(comments[-1])
    if outputs := [name for name in candidate.outputs if len(name) > 2]:
        verb = "collect" if outputs[0] in grown else "compute"
        yield verb, "_and_".join(outputs) if len(words_of("_".join(outputs))) == 2 else outputs[0]
    parent = candidate.parent
    if isinstance(parent, ast.If) and list(block) == parent.body:
        yield "handle", _case(parent.test)
    if isinstance(parent, ast.ExceptHandler) and parent.type:
        yield "handle", _noun(parent.type)
    if candidate.outputs:
        return
    loops = [_noun(node.iter) for node in block if isinstance(node, ast.For)]
    item = [_noun(parent.target)] if isinstance(parent, ast.For) else []
    tested = [_noun(node.test) for node in block if isinstance(node, ast.If)]
    stored = [
        _noun(n)
        for n in nodes
        if isinstance(n, ast.Attribute | ast.Subscript) and isinstance(n.ctx, ast.Store)
    ]
    called = Counter(_noun(call) for call in calls)
    if all(isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise) for node in block):
        yield "check", tested[0]
    for name, times in called.most_common(1):
        if times > 2 and len(words := words_of(name)) > 1 and words[0] in VERBS:
            yield words[0], name.removesuffix("s") + "s"
    if (
        2 * (called["print"] + called["write"])
        >= sum(isinstance(n, ast.Expr | ast.Assign) for n in nodes)
        > 0
    ):
        yield from (("print" if called["print"] else "write", noun) for noun in item + loops + tested)
    yield from (("extend", noun) for noun, _ in Counter(grown).most_common(1))
    yield from (("update", noun) for noun, _ in Counter(stored).most_common(1))
    yield from (("process", noun) for noun in item + loops)
    if isinstance(last := block[-1], ast.Return) and last.value:
        yield "build", _noun(last.value)
    if len(tested) == 1:
        yield "handle", tested[0]


def _from_comment(comment: str) -> Iterator[tuple[str, str]]:
    clause = re.split(r"[.,:;(]", comment)[0].lower()
    words = [word for word in re.findall(r"[a-z]+", clause) if word not in _FILLERS]
    words = list(takewhile(lambda word: word not in _LINKS, words))
    if 1 < len(words) <= 4 and words[0] in VERBS:
        yield words[0], "_".join(words[1:])


def _case(test: ast.expr) -> str:
    """What a branch is for: the word or the class that its test looks for."""
    if isinstance(test, ast.BoolOp):
        return _case(test.values[0])
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq | ast.Is):
        return _noun(test.comparators[0])
    if isinstance(test, ast.Call) and _noun(test.func) == "isinstance":
        return _noun(test.args[-1])
    return _noun(test) if isinstance(test, ast.Name | ast.Attribute) else ""


def _noun(node: ast.expr) -> str:
    """The word that an expression is most about."""
    match node:
        case ast.Name(word) | ast.Attribute(_, word) | ast.Constant(str(word)):
            return "" if word in ("self", "cls") else word
        case ast.Call(ast.Attribute(inner, "items" | "values" | "keys" | "get" | "startswith" | "endswith")):
            return _noun(inner)
        case ast.Call(_, [inner, *_]) | ast.Subscript(inner) | ast.UnaryOp(_, inner) | ast.Compare(inner):
            return _noun(inner)
        case ast.BoolOp(_, [inner, *_]) | ast.Tuple([*_, inner]):
            return _noun(inner)
    return ""

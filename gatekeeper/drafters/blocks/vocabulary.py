"""The words that a new function's name may be made of."""

import ast
from collections.abc import Sequence

from gatekeeper.patch.step import is_meaningful, words_of

# Those that give a value, and may change nothing else.
_GIVING = frozenset(
    "assemble build calculate choose collect combine construct count create decode derive detect "
    "determine encode estimate extract fetch filter find format gather generate get group guess join load "
    "locate make measure merge open parse pick read render resolve select split".split()
)
# Those that change a value, in place or by giving a new one.
CHANGING = frozenset(
    "add adjust align append apply clean clear collapse convert copy drop escape expand fill fix insert "
    "normalise normalize pad prune remove replace restore rewrite scale sort strip substitute trim "
    "truncate unescape update wrap".split()
)
# Those that act, and give nothing.
ACTING = frozenset(
    "check close configure delete display draw dump emit ensure initialise initialize install log mark "
    "output print record register report reset save send set setup show store validate verify warn write".split()
)
VERBS = _GIVING | CHANGING | ACTING
LINKS = frozenset("as at based by for from in into of on to using with".split())
VAGUE = frozenset(
    "answer arg args buf candidate cur current data dict dictionary element entry final first found info "
    "item items kwargs last list lst missing next obj object option other out output params parts pieces "
    "prev previous res rest result results ret retval rv set str string val vals value values".split()
)


def is_telling(words: Sequence[str]) -> bool:
    is_spelt_out = all(len(word) > 2 or word in LINKS for word in words) and len("".join(words)) > 3
    return is_spelt_out and is_meaningful("_".join(word for word in words if word not in VAGUE))


def vocabulary_of(lines: Sequence[str], tree: ast.Module) -> set[str]:
    """The words of a file's prose and interfaces. One that only variables have may be a private abbreviation."""
    texts = [line.partition("#")[2] for line in lines]
    for node in ast.walk(tree):
        texts += [
            each for field in ("value", "attr", "name", "arg") if type(each := getattr(node, field, 0)) is str
        ]
    return {word.removesuffix("s") for word in words_of(" ".join(texts))}

"""For a model that can't write an edit: it chooses a block and a name, and the edit is made for it."""

import ast
import builtins
import json
import re
import textwrap
from collections.abc import Sequence

from gatekeeper.bundle.task import Task
from gatekeeper.core.reasons import Reason
from gatekeeper.drafters.blocks.candidates import Candidate
from gatekeeper.drafters.blocks.naming import is_free
from gatekeeper.drafters.blocks.vocabulary import VERBS
from gatekeeper.drafters.builtin import LOOK_AHEAD, Blocks, is_shown
from gatekeeper.languages.python.functions import walk
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.patch.refusal import Refusal
from gatekeeper.patch.source import Source, joined
from gatekeeper.patch.step import is_meaningful, words_of

CHOICES = 3  # keeps the prompt short enough for a small model
_OBJECT = re.compile(r"\{[^{}]*\}")


def offer(task: Task, blocks: Blocks, baseline: Baseline, reached: frozenset[int] | None) -> list[Candidate]:
    """A few blocks that the scenarios reach, those that the static proof can show first."""
    shown: list[Candidate] = []
    others: list[Candidate] = []
    for candidate in blocks.left(task):
        is_reached = candidate.first in (reached or ())
        if not is_reached or any(map(candidate.overlaps, shown + others)):
            continue
        if change := blocks.extracted(task, candidate, "_gatekeeper_trial"):
            (shown if is_shown(change, baseline) else others).append(candidate)
        if len(shown) == CHOICES or len(shown + others) == LOOK_AHEAD:
            break
    return (shown + others)[:CHOICES]


def text_of(task: Task, candidate: Candidate) -> str:
    return textwrap.dedent(joined(Source.read(task.source).lines[candidate.first - 1 : candidate.last]))


def schema(offered: Sequence[Candidate]) -> dict[str, object]:
    """Left to itself, a very small model names everything block_one. So it picks from the blocks' words."""
    verbs = "|".join(sorted(VERBS))
    nouns = "|".join(sorted(set().union(*map(_words, offered))) or ["[a-z]+"])
    return {
        "type": "object",
        "properties": {
            "block": {"type": "integer", "enum": list(range(1, len(offered) + 1))},
            "name": {"type": "string", "pattern": f"^({verbs})(_({nouns})){{1,2}}$"},
        },
        "required": ["block", "name"],
        "additionalProperties": False,
    }


def _words(candidate: Candidate) -> set[str]:
    """What the block is about: the words in its variables and attributes."""
    nodes = list(walk(candidate.statements))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    names = [getattr(node, "id", None) or getattr(node, "attr", "") for node in nodes if node not in called]
    words = {word for name in names if not hasattr(builtins, name) for word in words_of(name)}
    return {
        word for word in words - {"self", "cls"} if len(word) > 2 and word.isascii() and is_meaningful(word)
    }


def read_plan(reply: str, task: Task, offered: Sequence[Candidate]) -> tuple[Candidate, str] | Refusal:
    """The last object counts, since reasoning may come before it."""
    try:
        plan = json.loads(_OBJECT.findall(reply)[-1])
        number = int(plan["block"])
        name = plan["name"]
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        return Refusal(Reason.BAD_PLAN, 'the reply is not a JSON object with "block" and "name"')
    if not 1 <= number <= len(offered):
        return Refusal(Reason.BAD_PLAN, f"the block's number is not from 1 to {len(offered)}")
    if not isinstance(name, str) or not re.fullmatch(r"_?[a-z][a-z0-9_]{1,60}", name):
        return Refusal(Reason.BAD_PLAN, "the name is not in snake_case")
    words = words_of(name)
    own = _words(offered[number - 1])
    foreign = set().union(*map(_words, offered)) - own - VERBS
    if len(set(words)) < len(words) or (own and own.isdisjoint(words)) or foreign.intersection(words):
        return Refusal(Reason.BAD_PLAN, "the name does not fit the block that was chosen")
    private = "_" + name.removeprefix("_")
    text = Source.read(task.source).text
    if not is_free(private, text) or re.search(rf"\b(def|class) {private[1:]}\b", text):
        return Refusal(Reason.BAD_PLAN, "that name is already in use; another is needed")
    return offered[number - 1], private

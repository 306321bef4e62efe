"""The first scripts: those of the tests and the doctests, and calls made up for what they never call."""

from collections.abc import Collection, Iterator, Sequence

from gatekeeper.fuzzing.calls.arguments import Arguments
from gatekeeper.fuzzing.calls.edits import Edits
from gatekeeper.fuzzing.calls.script import Reader, Script, Step, without_unbound

_TRIES_A_CALLABLE = 3  # each with other arguments, since some will not fit
_MOST_MADE_UP = 600


def read_scripts(
    reader: Reader, captured: Sequence[Sequence[tuple[str, str, bool, str]]]
) -> Iterator[Script]:
    known: dict[tuple[str, frozenset[str]], Step] = {}  # many scripts start alike
    for statements in captured:
        steps: list[Step] = []
        try:
            for code, key, is_private, gives in statements:
                variables = frozenset(step.target for step in steps if step.target in code)
                if (code, variables) not in known:
                    known[code, variables] = reader.step(code, variables, key, is_private, gives)
                steps.append(known[code, variables])
        except (ValueError, RecursionError):
            continue
        if script := without_unbound(steps):
            yield script


def made_up_scripts(
    arguments: Arguments, edits: Edits, reader: Reader, changed: Collection[str]
) -> list[Script]:
    """For each public name and member, those of the `changed` modules first."""
    entries = {key: entry for key, entry in arguments.api.entries.items() if entry.is_public}
    keys = sorted(entries, key=lambda key: (entries[key].module or key.rpartition(".")[0]) not in changed)
    scripts: list[Script] = []
    for key in keys:
        entry = entries[key]
        if entry.kind == "value" and key.rpartition(".")[0] not in changed:
            continue
        for _ in range(1 if entry.kind == "value" else _TRIES_A_CALLABLE):
            if script := edits.call(reader.expression(key), key, entry):
                scripts.append(script)
                if not arguments.instances(key):
                    arguments.learn(script)
        for name, member in entry.members.items():
            for instance in arguments.instances(key)[:_TRIES_A_CALLABLE] if member.module in changed else ():
                needs = instance.needs
                if needs and (script := edits.member_call(needs, len(needs), needs[-1], name)):
                    scripts.append(script)
        if len(scripts) > _MOST_MADE_UP:
            break
    return scripts

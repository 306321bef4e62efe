"""Edits of a script that keep each argument within the types that are known for its parameter."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from random import Random
from typing import NamedTuple

from gatekeeper.fuzzing.calls.api import Entry
from gatekeeper.fuzzing.calls.arguments import Argument, Arguments
from gatekeeper.fuzzing.calls.script import Node, Script, Step, literal, without_unbound
from gatekeeper.fuzzing.calls.values import Values, has_zone, once_only

_LONGEST_SCRIPT = 40
# Their arguments say what kind of thing is made, and are no data.
_FIXED_CALLS = ("float", "compile", "makedirs", "__new__", "Path", "_reconstructor", "getattr")
_NOT_CALLED = ("__enter__", "__exit__", "__next__", "__hash__")


class Spot(NamedTuple):
    """A literal, a collection or a time in a script."""

    step: int
    path: tuple[int, ...]
    node: Node


def spots_in(script: Script) -> list[Spot]:
    def below(at: int, path: tuple[int, ...], node: Node) -> Iterator[Spot]:
        if node.kind in ("literal", "list", "tuple", "dict") or has_zone(node):
            yield Spot(at, path, node)
        if node.kind != "code" and (not path or node.callee.rpartition(".")[2] not in _FIXED_CALLS):
            for number, child in enumerate(node.children):
                yield from below(at, (*path, number), child)

    return [spot for at, step in enumerate(script) for spot in below(at, (), step.node)]


def with_node(script: Script, at: int, path: Sequence[int], node: Node) -> Script:
    step = script[at]
    edited = Step(step.target, step.node.with_at(path, node), step.key, step.is_private, step.gives)
    return (*script[:at], edited, *script[at + 1 :])


class Edits:
    def __init__(self, arguments: Arguments, values: Values, random: Random) -> None:
        self._arguments = arguments
        self._values = values
        self._random = random
        self._numbers = count(1)
        self._weighted: list[tuple[int, Callable[[Script], Script]]] = [
            (45, self._vary_value),
            (6, self._vary_everywhere),
            (18, self._pass_another),
            (10, self._add_argument),
            (4, self._drop_argument),
            (3, self._guess),
            (10, self._add_call),
            (5, self._repeat_step),
            (3, self._drop_step),
            (2, self._swap_steps),
        ]

    def mutate(self, script: Script) -> Script:
        weights, edits = zip(*self._weighted, strict=True)
        for edit in self._random.choices(edits, weights, k=self._random.choice((1, 1, 2, 2, 3, 5))):
            edited = edit(script)
            if len(edited) <= _LONGEST_SCRIPT and any(step.key for step in edited):
                script = edited
        return script

    def each_argument(self, script: Script, at: int) -> Iterator[Script]:
        """One call with each shape of argument for each of its parameters, and without each optional one."""
        step = script[at]
        for path, name in self._arguments.places(step):
            for alike in self._arguments.choices(step.key, name):
                for argument in alike[:3]:
                    yield self._with_argument(script, at, path, argument)
            for node in self._guesses(script, at, path, name):
                yield with_node(script, at, path, node)
        for name in self._unused(step):
            for alike in self._arguments.choices(step.key, name):
                for argument in alike[:2]:
                    for node in (argument.node, *self._values.sweep(argument.node)[:4]):
                        yield self._with_added(script, at, name, replace(argument, node=node))
        yield from self.without_an_argument(script, at)

    def without_an_argument(self, script: Script, at: int) -> Iterator[Script]:
        step = script[at]
        places = list(self._arguments.places(step))
        last_by_position = max((path[0] for path, _ in places if len(path) == 1), default=0)
        for path, name in places:
            parameter = self._arguments.parameter(step.key, name)
            is_optional = not parameter or parameter.has_default or parameter.is_variadic
            if is_optional and (len(path) == 2 or (parameter and path[0] == last_by_position)):
                children = step.node.children
                node = step.node.with_children(*children[: path[0]], *children[path[0] + 1 :])
                yield without_unbound(with_node(script, at, (), node))

    def call(self, callee: Node, key: str, entry: Entry) -> Script | None:
        """Steps that call it with what is known for each parameter that it needs. None if one has nothing."""
        step = Step(self._name(), callee, key, not entry.is_public, key if entry.kind == "class" else "")
        if entry.kind == "value":
            return (step,)
        if entry.parameters is None:
            return None
        script: Script = (replace(step, node=Node("call", "", (callee,))),)
        for parameter in entry.parameters:
            if parameter.has_default or parameter.kind == "var_keyword":
                continue
            if choices := self._arguments.choices(key, parameter.name):
                argument = self._random.choice(self._random.choice(choices))
                script = self._with_added(script, len(script) - 1, parameter.name, argument)
            elif not parameter.is_variadic:
                return None
        return script

    def member_call(self, script: Script, at: int, holder: Step, name: str) -> Script | None:
        """With a call of a method of `holder`'s result, or a look at a property, put in before step `at`."""
        entry = self._arguments.api.entries[holder.gives].members[name]
        callee = Node("attribute", name, (Node("name", holder.target),))
        key = self._arguments.key_of_member(holder.gives, name)
        steps = self.call(callee, key, entry) if name not in _NOT_CALLED else None
        return steps and _inserted(script, at, steps)

    def _name(self) -> str:
        return f"w{next(self._numbers)}"

    def _some_call(self, script: Script) -> int:
        return self._random.choice([at for at, step in enumerate(script) if step.key])

    def _vary_value(self, script: Script) -> Script:
        spots = spots_in(script)
        if not spots:
            return self._add_argument(script)
        at, path, node = self._random.choice(spots)
        others = [spot.node.value for spot in spots if spot.node.kind == "literal"]
        return without_unbound(with_node(script, at, path, self._values.varied(node, others)))

    def _vary_everywhere(self, script: Script) -> Script:
        """A key that is stored and then looked up must stay the same key."""
        spots = [spot for spot in spots_in(script) if spot.node.kind == "literal"]
        if spots:
            chosen = self._random.choice(spots).node
            new = self._random.choice(self._values.sweep(chosen) or [chosen])
            for at, path, node in spots:
                if str(node) == str(chosen):
                    script = with_node(script, at, path, new)
        return script

    def _pass_another(self, script: Script) -> Script:
        random, at = self._random, self._some_call(script)
        places = list(self._arguments.places(script[at]))
        if not places:
            return script
        path, name = random.choice(places)
        choices = self._arguments.choices(script[at].key, name)
        return (
            self._with_argument(script, at, path, random.choice(random.choice(choices)))
            if choices
            else script
        )

    def _with_argument(self, script: Script, at: int, path: Sequence[int], argument: Argument) -> Script:
        return without_unbound(_inserted(with_node(script, at, path, argument.node), at, argument.needs))

    def _unused(self, step: Step) -> list[str]:
        if step.node.kind != "call":
            return []
        used = {name for _, name in self._arguments.places(step)}
        names = []
        for parameter in self._arguments.api.parameters(step.key):
            if parameter.kind == "var_positional" or (parameter.takes_name and parameter.name not in used):
                names.append(parameter.name)
        names += [
            name for name in self._arguments.keywords(step.key) if name not in used and name not in names
        ]
        return [name for name in names if not name.startswith("_")]

    def _add_argument(self, script: Script) -> Script:
        random, at = self._random, self._some_call(script)
        if unused := self._unused(script[at]):
            name = random.choice(unused)
            if choices := self._arguments.choices(script[at].key, name):
                argument = random.choice(random.choice(choices))
                if argument.node.kind == "literal" and random.random() < 0.6:
                    argument = Argument(self._values.varied(argument.node))
                return self._with_added(script, at, name, argument)
        return script

    def _with_added(self, script: Script, at: int, name: str, argument: Argument) -> Script:
        step = script[at]
        parameter = self._arguments.parameter(step.key, name)
        positional = [each for each in step.node.children if each.kind != "keyword"]
        named = [each for each in step.node.children if each.kind == "keyword"]
        is_next = parameter and parameter.takes_position and not parameter.has_default and not named
        if is_next or (parameter and parameter.kind == "var_positional"):
            positional.append(argument.node)
        else:
            named.append(Node("keyword", name, (argument.node,)))
        return _inserted(
            with_node(script, at, (), step.node.with_children(*positional, *named)), at, argument.needs
        )

    def _drop_argument(self, script: Script) -> Script:
        return self._random.choice(
            list(self.without_an_argument(script, self._some_call(script))) or [script]
        )

    def _guesses(self, script: Script, at: int, path: Sequence[int], name: str) -> Iterator[Node]:
        """A caller's function may raise. With no annotation, a list may be an iterator, and any value None."""
        step = script[at]
        node, parameter = step.node.at(path), self._arguments.parameter(step.key, name)
        is_defined = any(each.is_definition and each.target == node.text for each in script)
        if (
            node.text.startswith("lambda")
            or (is_defined and node.text.islower())
            or node.callee == "functools.partial"
        ):
            yield from (
                Node("code", f"lambda *_, **__: {body}", is_guess=True) for body in ("1 / 0", "{}[0]")
            )
        if parameter and parameter.is_annotated:
            return
        if node.kind in ("list", "tuple"):
            yield once_only(node, is_guess="iter" not in name)
        elif node.kind == "literal" and not isinstance(node.value, bool):
            yield literal(None, is_guess=True)

    def _guess(self, script: Script) -> Script:
        at = self._some_call(script)
        step = script[at]
        found = [
            (path, node)
            for path, name in self._arguments.places(step)
            for node in self._guesses(script, at, path, name)
        ]
        return with_node(script, at, *self._random.choice(found)) if found else script

    def _add_call(self, script: Script) -> Script:
        random, entries = self._random, self._arguments.api.entries
        holders = [
            at for at, step in enumerate(script) if step.gives in entries and entries[step.gives].members
        ]
        if not holders:
            return self._vary_value(script)
        at = random.choice(holders)
        name = random.choice(list(entries[script[at].gives].members))
        return self.member_call(script, random.randint(at + 1, len(script)), script[at], name) or script

    def _repeat_step(self, script: Script) -> Script:
        """State shows on a second call: with the same arguments, or with nearly the same."""
        at = self._some_call(script)
        again: Script = (replace(script[at], target=self._name()),)
        if (spots := spots_in(again)) and self._random.random() < 0.6:
            _, path, node = self._random.choice(spots)
            others = [spot.node.value for spot in spots_in(script)]
            again = with_node(again, 0, path, self._values.varied(node, others))
        return _inserted(script, self._random.randint(at + 1, len(script)), again)

    def _drop_step(self, script: Script) -> Script:
        at = self._random.randrange(len(script))
        return without_unbound(script[:at] + script[at + 1 :])

    def _swap_steps(self, script: Script) -> Script:
        at = self._random.randrange(len(script))
        return without_unbound((*script[:at], *script[at : at + 2][::-1], *script[at + 2 :]))


def _inserted(script: Script, at: int, steps: Sequence[Step]) -> Script:
    """A step that comes later in the script moves up."""
    present = {step.target for step in script[:at]}
    added = [step for step in steps if step.target not in present]
    moved = {step.target for step in added}
    return (*script[:at], *added, *(step for step in script[at:] if step.target not in moved))

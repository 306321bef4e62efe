"""What may be passed for each parameter: what the tests pass, and what its annotation and its default show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from gatekeeper.fuzzing.calls.api import Api, Parameter
from gatekeeper.fuzzing.calls.script import Node, Reader, Script, Step, literal, needs_of

_MOST_OF_A_SHAPE = 12  # for one parameter, so that a hundred cases with an int don't hide the one with a list


@dataclass(frozen=True)
class Argument:
    node: Node
    needs: Script = ()  # the steps that make its variables


def shape_of(node: Node) -> str:
    """Roughly its type."""
    if node.kind == "literal":
        return type(node.value).__name__
    return node.callee or node.kind


class Arguments:
    def __init__(self, api: Api, reader: Reader, scripts: Iterable[Script]) -> None:
        self.api = api
        self._reader = reader
        self._passed: dict[tuple[str, str], dict[str, dict[str, Argument]]] = defaultdict(
            lambda: defaultdict(dict)
        )
        self._instances: dict[str, list[Argument]] = defaultdict(list)
        self._choices: dict[tuple[str, str], list[list[Argument]]] = {}
        self._keywords: dict[str, list[str]] = {}
        self._member_keys: dict[str, str] = {}
        for script in scripts:
            self.learn(script)

    def learn(self, script: Script) -> None:
        self._choices.clear()
        classes = {step.target: step.gives for step in script}
        for at, step in enumerate(script):
            if step.gives and not step.is_private and len(self._instances[step.gives]) < _MOST_OF_A_SHAPE:
                made = Argument(Node("name", step.target), needs_of([step.target], script[: at + 1]))
                self._instances[step.gives].append(made)
            for path, name in self.places(step):
                node = step.node.at(path)
                shape = classes.get(node.text) or shape_of(node)
                known = self._passed[step.key, name][shape]
                if len(known) < _MOST_OF_A_SHAPE:
                    variables = [each.text for each in node.walk() if each.kind == "name"]
                    known.setdefault(str(node), Argument(node, needs_of(variables, script[:at])))

    def places(self, step: Step) -> Iterator[tuple[tuple[int, ...], str]]:
        """The path of each argument of a call into the library, with the name of its parameter."""
        if not step.key or step.node.kind != "call":
            return
        parameters = self.api.parameters(step.key)
        names = [each.name for each in parameters if each.takes_position]
        rest = next((each.name for each in parameters if each.kind == "var_positional"), None)
        for at, argument in enumerate(step.node.children[1:]):
            if argument.kind == "keyword":
                yield (at + 1, 0), argument.text
            else:
                yield (at + 1,), names[at] if at < len(names) else rest or str(at)

    def parameter(self, key: str, name: str) -> Parameter | None:
        return next((each for each in self.api.parameters(key) if each.name == name), None)

    def choices(self, key: str, name: str) -> list[list[Argument]]:
        """By shape. Where nothing is known of a parameter, its namesakes in the library stand in, or else guesses."""
        if (key, name) not in self._choices:
            by_shape = {
                shape: list(known.values()) for shape, known in self._passed.get((key, name), {}).items()
            }
            parameter = self.parameter(key, name)
            for example in self._examples(parameter):
                by_shape.setdefault(shape_of(example.node), []).append(example)
            if by_shape.keys() <= {"NoneType"}:
                by_shape |= self._of_namesakes(key, name)
            # Not for one that is required: the tests then pass it something that could not be captured.
            if parameter and parameter.has_default and by_shape.keys() <= {"NoneType"}:
                by_shape["guess"] = self._guesses(key)
            self._choices[key, name] = list(by_shape.values())
        return self._choices[key, name]

    def _examples(self, parameter: Parameter | None) -> Iterator[Argument]:
        for example in parameter.examples if parameter else ():
            if example.startswith("<"):
                yield from self.instances(example.strip("<>"))
                continue
            try:
                yield Argument(self._reader.expression(example))
            except ValueError:
                continue

    def _of_namesakes(self, key: str, name: str) -> dict[str, list[Argument]]:
        """Those of the same class or module if there are any, and else of the same kind: functions, or methods."""
        entry = self.api.entry(key)
        owner = key.rpartition(".")[0]
        namesakes = [other for other, its_name in self._passed if its_name == name and other != key]
        kin = [other for other in namesakes if owner in (other, other.rpartition(".")[0])]
        alike = [
            other
            for other in namesakes
            if entry and (found := self.api.entry(other)) and found.kind == entry.kind
        ]
        by_shape: dict[str, list[Argument]] = defaultdict(list)
        for other in kin or alike:
            for shape, known in self._passed[other, name].items():
                by_shape[shape] += list(known.values())[:3]
        return by_shape

    def _guesses(self, key: str) -> list[Argument]:
        """What the same function gets for its other parameters, plain values, and one of each shape in the library."""
        siblings: dict[str, Argument] = {}
        others: dict[str, Argument] = {}
        for (other, _), shapes in self._passed.items():
            for shape, known in shapes.items():
                if shape not in ("NoneType", "guess"):
                    (siblings if other == key else others).setdefault(shape, next(iter(known.values())))
        plain = {"int": Argument(literal(3)), "str": Argument(literal("ab c"))}
        found = list((siblings | plain | others | siblings).values())[:_MOST_OF_A_SHAPE]
        return [Argument(Node("guess", "", (each.node,), is_guess=True), each.needs) for each in found]

    def instances(self, class_name: str) -> list[Argument]:
        return self._instances.get(class_name, [])

    def keywords(self, key: str) -> list[str]:
        """The names that the tests pass to it and that its signature lacks, as it takes `**`."""
        if key not in self._keywords:
            named = {each.name for each in self.api.parameters(key)}
            passed = [name for other, name in self._passed if other == key]
            self._keywords[key] = [name for name in passed if name not in named and name.isidentifier()]
        return self._keywords[key]

    def key_of_member(self, class_name: str, name: str) -> str:
        """A call of an inherited method is recorded under the class that defines it."""
        own = f"{class_name}.{name}"
        if own not in self._member_keys:
            entry = self.api.entry(own)
            alike = (
                key for key, _ in self._passed if key.endswith(f".{name}") and self.api.entry(key) == entry
            )
            is_called = any(key == own for key, _ in self._passed)
            self._member_keys[own] = own if is_called else next(alike, own)
        return self._member_keys[own]

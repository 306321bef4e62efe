"""What is known at one pair of steps: which variables, of either version, hold the same value."""

from __future__ import annotations

from dataclasses import dataclass, field

from gatekeeper.languages.python.proof.flow.graph import UNBOUND, Constant, Operand, Variable

Pair = tuple[Variable, Variable]


@dataclass
class ValueNumbering:
    """Two variables are equal if they map to one token: a Constant, or a bare object."""

    values: dict[Variable, object] = field(default_factory=dict)
    unsure: frozenset[Variable] = frozenset()  # maybe unbound
    captured: frozenset[Pair] = frozenset()  # closures may read these at any step

    def copy(self) -> ValueNumbering:
        return ValueNumbering(dict(self.values), self.unsure, self.captured)

    def of(self, operand: Operand) -> object:
        return operand if isinstance(operand, Constant) else self.values.setdefault(operand, object())

    def same(self, old: Operand, new: Operand) -> bool:
        return self.of(old) == self.of(new)

    def assign(self, variable: Variable, token: object) -> None:
        self.values[variable] = token
        if token is UNBOUND:
            self.unsure |= {variable}
        elif variable in self.unsure:
            self.unsure -= {variable}

    def assign_both(self, old: Variable, new: Variable) -> None:
        token = object()
        self.assign(old, token)
        self.assign(new, token)

    def forget(self, pair: Pair) -> None:
        """Another scope may have written both variables, alike."""
        self.values[pair[0]] = self.values[pair[1]] = object()
        self.unsure |= {variable for variable in pair if variable.deleted}

    def weakened_by(self, other: ValueNumbering) -> ValueNumbering | None:
        """What holds on both paths, or None if that is all that is known here already."""
        tokens: dict[tuple[object, object], object] = {}
        values = {}
        lost_constant = False
        for variable, mine in self.values.items():
            if (theirs := other.values.get(variable)) is None:
                continue
            key = (mine, theirs)
            if key not in tokens:
                tokens[key] = mine if mine == theirs else object()
                lost_constant |= mine != theirs and isinstance(mine, Constant)
            values[variable] = tokens[key]
        if (
            len(values) == len(self.values)
            and len(tokens) == len(set(self.values.values()))
            and not lost_constant
            and other.unsure <= self.unsure
            and other.captured <= self.captured
        ):
            return None
        return ValueNumbering(values, self.unsure | other.unsure, self.captured | other.captured)

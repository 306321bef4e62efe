"""Where the first inputs come from, and how results on such inputs are compared."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from gatekeeper.core.verdict import Difference
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.mutator import InputMutator
from gatekeeper.fuzzing.inputs.reproducer import self_contained
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.oracle.compare import differences, masked_differences
from gatekeeper.oracle.result import Result


class InputSource(Protocol):
    """The search asks this for all that depends on the kind of input. evidence/weigh.py picks the source."""

    def seeds(self) -> list[Input]: ...

    def mutator(self, dictionary: Dictionary) -> InputMutator: ...

    def same(self, one: Result, other: Result) -> bool:
        """Whether they are equal, but for what may vary from run to run."""

    def differences(self, olds: Sequence[Result], new: Result) -> tuple[Difference, ...]:
        """How `new` differs from some runs of the old version that are all the `same`."""

    def reproducers(self, given: Input) -> Iterator[Input]:
        """Ways to write the input down for the user, the most readable first. The last is always faithful."""


@dataclass(frozen=True)
class ScenarioInputs:
    """Inputs made from the oracle's scenarios. Results are compared byte for byte, under the project's masks."""

    baseline: Baseline

    def seeds(self) -> list[Input]:
        return [Input.of(each.scenario, self._fixture) for each in self.baseline.expected]

    def _fixture(self, path: str) -> bytes | None:
        return self.baseline.read(path) if self.baseline.project.protects(path) else None

    def mutator(self, dictionary: Dictionary) -> InputMutator:
        return InputMutator(dictionary, self.seeds())

    def same(self, one: Result, other: Result) -> bool:
        return self.baseline.session.same(one, other)

    def differences(self, olds: Sequence[Result], new: Result) -> tuple[Difference, ...]:
        masks = self.baseline.project.masks
        return differences(masks.masked(olds[-1]), masks.masked(new)) or masked_differences(masks, olds, new)

    def reproducers(self, given: Input) -> Iterator[Input]:
        return self_contained(given, self.baseline.read)

"""Where the first inputs come from, and how results on such inputs are compared."""

import json
import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol

from gatekeeper.core.coverage import Coverage
from gatekeeper.core.verdict import Difference
from gatekeeper.fuzzing.corpus import Mutates, Plans, Trial, learn_flags
from gatekeeper.fuzzing.harness import Harness
from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.found_texts import found_texts
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.mutator import InputMutator
from gatekeeper.fuzzing.inputs.planner import Planner
from gatekeeper.fuzzing.inputs.readable_files import ReadableFiles
from gatekeeper.fuzzing.inputs.required import Required
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.oracle.compare import differences, masked_differences
from gatekeeper.oracle.hidden import files_not_hidden
from gatekeeper.oracle.result import Result

_MAY_HOLD_TEXTS = re.compile("test|ample|fixture")


class InputSource(Protocol):
    """The search asks this for all that depends on the kind of input. The other source is in fuzzing/calls/."""

    def seeds(self) -> list[Input]: ...

    def makers(self, dictionary: Dictionary) -> tuple[Plans, Mutates]: ...

    def learn_words(self, dictionary: Dictionary, harness: Harness) -> None:
        """Add what the program itself can say of its inputs."""

    def texts(self, dictionary: Dictionary) -> list[bytes]:
        """What the project has that may stand in for an input's text, the nearest to the change first."""

    def required(
        self, trial: Trial, ran: Sequence[Coverage], given: Input, dictionary: Dictionary
    ) -> Iterable[Input]:
        """What must be tried near `given`. `trial` is an observed run of it, which `ran` these parts of the change."""

    def same(self, one: Result, other: Result) -> bool:
        """Whether they are equal, but for what may vary from run to run. `one` is the earlier version's."""

    def differences(self, olds: Sequence[Result], new: Result) -> tuple[Difference, ...]:
        """How `new` differs from some runs of the old version that are all the `same`."""

    def learn_noise(self, one: Result, other: Result) -> None:
        """These are two runs of the old version on one input. What differs between them may be left out later."""

    def shown(self, given: Input) -> str:
        """The input in a few words, for a message."""


@dataclass
class ScenarioInputs:
    """Inputs made from the oracle's scenarios. Results are compared byte for byte, under the project's masks."""

    baseline: Baseline
    code: Collection[str] = ()  # files that are the program, and so no input of it
    # The effects that vary by themselves, such as a log with times in it, or a folder of randomly named files.
    _noisy: set[tuple[str, str]] = field(default_factory=set)
    _noisy_folders: set[str] = field(default_factory=set)

    def seeds(self) -> list[Input]:
        steps = [step for each in self.baseline.expected for step in each.scenario.each_step()]
        return [Input.of(step, self._fixture) for step in steps]

    @cached_property
    def _required(self) -> Required:
        return Required(self.seeds())

    def required(
        self, trial: Trial, ran: Sequence[Coverage], given: Input, dictionary: Dictionary
    ) -> Iterable[Input]:
        return self._required.near(trial, ran, given, dictionary)

    def _fixture(self, path: str) -> bytes | None:
        return self.baseline.read(path) if self.baseline.project.protects(path) else None

    def makers(self, dictionary: Dictionary) -> tuple[Planner, InputMutator]:
        mutator = InputMutator(dictionary, self.seeds())
        return Planner(dictionary, mutator.random, ReadableFiles(self.baseline, self.code)), mutator

    def learn_words(self, dictionary: Dictionary, harness: Harness) -> None:
        learn_flags(dictionary, self.seeds(), harness)

    def texts(self, dictionary: Dictionary) -> list[bytes]:
        project, snapshot = self.baseline.project, self.baseline.session.snapshot
        root = os.path.join(project.from_top("."), "").removeprefix("./")
        files = [path.removeprefix(root) for path in snapshot.manifest if path.startswith(root)]
        files = [path for path in sorted(files) if _MAY_HOLD_TEXTS.search(path) and self.baseline.read(path)]
        found = found_texts(
            Path(snapshot.path, root), files_not_hidden(project.root, project.scenarios, files)
        )
        words = [word.encode() for word in dictionary.tiers[0][:30] if len(word) > 2 and word.isascii()]

        def distance(each: tuple[str, bytes]) -> tuple[bool, bool]:
            path, text = each
            is_its_test = any(module.strip("_") in os.path.basename(path) for module in dictionary.modules)
            return not is_its_test, not any(word in text for word in words)

        near = sorted(found, key=distance)
        return list(dict.fromkeys(text for pair in zip(near, found, strict=True) for _, text in pair))

    def same(self, one: Result, other: Result) -> bool:
        return one == other or self.baseline.session.same(self._quiet(one), self._quiet(other))

    def differences(self, olds: Sequence[Result], new: Result) -> tuple[Difference, ...]:
        masks = self.baseline.project.masks
        olds, new = list(map(self._quiet, olds)), self._quiet(new)
        return differences(masks.masked(olds[-1]), masks.masked(new)) or masked_differences(masks, olds, new)

    def learn_noise(self, one: Result, other: Result) -> None:
        masks = self.baseline.project.masks
        first, second = masks.masked(one).streams(), masks.masked(other).streams()
        self._noisy.update(key for key in first.keys() & second.keys() if first[key] != second[key])
        self._noisy_folders.update(map(os.path.dirname, one.files.keys() ^ other.files.keys()))

    def _quiet(self, result: Result) -> Result:
        if not self._noisy and not self._noisy_folders:
            return result
        files = {}
        for path, stream in result.files.items():
            if ("file", f"file {path}") not in self._noisy and os.path.dirname(
                path
            ) not in self._noisy_folders:
                files[path] = stream
        modes = {
            path: mode
            for path, mode in result.modes.items()
            if os.path.dirname(path) not in self._noisy_folders
        }
        effects = {key: effect for key, effect in result.effects.items() if key not in self._noisy}
        return replace(result, files=files, modes=modes, effects=effects)

    def shown(self, given: Input) -> str:
        return "a hidden scenario's input" if given.scenario.hidden else json.dumps(given.scenario.argv)[:120]

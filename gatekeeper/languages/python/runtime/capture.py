"""Capturing the calls of a run of tests: which tests reach the change, and the scripts of each."""

from __future__ import annotations

import builtins
import doctest
import re
from collections import Counter
from typing import Any

from gatekeeper.languages.python.runtime.api import Api
from gatekeeper.languages.python.runtime.recorder import Recorder
from gatekeeper.languages.python.runtime.spelling import Statement

# The report must stay under the limit on kept output, and each script is run on both versions.
MOST_CHARACTERS = 1_000_000
MOST_SCRIPTS = 1200
MOST_FAR_SCRIPTS_A_CALL = 4  # from tests that don't reach the change; they lend their arguments
LONGEST_SCRIPT = 60


class CallCapture:
    def __init__(self, modules: dict[str, bool], focus: list[int]) -> None:
        """`focus` are the probes of the changed statements."""
        self._api = Api(modules)
        self._recorder = Recorder(self._api)
        self._focus = focus
        self._reaching: dict[str, str] = {}  # each test, with a value of it that was not captured
        self._scripts: dict[str, tuple[bool, list[Statement]]] = {}

    def begin_test(self) -> None:
        self._recorder.begin_test()
        if probe := vars(builtins).get("_gatekeeper_"):
            for number in self._focus:
                probe.reached[number] = 0

    def end_test(self, name: str | None) -> None:
        probe = vars(builtins).get("_gatekeeper_")
        is_near = not self._focus or bool(probe and any(probe.reached[number] for number in self._focus))
        if is_near and name:
            self._reaching[name] = self._recorder.uncaptured
        for script in self._recorder.scripts():
            text = re.sub(r"\bv\d+\b", "v", "\n".join(each.code for each in script))
            if len(script) <= LONGEST_SCRIPT and (is_near or text not in self._scripts):
                self._scripts[text] = is_near, script

    def run_examples(self, modules: list[str]) -> None:
        """The doctests of these modules. They are there for their calls, and may well fail."""
        for name in modules:
            try:
                tests = doctest.DocTestFinder().find(self._api.modules[name])
            except (KeyError, ValueError, TypeError):
                continue
            for test in tests:
                self.begin_test()
                doctest.DocTestRunner().run(test, out=len)
                self.end_test(None)

    def as_data(self) -> dict[str, Any]:
        """Scripts take turns by what they call, so that a test with many cases does not crowd out the rest."""
        counts: Counter[object] = Counter()
        ranked = []
        for text, (is_near, script) in self._scripts.items():
            calls = is_near, frozenset(each.key for each in script)
            counts[calls] += 1
            if is_near or counts[calls] <= MOST_FAR_SCRIPTS_A_CALL:
                ranked.append((counts[calls], not is_near, len(text), script))
        ranked.sort(key=lambda each: each[:3])
        scripts, size = [], 0
        for _, _, length, script in ranked[:MOST_SCRIPTS]:
            size += length
            if size < MOST_CHARACTERS:
                scripts.append([[each.code, each.key, each.is_private, each.gives] for each in script])
        return {
            "reaching": self._reaching,
            "scripts": scripts,
            "imports": sorted(self._recorder.speller.modules),
        }

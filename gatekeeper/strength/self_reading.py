"""Spotting a run that takes the program's own source as its input, as `lint .` does.

It makes a bad scenario: a right refactor changes its input, and so its output.
"""

import os
import re
from collections.abc import Collection

from gatekeeper.evidence.inputs.model import Input
from gatekeeper.oracle.globs import matches
from gatekeeper.strength.gauge import Gauge


def naming_source(gauge: Gauge, given: Input) -> list[str]:
    """The arguments that name a measured file, or a folder that holds one. An empty word may mean `.`."""
    named = {word: os.path.join(given.scenario.cwd, word.rpartition("=")[2]) for word in given.arguments}
    return [word for word, name in named.items() if any(matches(path, name) for path in gauge.plan.loaded)]


def reads_source(gauge: Gauge, given: Input) -> bool:
    """A name alone is not enough, since a subcommand may be called as a folder is."""
    if paths := naming_source(gauge, given):
        return _takes_as_paths(gauge, given, paths) or _minds_a_rewrite(gauge, given)
    return all(word.startswith("-") for word in given.arguments) and _minds_a_rewrite(gauge, given)


def _takes_as_paths(gauge: Gauge, given: Input, paths: Collection[str]) -> bool:
    """It runs the same code with `./` before them. This spots a linter that has nothing to say of its source."""
    respelt = (re.sub("^(.*=)?", r"\1./", word) if word in paths else word for word in given.arguments)
    one, other = (trial.runs[0] for trial in gauge.run([given, given.with_arguments(*respelt)]))
    return (one.marks, one.result.exit_code) == (other.marks, other.result.exit_code)


def _minds_a_rewrite(gauge: Gauge, given: Input) -> bool:
    """Its result is steady on the real source, and another on the instrumented one."""
    rig, masked = gauge.rigs[0], gauge.bench.project.masks.masked
    plain = masked(rig.run_plain(given))
    return plain != masked(rig.run(given, cold=True).result) and plain == masked(rig.run_plain(given))

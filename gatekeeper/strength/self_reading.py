"""Spotting a run that takes the program's own source as its input, as `lint .` does.

It makes a bad scenario: a right refactor changes its input, and so its output.
"""

import os

from gatekeeper.evidence.inputs.model import Input
from gatekeeper.oracle.globs import matches
from gatekeeper.strength.gauge import Gauge


def naming_source(gauge: Gauge, given: Input) -> list[str]:
    """The arguments that name a measured file, or a folder that holds one."""
    return [
        word
        for word in given.arguments
        if (name := word.rpartition("=")[2])
        and any(matches(path, os.path.join(given.scenario.cwd, name)) for path in gauge.plan.loaded)
    ]


def reads_source(gauge: Gauge, given: Input) -> bool:
    """Whether it names the source, or no operand at all, and gives another result once the source is rewritten.

    The name alone is not enough: a subcommand may be called as a folder is.
    """
    if not naming_source(gauge, given) and not all(word.startswith("-") for word in given.arguments):
        return False
    rig, masked = gauge.rigs[0], gauge.bench.project.masks.masked
    plain = masked(rig.run_plain(given))
    return plain != masked(rig.run(given, cold=True).result) and plain == masked(rig.run_plain(given))

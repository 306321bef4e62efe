"""An input as a scenario that needs no file beside it."""

import base64
import hashlib
import os
import shlex
from collections.abc import Callable, Iterator
from dataclasses import replace

from gatekeeper.fuzzing.inputs.input import STDIN, Input
from gatekeeper.oracle.scenario import Scenario


def self_contained(given: Input, read: Callable[[str], bytes | None]) -> Iterator[Input]:
    """Ways to write the input with no changed fixture, the most readable first. The last is always faithful."""
    changed = {path: data for path, data in given.fixtures if data != read(path)}
    bare = Input(given.scenario)
    if len(changed) == 1 and not given.scenario.stdin:
        [(path, data)] = changed.items()
        one = replace(given, fixtures=((path, data),))
        for name in ("-", "/dev/stdin"):
            yield bare.with_arguments(*one.arguments_with(name)).with_text(STDIN, data)
    if not changed:
        yield bare
        return
    writes = (
        f"{_printed(data)} > {shlex.quote(os.path.relpath(p, given.scenario.cwd))}"
        for p, data in changed.items()
    )
    argv = ("sh", "-c", f'{"; ".join(writes)}; exec "$@"', "sh", *given.scenario.argv)
    yield Input(replace(given.scenario, argv=argv))


def _printed(data: bytes) -> str:
    text = data.decode(errors="replace")
    if "\0" in text or text.encode() != data:
        return f"echo {base64.b64encode(data).decode()} | base64 -d"
    return f"printf %s {shlex.quote(text)}"


def newly_named(given: Input) -> Scenario:
    """The input's scenario, under a name of its own that is the same on every run."""
    digest = hashlib.sha256(ascii(given.key).encode()).hexdigest()[:6]
    return replace(given.scenario, name=f"{given.scenario.name[:40]}_{digest}")

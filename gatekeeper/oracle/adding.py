"""Adding scenarios to `oracles/scenarios.json`, leaving the text that is there as it is."""

import json
import textwrap
from collections.abc import Collection, Sequence
from pathlib import Path

from gatekeeper.core.reading import read_text
from gatekeeper.oracle.scenario import SCENARIOS, Scenario


def with_scenarios(root: Path, scenarios: Sequence[Scenario]) -> bytes:
    """The file's new content. The caller has parsed the file, so it ends with the list's `]`."""
    text = read_text(root / SCENARIOS, SCENARIOS) if (root / SCENARIOS).exists() else "[]"
    before = text.rstrip().removesuffix("]").rstrip()
    entries = ",\n".join(textwrap.indent(_entry(scenario), "  ") for scenario in scenarios)
    added = f"{'' if before.endswith('[') else ','}\n{entries}\n]\n"
    return (before + (added.replace("\n", "\r\n") if "\r\n" in text else added)).encode()


def _entry(scenario: Scenario) -> str:
    fields = (f'  "{key}": {json.dumps(value)}' for key, value in scenario.as_json().items())
    return "{\n" + ",\n".join(fields) + "\n}"


def free_name(wanted: str, taken: Collection[str]) -> str:
    used = {name.casefold() for name in taken}
    names = (wanted, *(f"{wanted}_{number}" for number in range(2, len(used) + 3)))
    return next(name for name in names if name.casefold() not in used)

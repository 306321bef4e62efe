"""The oracle's strength, drawn on the source as one page that needs no other file."""

from collections import defaultdict
from collections.abc import Iterator
from importlib.util import decode_source

from gatekeeper.report.html import as_text, page
from gatekeeper.strength.measure import FileStrength
from gatekeeper.strength.survey import Survey

_RATINGS = {
    "safe": ("good", "safe to rewrite"),
    "partial": ("gap", "partly seen"),
    "unseen": ("bad", "never ran"),
}


def as_page(survey: Survey) -> str:
    parts = ['<h1 class="clean">strength</h1>', f'<p class="message">{as_text(survey.verdict.message)}</p>']
    parts += [f'<p class="gap">{as_text(warning)}</p>' for warning in survey.verdict.warnings]
    parts.append(
        "<p>Green lines ran, and red ones did not. Beside a line are the planted faults that nothing noticed."
    )
    for file in survey.files:
        safe = sum(function.rating == "safe" for function in file.functions)
        state = f"{safe} of {len(file.functions)} functions safe" if file.loaded else "never loaded"
        parts.append(
            f"<details{' open' * (len(survey.files) == 1)}><summary>{as_text(file.path)}: {state}</summary>"
        )
        parts += ["<table>", *_rows(file, survey.sources[file.path]), "</table></details>"]
    return page("strength", parts)


def _rows(file: FileStrength, source: bytes) -> Iterator[str]:
    kinds: dict[int, str] = {}
    notes: dict[int, list[tuple[str, str]]] = defaultdict(list)
    for function in file.functions:
        kinds |= dict.fromkeys(function.lines_run, "added") | dict.fromkeys(function.lines_missed, "removed")
        colour, words = _RATINGS[function.rating]
        notes[function.line].append((colour, f"{function.name}: {words}"))
        for fault in function.faults:
            notes[fault.line] += [] if fault.noticed else [("gap", fault.message)]
    for number, line in enumerate(decode_source(source).removesuffix("\n").split("\n"), 1):
        said = "".join(f'<div class="{colour}">{as_text(words)}</div>' for colour, words in notes[number])
        yield (
            f'<tr class="{kinds.get(number, "context")}"><td class="number">{number}'
            f'<td class="code">{as_text(line)}<td class="mark">{said}'
        )

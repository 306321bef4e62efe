"""The oracle's strength, drawn on the source as one page that needs no other file."""

from collections import defaultdict
from dataclasses import dataclass
from importlib.util import decode_source

from gatekeeper.core.encoding import for_display
from gatekeeper.languages.python.detect import is_python
from gatekeeper.report.html import templates
from gatekeeper.strength.measure import FileStrength, FunctionStrength
from gatekeeper.strength.survey import StrengthResult


@dataclass(frozen=True)
class _Line:
    text: str
    kind: str  # a class in style.css
    functions: list[FunctionStrength]  # that start here
    unnoticed: list[str]  # the faults planted here that nothing noticed


def as_page(result: StrengthResult) -> str:
    files = [(file, _lines(file, result.sources[file.path])) for file in result.files]
    return templates().get_template("strength.html").render(verdict=result.verdict, files=files)


def _lines(file: FileStrength, source: bytes) -> list[_Line]:
    kinds: dict[int, str] = {}
    functions = defaultdict(list)
    unnoticed = defaultdict(list)
    for function in file.functions:
        kinds |= dict.fromkeys(function.lines_run, "added")
        kinds |= dict.fromkeys(function.lines_missed, "removed")
        functions[function.line].append(function)
        for fault in function.faults:
            if not fault.noticed:
                unnoticed[fault.line].append(fault.message)
    texts = (
        (decode_source(source) if is_python(file.path, source) else for_display(source))
        .removesuffix("\n")
        .split("\n")
    )
    return [
        _Line(text, kinds.get(number, "context"), functions[number], unnoticed[number])
        for number, text in enumerate(texts, 1)
    ]

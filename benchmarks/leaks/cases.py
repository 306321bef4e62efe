"""A batch as texts: lines with a fresh key planted in them, and files of real packages."""

import io
import random
import re
import string
import tokenize
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from benchmarks.leaks.batches import Batch
from benchmarks.releases import release

_BASE_62 = string.ascii_letters + string.digits
_ALPHABETS = {
    "digit": list(string.digits),
    "hex": list("0123456789abcdef"),
    "letter": list(string.ascii_letters),
    "upper": list(string.ascii_uppercase + string.digits),
    "b32": list(string.ascii_uppercase + "234567"),
    "b36": list(string.ascii_lowercase + string.digits),
    "b62": list(_BASE_62),
    "b64": list(_BASE_62 + "+/"),
    "url": list(_BASE_62 + "-_"),
    "word": "Winter Falcon harbour Marble copper Tundra violet Lantern orchid Pepper".split(),
}
# In bytes. A smaller file is no target, and a larger is over the prompt's budget.
_SMALLEST, _LARGEST = 500, 96_000
_PLACES_FOR_EACH_KEY = 30
_LINES_AROUND = 2


@dataclass(frozen=True)
class Planted:
    kind: str
    context: str
    key: str

    @property
    def text(self) -> str:
        return self.context.replace("@@", self.key, 1) + "\n"

    def is_among(self, values: list[str]) -> bool:
        """Whether a find holds eight characters of the key. Any find withholds a prompt, but some are luck."""
        pieces = [self.key[at : at + 8] for at in range(len(self.key) - 7)]
        return any(piece in value for piece in pieces for value in values)


def make_key(shape: str, rng: random.Random) -> str:
    def draw(part: re.Match[str]) -> str:
        return "".join(rng.choices(_ALPHABETS[part[1]], k=int(part[2])))

    return re.sub(r"\{(\w+):(\d+)\}", draw, shape)


def planted(batch: Batch, rng: random.Random) -> Iterator[Planted]:
    for kind, shape in batch.keys.items():
        for context in batch.named + batch.bare:
            yield Planted(kind, context, make_key(shape, rng))
    for kind, shape in batch.passwords.items():
        for context in batch.named:
            yield Planted(kind, context, make_key(shape, rng))


def planted_in_real_code(batch: Batch, files: Mapping[str, str], rng: random.Random) -> Iterator[Planted]:
    """Each kind of key, in place of string literals and at the end of comments that are drawn at random."""
    contexts: list[str] = []
    for text in files.values():
        contexts += _contexts_in(text)
    for kind, shape in batch.keys.items():
        for context in rng.sample(contexts, _PLACES_FOR_EACH_KEY):
            yield Planted(kind, context, make_key(shape, rng))


def _contexts_in(text: str) -> Iterator[str]:
    lines = io.StringIO(text).readlines()
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        (row, start), (last_row, end) = token.start, token.end
        if token.type == tokenize.COMMENT:
            replacement = f"{token.string} @@"
        elif token.type == tokenize.STRING and row == last_row and token.string[0] in "\"'":
            replacement = '"@@"'
        else:
            continue
        before = "".join(lines[max(0, row - 1 - _LINES_AROUND) : row - 1]) + lines[row - 1][:start]
        after = lines[row - 1][end:] + "".join(lines[row : row + _LINES_AROUND])
        yield before + replacement + after


def clean_files(batch: Batch) -> dict[str, str]:
    """Each Python file of the packages' wheels. A published file is taken to hold no live secret."""
    files = {}
    for pin in batch.packages:
        name, version = pin.split("==")
        folder = release(name, version)
        for path in sorted(folder.rglob("*.py")):
            if _SMALLEST <= path.stat().st_size <= _LARGEST:
                files[str(path.relative_to(folder))] = path.read_text("utf-8", "replace")
    return files

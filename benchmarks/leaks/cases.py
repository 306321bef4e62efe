"""A batch as texts: lines with a fresh key planted in them, and files of real packages."""

import random
import re
import string
from collections.abc import Iterator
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
_SMALLEST, _LARGEST = (
    500,
    96_000,
)  # bytes: a smaller file is no target, and a larger is over the prompt's budget


@dataclass(frozen=True)
class Planted:
    kind: str
    context: str
    key: str

    @property
    def text(self) -> str:
        return self.context.replace("@@", self.key, 1) + "\n"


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

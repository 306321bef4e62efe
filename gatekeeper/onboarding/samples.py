"""What a project already has that a first scenario can use: commands in its README, and sample files."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

from gatekeeper.core.reading import head
from gatekeeper.discovery.entrypoints import EntryPoint
from gatekeeper.discovery.inventory import is_sample

_PROSE = (".md", ".rst", ".adoc")
_NOT_DATA = re.compile(
    r"(^|/)(\.|oracles/|LICEN[CS]E|COPYING|AUTHORS|MANIFEST|PKG-INFO|Makefile)|\.(lock|pem|key)$"
)
_LARGEST = 2500  # bytes; keeps a sample small enough to stand in a scenario and a prompt
_MOST = 36  # each sample costs several runs
_MADE_UP = {
    "words.txt": "pear apple\nfig apple plum\n",
    "table.txt": "name count price\napple 3 1.50\nfig 12 0.25\n",
    "table.csv": "name,count,price\napple,3,1.50\nfig,12,0.25\n",
    "data.json": '{"name": "apple", "count": 3, "tags": ["red", null]}\n',
    "rows.json": '[{"id": 1, "name": "apple", "price": 1.5}, {"id": 2, "name": "fig", "price": null}]\n',
}


@dataclass(frozen=True)
class Sample:
    """`path` is the repo's own file if that can be used as it is; else the data goes by the file name `name`."""

    name: str
    data: bytes
    path: str | None = None


@dataclass(frozen=True)
class Example:
    """A command of a README, less the program's name."""

    words: tuple[str, ...]
    stdin: bytes
    missing: Mapping[str, Sample]  # for each data file that it names and the repo lacks, one of that kind


def find_samples(root: Path, files: Sequence[str]) -> list[Sample]:
    """Small texts of as many kinds as there are, those from sample folders first."""
    by_kind: dict[str, list[Sample]] = defaultdict(list)
    candidates = [path for path in files if not _NOT_DATA.search(path) and (root / path).stat().st_size]
    candidates.sort(key=lambda p: (not is_sample(p), abs((root / p).stat().st_size - _LARGEST // 2)))
    for path in candidates:
        kind = by_kind[os.path.splitext(path)[1]]
        if len(kind) < _MOST and _is_text(text := head(root / path, _LARGEST + 1)):
            # Prose and code get edited, and a file that a scenario names can't be a target: those are copied.
            as_it_is = len(text) <= _LARGEST and is_sample(path) and not path.endswith((*_PROSE, ".py"))
            kind.append(Sample(os.path.basename(path), _cut(text).encode(), path if as_it_is else None))
    by_kind["blocks"] = [
        Sample("example.txt", block.encode()) for block in _blocks(root, files) if _is_text(block)
    ]
    mixed = [
        sample for sample in chain.from_iterable(zip_longest(*by_kind.values())) if sample and sample.data
    ]
    return [*mixed[:_MOST], *(Sample(name, text.encode()) for name, text in _MADE_UP.items())]


def _is_text(text: str) -> bool:
    return not re.search("[\0\ud800-\udfff]", text[:-4])


def _cut(text: str) -> str:
    """The text, ended if it is long before a line that starts something new."""
    if len(os.fsencode(text)) <= _LARGEST:
        return text.encode(errors="ignore").decode()
    starts = [found.start() for found in re.finditer(r"(?<=\n\n)\S", text)]
    return text[: starts[-1] if starts else text.rfind("\n") + 1]


def _readmes(root: Path, files: Sequence[str]) -> Iterator[str]:
    for path in files:
        if os.path.basename(path).upper().startswith(("README", "USAGE")):
            yield head(root / path, 200_000).replace("\r\n", "\n").removeprefix("\ufeff")


def _blocks(root: Path, files: Sequence[str]) -> Iterator[str]:
    for text in _readmes(root, files):
        blocks = re.findall(r"^```.*\n((?:(?!```).*\n)+)", text, re.M)
        yield from (
            block for block in blocks if len(block) <= _LARGEST and not block.startswith(("$", ">>>"))
        )


def readme_commands(root: Path, files: Sequence[str], entry: EntryPoint) -> Iterator[list[Example]]:
    """For each README, the commands in its code that start `entry`."""
    for text in _readmes(root, files):
        fenced = "".join(text.split("```")[1::2]).replace("\\\n", " ")
        examples: list[Example] = []
        for line in text.replace("\\\n", " ").splitlines() + re.findall(r"`([^`\n]+)`", text):
            is_code = line.startswith(("$", " ", "\t")) or f"`{line}`" in text or line in fenced
            if is_code and any(word in line for word in entry.spellings):
                lexer = shlex.shlex(line.strip().removeprefix("$"), posix=True, punctuation_chars=True)
                lexer.whitespace_split = True
                with suppress(ValueError):  # a quote is left open
                    examples += _command(list(lexer), entry, root, files)
        yield examples


def _stand_in(word: str, files: Sequence[str]) -> Sample | None:
    ending = os.path.splitext(word)[1]
    if os.path.normpath(word) not in files and re.fullmatch(r"[\w./-]+", word):
        for name, text in _MADE_UP.items():
            if ending and name.endswith(ending):
                return Sample(name, text.encode())
    return None


def _command(words: list[str], entry: EntryPoint, root: Path, files: Sequence[str]) -> Iterator[Example]:
    def stdin_from(path: str) -> bytes:
        if os.path.normpath(path) not in files:
            sample = _stand_in(path, files)
            return sample.data if sample else b""
        return _cut(head(root / path, _LARGEST + 1)).encode(errors="ignore")

    stdin = b""
    if words[:1] in (["echo"], ["printf"], ["cat"]) and "|" in words:
        given = words[1 : words.index("|")]
        words = words[words.index("|") + 1 :]
        text = (
            " ".join(word for word in given if word not in ("-e", "-n"))
            .replace("\\n", "\n")
            .removesuffix("\n")
        )
        stdin = (given and stdin_from(given[0])) or f"{text}\n".encode(errors="ignore")
    while words and re.fullmatch(r"python[\d.]*|-m|(ba)?sh|uv|run", words[0]):
        words = words[1:]
    if not words or os.path.normpath(words[0]) not in entry.spellings:
        return
    end = next((at for at, word in enumerate(words) if word[:1] in "|<>;&(" and word), len(words))
    if words[end : end + 1] == ["<"] and not (stdin := stdin_from("".join(words[end + 1 : end + 2]))):
        return
    is_usage_or_outside = any(re.match(r"\[|[/~$]|.*\.\.|[A-Z][A-Z_ ]{3,}$", word) for word in words[1:end])
    if (stdin or words[1:end]) and not is_usage_or_outside:
        missing = {word: sample for word in words[1:end] if (sample := _stand_in(word, files))}
        yield Example(tuple(words[1:end]), stdin, missing)

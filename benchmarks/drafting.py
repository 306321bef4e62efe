"""The processor time that the built-in drafter takes for a function of 1,500 lines.

python -m benchmarks.drafting

It counts our own process and the runs that say what the scenarios reach, from the open baseline to the first draft.
"""

import os
import resource
import tempfile
from pathlib import Path
from textwrap import indent

from benchmarks.programs import environment, record_and_commit
from gatekeeper.bundle.task import Task
from gatekeeper.core.verdict import Verdict
from gatekeeper.drafters.builtin import BuiltinDrafter
from gatekeeper.oracle.baseline import open_baseline
from gatekeeper.oracle.project import Project

LINES = 1500
TARGET_SEC = 10

# Each is repeated to fill the function, with a word of its own for NAME.
SHAPES = {
    "paragraphs": (
        "# Collect the NAME sizes\nNAME_sizes = []\nfor word in words:\n    if word.startswith('NAME'):\n"
        "        NAME_sizes.append(len(word))\n    else:\n        NAME_sizes.append(0)\n\ntotal += sum(NAME_sizes)\n\n"
    ),
    "sections": (
        "# Print the NAME words\nprint('NAME')\nfor word in words:\n    if word.startswith('NAME'):\n"
        "        print(word)\n    else:\n        print(len(word))\n\n"
    ),
    "straight line": "total += len('NAME')\n",
    "spaced out": "other = total + len('NAME')\n\ntotal = other + 1\n\n",
    "dispatch": "elif command == 'NAME':\n" + "    print(words, 'NAME')\n" * 15,
    "short branches": "elif command == 'NAME':\n    total += 1\n",
}


def program(shape: str) -> str:
    times = -(-LINES // shape.count("\n"))
    names = ("kind" + "".join(chr(ord("a") + int(digit)) for digit in str(number)) for number in range(times))
    body = "total = 0\nif not command:\n    total = 1\n" + "".join(
        shape.replace("NAME", name) for name in names
    )
    return (
        f"def main(command, words):\n{indent(body, '    ')}    print(total)\n\n\nmain('kindb', ['a', 'b'])\n"
    )


def processor_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measure(source: str, root: Path) -> tuple[float, str]:
    (root / "long.py").write_text(source)
    record_and_commit(root, [{"name": "run", "argv": ["python", "long.py"]}])
    with open_baseline(Project.find(root), lambda _: None) as baseline:
        started = processor_seconds()
        drafts = BuiltinDrafter().draft(Task("long.py", source.encode()), baseline, (), 1)
        seconds = processor_seconds() - started
    return seconds, drafts.reason if isinstance(drafts, Verdict) else "a draft"


def main() -> int:
    os.environ["PATH"] = environment()["PATH"]
    slowest = 0.0
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            seconds, outcome = measure(program(shape), Path(folder))
        print(f"{name:15} {seconds:5.1f} s  {outcome}", flush=True)
        slowest = max(slowest, seconds)
    print(f"The target of {TARGET_SEC} s is {'met' if slowest < TARGET_SEC else 'MISSED'}.")
    return int(slowest >= TARGET_SEC)


if __name__ == "__main__":
    raise SystemExit(main())

"""Set up sqlparse, tabulate, pyflakes and mistune as git projects with a recorded oracle.

python -m benchmarks.programs FOLDER [--programs NAME...]
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.releases import CACHE, release

BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Case:
    """One run of a program's command line."""

    name: str
    args: tuple[str, ...] = ()
    stdin: str = ""


@dataclass(frozen=True)
class Program:
    name: str
    version: str
    sha256: str
    other_versions: tuple[str, ...]
    launch: tuple[str, ...]  # what follows `python`
    scenarios: tuple[Case, ...]
    fixtures: Mapping[str, str] = field(default_factory=dict)
    import_root: str = "."

    @property
    def package(self) -> str:
        return os.path.normpath(f"{self.import_root}/{self.name}")

    def sdist(self) -> Path:
        return release(self.name, self.version, self.sha256)

    def scenario(self, case: Case) -> dict[str, object]:
        written: dict[str, object] = {"name": case.name, "argv": ["python", *self.launch, *case.args]}
        if case.stdin:
            written["stdin"] = case.stdin
        if self.import_root != ".":
            written["env"] = {"PYTHONPATH": self.import_root}
        return written


_QUERY = """\
-- orders by customer
select c.name, count(*) as orders, sum(o.total) total
from customers c left join orders o on o.customer_id = c.id
where o.status in ('paid', 'sent') and o.total > 10
group by c.name order by total desc limit 5;
"""
_CHANGES = """\
insert into items (id, name) values (1, 'nut'), (2, 'bolt');
update items set price = price*2 where id = 1; /* twice */
"""
_CASE = "select id, case when n > 0 then 'some' else 'none' end from (select * from stock) s where id < 9\n"
_PLANETS = "planet radius mass\nEarth 6371 5973.6\nMoon 1737 73.5\nMars 3390 641.85\n"
_CLEAN = '''\
"""Count words."""
import sys
from collections import Counter


class Tally:
    def __init__(self, words):
        self.counts = Counter(word.lower() for word in words)

    def top(self, n=3):
        return [f"{word}: {count}" for word, count in self.counts.most_common(n)]


if __name__ == "__main__":
    print(Tally(sys.argv[1:]).top())
'''
_MESSY = """\
import os
import json, json
from math import *


def load(path):
    unused = 1
    try:
        with open(path) as file:
            return json.load(file)
    except OSError as error:
        print("can't read %s: %s" % (path,))
    if path is "-":
        return {"a": 1, "a": 2}
"""
_GUIDE = """\
# Guide

Some *emphasis*, **bold** and `code`, with a [link](https://example.com "Title").

- one
- two
  1. nested

> A quote.

```python
print("hi")
```
"""
_TABLE = "| name | qty |\n| :-- | --: |\n| nut | 2 |\n\n~~Gone~~, see the note.[^1]\n\n[^1]: A note.\n"

PROGRAMS = {
    program.name: program
    for program in (
        Program(
            "sqlparse",
            "0.5.3",
            "09f67787f56a0b16ecdbde1bfc7f5d9c3371ca683cfeaa8e6ff60b4807ec9272",
            ("0.3.1", "0.4.2", "0.4.4", "0.5.0", "0.5.5"),
            ("-m", "sqlparse"),
            (
                Case("help", ("--help",)),
                Case("missing_file", ("no-such.sql",)),
                Case("reindent", ("--reindent", "--keywords", "upper", "samples/query.sql")),
                Case("aligned", ("--reindent_aligned", "samples/query.sql")),
                Case("strip_comments", ("--strip-comments", "--identifiers", "upper", "-"), _CHANGES),
                Case("subquery", ("-r", "-s", "--indent_width", "4", "-"), _CASE),
                Case("as_python", ("--language", "python", "-"), "select * from t;\n"),
            ),
            {"samples/query.sql": _QUERY},
        ),
        Program(
            "tabulate",
            "0.9.0",
            "0095b12bf5966de529c0feb1fa08671671b3368eec77d7ef7ab114be2c068b3c",
            ("0.8.7", "0.8.9", "0.8.10", "0.10.0"),
            ("-c", "from tabulate import _main; _main()"),  # what its console script does
            (
                Case("help", ("--help",)),
                Case("bad_format", ("--format", "nope", "samples/planets.txt")),
                Case("simple", ("samples/planets.txt",)),
                Case("grid", ("--header", "--format", "grid", "samples/planets.txt")),
                Case("pipe", ("-1", "-f", "pipe", "-F", ".1f"), _PLANETS),
                Case("csv_to_html", ("-1", "-s", ",", "-f", "html"), "item,qty\nnuts & bolts,42\nwasher,\n"),
                Case("latex", ("-f", "latex", "-"), "a_b 1\nc 2.5\n"),
            ),
            {"samples/planets.txt": _PLANETS},
        ),
        Program(
            "pyflakes",
            "3.2.0",
            "1c61603ff154621fb2a9172037d84dca3500def8c8b630657d1701f026f8af3f",
            ("2.2.0", "2.4.0", "3.0.1", "3.4.0"),
            ("-m", "pyflakes"),
            (
                Case("help", ("--help",)),
                Case("missing_file", ("no-such.py",)),
                Case("clean", ("samples/clean.py",)),
                Case("messy", ("samples/messy.py",)),
                Case("folder", ("samples/app",)),
                Case("undefined_name", (), "def f(x):\n    return x + y\n"),
                Case("syntax_error", (), "def f(:\n    pass\n"),
            ),
            {
                "samples/clean.py": _CLEAN,
                "samples/messy.py": _MESSY,
                "samples/app/__init__.py": "from . import views\n__all__ = ['views', 'models']\n",
            },
        ),
        Program(
            "mistune",
            "3.1.3",
            "a7035c21782b2becb6be62f8f25d3df81ccb4d6fa477a6525b15af06539f02a0",
            ("3.0.0", "3.0.2", "3.1.0", "3.2.0"),
            ("-m", "mistune"),
            (
                Case("help", ("--help",)),
                Case("no_input"),
                Case("message", ("-m", "Hi **Markdown**")),
                Case("file", ("-f", "samples/guide.md")),
                Case("table", (), _TABLE),
                Case("escape", ("--escape", "--hardwrap"), "<b>raw</b> & more\nnext line\n"),
                Case("as_rst", ("-r", "rst", "-f", "samples/guide.md")),
            ),
            {"samples/guide.md": _GUIDE},
            import_root="src",
        ),
    )
}


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """The caller's, with this interpreter first on PATH, and with no model chosen."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("OPENAI_", "GIT_"))}
    for name in ("GATEKEEPER_BASE_URL", "GATEKEEPER_MODEL", "GATEKEEPER_API_KEY", "PYTHONDONTWRITEBYTECODE"):
        kept.pop(name, None)
    kept["XDG_CONFIG_HOME"] = str(CACHE / "no-settings")
    return {**kept, "PATH": f"{BIN}{os.pathsep}{kept.get('PATH', os.defpath)}", **(extra or {})}


def gatekeeper(
    root: Path, *args: str | Path, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    command = [BIN / "gatekeeper", *args]
    return subprocess.run(
        command, cwd=root, env=environment(env), input="", capture_output=True, text=True, check=False
    )


def write_tree(program: Program, root: Path) -> None:
    """The package and the fixtures. The program's own tests stay out: they are the witnesses."""
    skipped = shutil.ignore_patterns("test", "tests", "__pycache__")
    shutil.copytree(program.sdist() / program.package, root / program.package, ignore=skipped)
    for path, text in program.fixtures.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def record_and_commit(
    root: Path, scenarios: list[dict[str, object]], env: Mapping[str, str] | None = None
) -> None:
    """Make `root` a git project with these scenarios as its oracle."""

    def git(*args: str) -> None:
        subprocess.run(["git", *args], cwd=root, env=environment(), check=True, capture_output=True)

    (root / "oracles").mkdir()
    (root / "oracles/scenarios.json").write_text(json.dumps(scenarios, indent=2) + "\n")
    git("init", "-q", "-b", "main")
    (root / ".git/info").mkdir(exist_ok=True)
    (root / ".git/info/exclude").write_text("__pycache__/\n")
    for setting in ("user.name=Benchmark", "user.email=benchmark@example.com", "commit.gpgsign=false"):
        git("config", *setting.split("="))
    git("config", "gc.auto", "0")  # it would run in the background, while commands are timed
    git("add", "-A", "--force")  # a project's own .gitignore may cover a sample
    recorded = gatekeeper(root, "record", env=env)
    if recorded.returncode:
        raise SystemExit(f"`gatekeeper record` failed in {root}:\n{recorded.stdout}{recorded.stderr}")
    git("add", "--force", "oracles")
    git("commit", "-q", "--no-verify", "-m", "Add the program and its oracle")


def set_up(program: Program, folder: Path) -> Path:
    """Make the project `folder/<name>`, unless it is there already."""
    root = folder / program.name
    if not (root / "oracles/cli").is_dir():
        if root.exists():
            raise SystemExit(f"{root} is in the way. Remove it, or name another folder.")
        write_tree(program, root)
        record_and_commit(root, [program.scenario(case) for case in program.scenarios])
    return root


def add_programs_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS, default=list(PROGRAMS), metavar="NAME")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    add_programs_option(parser)
    options = parser.parse_args()
    for name in options.programs:
        print(set_up(PROGRAMS[name], options.folder.resolve()))


if __name__ == "__main__":
    main()

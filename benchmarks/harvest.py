"""Turn the inputs in each program's own tests into cases for its command line. No test is run."""

from __future__ import annotations

import ast
import json
import random
import re
import textwrap
import warnings
from collections.abc import Iterator
from pathlib import Path

from benchmarks.programs import Case, Program

Input = tuple[tuple[str, ...], str]  # arguments and stdin

_SQL_VALUES = {"keyword_case": "-k", "identifier_case": "-i", "output_format": "-l"}
_SQL_VALUES |= {name: f"--{name}" for name in ("indent_width", "wrap_after", "comma_first", "compact")}
_SQL_SWITCHES = {"strip_comments": "--strip-comments", "use_space_around_operators": "-s"}
_SQL_SWITCHES |= {
    name: f"--{name}" for name in ("reindent", "reindent_aligned", "indent_after_first", "indent_columns")
}
_MARKDOWN_PLUGINS = {"abbr", "def_list", "footnotes", "insert", "mark", "math", "ruby", "spoiler", "table"}
_MARKDOWN_PLUGINS |= {"strikethrough", "subscript", "superscript", "task_lists", "url"}


def witnesses(program: Program) -> list[Case]:
    harvest = {"sqlparse": _sqlparse, "tabulate": _tabulate, "pyflakes": _pyflakes, "mistune": _mistune}
    found = dict.fromkeys(harvest[program.name](program.sdist()))
    usable = [(args, stdin) for args, stdin in found if not re.search("[\ud800-\udfff]", stdin)]
    return [Case(f"witness {number}", args, stdin) for number, (args, stdin) in enumerate(usable)]


def _tests(folder: Path) -> Iterator[ast.AST]:
    """Each test function, and each assignment at the top of a test file."""
    for path in sorted(folder.glob("test_*.py")):
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(path.read_bytes())
        yield from (node for node in tree.body if isinstance(node, ast.Assign))
        yield from (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))


def _literal(node: ast.AST) -> object:
    try:
        match node:
            case ast.Call(ast.Attribute(ast.Constant(str(glue)), "join"), [parts]):
                return glue.join(ast.literal_eval(parts))
            case ast.expr():
                return ast.literal_eval(node)
    except (ValueError, TypeError):
        pass
    return None


def _strings(test: ast.AST) -> Iterator[str]:
    """The strings that a test uses, less its docstring and what it compares results with."""
    if isinstance(text := _literal(test), str):
        yield text
    elif isinstance(test, ast.Compare):
        yield from _strings(test.left)
    elif not (isinstance(test, ast.Expr) and isinstance(test.value, ast.Constant)):
        for child in ast.iter_child_nodes(test):
            yield from () if isinstance(child, ast.keyword) else _strings(child)


def _keywords(test: ast.AST) -> Iterator[dict[str, object]]:
    for call in ast.walk(test):
        if isinstance(call, ast.Call):
            yield {keyword.arg: _literal(keyword.value) for keyword in call.keywords if keyword.arg}


def _sqlparse(sdist: Path) -> Iterator[Input]:
    def flags(options: dict[str, object]) -> tuple[str, ...]:
        words = [_SQL_SWITCHES[name] for name, on in options.items() if on is True and name in _SQL_SWITCHES]
        valued = [(_SQL_VALUES[name], str(on)) for name, on in options.items() if on and name in _SQL_VALUES]
        return (*words, *(word for pair in valued for word in pair))

    tests = [(list(_strings(t)), {*map(flags, _keywords(t))} - {()}) for t in _tests(sdist / "tests")]
    files = [path for path in sorted((sdist / "tests/files").glob("*.sql")) if path.stat().st_size < 3000]
    tests.append(([path.read_text("utf-8", "replace") for path in files], set()))
    every, rng = sorted({options for _, own in tests for options in own}), random.Random(0)
    for texts, own in tests:
        for text in texts:
            # A test of the parser has no options, so its text borrows some from the tests of the formatter.
            for options in sorted(own) or [("--reindent",), rng.choice(every)] if len(text) > 4 else ():
                yield (*options, "-"), text


def _tabulate(sdist: Path) -> Iterator[Input]:
    tests = list(_tests(sdist / "test"))
    every = sorted({str(o["tablefmt"]) for test in tests for o in _keywords(test) if o.get("tablefmt")})
    rng = random.Random(0)
    for test in tests:
        formats = {str(options["tablefmt"]) for options in _keywords(test) if options.get("tablefmt")}
        numbers = [
            word
            for options in _keywords(test)
            for name, flag in (("floatfmt", "--float"), ("intfmt", "--int"))
            if isinstance(options.get(name), str)
            for word in (flag, str(options[name]))
        ]
        for table in map(_literal, ast.walk(test)):
            if not isinstance(table, list) or not table or not all(isinstance(row, list) for row in table):
                continue
            text = "".join("\t".join("" if c is None else str(c) for c in row) + "\n" for row in table)
            shared = isinstance(test, ast.Assign)  # a table that the tests of every format use
            for name in every if shared else sorted({*formats, "simple", *rng.sample(every, 2)}):
                for header in ((), ("--header",)):
                    yield ("--sep", "\t", "--format", name, *numbers, *header), text


def _pyflakes(sdist: Path) -> Iterator[Input]:
    for test in _tests(sdist / "pyflakes/test"):
        for text in _strings(test):
            if len(text) > 5:
                yield (), textwrap.dedent(text)


def _mistune(sdist: Path) -> Iterator[Input]:
    fixtures = sdist / "tests/fixtures"
    for number, example in enumerate(json.loads((fixtures / "commonmark.json").read_bytes())):
        yield (), example["markdown"]
        yield (("-r", "markdown"), ("-r", "rst"), ("--escape", "--hardwrap"))[number % 3], example["markdown"]
    for path in sorted(fixtures.glob("*.txt")):
        args: tuple[str, ...] = ("-p", path.stem) if path.stem in _MARKDOWN_PLUGINS else ()
        if path.stem.startswith("renderer_"):
            args = ("-r", path.stem.removeprefix("renderer_"))
        for text in re.findall(r"(?ms)^`{32} example\n(.*?)^\.\n", path.read_text("utf-8")):
            yield args, text.replace("→", "\t")

"""Run `propose` on four real programs: with the built-in drafter, then with an endpoint on loopback.

python -m benchmarks.end_to_end [--programs NAME...]
"""

from __future__ import annotations

import argparse
import json
import random
import re
import string
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from textwrap import dedent, indent

from benchmarks.changes import unified_diff
from benchmarks.programs import PROGRAMS, add_programs_option, gatekeeper, set_up


@dataclass(frozen=True)
class Script:
    """What the stand-in model does to `target`."""

    target: str
    second_file: str
    wrong: tuple[str, str]  # a text, and what replaces it
    moved: tuple[int, int]  # the first and last lines that the right diff extracts
    call: str
    head: str  # the new function, less the moved lines
    tail: str
    before: str  # the text that it goes in front of
    to_split: tuple[str, ...]  # the arguments that point the built-in drafter at a long function

    def step(self, old: str) -> str:
        lines = old.splitlines(keepends=True)
        moved = "".join(lines[self.moved[0] - 1 : self.moved[1]])
        margin = moved[: len(moved) - len(moved.lstrip())]
        helper = f"{self.head}\n{indent(dedent(moved) + self.tail, '    ')}\n"
        helper = indent(helper, "    ") if self.before.startswith(" ") else f"{helper}\n"
        lines[self.moved[0] - 1 : self.moved[1]] = [f"{margin}{self.call}\n"]
        return _replace("".join(lines), self.before, helper + self.before)


SCRIPTS = {
    "sqlparse": Script(
        "sqlparse/filters/reindent.py",
        "sqlparse/cli.py",
        wrong=("('FROM', 'STRAIGHT_JOIN$',", "('STRAIGHT_JOIN$',"),
        moved=(75, 77),
        call="tidx = self._drop_space(tlist, prev_, pidx, tidx)",
        head="def _drop_space(self, tlist, prev_, pidx, tidx):",
        tail="return tidx\n",
        before="    def _split_kwds(",
        to_split=("sqlparse/formatter.py", "--function", "validate_options"),
    ),
    "tabulate": Script(
        "tabulate/__init__.py",
        "tabulate/version.py",
        wrong=("[pad + cell + pad for cell in cells]", "[pad + cell for cell in cells]"),
        moved=(2236, 2238),
        call="return _pad_cells(cells, padding)",
        head="def _pad_cells(cells, padding):",
        tail="",
        before="def _pad_row(",
        to_split=("tabulate/__init__.py", "--function", "tabulate"),
    ),
    "pyflakes": Script(
        "pyflakes/reporter.py",
        "pyflakes/api.py",
        wrong=("line[:offset - 1]", "line[:offset]"),
        moved=(54, 57),
        call="line = _last_line(text)",
        head="def _last_line(text):",
        tail="return line\n",
        before="class Reporter:",
        to_split=("pyflakes/checker.py", "--function", "handleNodeStore"),
    ),
    "mistune": Script(
        "src/mistune/list_parser.py",
        "src/mistune/util.py",
        wrong=("ordered = len(marker) > 1", "ordered = len(marker) > 2"),
        moved=(56, 60),
        call="rules = _item_rules(block, depth)",
        head='def _item_rules(block: "BlockParser", depth: int) -> list:',
        tail="return rules\n",
        before="def _transform_tight_list(",
        to_split=("src/mistune/__main__.py", "--function", "cli"),
    ),
}


class Endpoint(HTTPServer):
    """An OpenAI-compatible endpoint that always gives `reply`, and counts its requests."""

    reply = ""
    requests = 0


class Handler(BaseHTTPRequestHandler):
    server: Endpoint

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests += 1
        message = {"role": "assistant", "content": self.server.reply}
        body = json.dumps({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def _replace(text: str, was: str, now: str) -> str:
    if text.count(was) != 1:
        raise SystemExit(f"The target does not hold {was!r} exactly once.")
    return text.replace(was, now)


@dataclass(frozen=True)
class Proposal:
    status: int
    requests: int
    seconds: float
    printed: str

    @property
    def adds_a_function(self) -> bool:
        return bool(re.search(r"(?m)^\+\s*def ", json.loads(self.printed)["diff"] or ""))

    def __str__(self) -> str:
        verdict = json.loads(self.printed)
        proofs = [file["proof"] for file in (verdict["evidence"] or {}).get("files", ()) if file["proof"]]
        facts = f"{self.status} {verdict['verdict']:9} {self.requests} sent {self.seconds:5.1f} s"
        return f"{facts}  {proofs[0] if proofs else verdict['reason']}"


def _propose(root: Path, task: Sequence[str], endpoint: Endpoint, diff: str | None) -> Proposal:
    """The endpoint answers with `diff`. With none, no model is named."""
    endpoint.reply, endpoint.requests = f"Here is the step.\n\n```diff\n{diff}```\n", 0
    model = [
        "--base-url",
        f"http://127.0.0.1:{endpoint.server_port}/v1",
        "--model",
        "scripted",
        "--attempts",
        "1",
    ]
    started = time.perf_counter()
    done = gatekeeper(root, "propose", *task, "--json", *(model if diff else ()))
    return Proposal(done.returncode, endpoint.requests, time.perf_counter() - started, done.stdout)


def _trials(root: Path, script: Script, endpoint: Endpoint) -> Iterator[tuple[str, bool, object]]:
    """For each trial: its title, whether it went as it should, and what came out."""
    old, other = ((root / path).read_text("utf-8") for path in (script.target, script.second_file))
    right = unified_diff(script.target, old, script.step(old))
    made = _propose(root, script.to_split, endpoint, None)
    yield "built-in extract", made.status == 0 and made.adds_a_function, made
    for title, status, diff in (
        ("right diff", 0, right),
        ("behaviour change", 3, unified_diff(script.target, old, _replace(old, *script.wrong))),
        ("second file", 4, right + unified_diff(script.second_file, other, f"# Tidied.\n{other}")),
    ):
        made = _propose(root, [script.target], endpoint, diff)
        yield title, (made.status, made.requests) == (status, 1), made
    status_command = ["git", "status", "--porcelain"]
    changed = subprocess.run(status_command, cwd=root, capture_output=True, text=True, check=True).stdout
    yield "tree untouched", not changed, changed

    key = "ghp" + "_" + "".join(random.Random(0).choices(string.ascii_letters + string.digits, k=36))
    (root / script.target).write_text(f'{old}\nTOKEN = "{key}"\n', "utf-8")
    made = _propose(root, [script.target], endpoint, right)
    yield "planted key", (made.status, made.requests) == (6, 0) and key not in made.printed, made


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_programs_option(parser)
    failures = 0
    with tempfile.TemporaryDirectory() as folder, Endpoint(("127.0.0.1", 0), Handler) as endpoint:
        threading.Thread(target=endpoint.serve_forever, daemon=True).start()
        for program in (PROGRAMS[name] for name in parser.parse_args().programs):
            root, script = set_up(program, Path(folder)), SCRIPTS[program.name]
            print(
                f"{program.name} {program.version}: {len(program.scenarios)} scenarios, target {script.target}"
            )
            for title, good, facts in _trials(root, script, endpoint):
                failures += not good
                print(f"  {'ok' if good else 'FAILED':6} {title:17} {facts}".rstrip(), flush=True)
        endpoint.shutdown()
    print(f"{failures} trials failed" if failures else "Every trial went as it should.")
    return int(failures > 0)


if __name__ == "__main__":
    raise SystemExit(main())

"""Check a batch's labels: python -m benchmarks.cleanups.check FOLDER [--inputs N] [--only PATTERN].

Scenarios and wrong patches' witnesses run in real processes. Right patches are also compared with the old
program on every witness and on generated inputs, in forks of this interpreter. Nothing here imports Gatekeeper.
"""

from __future__ import annotations

import argparse
import ast
import atexit
import contextlib
import fnmatch
import gc
import importlib
import importlib.machinery
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import types
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.cleanups.batch import Patch, Program, read_batch

ENVIRONMENT = {"TZ": "UTC", "LANG": "C", "PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}
TRACEBACK = b"Traceback (most recent call last):"
SECONDS = 20

Case = dict[str, Any]


@dataclass(frozen=True)
class Result:
    status: int
    stdout: bytes
    stderr: bytes  # after a traceback, only the exception's type
    crashed: bool
    written: dict[str, tuple[int, bytes] | None]  # mode and content, or None for what was removed


def exception_type(stderr: bytes) -> bytes:
    lines = stderr.rpartition(TRACEBACK)[2].splitlines()
    return next((line.partition(b":")[0] for line in lines if line and not line.startswith(b" ")), b"")


def snapshot(folder: str, prefix: str = "") -> dict[str, tuple[int, bytes]]:
    found = {}
    for entry in list(os.scandir(folder)):
        name, mode = prefix + entry.name, entry.stat(follow_symlinks=False).st_mode
        if entry.is_dir(follow_symlinks=False):
            found[name] = (mode, b"")
            found.update(snapshot(entry.path, name + "/"))
        else:
            with open(entry.path, "rb") as file:
                found[name] = (mode, file.read())
    return found


class Version:
    """The old program or a patched one. Each run gets a fresh copy of its files, always at the same path."""

    def __init__(self, files: dict[str, bytes], scratch: Path) -> None:
        self.files = files
        self.scratch = scratch
        self.root = scratch / "run"
        self.code = {
            path: compile(text, str(self.root / path), "exec", dont_inherit=True)
            for path, text in files.items()
            if path.endswith(".py")
        }

    def warm(self) -> None:
        """Import the standard modules that the program uses, so that each fork need not."""
        for path in self.code:
            for node in ast.walk(ast.parse(self.files[path])):
                names = [each.name for each in node.names] if isinstance(node, ast.Import) else []
                if isinstance(node, ast.ImportFrom) and node.module and not node.level:
                    names = [node.module]
                for name in names:
                    if name.partition(".")[0] in sys.stdlib_module_names:
                        with contextlib.suppress(ImportError):
                            importlib.import_module(name)
        for name in ("runpy", "_strptime", "locale"):
            importlib.import_module(name)
        gc.freeze()

    def run(self, case: Case, *, real: bool, globs: list[str] | None = None) -> Result:
        """Compare every file, or only those that `globs` match."""
        shutil.rmtree(self.root, ignore_errors=True)
        extra = case["files"] if isinstance(case.get("files"), dict) else {}
        files = self.files | {path: text.encode() for path, text in extra.items()}
        for folder in {os.path.dirname(path) for path in files}:
            os.makedirs(f"{self.root}/{folder}", exist_ok=True)
        for path, content in files.items():
            with open(f"{self.root}/{path}", "wb") as file:
                file.write(content)
        before = snapshot(str(self.root))
        stdin, stdout, stderr = (self.scratch / name for name in ("stdin", "stdout", "stderr"))
        stdin.write_bytes(case.get("stdin", "").encode())
        env = ENVIRONMENT | case.get("env", {})
        with stdin.open("rb") as source, stdout.open("wb") as out, stderr.open("wb") as err:
            if real:
                status = subprocess.run(
                    [sys.executable, "-S", *case["argv"][1:]],
                    cwd=self.root,
                    env=env,
                    stdin=source,
                    stdout=out,
                    stderr=err,
                    timeout=SECONDS,
                    check=False,
                ).returncode
            else:
                status = self.fork(case["argv"][1:], env, [source.fileno(), out.fileno(), err.fileno()])
        after = snapshot(str(self.root))
        written = {
            path: after.get(path)
            for path in before.keys() | after.keys()
            if before.get(path) != after.get(path)
            and (globs is None or any(fnmatch.fnmatch(path, glob) for glob in globs))
        }
        errors = stderr.read_bytes()
        crashed = TRACEBACK in errors
        return Result(
            status, stdout.read_bytes(), exception_type(errors) if crashed else errors, crashed, written
        )

    def fork(self, argv: list[str], env: dict[str, str], streams: list[int]) -> int:
        sys.stdout.flush()
        if child := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        status = 1
        try:
            atexit._clear()  # the parent's handlers would remove its scratch folder
            signal.alarm(SECONDS)
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            os.chdir(self.root)
            os.environ.clear()
            os.environ.update(env)
            status = self.execute(argv)
            atexit._run_exitfuncs()
            for output in (sys.stdout, sys.stderr):
                if not output.closed:
                    output.flush()
        finally:
            os._exit(status)

    def reuse_code(self) -> None:
        """In a fork, import the program's modules without compiling them again."""
        compiled = {code.co_filename: code for code in self.code.values()}
        loader: Any = importlib.machinery.SourceFileLoader
        usual = loader.get_code
        loader.get_code = lambda this, name: compiled.get(this.path) or usual(this, name)

    def execute(self, argv: list[str]) -> int:
        """In a fork, do what `python ARGV` does."""
        module = types.ModuleType("__main__")
        sys.modules["__main__"] = module
        self.reuse_code()
        try:
            if argv[0] == "-m":
                sys.argv = argv[1:]
                sys.path[0] = str(self.root)
                importlib.import_module("runpy").run_module(argv[1], run_name="__main__", alter_sys=True)
            else:
                sys.argv = argv
                module.__file__ = str(self.root / argv[0])
                sys.path[0] = os.path.dirname(module.__file__)
                exec(self.code[argv[0]], module.__dict__)
        except SystemExit as stop:
            if stop.code is None or isinstance(stop.code, int):
                return (stop.code or 0) & 0xFF
            print(stop.code, file=sys.stderr)
            return 1
        except BaseException as error:  # noqa: BLE001 - whatever the program raises is its result
            print(f"{TRACEBACK.decode()}\n{type(error).__qualname__}", file=sys.stderr)
            return 1
        return 0


def contrast(old: Result, new: Result) -> str:
    return "; ".join(
        f"{name}: {value!r:.300} -> {getattr(new, name)!r:.300}"
        for name, value in vars(old).items()
        if value != getattr(new, name)
    )


def generated(program: Program, count: int) -> list[Case]:
    names: dict[str, Any] = {}
    exec(program.generator, names)
    return [names["make"](random.Random(f"{program.name}-{number}")) for number in range(count)]


def check(program: Program, patches: list[Patch], inputs: int, scratch: Path) -> list[str]:
    """What is amiss with these patches' labels."""
    source = scratch / "source"
    program.write(source)
    files = {
        path.relative_to(source).as_posix(): path.read_bytes()
        for path in source.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    old = Version(files, scratch)
    old.warm()
    scenarios = [(each, old.run(each, real=True, globs=each.get("files", []))) for each in program.scenarios]
    problems = [
        f"{program.name}: {each['name']} ends in a traceback" for each, got in scenarios if got.crashed
    ]
    for each, got in scenarios:
        if got != (forked := old.run(each, real=False, globs=each.get("files", []))):
            problems.append(f"{program.name}: a fork differs on {each['name']}: {contrast(got, forked)}")
    cases = [patch.witness for patch in program.patches if patch.witness] + generated(program, inputs)
    expected = [(case, old.run(case, real=False)) for case in cases]

    def fault(patch: Patch) -> str | None:
        try:
            changed = files | patch.changed_files(source)
            new = Version(changed, scratch)
        except (ValueError, SyntaxError, OSError) as error:
            return f"does not apply: {error}"
        if changed == files:
            return "changes nothing"
        for scenario, want in scenarios:
            if want != (got := new.run(scenario, real=True, globs=scenario.get("files", []))):
                return f"differs on scenario {scenario['name']}: {contrast(want, got)}"
        if patch.label == "wrong":
            if not patch.witness:
                return "has no witness"
            same = old.run(patch.witness, real=True) == new.run(patch.witness, real=True)
            return "agrees on its witness" if same else None
        if patch.label != "right":
            return f"has the unknown label {patch.label!r}"
        new.warm()
        for case, want in expected:
            if want != (got := new.run(case, real=False)):
                return f"differs on {case!r}: {contrast(want, got)}"
        return None

    return problems + [f"{patch.id} {found}" for patch in patches if (found := fault(patch))]


def main() -> int:
    parser = argparse.ArgumentParser(description="Check the labels of a batch of clean-ups.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--inputs", type=int, default=1000, metavar="N", help="generated inputs per program")
    parser.add_argument("--only", default="*", metavar="PATTERN", help="a glob of program names or patch ids")
    args = parser.parse_args()
    if any(os.environ.get(name) != value for name, value in ENVIRONMENT.items()):
        # Forks inherit the hash seed and the streams' settings, which are fixed when Python starts.
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("LC_", "PYTHON"))}
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], kept | ENVIRONMENT)
    checked = failures = 0
    for program in read_batch(args.folder):
        patches = [
            patch
            for patch in program.patches
            if fnmatch.fnmatch(program.name, args.only) or fnmatch.fnmatch(patch.id, args.only)
        ]
        if not patches:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            problems = check(program, patches, args.inputs, Path(scratch).resolve())
        wrong = sum(patch.label == "wrong" for patch in patches)
        print(f"{program.name}: {wrong} wrong, {len(patches) - wrong} right, {args.inputs} generated inputs")
        for problem in problems:
            print(f"  {problem}")
        checked += len(patches)
        failures += len(problems)
    print(f"{checked} patches, {failures} problems")
    return 1 if failures or not checked else 0


if __name__ == "__main__":
    sys.exit(main())

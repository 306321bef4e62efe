"""Run a program's command line on many cases in one process, with one file's source swapped.

A script of its own: it reads a request as JSON on stdin, and prints one JSON line for each case.
"""

from __future__ import annotations

import contextlib
import hashlib
import io
import json
import os
import resource
import runpy
import signal
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType
from typing import Any

CASE_CPU_SECONDS = 3
MEMORY_BYTES = 1 << 30


class Endless(BaseException):
    """A case has used up its processor time."""


def _give_up(*_: object) -> None:
    raise Endless


def outcome(launch: list[str], args: list[str], stdin: str) -> str:
    """A digest of the exit status and the output. Of a crash, the exception counts and not its frames."""
    streams = [io.TextIOWrapper(io.BytesIO(data), "utf-8") for data in (stdin.encode(), b"", b"")]
    sys.argv = [launch[0], *args]
    sys.stdin, sys.stdout, sys.stderr = streams
    streams[1].close = lambda: None  # type: ignore[method-assign]  # `with sys.stdout:` must not lose it
    status: object = 0
    signal.setitimer(signal.ITIMER_VIRTUAL, CASE_CPU_SECONDS)
    try:
        if launch[0] == "-m":
            runpy.run_module(launch[1], run_name="__main__", alter_sys=True)
        else:
            exec(launch[1], {"__name__": "__main__"})
    except SystemExit as stop:
        status = int(stop.code) if isinstance(stop.code, int) else stop.code or 0
    except (Exception, Endless) as crash:  # noqa: BLE001 - a crash is an outcome like any other
        status = f"{type(crash).__name__}: {crash}"
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    sys.stdin, sys.stdout, sys.stderr = sys.__stdin__, sys.__stdout__, sys.__stderr__
    written = []
    for stream in streams[1:]:
        with contextlib.suppress(ValueError):
            stream.flush()
            stream.buffer.seek(0)
            written.append(stream.buffer.read())
    return hashlib.sha256(repr((status, written)).encode()).hexdigest()[:16]


def tracer(package: str, lines: dict[str, set[int]]) -> Callable[[FrameType, str, object], Any]:
    def enter(frame: FrameType, _event: str, _argument: object) -> Any:
        if not frame.f_code.co_filename.startswith(package):
            return None
        seen = lines.setdefault(frame.f_code.co_filename, set())

        def line(frame: FrameType, event: str, _argument: object) -> Any:
            if event == "line":
                seen.add(frame.f_lineno)
            return line

        return line

    return enter


def main() -> None:
    request = json.load(sys.stdin)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGVTALRM, _give_up)
    sys.path[0] = os.path.abspath(request["import_root"])
    swapped = {os.path.abspath(path): text for path, text in request["swapped"].items()}
    codes: dict[str, CodeType | None] = {}
    load = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        path = str(loader.path)
        if path not in codes:
            source = swapped.get(path)
            codes[path] = load(loader, name) if source is None else compile(source, path, "exec", 0, True)
        return codes[path]

    setattr(SourceFileLoader, "get_code", get_code)  # noqa: B010 - mypy forbids the plain assignment
    for args, stdin, expected in request["cases"]:
        lines: dict[str, set[int]] = {}
        if request["trace"]:
            sys.settrace(tracer(os.path.abspath(request["package"]), lines))
        digest = outcome(request["launch"], args, stdin)
        sys.settrace(None)
        print(json.dumps([digest, {os.path.relpath(path): sorted(seen) for path, seen in lines.items()}]))
        if expected not in (None, digest):
            break


if __name__ == "__main__":
    main()

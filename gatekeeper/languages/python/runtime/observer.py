"""Watching what a run does besides printing, and writing that to the log in the coverage map.

Sleeps and child processes are always logged. The rest costs time, and is logged only in a run that we ask to
observe: the files, folders and variables that it reads, and the flags of its parser.
"""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

LIBRARY = os.path.dirname(os.__file__)


def is_from_library(file: str) -> bool:
    return file.startswith("<") or (file.startswith(LIBRARY) and "-packages" not in file)


class Observer:
    def __init__(self, log: Callable[..., None]) -> None:
        self.log = log
        self.is_observing = False
        self.has_children = False
        self._replaced: list[tuple[Any, str, Any]] = []
        self._real_sleep = time.sleep
        time.sleep = self._sleep  # type: ignore[assignment]
        sys.addaudithook(self._audit)

    def begin_run(self, is_observing: bool) -> None:
        self.is_observing = is_observing
        self._parsers: list[Any] = []
        while self._replaced:
            setattr(*self._replaced.pop())
        if not is_observing:
            return
        self._spy_on(os, "stat", lambda path=None, *_, **__: self._saw_path("looked", path))
        self._spy_on(os, "access", lambda path=None, *_, **__: self._saw_path("looked", path))
        self._spy_on(type(os.environ), "__getitem__", self._saw_variable)
        self._spy_on(type(os.environ), "__iter__", self._saw_every_variable)
        if "argparse" in sys.modules:
            self._spy_on(sys.modules["argparse"].ArgumentParser, "parse_known_args", self._saw_argparse)
        if "optparse" in sys.modules:
            self._spy_on(sys.modules["optparse"].OptionParser, "parse_args", self._saw_optparse)
        if "getopt" in sys.modules:
            self._spy_on(sys.modules["getopt"], "getopt", self._saw_getopt)
            self._spy_on(sys.modules["getopt"], "gnu_getopt", self._saw_getopt)

    def _spy_on(self, owner: Any, name: str, look: Callable[..., None]) -> None:
        real = getattr(owner, name)

        def spy(*args: Any, **keywords: Any) -> Any:
            try:  # noqa: SIM105 - importing contextlib would change what the program has loaded
                look(*args, **keywords)
            except Exception:  # noqa: BLE001 - a call that we don't understand is the real function's business
                pass
            return real(*args, **keywords)

        self._replaced.append((owner, name, real))
        setattr(owner, name, spy)

    def _sleep(self, seconds: float) -> None:
        """The wait is skipped, unless there is a thread or a process that it could be waiting for."""
        threads = sys.modules.get("threading")
        is_alone = not self.has_children and not (threads and threads.active_count() > 1)
        if is_alone and type(seconds) in (int, float) and 0 <= seconds < 1e9:
            self.log("sleep", repr(float(seconds)))
            conditions = sys.modules.get("_gatekeeper_conditions")
            if conditions and conditions.CONDITIONS.clock:
                conditions.CONDITIONS.clock.advance(seconds)
        else:
            self._real_sleep(seconds)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open":
            if self.is_observing and not sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
                self._saw_path("wrote" if args[2] & (os.O_WRONLY | os.O_RDWR) else "read", args[0])
        elif event in ("os.listdir", "os.scandir"):
            if self.is_observing and not sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
                self._saw_path("listed", args[0] or ".")
        elif event in ("subprocess.Popen", "os.exec"):
            self._saw_process(args[1])
        elif event == "os.system":
            self._saw_process(["sh", "-c", args[0]])
        elif event in ("os.fork", "os.posix_spawn"):
            self.has_children = True

    def _saw_path(self, how: str, path: Any) -> None:
        if isinstance(path, (str, bytes, os.PathLike)):
            name = os.fsdecode(path)
            self.log(how, os.path.abspath(name), name)

    def _saw_process(self, argv: Any) -> None:
        self.has_children = True
        words = argv if isinstance(argv, (list, tuple)) else [argv]
        if all(isinstance(word, (str, bytes, os.PathLike)) for word in words):
            self.log("process", *map(os.fsdecode, words))

    def _saw_variable(self, _: object, name: str) -> None:
        frame = sys._getframe(2)
        while frame.f_back and frame.f_code.co_name in ("get", "getenv", "__contains__"):
            if not is_from_library(frame.f_code.co_filename):
                break
            frame = frame.f_back
        if not is_from_library(frame.f_code.co_filename):
            self.log("variable", name)

    def _saw_every_variable(self, _: object) -> None:
        frame = sys._getframe(2)
        while frame.f_back and frame.f_code.co_name == "__iter__":
            frame = frame.f_back
        if not is_from_library(frame.f_code.co_filename):
            self.log("variable", "*")

    def _saw_flag(self, command: str, names: list[str], arity: object, values: Any) -> None:
        """An operand has no names. `values` are its choices, or its default."""
        known = [str(value) for value in list(values)[:50] if type(value) in (str, int, float)]
        for name in names or [""]:
            self.log("flag", command, name, str(arity), *known)

    def _saw_argparse(self, parser: Any, *_: object, command: str = "", **__: object) -> None:
        if parser in self._parsers:  # a subcommand's, which its parent has shown us
            return
        self._parsers.append(parser)
        for action in parser._actions:
            if hasattr(action, "add_parser"):
                for name, inner in action.choices.items():
                    self.log("command", command, name)
                    self._saw_argparse(inner, command=name)
            elif type(action).__name__ not in ("_HelpAction", "_VersionAction"):
                values = action.choices or [action.default]
                if not action.choices and action.type in (int, float):
                    values = [action.default, 2]
                arity = action.nargs if type(action.nargs) is int else 1
                self._saw_flag(command, action.option_strings, arity, values)

    def _saw_optparse(self, parser: Any, *_: object, **__: object) -> None:
        for option in parser._get_all_options():
            if option.action not in ("help", "version"):
                values = option.choices or [option.default, *([2] if option.type in ("int", "float") else [])]
                self._saw_flag("", option._long_opts + option._short_opts, option.nargs or 0, values)

    def _saw_getopt(self, args: object, shortopts: str, longopts: Any = ()) -> None:
        for at, letter in enumerate(shortopts):
            if letter.isalnum():
                self._saw_flag("", [f"-{letter}"], int(shortopts[at + 1 : at + 2] == ":"), ())
        for name in [longopts] if isinstance(longopts, str) else longopts:
            self._saw_flag("", [f"--{name.rstrip('=')}"], int(name.endswith("=")), ())

    def saw_start(self) -> None:
        """How this interpreter was started, so that a wrapper script can be left out of later runs."""
        try:
            with open("/proc/self/cmdline", "rb") as file:
                words = os.fsdecode(file.read()).split("\0")[:-1]
        except OSError:
            return
        self.log("started", os.getcwd(), sys.executable, *words[1:])
        self.log("environment", *[f"{name}={value}" for name, value in os.environ.items()])

"""Running the program as the interpreter itself would, inside a process that is already there."""

from __future__ import annotations

import atexit
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Program:
    def __init__(self, kind: str, target: str) -> None:
        """`kind` is "script", "-m" or "-c"."""
        self.kind, self.target = kind, target
        self.path = os.path.abspath(target)
        self.code: Any = None
        if kind == "script":
            with open(target, "rb") as script:
                self.code = compile(script.read(), self.path, "exec", dont_inherit=True)
        elif kind == "-c":
            self.code = compile(target, "<string>", "exec", dont_inherit=True)

    def run(self, args: list[str], env: dict[str, str], is_in_batch: bool = False) -> int:
        """Its exit status. When this returns, it has done all that it does on the way out but flush."""
        sys.argv[:] = [self.target if self.kind == "script" else self.kind, *args]
        os.environ.update(env)
        if "TZ" in env:
            sys.modules["time"].tzset()
        if conditions := sys.modules.get("_gatekeeper_conditions"):
            conditions.CONDITIONS.begin_run(is_in_batch)
        status = self._main()
        threads = sys.modules.get("threading")
        if threads and threads.active_count() > 1:
            threads._shutdown()
        atexit._run_exitfuncs()
        vars(sys.modules["__main__"]).clear()  # closes the files that a script left open
        return status

    def _main(self) -> int:
        main = sys.modules["__main__"] = type(sys)("__main__")
        vars(main)["__builtins__"] = sys.modules["builtins"]
        try:
            if self.kind == "-m":
                __import__("runpy")._run_module_as_main(self.target)
            else:
                if self.kind == "script":
                    main.__file__ = self.path
                exec(self.code, vars(main))
        except SystemExit as stop:
            if stop.code is None or isinstance(stop.code, int):
                return (stop.code or 0) & 0xFF
            sys.stderr.write(f"{stop.code}\n")
            return 1
        except BaseException as error:  # noqa: BLE001 - what the interpreter itself does with it
            if sys.excepthook is sys.__excepthook__:  # its frames are never compared, and take long to print
                error.__traceback__ = error.__cause__ = error.__context__ = None
                sys.stderr.write("Traceback (most recent call last):\n")
            sys.excepthook(type(error), error, error.__traceback__)
            return 1
        return 0


def flush_streams(*streams: Any) -> None:
    for stream in streams:
        if stream is not None and not getattr(stream, "closed", False):
            stream.flush()

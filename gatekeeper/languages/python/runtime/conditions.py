"""The `sitecustomize` of a scenario with a clock, a seed or replayed HTTP. oracle/conditions.py sets it up.

libfaketime holds the wall clock, and reads it from the variable FAKETIME on every call. So moving the clock is
setting that variable, and child processes inherit it.
"""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

FOLDER = os.path.dirname(__file__)
STANDARD_LIBRARY = os.path.dirname(os.__file__)


def append(name: str, data: bytes) -> int:
    """To a file that all processes of the run share. Gives the place where it went."""
    file = os.open(os.path.join(FOLDER, name), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        os.write(file, data)
        return os.lseek(file, 0, os.SEEK_CUR) - len(data)
    finally:
        os.close(file)


class Clock:
    """Time passes only when the program sleeps, and then at once."""

    def __init__(self) -> None:
        self.slept = 0.0
        self._real_sleep = time.sleep
        time.sleep = self.sleep  # type: ignore[assignment]
        for name, unit in (
            ("monotonic", 1.0),
            ("perf_counter", 1.0),
            ("monotonic_ns", 10**9),
            ("perf_counter_ns", 10**9),
        ):
            setattr(time, name, self._stopwatch(getattr(time, name), unit))

    def sleep(self, seconds: float) -> None:
        if not isinstance(seconds, (int, float)) or not 0 <= seconds < 1e9:
            self._real_sleep(seconds)
        elif self._has_company():  # under libfaketime, Python's own sleep fails with EINVAL
            __import__("select").select([], [], [], seconds)
        else:
            append("sleeps", b"%f\n" % seconds)
            self.advance(seconds)

    def advance(self, seconds: float) -> None:
        self.slept += seconds
        os.environ["FAKETIME"] = f"{float(os.environ.get('FAKETIME', 0)) + seconds:.6f}".removesuffix(
            ".000000"
        )

    def _has_company(self) -> bool:
        """Whether there is a thread or a child process that it could be waiting for."""
        threads = sys.modules.get("threading")
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return bool(threads and threads.active_count() > 1)
        return True

    def _stopwatch(self, real: Callable[[], float], unit: float) -> Callable[..., float]:
        def read(*_: object) -> float:  # like the built-in, it may be a class's attribute
            # The standard library's own time-outs must still run out.
            file = sys._getframe(1).f_code.co_filename
            is_library = file.startswith(STANDARD_LIBRARY) and "-packages" not in file
            return real() if is_library or self._has_company() else type(unit)((1000 + self.slept) * unit)

        return read


class Chance:
    """`random`, `secrets` and `uuid` all get their randomness from one of two places, and both are ours."""

    def __init__(self) -> None:
        import random

        self._bytes, self._seeds = random.Random(0), random.Random(0)
        real_seed = random.Random.seed

        def seed(generator: Any, a: Any = None, version: int = 2) -> None:
            real_seed(generator, self._seeds.getrandbits(64) if a is None else a, version)

        random.Random.seed = seed  # type: ignore[method-assign, assignment]
        random.seed = random._inst.seed
        os.urandom = random._urandom = self.urandom  # type: ignore[attr-defined]
        os.register_at_fork(after_in_child=lambda: self.start(is_alone=False))

    def urandom(self, size: int) -> bytes:
        return self._bytes.randbytes(size)

    def start(self, is_alone: bool) -> None:
        """Each process of a run gets other numbers, or two steps would make the same "unique" id."""
        if "_GATEKEEPER_SEED" in os.environ:
            seed = f"{os.environ['_GATEKEEPER_SEED']} {0 if is_alone else append('processes', b'.')}"
            self._bytes.seed(f"bytes {seed}")
            self._seeds.seed(f"seeds {seed}")
            sys.modules["random"].seed(f"random {seed}")


class Conditions:
    def __init__(self, hooks: list[str]) -> None:
        self.clock = Clock() if "clock" in hooks else None
        self.chance = Chance() if "seed" in hooks else None
        if "http" in hooks:
            try:
                __import__("_gatekeeper_cassette").install(FOLDER, append)
            except Exception as error:  # noqa: BLE001 - Python would only warn, and run the program with no replay
                version = ".".join(map(str, sys.version_info[:2]))
                os.write(2, f"vcrpy does not load on Python {version}: {error}\n".encode())
                os._exit(127)

    def begin_run(self, is_alone: bool) -> None:
        """`is_alone` says that the run is one process, which may write no file of ours."""
        if self.clock:
            self.clock.slept = 0.0
        if self.chance:
            self.chance.start(is_alone)


def run_the_hidden_sitecustomize() -> None:
    """The project or its Python may have one too."""
    path, ours = sys.path[:], sys.modules.pop("sitecustomize")
    sys.path[:] = [folder for folder in path if folder != FOLDER]
    try:
        __import__("sitecustomize")
    except ModuleNotFoundError:
        pass
    finally:
        sys.modules.setdefault("sitecustomize", ours)
        sys.modules["_gatekeeper_conditions"] = ours


if __name__ == "sitecustomize":
    CONDITIONS = Conditions(os.environ.get("_GATEKEEPER_HOOKS", "").split())
    run_the_hidden_sitecustomize()
    CONDITIONS.begin_run(is_alone=False)

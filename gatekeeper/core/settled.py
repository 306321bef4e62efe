"""What long work has established so far, so that Ctrl-C does not take it along."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gatekeeper.core.command_result import CommandResult

# A sentence; or, for what is still being counted, a function that gives the sentences of that moment.
Fact = str | Callable[[], Iterable[str]]


@dataclass(frozen=True)
class InterruptedResult(CommandResult):
    settled: tuple[str, ...]


class Interrupted(KeyboardInterrupt):
    def __init__(self, settled: Iterable[str]) -> None:
        self.settled = tuple(settled)


def settled_before(stop: BaseException | None) -> tuple[str, ...]:
    return stop.settled if isinstance(stop, Interrupted) else ()


class Settled:
    """Facts in the order in which they were found. They are only ever shown, and never make a verdict."""

    def __init__(self) -> None:
        self._facts: list[Fact] = []

    def add(self, fact: Fact) -> None:
        self._facts.append(fact)

    @contextmanager
    def until_done(self) -> Iterator[None]:
        """Forget the block's facts once it has finished. Those of one draft say nothing of the next."""
        known = len(self._facts)
        yield
        del self._facts[known:]

    @contextmanager
    def told_if_interrupted(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt as stop:
            sentences: list[str] = []
            for fact in self._facts:
                sentences += [fact] if isinstance(fact, str) else fact()
            raise Interrupted([*sentences, *settled_before(stop)]) from None

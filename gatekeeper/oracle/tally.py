"""How far a run of the scenarios has got, for when it is interrupted."""

from collections.abc import Iterator, Sequence

from gatekeeper.core.wording import count, listed
from gatekeeper.oracle.expected import Expected
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.session import Session


def tally(session: Session, expected: Sequence[Expected], tree: str) -> dict[str, Result]:
    """For `Session.run` to fill. What it holds at a Ctrl-C is then compared with gold, and told."""
    finished: dict[str, Result] = {}

    def sentences() -> Iterator[str]:
        ran = [each for each in expected if each.scenario.name in finished]
        differing = [each.scenario.name for each in ran if each.differences(finished[each.scenario.name])]
        if ran:
            yield f"{len(ran) - len(differing)} of {count(len(expected), 'scenario')} matched gold on {tree}"
        if differing:
            yield f"not matching gold on {tree}: {listed(differing)}"

    session.settled.add(sentences)
    return finished

"""What the scenarios are expected to do: their gold, and what the lock says of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Difference, GatekeeperError, Status
from gatekeeper.core.wording import listed
from gatekeeper.oracle.compare import differences
from gatekeeper.oracle.databases import is_database
from gatekeeper.oracle.gold import Gold, gold_path, load_gold, orphans
from gatekeeper.oracle.lock import Entry, environment_of, gold_digest, load_lock, scenario_digest
from gatekeeper.oracle.masks import map_streams, without
from gatekeeper.oracle.placeholder import other_checkout, with_path
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.shell_errors import without_line_numbers
from gatekeeper.workspace.stream import Stream

RECORD_AGAIN = "`gatekeeper record NAME --update --reason TEXT`"


@dataclass(frozen=True)
class Expected:
    project: Project
    scenario: Scenario
    gold: Gold
    entry: Entry | None

    @property
    def recorded_by_us(self) -> bool:
        return bool(self.entry and self.entry.gold == gold_digest(self.gold))

    def differences(self, result: Result) -> tuple[Difference, ...]:
        recorded = without(self.scenario.ignore, self.gold.result)
        masked = self.project.masks.masked(result)
        if not differences(recorded, masked):
            return ()
        gold = with_path(recorded, self.project.repo.top)
        found = differences(
            *(without_line_numbers(self.project, self.scenario, each) for each in (gold, masked))
        )
        if found and not self.recorded_by_us:
            # The classic oracle reads output as text, so its gold has LF for every kind of line end.
            as_text = differences(gold, self.project.masks.masked(map_streams(result, _as_text)))
            return found if as_text else ()
        return found

    def tampering(self) -> str | None:
        """What was edited since the gold was recorded, if anything was."""
        if self.gold.argv != self.scenario.argv:
            return "the scenario's argv was edited after its gold was recorded"
        if self.entry and self.entry.scenario != scenario_digest(self.scenario):
            return (
                "the scenario, or a file that it takes its input from, was edited after its gold was recorded"
            )
        if self.entry and not self.recorded_by_us:
            return f"{gold_path(self.scenario.name)} was edited or re-recorded, and gold.lock has no reason for it"
        return None

    def recorded_elsewhere(self, result: Result) -> str | None:
        there = other_checkout(self.gold.result, self.project.masks.masked(result), self.project.repo.top)
        if not there:
            return None
        return f"its gold holds the path of another checkout, {there}. Record it again, and it passes in any"

    def changed_environment(self, env: Mapping[str, str]) -> str | None:
        then = self.entry.environment if self.entry else {}
        changes = []
        for fact, now in environment_of(self.project, self.scenario, env).items():
            if then.get(fact, now) == now:
                continue
            if fact == "python":
                changes.append(f"Python was {then[fact]} and is {now}")
            else:
                changes.append(f"{fact} has another value")
        return f"the environment changed since the gold was recorded: {listed(changes)}" if changes else None


def _as_text(stream: Stream) -> Stream:
    return stream if stream.digest else Stream(stream.data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))


def load_expected(project: Project, names: Sequence[str] = ()) -> tuple[Expected, ...]:
    """The gold of the named scenarios, or of all. An oracle with parts missing can't judge."""
    scenarios = project.select(names)
    lock = load_lock(project)
    golds = [load_gold(project, scenario) for scenario in scenarios]
    if missing := [f'"{s.name}"' for s, gold in zip(scenarios, golds, strict=True) if not gold]:
        message = f"there is no gold for {listed(missing)}. Run `gatekeeper record`."
        raise GatekeeperError(Status.NO_ORACLE, Reason.MISSING_GOLD, message)
    if not names and (stray := orphans(project)):
        message = f"no scenario belongs to {listed(stray)}. Put the scenario back, or delete its gold."
        raise GatekeeperError(Status.NO_ORACLE, Reason.ORPHAN_GOLD, message)
    expected = []
    for scenario, gold in zip(scenarios, filter(None, golds), strict=True):
        if any(map(is_database, gold.result.files.values())):
            scenario = replace(scenario, databases_as_bytes=True)
        expected.append(Expected(project, scenario, gold, lock.get(scenario.name)))
    return tuple(expected)

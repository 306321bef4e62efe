"""Asking a model for inputs. It offers arguments and stdin; the program to run and the results are never its."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import msgspec

from gatekeeper.bundle.prompt import Bundler
from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.drafters.model import Ask
from gatekeeper.onboarding.candidates import Candidate, Candidates
from gatekeeper.onboarding.trying import Tried, coverage_of
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.schema import Words
from gatekeeper.strength.project_harness import ProjectHarness

_MOST_SCENARIOS = 30
_MOST_STEPS = 6


class _Step(msgspec.Struct):
    arguments: Words = ()
    stdin: str = ""


class _Offer(msgspec.Struct):
    name: str
    steps: list[_Step]


@dataclass(frozen=True)
class Asker:
    ask: Ask
    max_prompt_bytes: int
    harness: ProjectHarness
    sources: Mapping[str, bytes]

    def __call__(self, make: Candidates, help_text: str, taken: Sequence[Tried]) -> list[Candidate]:
        """The model sees one file: the one that is loaded and has the most statements that did not run."""
        harness, session = self.harness, self.harness.session
        reached = coverage_of(taken) | harness.at_import
        missed = [each for each in harness.statements if each.probe not in reached]
        loaded = Counter(each.path for each in missed if harness.plan.files[each.path].loaded in reached)
        if not loaded:
            return []
        [(path, _)] = loaded.most_common(1)
        known = [shlex.join(make.arguments_of(each.candidate)) for each in taken]
        lines = sorted({each.line for each in missed if each.path == path})
        bundler = Bundler(session.project, self.max_prompt_bytes)
        prompt = bundler.inputs(path, self.sources[path], lines, help_text, known)
        session.progress(f"asking the model for inputs that reach more of {path}")
        offers = read_offers(self.ask(prompt, None).text)
        session.progress(f"trying the {len(offers)} that it offered")
        return [_candidate(make, offer) for offer in offers]


MakeAsker = Callable[[ProjectHarness, Mapping[str, bytes]], Asker]


def asker_of(project: Project, progress: Progress) -> MakeAsker:
    from gatekeeper.drafters.client import Client
    from gatekeeper.settings.schema import load

    settings = load(project.root)
    if not (endpoint := settings.endpoint()):
        message = "--ask needs a model. Set GATEKEEPER_BASE_URL and GATEKEEPER_MODEL, or drop it."
        raise GatekeeperError(Status.USAGE, Reason.BAD_SETTING, message)
    return partial(Asker, Client(endpoint, progress).ask, settings.max_prompt_bytes)


def read_offers(reply: str) -> list[_Offer]:
    """Each object in the reply that has the asked shape, whatever stands around it."""
    offers = []
    for start in re.finditer(r'\{\s*"(name|steps)"', reply):
        try:
            offer = msgspec.convert(json.JSONDecoder().raw_decode(reply, start.start())[0], _Offer)
        except (ValueError, RecursionError):
            continue
        if 0 < len(offer.steps) <= _MOST_STEPS:
            offers.append(offer)
        if len(offers) == _MOST_SCENARIOS:
            break
    return offers


def _candidate(make: Candidates, offer: _Offer) -> Candidate:
    steps = [make.of("", *step.arguments, stdin=step.stdin.encode(errors="replace")) for step in offer.steps]
    scenario = steps[0].scenario.with_steps([each.scenario.steps[0] for each in steps])
    return Candidate(
        offer.name.encode("ascii", "ignore").decode(), replace(steps[0].given, scenario=scenario)
    )

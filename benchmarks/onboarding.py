"""From no oracle to a strong one: `init`, `record` and `strength --grow` against the seven written scenarios.

python -m benchmarks.onboarding [--programs NAME...]

It starts from each program's whole source release. Both oracles then meet the same faults, drawn from all of
the package's functions and from the quarter that growing never sees.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.end_to_end import SCRIPTS
from benchmarks.programs import PROGRAMS, Program, add_programs_option, environment, gatekeeper, set_up
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.source import ScenarioInputs
from gatekeeper.languages.python.whole_program import Mutation, Statement, all_mutations
from gatekeeper.oracle.baseline import open_baseline
from gatekeeper.oracle.project import Project
from gatekeeper.strength.grow.save import keep
from gatekeeper.strength.grow.select import grow
from gatekeeper.strength.project_harness import open_project_harness
from gatekeeper.strength.sampling import fixed_number, shuffled

FAULTS = 500


def is_held_back(mutation: Mutation) -> bool:
    """Growing never sees this quarter of the mutants, so they stay a fair test of what it grew."""
    return fixed_number(mutation) & 0x8000_0001 == 1


def python_files(root: Path, package: str) -> dict[str, bytes]:
    paths = sorted((root / package).rglob("*.py"))
    return {str(path.relative_to(root)): path.read_bytes() for path in paths if "test" not in path.parts[-2]}


def held_back(statements: Sequence[Statement]) -> list[Mutation]:
    mutants = [
        mutant for statement in statements if statement.function for mutant in all_mutations(statement)
    ]
    return shuffled([mutant for mutant in mutants if is_held_back(mutant) and not mutant.is_perturbation])[
        :FAULTS
    ]


def killed(root: Path, sources: dict[str, bytes]) -> int:
    with open_baseline(Project.find(root), lambda _: None) as baseline:
        known = baseline.known_results()
        with open_project_harness(baseline.session, sources, known, held_back) as harness:
            trials = harness.run([Input(scenario) for scenario, _ in known])
            return len(harness.try_to_kill(list(harness.program.plan.mutants), trials, len(trials)))


def grow_from_nothing(program: Program, root: Path) -> None:
    shutil.copytree(program.sdist(), root)
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    for command in (["init"], ["record"]):
        if (done := gatekeeper(root, *command)).returncode:
            raise SystemExit(
                f"`gatekeeper {command[0]}` failed on {program.name}:\n{done.stdout}{done.stderr}"
            )
    with open_baseline(Project.find(root), lambda _: None) as baseline:  # as `strength --grow` does
        sources, seeds = python_files(root, program.package), ScenarioInputs(baseline).seeds()
        grown = grow(
            baseline.session, sources, baseline.known_results(), seeds, lambda each: not is_held_back(each)
        )
        keep(baseline.session, grown)


def measure(program: Program, folder: Path) -> bool:
    written, grown = set_up(program, folder), folder / "grown"
    started = time.perf_counter()
    grow_from_nothing(program, grown)
    seconds = time.perf_counter() - started
    sources = python_files(written, program.package)
    before, after = killed(written, sources), killed(grown, sources)
    proposed = gatekeeper(grown, "propose", *SCRIPTS[program.name].to_split)
    if proposed.returncode:
        print(proposed.stdout)
    met = (after >= 1.5 * before or after >= 0.9 * FAULTS) and not proposed.returncode
    print(
        f"{program.name:9} {len(Project.find(grown).scenarios)} scenarios in {seconds:3.0f} s; of {FAULTS} faults, "
        f"written {before}, grown {after} ({after / before:.2f}x); "
        f"propose exits {proposed.returncode}: {'met' if met else 'MISSED'}",
        flush=True,
    )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_programs_option(parser)
    os.environ["PATH"] = environment()["PATH"]
    outcomes = []
    for name in parser.parse_args().programs:
        with tempfile.TemporaryDirectory() as folder:
            outcomes.append(measure(PROGRAMS[name], Path(folder)))
    return int(not all(outcomes))


if __name__ == "__main__":
    raise SystemExit(main())

"""Failures that our own scratch tree or sandbox causes. They must never become gold.

A program reports such a failure only in its output. So this looks for the C library's own error texts, and
for paths that exist on the machine but not for the program.
"""

import errno
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from gatekeeper.core.wording import listed
from gatekeeper.oracle.config import CONFIG
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.runner import run_scenario
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.session import Session
from gatekeeper.workspace.process import Outcome
from gatekeeper.workspace.sandbox.view import is_within
from gatekeeper.workspace.scratch import Command
from gatekeeper.workspace.snapshot import holds_secrets
from gatekeeper.workspace.stream import Mask

_READ_ONLY = os.strerror(errno.EROFS)
_DENIED = os.strerror(errno.EACCES)
_NO_NETWORK = (os.strerror(errno.ENETUNREACH), "Temporary failure in name resolution")
_MISSING = re.compile(
    rf"no such file|not found|not exist|can(no|')t (open|read|find)|{_DENIED}", re.IGNORECASE
)
_PATH = re.compile(r"[\w./~@+-]+")
_SHOW_IT = "Add it to GATEKEEPER_SANDBOX_PATHS, or copy it into the repo"
_LINES_READ = 50  # from the end of each stream, where an error is


def obstacle(session: Session, scenario: Scenario, result: Result) -> str | None:
    """What of ours made this run fail, and what to do about it."""
    steps = zip(scenario.each_step(), result.steps, strict=False)
    return next(
        filter(None, (_obstacle_of_step(session, step, its_result) for step, its_result in steps)), None
    )


def _obstacle_of_step(session: Session, scenario: Scenario, result: Result) -> str | None:
    if not result.exit_code and not result.stderr.data:
        return None
    lines = os.fsdecode(result.stderr.data).splitlines()[-_LINES_READ:]
    if result.exit_code:
        lines += os.fsdecode(result.stdout.data).splitlines()[-_LINES_READ:]
    folder = session.project.root / scenario.cwd
    if not session.project.confinement:  # a stranger's repo must not learn which files the machine has
        words = [word for line in lines if _MISSING.search(line) for word in _PATH.findall(line)]
        if result.exit_code:
            words += [word.rpartition("=")[2] for word in (*scenario.argv[1:], *scenario.env.values())]
        for word in dict.fromkeys(words):
            if cause := _why_hidden(session, folder, word):
                return cause
    if not session.confines:
        return None
    for line in lines:
        if cause := _refusal(session, folder, line):
            return cause
    return None


def _why_hidden(session: Session, folder: Path, word: str) -> str | None:
    if not os.path.exists(folder / word):
        return None
    real = Path(os.path.realpath(folder / word))
    view = session.view
    if real.is_relative_to(view.top) and holds_secrets(real.name) and real.is_file():
        return f"it needs {word}, which is never copied. Name the variables that it needs in pass_env in {CONFIG}"
    # The folders above the repo, and /tmp, are there in some form.
    if not session.confines or view.shows(real) or view.top.is_relative_to(real) or real == Path("/tmp"):
        return None
    if str(real) == word:
        return f"it needs {real}, which the sandbox does not show. {_SHOW_IT}"
    return f"{word} leads to {real}, which the sandbox does not show. {_SHOW_IT}"


def _refusal(session: Session, folder: Path, line: str) -> str | None:
    workspace = session.workspace
    if any(text in line for text in _NO_NETWORK) and not session.project.config.network:
        return (
            'it needs the network, which the sandbox denies. For HTTP from Python, give the scenario "http": '
            f'"replay"; for anything else, set `network = true` in {CONFIG}'
        )
    mounts = workspace.config.sandbox.abilities.mounts_tree
    if (_READ_ONLY if mounts else _DENIED) not in line:
        return None
    words = _PATH.findall(line)
    for path in workspace.config.view.lent:
        if any(Path(os.path.normpath(folder / word)).is_relative_to(path) for word in words):
            shown = session.project.from_root(str(path))
            return f"it writes to {shown}, which is too large to copy and so is read-only. Clear that out"
    said = line.strip()[:200]
    if mounts:
        return (
            f"the sandbox let it write only in its tree ({said}). Have it write there, or to $HOME or $TMPDIR"
        )
    # A relative path lies in the tree, where only a file's own mode can deny anything.
    if any(word.startswith("/") for word in words) or line.endswith(f"] {_DENIED}"):
        return (
            f"the Landlock sandbox denied it a file ({said}). It can write only in its tree, $HOME and $TMPDIR, "
            "and can't reach the repo by its own path. To let it read a folder, add that to "
            "GATEKEEPER_SANDBOX_PATHS; `gatekeeper doctor` says how to get bubblewrap, which has neither limit"
        )
    return None


def needed_links(session: Session, scenario: Scenario, links: Mapping[str, Path]) -> str | None:
    """Whether it goes through a link to somewhere that the sandbox hides, even if it says nothing of that.

    This runs the program with those places shown, so it is only for `record`, which runs the user's own code.
    The runs have no network, and nothing of them is kept or printed.
    """

    def run_showing(shown: tuple[Path, ...]) -> Result:
        def run(command: Command, mask: Mask) -> Outcome:
            return scratch.run(replace(command, network=False, also_shown=command.also_shown + shown), mask)

        with session.scratch() as scratch:
            return run_scenario(session.project, replace(scenario, files=()), scratch, run)

    if session.same(run_showing(()), run_showing(tuple(links.values()))):
        return None
    places = listed([f"{link} -> {real}" for link, real in links.items()], 3)
    return f"it follows a link to somewhere that the sandbox does not show ({places}). {_SHOW_IT}"


def hidden_links(session: Session) -> dict[str, Path]:
    """The repo's links to places that the sandbox does not show."""
    links: dict[str, Path] = {}
    view = session.view
    if not session.confines or session.project.confinement:
        return links
    for path in session.snapshot.manifest:
        link = view.top / path
        if not os.path.islink(link) or not os.path.exists(link):
            continue
        real = link.resolve()
        is_private = is_within(real, view.private) or holds_secrets(real.name)
        if not view.shows(real) and not is_private and not view.top.is_relative_to(real):
            links[session.project.from_root(path)] = real
    return links

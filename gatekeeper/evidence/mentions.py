"""Whether another file of the project holds a word."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from gatekeeper.core.change import Change
from gatekeeper.discovery.inventory import is_set_aside
from gatekeeper.discovery.roles import Role, role_of
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.workspace.git import grep_index

PROSE = (".md", ".rst", ".adoc", ".diff", ".patch", ".log")
# What is only read can't reach a name. That takes in a saved copy of the very patch that is being judged.
_ONLY_READ = re.compile(r"(^|/)oracles/cli/|(?<!entry_points)\.txt$|(^|/)(reply|patch|diff)[^/.]*$")


@dataclass(frozen=True)
class Mentions:
    baseline: Baseline
    change: Change
    _holders: dict[str, list[str]] = field(default_factory=dict)

    @cached_property
    def _not_copied(self) -> set[str]:
        """Tracked files that the scratch tree lacks, such as those outside a sparse checkout."""
        project, snapshot = self.baseline.project, self.baseline.session.snapshot
        tracked = set(project.repo.paths("ls-files", "-z"))
        return tracked - snapshot.manifest.keys() - project.earlier.keys()

    def holders(self, word: str) -> list[str]:
        """The files that hold `word` before or after the change, from the project root."""
        if word not in self._holders:
            project, snapshot = self.baseline.project, self.baseline.session.snapshot
            paths = [project.from_root(path) for path in snapshot.files_with(word)]
            if self._not_copied:
                tracked = grep_index(project.repo, word)
                paths += [project.from_root(path) for path in tracked if path in self._not_copied]
            whole = re.compile(rb"(?<!\w)%s(?!\w)" % re.escape(os.fsencode(word)))
            # A test that the change edits counts only as it leaves it.
            edited = {file.path for file in self.change if role_of(file.path)}
            paths = [path for path in paths if path not in edited]
            paths += [file.path for file in self.change if whole.search(file.new or b"")]
            self._holders[word] = [path for path in paths if self._may_reach_a_name(path)]
        return self._holders[word]

    def _may_reach_a_name(self, path: str) -> bool:
        if path.endswith(PROSE) or _ONLY_READ.search(path):
            return False
        return role_of(path) is not Role.DOC or path.endswith((".py", ".sh"))

    def is_program(self, path: str) -> bool:
        """Whether it may be code of the program, as against a test, a doc or an input."""
        return path in self.started or not (
            is_set_aside(path) or role_of(path) or self.baseline.project.protects(path)
        )

    @cached_property
    def started(self) -> list[str]:
        """The words of the scenarios' commands that may name a script."""
        inputs = [Input(step) for step in self.baseline.project.steps]
        return [given.path_of(word) for given in inputs for word in given.program if len(word) < 250]

    def in_program(self, word: str) -> dict[str, bytes]:
        """The program's scripts that hold it, each as it is after the change, or else as it was before."""
        after = {file.path: file.new for file in self.change}
        found = {}
        for path in filter(self.is_program, self.holders(word)):
            data = after.get(path) or self.baseline.read(path) or b""
            if path.endswith((".py", ".sh")) or data.startswith(b"#!"):
                found[path] = data
        return found

    def outside(self, paths: Collection[str], word: str) -> bool:
        return any(path not in paths for path in self.holders(word))

"""Whether another file of the project holds a word."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from gatekeeper.core.change import Change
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
            paths += [file.path for file in self.change if whole.search(file.new or b"")]
            self._holders[word] = [
                path for path in paths if not path.endswith(PROSE) and not _ONLY_READ.search(path)
            ]
        return self._holders[word]

    def outside(self, paths: Collection[str], word: str) -> bool:
        return any(path not in paths for path in self.holders(word))

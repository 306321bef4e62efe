"""All that can be known of a change without running it."""

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

from gatekeeper.core.change import Change, FileChange
from gatekeeper.core.limits import CHANGED_STATEMENTS
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Gap
from gatekeeper.evidence.mentions import Mentions
from gatekeeper.fuzzing.harness import Sources
from gatekeeper.fuzzing.inputs.dictionary import Dictionary, literals, variables_read, words_in
from gatekeeper.languages.python.astdiff.matching import Delta, compare
from gatekeeper.languages.python.astdiff.statements import FunctionNode
from gatekeeper.languages.python.detect import is_python
from gatekeeper.languages.python.probes import Plan, plan_for
from gatekeeper.languages.python.proof import Proof, prove
from gatekeeper.languages.python.risks.hazards import hazards, only_reroutes
from gatekeeper.languages.python.risks.single_token_edits import single_token_edits
from gatekeeper.languages.python.syntax.parsing import syntax_error, tree_of
from gatekeeper.workspace.files import LINK_MODE


@dataclass(frozen=True)
class StaticAnalysis:
    """`sources` and `plans` are by side, and cover the Python files, which are the keys of `proofs`."""

    sources: Mapping[str, Sources]
    plans: Mapping[str, Plan]
    proofs: Mapping[str, Proof]
    gaps: list[tuple[str, Gap]]  # those that no input can close
    dictionary: Dictionary

    @property
    def paths(self) -> list[str]:
        return list(self.proofs)

    @property
    def unshown(self) -> list[str]:
        return [path for path, proof in self.proofs.items() if not proof.shown]


def read(change: Change, mentions: Mentions) -> StaticAnalysis:
    python = [file for file in change if _is_readable(file)]
    sources = {
        side: {
            file.path: (data, tree_of(data)) for file in python if (data := getattr(file, side)) is not None
        }
        for side in ("old", "new")
    }
    trees = {side: {path: tree for path, (_, tree) in files.items()} for side, files in sources.items()}
    proofs = {file.path: _prove(file, mentions) for file in python}
    elsewhere = partial(mentions.outside, proofs.keys())
    delta = compare(trees["old"], trees["new"], elsewhere)
    unshown = [path for path, proof in proofs.items() if not proof.shown]
    gaps = [
        (file.path, Gap(Reason.UNSEEN_EDIT, "its mode changed, which no input can weigh"))
        for file in python
        if file.old_mode and file.new_mode and file.old_mode != file.new_mode
    ]
    if (size := sum(statement.path in unshown for statement in delta.changed)) > CHANGED_STATEMENTS:
        message = f"{size} statements changed, and at most {CHANGED_STATEMENTS} can be weighed"
        gaps += [(path, Gap(Reason.TOO_LARGE, message)) for path in unshown]
        unshown = []
    elif unshown:
        gaps += [
            (path, gap)
            for path, gap in (*single_token_edits(delta), *hazards(delta, elsewhere))
            if path in unshown
        ]
        # Two variables may be equal on every input that we try, so a mix-up is not left to the inputs.
        mixed_up = [
            (path, proof) for path, proof in proofs.items() if proof.other_values and only_reroutes(delta)
        ]
        gaps += [
            (path, Gap(Reason.UNSEEN_EDIT, f"it only moves or renames, yet {p.summary}"))
            for path, p in mixed_up
        ]
    others = [file for file in change if file not in python]
    plans = plan_for(delta, trees, unshown)
    if mentions.baseline.has_masked_output():
        for statement in delta.changed:
            if statement.path in unshown and not isinstance(statement.node, FunctionNode):
                plans[statement.side].sampled.add(id(statement.node))
    return StaticAnalysis(sources, plans, proofs, gaps, _dictionary(delta, others))


def _is_readable(file: FileChange) -> bool:
    versions = [data for data in (file.old, file.new) if data is not None]
    is_link = LINK_MODE in (file.old_mode, file.new_mode)
    return not is_link and all(is_python(file.path, data) and not syntax_error(data) for data in versions)


def _prove(file: FileChange, mentions: Mentions) -> Proof:
    if file.old is None or file.new is None:
        return Proof(False, "the file is added or deleted")
    return prove(file.old, file.new, partial(mentions.outside, [file.path]))


def _dictionary(delta: Delta, others: list[FileChange]) -> Dictionary:
    everything = [*delta.new, *delta.old]
    near = [statement for statement in everything if statement.scope in delta.scopes]
    dictionary = Dictionary(
        variables=variables_read(near), modules=sorted({PurePath(s.path).stem for s in near})
    )
    dictionary.add_families(delta.new)
    changed_words = (word for file in others for word in words_in("\n".join(_changed_lines(file))))
    dictionary.add_tier([*literals([*delta.changed, *delta.moved], everything), *changed_words])
    all_words = (word for file in others for word in words_in(_text(file.new)))
    dictionary.add_tier([*literals(near, everything), *all_words])
    dictionary.add_tier(literals(delta.new))
    return dictionary


def _text(data: bytes | None) -> str:
    return (data or b"")[:200_000].decode(errors="replace")


def _changed_lines(file: FileChange) -> Iterator[str]:
    diff = difflib.unified_diff(_text(file.old).splitlines(), _text(file.new).splitlines(), n=0)
    return (line[1:] for line in diff if not line.startswith(("@@", "+++", "---")))

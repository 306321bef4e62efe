"""The gate: whether a change keeps the program's behaviour. Step 1, a green baseline, is behind us."""

from dataclasses import replace

from gatekeeper.core.change import Change, FileChange
from gatekeeper.core.limits import MIB, TARGET_BYTES
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Drift, Evidence, Status, Verdict
from gatekeeper.core.wording import listed
from gatekeeper.discovery.globs import matches
from gatekeeper.evidence.weigh import weigh
from gatekeeper.languages.table import language_of
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.patch.diff import unified_diff
from gatekeeper.workspace.sandbox import NO_SANDBOX

_ADVICE = {
    Reason.MASKED: "Make that output steady, for example with a seed or a fixed time, so that it needs no mask.",
    Reason.NOT_RUN: "Add a scenario that uses it; if one does, it is loading another copy of the file.",
    Reason.NO_SANDBOX: NO_SANDBOX,
    Reason.NOT_PYTHON: "Coverage and mutation checks support only Python.",
    Reason.OUT_OF_TIME: "Raise --budget, or make the scenarios quicker or the step smaller.",
    Reason.VALUE_NOT_SEEN: "Add a scenario that brings such a value there, and run `gatekeeper record`.",
    Reason.TOO_LARGE: "Split it into smaller steps.",
}
_ADD_SCENARIO = "Add a scenario whose output depends on those lines, and run `gatekeeper record`."
_HOW_TO_WAIVE = "To accept on identical bytes alone, pass --allow-unproven."
_DRIFT = "the patch changes behaviour. Fix it, or drop it."
_COUNTEREXAMPLE = (
    "the scenarios agree, but another input shows a change. Add it as a scenario, and fix the patch."
)
_NOT_INSTRUMENTED = (
    "the search for a counterexample could not run on {files}. That is a failure of Gatekeeper's, so it can't be "
    "waived. If the file has an expression or an `elif` chain of over a thousand parts, split that up; if not, "
    "please report this."
)


def judge(change: Change, baseline: Baseline, allow_unproven: bool = False) -> Verdict:
    if not change:
        return Verdict(Status.OK, Reason.NO_CHANGE, "nothing differs from the base, and the oracle is green.")
    verdict = baseline.project.refuse_protected(
        [file.path for file in change], "Change it in a step of its own."
    )
    if not verdict:
        verdict = _steps(change, baseline, allow_unproven)
    elif baseline.of_commits:
        # Commits that edit the oracle still meet the base's own, since drift is the more useful thing to hear.
        rest = tuple(file for file in change if not baseline.project.protects(file.path))
        if rest and (found := _steps(rest, baseline, allow_unproven)).status is Status.DRIFT:
            verdict = found
    sandbox = baseline.session.sandbox
    return replace(verdict, diff=unified_diff(change), sandbox=sandbox, warnings=baseline.mask_warnings())


def _steps(change: Change, baseline: Baseline, allow_unproven: bool) -> Verdict:
    """The table in docs/gate.md."""
    for file in change:  # step 2
        if refusal := _refusal_if_unfit(file, baseline):
            return refusal
    if drift := baseline.drift_of(change):  # step 3
        return Verdict(Status.DRIFT, Reason.DRIFT, _DRIFT, drift=drift)
    found = weigh(change, baseline)  # steps 4 to 6
    if isinstance(found, Drift):
        return Verdict(Status.DRIFT, Reason.COUNTEREXAMPLE, _COUNTEREXAMPLE, drift=(found,))
    allowed = ("**",) if allow_unproven else baseline.project.config.allow_unproven
    return replace(_decide(found, allowed), evidence=found)


def _refusal_if_unfit(file: FileChange, baseline: Baseline) -> Verdict | None:
    def refused(reason: Reason, problem: str) -> Verdict:
        return Verdict(Status.REFUSED, reason, f"{file.path} {problem}.")

    old, new = file.old or b"", file.new or b""
    language = language_of(file.path, new)
    if file.old == file.new and file.old_mode == file.new_mode:
        return refused(Reason.NO_CHANGE, "is left as it is. Give a patch that changes it")
    if not baseline.of_commits and file.old != baseline.read(file.path):
        return refused(Reason.STALE, "is not the file that this patch was made for. Make the patch again")
    if len(new) > TARGET_BYTES and (language or not baseline.of_commits):
        return refused(Reason.TOO_LARGE, f"is over the limit of {TARGET_BYTES // MIB} MiB. Split it first")
    if language and (error := language.syntax_error(new)) and not language.syntax_error(old):
        return refused(Reason.DOES_NOT_COMPILE, f"does not compile once patched ({error}). Fix the patch")
    return None


def _decide(evidence: Evidence, allowed: tuple[str, ...]) -> Verdict:
    """`allowed` are globs for the files that may be accepted on identical bytes alone."""
    unproven = [file for file in evidence.files if file.gaps]
    if failed := [file.path for file in unproven if file.gaps[0].reason == Reason.NOT_INSTRUMENTED]:
        return Verdict(Status.FAILED, Reason.NOT_INSTRUMENTED, _NOT_INSTRUMENTED.format(files=listed(failed)))
    blocking = [file for file in unproven if not any(matches(file.path, glob) for glob in allowed)]
    if blocking:
        reason = blocking[0].gaps[0].reason
        files = listed([file.path for file in blocking])
        advice = _ADVICE.get(reason, _ADD_SCENARIO)
        message = f"the bytes match, but a mistake in {files} could have gone unseen. {advice}"
        return Verdict(Status.UNPROVEN, reason, message, hint=_HOW_TO_WAIVE)
    if unproven:
        files = listed([file.path for file in unproven])
        return Verdict(
            Status.OK,
            Reason.ALLOWED_UNPROVEN,
            f"on identical bytes alone, as allowed: {files} is not proven.",
        )
    if all(file.proof for file in evidence.files):
        return Verdict(Status.OK, Reason.SHOWN, "the bytes match, and the change is shown to be safe.")
    return Verdict(
        Status.OK, Reason.TESTED, "the bytes match, and the change was tested well enough to show a mistake."
    )

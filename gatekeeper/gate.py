"""The gate: whether a change keeps the program's behaviour. Step 1, a green baseline, is behind us."""

from dataclasses import replace

from gatekeeper.core.change import Change
from gatekeeper.core.limits import MIB, TARGET_BYTES
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Drift, Evidence, Status, Verdict
from gatekeeper.core.wording import listed
from gatekeeper.discovery.globs import matches
from gatekeeper.evidence.weigh import weigh
from gatekeeper.languages.python.detect import is_python
from gatekeeper.languages.python.syntax.parsing import syntax_error
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.patch.diff import unified_diff
from gatekeeper.workspace.sandbox import NO_SANDBOX

_ADVICE = {
    Reason.MASKED: "Make that output steady, for example with a seed or a fixed time, so that it needs no mask.",
    Reason.NOT_RUN: "Add a scenario that uses it; if one does, it is loading another copy of the file.",
    Reason.NO_SANDBOX: NO_SANDBOX,
    Reason.NOT_PYTHON: "Only Python can be weighed line by line.",
    Reason.OUT_OF_TIME: "Make the scenarios quicker, or the step smaller.",
    Reason.TOO_LARGE: "Split it into smaller steps.",
}
_ADD_SCENARIO = "Add a scenario whose output depends on those lines, and run `gatekeeper record`."


def judge(change: Change, baseline: Baseline, allow_unproven: bool = False) -> Verdict:
    if not change:
        return Verdict(Status.OK, Reason.NO_CHANGE, "nothing differs from the base, and the oracle is green.")
    judged = tuple(file for file in change if not baseline.project.protects(file.path))
    verdict = _protected(change, baseline)
    # Commits that edit the oracle still meet the base's own, since drift is the more useful thing to hear.
    if not verdict or (baseline.of_commits and judged):
        tried = _try(judged, baseline, allow_unproven)
        verdict = tried if not verdict or tried.status is Status.DRIFT else verdict
    sandbox = baseline.session.sandbox
    return replace(verdict, diff=unified_diff(change), sandbox=sandbox, warnings=baseline.mask_warnings())


def _try(change: Change, baseline: Baseline, allow_unproven: bool) -> Verdict:
    if refusal := _unfit(change, baseline):  # step 2
        return refusal
    if drift := baseline.drift_of(change):  # step 3
        return Verdict(
            Status.DRIFT, Reason.DRIFT, "the patch changes behaviour. Fix it, or drop it.", drift=drift
        )
    found = weigh(change, baseline)  # steps 4 to 6
    if isinstance(found, Drift):
        message = (
            "the scenarios agree, but another input shows a change. Add it as a scenario, and fix the patch."
        )
        return Verdict(Status.DRIFT, Reason.COUNTEREXAMPLE, message, drift=(found,))
    return _decide(found, ("**",) if allow_unproven else baseline.project.config.allow_unproven)


def _protected(change: Change, baseline: Baseline) -> Verdict | None:
    for file in change:
        if why := baseline.project.protects(file.path):
            message = (
                f"{file.path} judges patches, so none may change it: {why}. Change it in a step of its own."
            )
            return Verdict(Status.REFUSED, Reason.PROTECTED, message)
    return None


def _unfit(change: Change, baseline: Baseline) -> Verdict | None:
    for file in change:
        python = is_python(file.path, file.new or b"")
        if file.old == file.new and file.old_mode == file.new_mode:
            reason, problem = Reason.NO_CHANGE, "is left as it is. Give a patch that changes it"
        elif not baseline.of_commits and file.old != baseline.read(file.path):
            reason, problem = (
                Reason.STALE,
                "is not the file that this patch was made for. Make the patch again",
            )
        elif len(file.new or b"") > TARGET_BYTES and (python or not baseline.of_commits):
            reason, problem = (
                Reason.TOO_LARGE,
                f"is over the limit of {TARGET_BYTES // MIB} MiB. Split it first",
            )
        elif python and (error := syntax_error(file.new or b"")) and not syntax_error(file.old or b""):
            reason, problem = (
                Reason.DOES_NOT_COMPILE,
                f"does not compile once patched ({error}). Fix the patch",
            )
        else:
            continue
        return Verdict(Status.REFUSED, reason, f"{file.path} {problem}.")
    return None


def _decide(evidence: Evidence, allowed: tuple[str, ...]) -> Verdict:
    unproven = [file for file in evidence.files if file.gaps]
    if failed := [file.path for file in unproven if file.gaps[0].reason == Reason.NOT_INSTRUMENTED]:
        message = (
            f"the search for a counterexample could not run on {listed(failed)}. That is a failure of "
            "Gatekeeper's, so it can't be waived. If the file has an expression or an `elif` chain of over a "
            "thousand parts, split that up; if not, please report this."
        )
        return Verdict(Status.FAILED, Reason.NOT_INSTRUMENTED, message, evidence=evidence)
    if blocking := [file for file in unproven if not any(matches(file.path, glob) for glob in allowed)]:
        reason = blocking[0].gaps[0].reason
        message = (
            f"the bytes match, but a mistake in {listed([file.path for file in blocking])} could have gone unseen. "
            f"{_ADVICE.get(reason, _ADD_SCENARIO)}"
        )
        hint = "To accept on identical bytes alone, pass --allow-unproven."
        return Verdict(Status.UNPROVEN, reason, message, evidence=evidence, hint=hint)
    if unproven:
        message = (
            f"on identical bytes alone, as allowed: {listed([file.path for file in unproven])} is not proven."
        )
        return Verdict(Status.OK, Reason.ALLOWED_UNPROVEN, message, evidence=evidence)
    if all(file.proof for file in evidence.files):
        return Verdict(
            Status.OK, Reason.SHOWN, "the bytes match, and the change is shown to be safe.", evidence=evidence
        )
    return Verdict(
        Status.OK, Reason.TESTED, "the bytes match, and a slip there would have shown.", evidence=evidence
    )

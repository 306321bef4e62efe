"""The gate: whether a change keeps the program's behaviour. Step 1, a green baseline, is behind us."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

from gatekeeper.core.change import Change, FileChange
from gatekeeper.core.limits import MIB, TARGET_BYTES
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import Evidence, GapWaiver, Judged, Status, Verdict
from gatekeeper.core.wording import count, listed
from gatekeeper.discovery.globs import matches
from gatekeeper.discovery.roles import Role
from gatekeeper.evidence.blame import explained
from gatekeeper.evidence.gaps import with_waivers
from gatekeeper.evidence.not_judged import find_not_judged
from gatekeeper.evidence.weigh import weigh
from gatekeeper.languages.table import language_of
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.patch.diff import unified_diff

_DRIFT = "the patch changes behaviour. Fix it, or drop it."
_COUNTEREXAMPLE = "the scenarios agree, but another input shows a change. Fix the patch, or drop it."
_BY_A_CALL = "the tests pass, but a caller can see a change. Fix the patch, and keep the test above."
_NOT_INSTRUMENTED = (
    "the search for a counterexample could not run on {files}. That is a failure of Gatekeeper's, so it can't be "
    "waived. If the file has an expression or an `elif` chain of over a thousand parts, split that up; if not, "
    "please report this."
)


def judge(
    change: Change,
    baseline: Baseline,
    allow_unproven: bool = False,
    waivers: Mapping[str, GapWaiver] | None = None,
) -> Verdict:
    """`waivers` are by the ids of gaps."""
    if not change:
        message = "nothing differs from the base, and the oracle is green."
        return Verdict(Status.OK, Reason.NO_CHANGE, message, judged=_judged(change, baseline, b""))
    project = baseline.project
    not_judged = find_not_judged(change, baseline)
    allowed = ("**",) if allow_unproven else project.config.allow_unproven
    protected = [file.path for file in change if file.path not in not_judged and project.protects(file.path)]
    verdict = project.refuse_protected(protected, "Change it in a step of its own.")
    if not verdict:
        verdict = _steps(change, not_judged, baseline, allowed, waivers or {})
    elif baseline.of_commits:
        # Commits that edit the oracle still meet the base's own, since drift is the more useful thing to hear.
        rest = tuple(file for file in change if not project.protects(file.path))
        if rest and (found := _steps(rest, not_judged, baseline, allowed, {})).status is Status.DRIFT:
            verdict = found
    verdict = verdict.with_warnings(*baseline.mask_warnings())
    diff = unified_diff(change)
    return replace(
        verdict, diff=diff, sandbox=baseline.session.sandbox, judged=_judged(change, baseline, diff)
    )


def _judged(change: Change, baseline: Baseline, diff: bytes) -> Judged:
    paths = tuple(file.path for file in change)
    if baseline.commits:
        return Judged(*baseline.commits, None, paths)
    base = None if baseline.has_advanced else baseline.project.repo.commit("HEAD")
    return Judged(base, None, hashlib.sha256(diff).hexdigest()[:12], paths)


def _steps(
    change: Change,
    not_judged: Mapping[str, Role],
    baseline: Baseline,
    allowed: tuple[str, ...],
    waivers: Mapping[str, GapWaiver],
) -> Verdict:
    """The table in docs/gate.md."""
    for file in change:  # step 2
        if file.path not in not_judged and (refusal := _refusal_if_unfit(file, baseline)):
            return refusal
    with baseline.session.settled.until_done():
        found = baseline.drift_of(change) or weigh(change, not_judged, baseline)  # step 3, and steps 4 to 6
    if isinstance(found, Evidence):
        evidence = with_waivers(found, waivers)
        return replace(_decide(evidence, allowed), evidence=evidence)
    found = explained(found, change, baseline, not_judged)
    if found[0].kind == "derived":
        return Verdict(Status.DRIFT, Reason.COUNTEREXAMPLE, _COUNTEREXAMPLE, drift=found)
    if found[0].kind == "call":
        return Verdict(Status.DRIFT, Reason.COUNTEREXAMPLE, _BY_A_CALL, drift=found)
    return Verdict(Status.DRIFT, Reason.DRIFT, _DRIFT, drift=found)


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
    if not language or not language.has_exact_parser:
        return None
    if (error := language.syntax_error(new)) and not language.syntax_error(old):
        return refused(Reason.DOES_NOT_COMPILE, f"does not compile once patched ({error}). Fix the patch")
    return None


def _decide(evidence: Evidence, allowed: tuple[str, ...]) -> Verdict:
    """`allowed` are globs for the files that may be accepted on identical bytes alone."""
    agreed = "the bytes match" if evidence.scenarios else "the tests pass"
    unproven = [file for file in evidence.files if file.open_gaps]
    if failed := [file.path for file in unproven if file.gaps[0].reason == Reason.NOT_INSTRUMENTED]:
        return Verdict(Status.FAILED, Reason.NOT_INSTRUMENTED, _NOT_INSTRUMENTED.format(files=listed(failed)))
    blocking = [file for file in unproven if not any(matches(file.path, glob) for glob in allowed)]
    if blocking:
        first = blocking[0].open_gaps[0]
        files = listed([file.path for file in blocking])
        message = f"{agreed}, but a mistake in {files} could have gone unseen. {first.advice}"
        hint = (
            f"To waive a gap, run this again with --waive {first.id} --reason TEXT, once for each. "
            "To accept on identical bytes alone, pass --allow-unproven."
        )
        return Verdict(Status.UNPROVEN, first.reason, message, hint=hint)
    if unproven:
        files = listed([file.path for file in unproven])
        return Verdict(
            Status.OK,
            Reason.ALLOWED_UNPROVEN,
            f"on identical bytes alone, as allowed: {files} is not proven.",
        )
    if waived := sum(len(file.gaps) for file in evidence.files):
        return Verdict(
            Status.OK, Reason.WAIVED, f"{agreed}, and {count(waived, 'gap is', 'gaps are')} waived."
        )
    if all(file.proof for file in evidence.files):
        return Verdict(Status.OK, Reason.SHOWN, f"{agreed}, and the change is shown to be safe.")
    return Verdict(
        Status.OK, Reason.TESTED, f"{agreed}, and the change was tested well enough to show a mistake."
    )

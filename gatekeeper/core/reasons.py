"""Every reason that a verdict or a gap can have. The table in docs/verdicts.md is generated from this file."""

# ruff: noqa: E501
from __future__ import annotations

from enum import StrEnum

from gatekeeper.core.status import Status


class Reason(StrEnum):
    """Why a command ended as it did. The slugs are public: add new ones, and never change or remove one."""

    meaning: str
    statuses: tuple[Status, ...]

    def __new__(cls, slug: str, meaning: str = "", *statuses: Status) -> Reason:
        member = str.__new__(cls, slug)
        member._value_ = slug
        member.meaning = meaning
        member.statuses = statuses
        return member

    @classmethod
    def _missing_(cls, value: object) -> Reason | None:
        """A later version may have stored a reason that this one lacks. It keeps its slug, and is not listed."""
        if not isinstance(value, str):
            return None
        unknown = str.__new__(cls, value)
        unknown._name_ = unknown._value_ = value
        unknown.meaning = "a reason from a later version"
        unknown.statuses = ()
        return unknown

    def __reduce_ex__(self, protocol: object) -> tuple[type[Reason], tuple[str]]:
        """Copy and pickle by slug, which an unknown reason has too."""
        return Reason, (self.value,)

    # fmt: off
    # The gate accepts.
    SHOWN = "shown", "the static proof accepts the patch; from `show`, the receipt was printed", Status.OK
    TESTED = "tested", "the changed lines ran, and every planted fault in them was detected", Status.OK
    ALLOWED_UNPROVEN = "allowed-unproven", "accepted on identical output alone, as you allowed", Status.OK
    WAIVED = "waived", "each gap was waived, with a reason", Status.OK
    NO_CHANGE = "no-change", "nothing differs from the base (0), or the patch changes nothing (4)", Status.OK, Status.REFUSED

    # Another command succeeds.
    CLEAN = "clean", "`check`, `audit` or `triggers` found nothing wrong", Status.OK
    RECORDED = "recorded", "`record` is done", Status.OK
    ADDED = "added", "`init` or `add` added scenarios", Status.OK
    NOTHING_ADDED = "nothing-added", "`init` or `add` added no scenario; the status is 8 if the project still has none", Status.OK, Status.NO_ORACLE
    MEASURED = "measured", "`strength` measured the oracle", Status.OK
    HEALTHY = "healthy", "every check of `doctor` passed", Status.OK
    OK = "ok", "in the `checks` of `doctor`: this one passed", Status.OK
    NOT_SENT = "not-sent", "the prompt was shown, and not sent", Status.OK
    STEPS_LANDED = "steps-landed", "`loop` committed at least one step", Status.OK
    LISTED = "listed", "`log` listed the receipts", Status.OK
    PAGE_WRITTEN = "page-written", "`show` wrote the HTML page", Status.OK
    UNDONE = "undone", "`undo` took the step back", Status.OK
    WOULD_UNDO = "would-undo", "`undo` only showed what it would do", Status.OK
    STOPPED = "stopped", "the service or the worker was stopped", Status.OK
    NO_REQUEST = "no-request", "the event has no open pull request to judge", Status.OK
    NOT_MARKED = "not-marked", "the pull request is not marked as a refactor", Status.OK
    SUPERSEDED = "superseded", "the pull request was pushed to or closed in the meantime", Status.OK
    POSTED = "posted", "`ci --post` posted the verdict", Status.OK

    # Gatekeeper fails.
    BUG = "bug", "an error in Gatekeeper; please report it", Status.FAILED
    SYSTEM_ERROR = "system-error", "the operating system gave an error, such as a full disk", Status.FAILED
    GIT_FAILED = "git-failed", "a git command failed", Status.FAILED
    NO_CACHE = "no-cache", "no cache folder can be used", Status.FAILED
    CANNOT_WRITE = "cannot-write", "a file can't be written", Status.FAILED
    CHECK_FAILED = "check-failed", "`undo` can't tell what it would discard", Status.FAILED
    NOT_INSTRUMENTED = "not-instrumented", "the project's Python can't compile the instrumented copy of a file; this can't be waived", Status.FAILED
    NO_VERDICT = "no-verdict", "the job that judges the pull request left no verdict", Status.FAILED
    STALE_VERDICT = "stale-verdict", "the pull request or its waiver changed after it was judged", Status.FAILED
    JOB_TIMEOUT = "job-timeout", "a run of the service took too long", Status.FAILED
    WORKERS_LOST = "workers-lost", "too many workers died on this run", Status.FAILED
    QUEUE_FULL = "queue-full", "the service's queue is full", Status.FAILED
    NO_DATABASE = "no-database", "the service's database does not answer (1), or can't be opened (2)", Status.FAILED, Status.USAGE

    # What you gave can't be used, or something is missing.
    BAD_ARGUMENT = "bad-argument", "an argument, or a request to the service, is not valid", Status.USAGE
    BAD_SETTING = "bad-setting", "a setting is not valid", Status.USAGE
    BAD_FILE = "bad-file", "a file that you gave can't be read, or is not valid", Status.USAGE
    BAD_TARGET = "bad-target", "the target is missing, binary or too large, or has no such function", Status.USAGE
    BAD_REF = "bad-ref", "there is no such branch, tag or commit", Status.USAGE
    BAD_BRANCH = "bad-branch", "the loop's branch can't be used", Status.USAGE
    BAD_RECEIPT = "bad-receipt", "the receipt is damaged, is of a later format, can't be replayed, or has no input to add", Status.USAGE
    NO_RECEIPT = "no-receipt", "no receipt has that id, or several do", Status.USAGE
    UNKNOWN_SCENARIO = "unknown-scenario", "no scenario has that name", Status.USAGE
    GOAL_NEEDS_MODEL = "goal-needs-model", "`--goal` was given, and no model is set", Status.USAGE
    MISSING_EXTRA = "missing-extra", "the command needs an extra that is not installed", Status.USAGE
    MISSING_PROGRAM = "missing-program", "a scenario needs a helper program that is not installed", Status.USAGE
    NO_GIT = "no-git", "git is not on `PATH`", Status.USAGE
    NO_REPO = "no-repo", "this folder is not in a git working tree", Status.USAGE
    NO_MERGE_BASE = "no-merge-base", "the base and the head share no commit, or the clone lacks it", Status.USAGE
    NO_SANDBOX = "no-sandbox", "there is no sandbox: one is required (2), derived inputs may not run and there is no static proof (5), or `doctor` found none (9)", Status.USAGE, Status.UNPROVEN, Status.FINDINGS
    TARGET_UNCOMMITTED = "target-uncommitted", "the target has edits of your own, or is untracked", Status.USAGE
    GIT_BUSY = "git-busy", "a merge or a similar git operation is under way", Status.USAGE
    NO_IDENTITY = "no-identity", "git has no name and email to commit with", Status.USAGE
    NOTHING_TO_UNDO = "nothing-to-undo", "no applied step is on record", Status.USAGE
    NO_EVENT = "no-event", "`ci` is not running in a GitHub or Gitea workflow", Status.USAGE
    UNSAFE_EVENT = "unsafe-event", "`ci` does not run on `pull_request_target`", Status.USAGE
    BAD_EVENT = "bad-event", "an event (2) or an answer of the forge (7) is not in the expected form", Status.USAGE, Status.ENDPOINT
    BAD_VERDICT = "bad-verdict", "the file for `ci --post` holds no verdict on a pull request", Status.USAGE
    NO_PORT = "no-port", "the service can't listen on that address", Status.USAGE
    NO_TOKEN = "no-token", "the service's token is missing or wrong", Status.USAGE
    BAD_SIGNATURE = "bad-signature", "the webhook's signature is missing or wrong", Status.USAGE
    UNLISTED_REPO = "unlisted-repo", "the repo is not on the operator's list", Status.USAGE
    NO_RUN = "no-run", "the service has no such run", Status.USAGE
    NO_DIFF = "no-diff", "the run has no diff that can be applied", Status.USAGE
    CROSS_SITE = "cross-site", "a form did not come from the service's own page", Status.USAGE
    KEY_REUSED = "key-reused", "the idempotency key was used for another request", Status.USAGE
    FROM_FORK = "from-fork", "the service can't push a step to a pull request from a fork", Status.USAGE
    NEWER_DATABASE = "newer-database", "a later version wrote the service's database", Status.USAGE

    # Behaviour differs.
    DRIFT = "drift", "a scenario or a check gives another result", Status.DRIFT
    COUNTEREXAMPLE = "counterexample", "a derived input gives another result", Status.DRIFT

    # The change or the reply is refused.
    PROTECTED = "protected", "the change touches the oracle, or another file that judges it", Status.REFUSED
    STALE = "stale", "the patch was made for another version of the file", Status.REFUSED
    SUBMODULE = "submodule", "the commits change a submodule", Status.REFUSED
    TOO_LARGE = "too-large", "a limit is passed: by a request's body (2), a patched file (4), or the changed statements (5)", Status.USAGE, Status.REFUSED, Status.UNPROVEN
    DOES_NOT_COMPILE = "does-not-compile", "the patched file is not valid Python", Status.REFUSED
    TARGET_CHANGED = "target-changed", "the target changed while the step was judged, so the step was not applied", Status.REFUSED
    TREE_CHANGED = "tree-changed", "another file, the commit or the branch changed while the step was judged, so it was not applied", Status.REFUSED
    NO_EDIT = "no-edit", "the reply holds no edit", Status.REFUSED
    OTHER_FILE = "other-file", "the reply names a second file, or one that is not in the project", Status.REFUSED
    FILE_OPERATION = "file-operation", "the reply adds, deletes, renames or copies a file, changes a mode, or is binary", Status.REFUSED
    UNREAD_EDIT = "unread-edit", "the reply also holds an edit in a form that Gatekeeper does not read", Status.REFUSED
    DOES_NOT_APPLY = "does-not-apply", "the reply quotes lines that are not in the file", Status.REFUSED
    AMBIGUOUS_EDIT = "ambiguous-edit", "the edit fits in two places, or the reply offers alternatives", Status.REFUSED
    OVERLAPPING_EDITS = "overlapping-edits", "the reply edits a line twice", Status.REFUSED
    CUT_OFF = "cut-off", "the reply ends early", Status.REFUSED
    BROKEN_DIFF = "broken-diff", "the diff is malformed, or has edits outside any hunk", Status.REFUSED
    PARTS_LEFT_OUT = "parts-left-out", 'the reply says "rest unchanged", or gives a whole file with parts missing', Status.REFUSED
    WRONG_ENCODING = "wrong-encoding", "the reply has a character that the file's encoding lacks", Status.REFUSED
    REPLY_TOO_LARGE = "reply-too-large", "the reply is over its size limit", Status.REFUSED
    DECLINED = "declined", "the model declined to answer, or you declined the step in review", Status.REFUSED
    BAD_PLAN = "bad-plan", "the model's choice of a block and a name can't be used", Status.REFUSED
    CANNOT_EXTRACT = "cannot-extract", "the chosen block can't be extracted", Status.REFUSED
    NOTHING_TO_DRAFT = "nothing-to-draft", "the built-in drafter found no step to take", Status.REFUSED
    NOT_ONE_STEP = "not-one-step", "the draft adds more than one function, or changes too many lines", Status.REFUSED
    NO_PROGRESS = "no-progress", "the draft makes nothing better, or takes back an earlier step", Status.REFUSED
    NO_ACCESS = "no-access", "the author of the comment may not write to the repo", Status.REFUSED

    # Gaps in the evidence. An unproven verdict has the reason of its first gap.
    NOT_RUN = "not-run", "no scenario, test or derived input loads the file, or it loads another copy", Status.UNPROVEN
    NOT_COVERED = "not-covered", "no input ran a changed line", Status.UNPROVEN
    BRANCH_NOT_TAKEN = "branch-not-taken", "no input took a changed branch", Status.UNPROVEN
    FAULT_SURVIVED = "fault-survived", "no input detected a planted fault", Status.UNPROVEN
    VALUE_NOT_SEEN = "value-not-seen", "an operation that only one version has never met a kind of value on which such operations differ", Status.UNPROVEN
    STATE_DIFFERS = "state-differs", "variables near the change hold other values, and no output depends on them; or only a call outside the contract shows a difference", Status.UNPROVEN
    MASKED = "masked", "the changed code handles values that vary, and a mask hides the output that varies", Status.UNPROVEN
    UNSEEN_EDIT = "unseen-edit", "the edit is of a kind whose mistakes the inputs may not show", Status.UNPROVEN
    NOT_CAPTURED = "not-captured", "only tests reach the changed code, and their calls can't be captured and varied", Status.UNPROVEN
    NOT_COMPARED = "not-compared", "a call that reaches the change gives a value that can't be compared", Status.UNPROVEN
    NOT_PYTHON = "not-python", "the file is neither Python nor shell, or can't be parsed", Status.UNPROVEN
    OUT_OF_TIME = "out-of-time", "the search for a counterexample reached its time limit", Status.UNPROVEN
    UNSTEADY = "unsteady", "differences kept appearing that fresh runs did not confirm", Status.UNPROVEN
    NOT_REACHED = "not-reached", "no scenario runs the blocks that are worth extracting", Status.UNPROVEN

    # Nothing is sent.
    SECRET = "secret", "the prompt holds a secret", Status.WITHHELD
    PROMPT_TOO_LARGE = "prompt-too-large", "the prompt can't be cut to fit its budget", Status.WITHHELD

    # The model's endpoint or the forge fails.
    ENDPOINT_UNREACHABLE = "endpoint-unreachable", "there is no connection to the endpoint", Status.ENDPOINT
    ENDPOINT_TIMEOUT = "endpoint-timeout", "the endpoint gave no whole answer in time", Status.ENDPOINT
    ENDPOINT_ERROR = "endpoint-error", "the endpoint answered with an error or a redirect", Status.ENDPOINT
    ENDPOINT_BAD_ANSWER = "endpoint-bad-answer", "the answer is not a chat completion, ended early, or is too large", Status.ENDPOINT
    FORGE_DENIED = "forge-denied", "the forge does not let the token do this", Status.ENDPOINT
    FORGE_FAILED = "forge-failed", "the forge can't be reached, or answered with an error", Status.ENDPOINT
    FETCH_FAILED = "fetch-failed", "the service's `git fetch` failed", Status.ENDPOINT
    PUSH_FAILED = "push-failed", "the service's `git push` failed", Status.ENDPOINT

    # The oracle can't judge.
    NO_SCENARIOS = "no-scenarios", "the project has no scenarios and no tests, or the command needs scenarios", Status.NO_ORACLE
    NO_ENTRY_POINT = "no-entry-point", "`init` found no program to run", Status.NO_ORACLE
    MISSING_GOLD = "missing-gold", "a scenario has no gold", Status.NO_ORACLE
    ORPHAN_GOLD = "orphan-gold", "a gold file has no scenario", Status.NO_ORACLE
    BAD_GOLD = "bad-gold", "a gold file can't be read", Status.NO_ORACLE
    STALE_GOLD = "stale-gold", "a scenario or its gold was edited after it was recorded", Status.NO_ORACLE
    RED_BASELINE = "red-baseline", "a scenario or a check fails before any patch", Status.NO_ORACLE
    FLAKY_BASELINE = "flaky-baseline", "two runs differ before any patch", Status.NO_ORACLE
    SETUP_FAILED = "setup-failed", "the project's `setup` command failed", Status.NO_ORACLE
    FLAKY = "flaky", "two runs differ, so `record` does not store the result", Status.NO_ORACLE
    UNFIT_RESULT = "unfit-result", "the result can't serve as gold, so it is not stored", Status.NO_ORACLE
    ORACLE_UNCOMMITTED = "oracle-uncommitted", "a file of the oracle is new or edited, so no step may be committed", Status.NO_ORACLE

    # A check finds something.
    FINDINGS = "findings", "`doctor` or `audit` found something to fix", Status.FINDINGS
    UNCOVERED = "uncovered", "`triggers` found a script that nothing verifies after an edit", Status.FINDINGS
    UNPARSED = "unparsed", "`triggers` can't parse a script", Status.FINDINGS
    ACTIVITY_SINCE = "activity-since", "`undo` would discard work that was done after the step", Status.FINDINGS

    # The user stops it.
    INTERRUPTED = "interrupted", "stopped by Ctrl-C or SIGTERM", Status.INTERRUPTED
    # fmt: on

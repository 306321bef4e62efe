import fcntl
import os
import termios
from pathlib import Path
from typing import BinaryIO

import click

from gatekeeper.cli import options
from gatekeeper.cli.common import finish, json_option
from gatekeeper.cli.progress import progress
from gatekeeper.core import limits
from gatekeeper.core.verdict import GapWaiver
from gatekeeper.oracle.project import Project
from gatekeeper.workflows.target import check_target


@click.command("verify")
@click.argument("file", type=click.File("rb"), required=False)
@click.option("--target", metavar="PATH", help="The one file that it may edit. Default: the one it names.")
@click.option("--receipt", metavar="ID", help="Judge the diff of an earlier run again.")
@click.option("--base", metavar="REF", help="Judge what has changed since the merge base with REF.")
@click.option("--head", metavar="REF", help="With --base, judge up to REF and not the working tree.")
@options.landing
@options.allow_unproven
@click.option("--waive", metavar="ID", multiple=True, help="Accept the gap with this id. Needs --reason.")
@click.option("--reason", metavar="TEXT", multiple=True, help="Why: one for all of --waive, or one for each.")
@options.budget
@json_option
def command(
    file: BinaryIO | None,
    target: str | None,
    receipt: str | None,
    base: str | None,
    head: str | None,
    apply: bool,
    commit: bool,
    allow_unproven: bool,
    waive: tuple[str, ...],
    reason: tuple[str, ...],
    as_json: bool,
) -> None:
    """Judge the working tree, a patch, a model's whole reply, or commits.

    With no FILE, --receipt or --base, it judges the working tree against HEAD.

    FILE holds a unified diff, SEARCH/REPLACE blocks, whole functions or a whole file; - reads stdin.
    """
    from gatekeeper.cli.landing import Landing, conclude
    from gatekeeper.history import receipts
    from gatekeeper.history.commits import require_committable
    from gatekeeper.history.tree_state import TreeState
    from gatekeeper.workflows import verify

    sources = [given for given in (file, receipt, base) if given is not None]
    if len(sources) > 1:
        raise click.UsageError("give only one of FILE, - for stdin, --receipt ID and --base REF.")
    if (head is not None and base is None) or (target is not None and not file):
        raise click.UsageError("--head goes with --base, and --target with FILE.")
    waivers = _waivers(waive, reason)
    if file is None and receipt is None:
        if apply or commit:
            raise click.UsageError("--apply and --commit go with FILE or --receipt ID.")
        if base is None:
            _require_no_input()
        judged = verify.verify_range(
            Path.cwd(), "HEAD" if base is None else base, head, progress, allow_unproven, waivers=waivers
        )
        if base is None:
            _require_no_input()  # what feeds the pipe may have been slow
        finish(judged, as_json)
    project = Project.find(Path.cwd())
    drafter = None
    if file:
        reply = file.read(limits.REPLY_BYTES + 1)
        target = project.relative(target) if target else verify.target_of(project, reply)
    else:
        earlier = receipts.find(project.repo, receipt)
        target, reply = verify.patch_in(project, earlier)
        drafter = earlier.drafter
    check_target(project, target)
    landing = Landing(TreeState.of(project), commit) if apply or commit else None
    warnings = require_committable(project, [target]) if commit else ()
    result, change = verify.verify_reply(project, target, reply, progress, allow_unproven, drafter, waivers)
    result = result.with_verdict(result.verdict.with_warnings(*warnings))
    finish(conclude(project, result, change, landing), as_json)


def _require_no_input() -> None:
    """A verdict on the working tree must not be taken for one on a patch that was piped in and never read."""
    try:
        waiting = not os.isatty(0) and any(fcntl.ioctl(0, termios.FIONREAD, bytes(4)))
    except OSError:  # closed, or /dev/null
        return
    if waiting:
        raise click.UsageError(
            "there is input on stdin. Give - to judge it, or --base HEAD for the working tree."
        )


def _waivers(ids: tuple[str, ...], reasons: tuple[str, ...]) -> dict[str, GapWaiver]:
    if len(reasons) == 1 and ids:
        reasons *= len(ids)
    if len(reasons) != len(ids) or not all(reason.strip() for reason in reasons):
        raise click.UsageError("--waive ID goes with --reason TEXT: one reason for all, or one for each.")
    return {
        each.strip().lower(): GapWaiver(reason.strip()) for each, reason in zip(ids, reasons, strict=True)
    }

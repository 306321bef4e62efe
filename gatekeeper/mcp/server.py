"""The gate as tools for an agent. A result goes to a model, so it says no more than feedback to one may."""

import asyncio
import itertools
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import ToolAnnotations

from gatekeeper.bundle.feedback import feedback
from gatekeeper.core.codec import SCHEMA, own_fields
from gatekeeper.core.command_result import CommandResult
from gatekeeper.core.progress import Progress
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status, Verdict
from gatekeeper.oracle.checking import check as check_tree
from gatekeeper.oracle.project import Project
from gatekeeper.report.data import as_data
from gatekeeper.secrets.redaction import Redactor
from gatekeeper.strength.survey import survey
from gatekeeper.workflows.verify import target_of, verify_reply

HEARTBEAT_SEC = 5.0  # many clients give up on a call that is silent for 60 s
_INSTRUCTIONS = (
    "Gatekeeper says whether a refactor keeps a program's behaviour. Call `verify` with an edit before you "
    "make it, or `check` afterwards. Only an exit_code of 0 is a pass. Never edit oracles/ to get one."
)
# The message of any other reason may quote a scenario.
_PLAIN = (Reason.MEASURED, Reason.BAD_TARGET, Reason.NO_SCENARIOS, Reason.NO_REPO, Reason.NO_SANDBOX)

_Work = Callable[[Project, Progress], CommandResult]
_OF_A_DRIFT = ("name", "kind", "command", "scenario", "at_fault")


def build(start: Path, log: Progress) -> MCPServer:
    """No tool records gold, applies a change or waives evidence: those are the user's to do."""
    server: MCPServer = MCPServer("gatekeeper", instructions=_INSTRUCTIONS, log_level="WARNING")
    tool = server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))

    @tool
    async def check(context: Context) -> dict[str, object]:
        """Run the project's scenarios on the working tree, and say whether they still match their gold."""
        return await _answer_with_progress(
            context, start, log, lambda project, progress: check_tree(project, (), progress)
        )

    @tool
    async def verify(context: Context, patch: str, target: str | None = None) -> dict[str, object]:
        """Judge an edit of one file, without making it.

        `patch` is a unified diff, SEARCH/REPLACE blocks, whole functions or the whole file. `target` is the
        file's path from the project root, and may be left out if the patch names it.
        """

        def judge(project: Project, progress: Progress) -> CommandResult:
            reply = patch.encode(errors="replace")
            path = project.relative(project.root / target) if target else target_of(project, reply)
            return verify_reply(project, path, reply, progress, drafter="an MCP client")[0]

        return await _answer_with_progress(context, start, log, judge, "receipt")

    @tool
    async def strength(context: Context, paths: list[str] | None = None) -> dict[str, object]:
        """Say which functions the scenarios see well enough for a rewrite of them to be accepted.

        `paths` are files or folders from the project root. It takes from seconds to minutes, so name few.
        """

        def measure(project: Project, progress: Progress) -> CommandResult:
            named = [project.relative(project.root / path) for path in paths or ()]
            return survey(project, named, progress, hidden=False)

        return await _answer_with_progress(context, start, log, measure, "files")

    return server


async def _answer_with_progress(
    context: Context, start: Path, log: Progress, run: _Work, *fields: str
) -> dict[str, object]:
    """Report each stage as it starts, and again while it is silent, until there is an answer."""
    loop = asyncio.get_running_loop()
    news: asyncio.Queue[str | None] = asyncio.Queue()  # None once the work is over

    def tell_client(stage: str) -> None:
        loop.call_soon_threadsafe(news.put_nowait, Redactor.here().text(stage))

    work = asyncio.create_task(asyncio.to_thread(_answer, start, run, log, tell_client, *fields))
    work.add_done_callback(lambda _: news.put_nowait(None))
    started = loop.time()
    stage: str | None = "running"
    for number in itertools.count():
        if stage is None:
            break
        await context.report_progress(number, message=f"{stage} ({loop.time() - started:.0f} s)")
        with suppress(TimeoutError):
            async with asyncio.timeout(HEARTBEAT_SEC):
                stage = await news.get()
    return work.result()


def _answer(start: Path, run: _Work, log: Progress, tell_client: Progress, *fields: str) -> dict[str, object]:
    """`fields` names the result's own fields that the model may see."""
    has_hidden = True

    def progress(stage: str) -> None:
        log(stage)
        if not has_hidden:  # which stage is reached, and its counts, may reveal what is hidden
            tell_client(stage)

    try:
        project = Project.find(start)  # afresh, since the agent is editing it
        has_hidden = any(scenario.hidden for scenario in project.scenarios)
        result = run(project, progress)
    except GatekeeperError as error:
        result = CommandResult(error.verdict)
    verdict = result.verdict
    own = own_fields(result)
    may_be_hidden = has_hidden and verdict.status in (Status.DRIFT, Status.UNPROVEN)
    return {
        "schema": SCHEMA,
        "verdict": verdict.word,
        "exit_code": int(verdict.status),
        "reason": verdict.word if may_be_hidden else verdict.reason,
        "message": verdict.message if verdict.reason in _PLAIN else feedback(verdict, has_hidden),
        **_findings(verdict, has_hidden),
        **{name: own.get(name) for name in fields},
    }


def _findings(verdict: Verdict, has_hidden: bool) -> dict[str, object]:
    """As in `--json`, but with nothing that the program printed, which a model could write into the code."""
    if not verdict.judged:
        return {}
    data = as_data(verdict)
    drifts = [{key: each[key] for key in _OF_A_DRIFT} for each in data["drift"] if not each["hidden"]]
    files = data["evidence"]["files"] if verdict.evidence and not has_hidden else []
    gaps = [{"path": file["path"], **gap} for file in files for gap in file["gaps"]]
    return {"judged": data["judged"], "drift": drifts, "gaps": gaps}

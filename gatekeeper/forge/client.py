"""The few calls that the bot makes. GitHub and Gitea agree on nearly all of them."""

import base64
import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlsplit

import httpx

from gatekeeper.forge.events import Pull, read_pull, well_formed
from gatekeeper.verdict import GatekeeperError, Status

TRIES = 4
LONGEST_WAIT_SEC = 120
DENIED = "forge-denied"


@dataclass(frozen=True)
class Forge:
    url: str
    api: str
    token: str | None = field(repr=False)

    @property
    def is_gitea(self) -> bool:
        return self.api.endswith("/api/v1")

    def git_environment(self) -> dict[str, str]:
        """Gives git the token for this forge alone, and puts it in no file or command line."""
        settings = [("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", "120")]
        if self.token:
            pair = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
            header = f"http.{self.url}/.extraHeader"
            # The empty value drops a header that a checkout left in git's config: two are an error.
            settings += [(header, ""), (header, f"Authorization: Basic {pair}")]
        env = {"GIT_CONFIG_COUNT": str(len(settings))}
        for at, (key, value) in enumerate(settings):
            env |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value}
        return env


class Client:
    """For one repo. Close it after use."""

    def __init__(self, forge: Forge, repo: str) -> None:
        self.forge, self._repo = forge, f"/repos/{repo}"
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {forge.token}"} if forge.token else {},
            timeout=30,
            trust_env=urlsplit(forge.api).hostname not in ("localhost", "127.0.0.1", "::1"),
        )

    def close(self) -> None:
        self._http.close()

    def pull(self, number: int) -> Pull:
        with self._answer():
            return read_pull(self._call("GET", f"{self._repo}/pulls/{number}"))

    def open_pulls(self) -> list[Pull]:
        with self._answer():
            # On Gitea, a request whose branch is gone may name no commit.
            return [read_pull(each) for each in self._pages("pulls") if each["head"]["sha"]]

    def changed_paths(self, number: int) -> list[str]:
        with self._answer():
            files = self._pages(f"pulls/{number}/files")
            return [
                path for file in files for path in (file["filename"], file.get("previous_filename")) if path
            ]

    def default_branch(self) -> str:
        with self._answer():
            return str(self._call("GET", self._repo)["default_branch"])

    def can_write(self, login: str) -> bool:
        with self._answer():
            path = f"{self._repo}/collaborators/{quote(login, safe='')}/permission"
            found = self._call("GET", path, absent=(404,))
            return bool(found) and found["permission"] in ("write", "admin", "owner")

    def labelled_since_push(self, number: int, label: str) -> str | None:
        """Who put `label` on after the last push. For Gitea, whose events don't say which label changed."""
        who = None
        with self._answer():
            # Gitea filters after paging, so a page in the middle may be empty. Asked for none, 1.25 sends all.
            path = f"issues/{number}/timeline"
            whole = self._call("GET", f"{self._repo}/{path}") or []
            for entry in max(whole, list(self._pages(path)), key=len):
                if entry["type"] in ("pull_push", "close"):  # a push to a closed request leaves no entry
                    who = None
                elif entry["type"] == "label" and (entry["label"] or {}).get("name", "").lower() == label:
                    who = entry["user"]["login"] if entry["body"] == "1" else None
        return who

    def find_status(self, commit: str, context: str, *states: str) -> str | None:
        """The description of a status in one of these states, if the commit has ever had one."""
        with self._answer():
            for status in self._pages(f"commits/{commit}/statuses"):
                if status["context"] == context and status.get("state", status.get("status")) in states:
                    return str(status["description"])
        return None

    def set_status(self, commit: str, context: str, state: str, text: str, link: str | None) -> None:
        # GitHub takes 140 characters, and no emoji.
        text = " ".join(text.encode("ascii", "replace").decode().split())
        body = {
            "context": context,
            "state": state,
            "description": text if len(text) <= 140 else text[:137] + "...",
        }
        self._call("POST", f"{self._repo}/statuses/{commit}", body | ({"target_url": link} if link else {}))

    def keep_comment(self, number: int, marker: str, text: str, create: bool = True) -> None:
        """Replace our comment that has this marker, or else make one."""
        body = {"body": f"<!-- {marker} -->\n{text}"}
        with self._answer():
            # Gitea sends all comments on every page.
            comments = self._pages(f"issues/{number}/comments", paged=not self.forge.is_gitea)
            marked = [each for each in comments if (each["body"] or "").startswith(f"<!-- {marker} -->")]
            if ours := next((each for each in marked if each["user"]["login"] in self._our_names), None):
                self._call("PATCH", f"{self._repo}/issues/comments/{int(ours['id'])}", body)
            elif create:
                self._call("POST", f"{self._repo}/issues/{number}/comments", body)

    def open_pull(self, branch: str, base: str, title: str, text: str) -> int:
        """The number of the open request from `branch`, which is made if there is none."""
        for pull in self.open_pulls():
            if pull.head_branch == branch and not pull.from_fork:
                return pull.number
        with self._answer():
            body = {"head": branch, "base": base, "title": title, "body": text}
            return int(self._call("POST", f"{self._repo}/pulls", body)["number"])

    @cached_property
    def _our_names(self) -> list[str]:
        """Anyone can write the marker. A workflow's token can't ask who it is, but its name is fixed."""
        me = self._call("GET", "/user", absent=(401, 403, 404))
        return [me["login"]] if me else ["github-actions[bot]", "gitea-actions"]

    def _answer(self) -> Any:
        return well_formed(f"an answer from {self.forge.api}", Status.ENDPOINT)

    def _pages(self, path: str, paged: bool = True) -> Iterator[Any]:
        # Gitea's operator may cap a page below what is asked for, so there only an empty one is the last.
        size, least = ("limit=50", 1) if self.forge.is_gitea else ("per_page=100", 100)
        for page in itertools.count(1):
            items = self._call("GET", f"{self._repo}/{path}?{size}&page={page}") or []
            yield from items
            if len(items) < least or not paged:
                return

    def _call(self, method: str, path: str, body: object = None, absent: tuple[int, ...] = ()) -> Any:
        """A POST that failed on the way is not sent again, since it may have been done."""
        for attempt in range(1, TRIES + 1):
            wait = None if method == "POST" else 2.0 ** (attempt - 2)
            reason, advice = "forge-failed", "Try again later."
            try:
                response = self._http.request(method, self.forge.api + path, json=body)
            except httpx.HTTPError as error:
                problem = f"can't be reached ({type(error).__name__})"
            else:
                code = response.status_code
                problem = f"answered {code}"
                if response.is_success:
                    return response.json() if response.content else None
                if (asked := _asked_wait(response)) is not None:
                    wait = asked
                elif code in absent:
                    return None
                elif code < 500:
                    wait, advice = None, "Check the repo's name, the token, and what the token may do."
                    reason = DENIED if code == 403 else reason
            if wait is None or wait > LONGEST_WAIT_SEC or attempt == TRIES:
                break
            time.sleep(wait)
        message = f"{self.forge.api} {problem} for {method} {path.partition('?')[0]}. {advice}"
        raise GatekeeperError(Status.ENDPOINT, reason, message)


def _asked_wait(response: httpx.Response) -> float | None:
    """How long a rate limit says to wait. GitHub sends those as 403 too."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(float(headers["x-ratelimit-reset"]) - time.time(), 1)
    return 60 if response.status_code == 429 else None

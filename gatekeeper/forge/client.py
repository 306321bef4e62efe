"""The few calls that the bot makes. GitHub and Gitea agree on nearly all of them."""

import base64
import itertools
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import quote

from gatekeeper.core.verdict import Status
from gatekeeper.forge.api import Api
from gatekeeper.forge.events import Pull, read_pull, well_formed


@dataclass(frozen=True)
class Forge:
    url: str
    api: str
    token: str | None = field(repr=False)

    @property
    def is_gitea(self) -> bool:
        return self.api.endswith("/api/v1")

    @property
    def is_enterprise_server(self) -> bool:
        return self.api.endswith("/api/v3")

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


@dataclass(frozen=True)
class Comment:
    id: int
    author: str
    text: str
    association: str  # of its author with the repo, such as "MEMBER"; only GitHub says


class Client:
    """For one repo. Close it after use."""

    def __init__(self, forge: Forge, repo: str) -> None:
        self.forge = forge
        self._repo = f"/repos/{repo}"
        self._api = Api(forge.api, forge.token)

    def close(self) -> None:
        self._api.close()

    def pull(self, number: int) -> Pull:
        with self._reading_answer():
            return read_pull(self._api.call("GET", f"{self._repo}/pulls/{number}"))

    def open_pulls(self) -> list[Pull]:
        with self._reading_answer():
            # On Gitea, a pull request whose branch is gone may name no commit.
            return [read_pull(each) for each in self._pages("pulls") if each["head"]["sha"]]

    def changed_paths(self, number: int) -> list[str]:
        with self._reading_answer():
            paths = []
            for file in self._pages(f"pulls/{number}/files"):
                paths.append(file["filename"])
                if file.get("previous_filename"):
                    paths.append(file["previous_filename"])
            return paths

    def default_branch(self) -> str:
        with self._reading_answer():
            return str(self._api.call("GET", self._repo)["default_branch"])

    def can_write(self, login: str) -> bool:
        with self._reading_answer():
            path = f"{self._repo}/collaborators/{quote(login, safe='')}/permission"
            found = self._api.call("GET", path, absent=(404,))
            return bool(found) and found["permission"] in ("write", "admin", "owner")

    def labelled_since_push(self, number: int, label: str) -> str | None:
        """Who put `label` on after the last push. For Gitea, whose events don't say which label changed."""
        who = None
        with self._reading_answer():
            # Gitea filters after paging, so a page in the middle may be empty. Asked for none, 1.25 sends all.
            path = f"issues/{number}/timeline"
            whole = self._api.call("GET", f"{self._repo}/{path}") or []
            for entry in max(whole, list(self._pages(path)), key=len):
                if entry["type"] in ("pull_push", "close"):  # a push to a closed pull request leaves no entry
                    who = None
                elif entry["type"] == "label" and (entry["label"] or {}).get("name", "").lower() == label:
                    who = entry["user"]["login"] if entry["body"] == "1" else None
        return who

    def find_status(self, commit: str, context: str, *states: str) -> str | None:
        """The description of a status in one of these states, if the commit has ever had one."""
        with self._reading_answer():
            for status in self._pages(f"commits/{commit}/statuses"):
                if status["context"] == context and status.get("state", status.get("status")) in states:
                    return str(status["description"])
        return None

    def set_status(self, commit: str, context: str, state: str, text: str, link: str | None) -> None:
        # GitHub takes 140 characters, and no emoji.
        text = " ".join(text.encode("ascii", "replace").decode().split())
        if len(text) > 140:
            text = text[:137] + "..."
        body = {"context": context, "state": state, "description": text}
        if link:
            body["target_url"] = link
        self._api.call("POST", f"{self._repo}/statuses/{commit}", body)

    def comments(self, number: int) -> list[Comment]:
        with self._reading_answer():
            # Gitea sends all comments on every page.
            found = self._pages(f"issues/{number}/comments", paged=not self.forge.is_gitea)
            return [
                Comment(
                    int(each["id"]),
                    each["user"]["login"],
                    each["body"] or "",
                    each.get("author_association", ""),
                )
                for each in found
            ]

    def keep_comment(self, number: int, marker: str, text: str, create: bool = True) -> None:
        """Replace our comment that has this marker, or else make one."""
        body = {"body": f"<!-- {marker} -->\n{text}"}
        with self._reading_answer():
            marked = [each for each in self.comments(number) if each.text.startswith(f"<!-- {marker} -->")]
            if ours := next((each for each in marked if each.author in self._our_names), None):
                self._api.call("PATCH", f"{self._repo}/issues/comments/{ours.id}", body)
            elif create:
                self._api.call("POST", f"{self._repo}/issues/{number}/comments", body, once=True)

    def open_pull(self, branch: str, base: str, title: str, text: str) -> int:
        """The number of the open pull request from `branch`, which is made if there is none."""
        for pull in self.open_pulls():
            if pull.head_branch == branch and not pull.from_fork:
                return pull.number
        with self._reading_answer():
            body = {"head": branch, "base": base, "title": title, "body": text}
            return int(self._api.call("POST", f"{self._repo}/pulls", body, once=True)["number"])

    @cached_property
    def _our_names(self) -> list[str]:
        """Anyone can write the marker, so a comment's author counts too."""
        if me := self._api.call("GET", "/user", absent=(401, 403, 404)):
            return [me["login"]]
        # An App's token, as a workflow's is too, is no user's. Only GraphQL tells it whose it is.
        found = None if self.forge.is_gitea else self._api.query("{ viewer { login } }")
        if found:
            return [found["viewer"]["login"].removesuffix("[bot]") + "[bot]"]
        return ["github-actions[bot]", "gitea-actions"]

    def _reading_answer(self) -> AbstractContextManager[None]:
        return well_formed(f"an answer from {self.forge.api}", Status.ENDPOINT)

    def _pages(self, path: str, paged: bool = True) -> Iterator[Any]:
        # Gitea's operator may cap a page below what is asked for, so there only an empty one is the last.
        size = "limit=50" if self.forge.is_gitea else "per_page=100"
        least = 1 if self.forge.is_gitea else 100
        for page in itertools.count(1):
            items = self._api.call("GET", f"{self._repo}/{path}?{size}&page={page}") or []
            yield from items
            if len(items) < least or not paged:
                return

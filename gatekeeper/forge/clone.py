"""A clone that one job has to itself, and that is kept for the next."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gatekeeper.core.encoding import for_display
from gatekeeper.core.reasons import Reason
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.workspace import files
from gatekeeper.workspace.git import Repo
from gatekeeper.workspace.locks import claim_free

# The operator's config may name filters, which the repo's attributes would then run outside the sandbox.
NO_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

_OWN_CONFIG = """
[user]
name = Gatekeeper
email = gatekeeper@noreply.invalid
[commit]
gpgSign = false
[gc]
autoDetach = false
"""
_WHOLE_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}", re.IGNORECASE)
_SHORT_ID = re.compile(r"(.+-g)?[0-9a-f]{4,}", re.IGNORECASE)  # alone, or as `git describe` gives it
_ALL = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")


@dataclass(frozen=True)
class Clone:
    folder: Path  # holds the repo, and is free for whatever else goes with it
    repo: Repo
    url: str
    credentials: Mapping[str, str]

    def pin(self, *refs: str) -> list[str]:
        """Fetch, and give the commit that each ref names. HEAD is the remote's."""
        own = {
            ref: f"refs/gatekeeper/{at}"
            for at, ref in enumerate(refs)
            if ref == "HEAD" or ref.startswith("refs/pull/")
        }
        self._fetch(*_ALL, *(f"+{ref}:{name}" for ref, name in own.items()))
        return [self._commit(own.get(ref, ref)) for ref in refs]

    def require(self, commit: str) -> None:
        """Fetch a commit that no branch may hold any more."""
        if self.repo.attempt("cat-file", "-e", commit).returncode:
            self._fetch(commit)

    def check_out(self, commit: str) -> None:
        self.repo.run("checkout", "--quiet", "--force", "--detach", commit, env=NO_CONFIG)

    def push(self, commit: str, branch: str) -> None:
        self._remote("push", "--force", self.url, f"{commit}:refs/heads/{branch}")

    def _commit(self, ref: str) -> str:
        commit = self._find(ref)
        if not commit:
            message = f"{ref!r} is not a branch, tag or commit of {self.url}. Check its spelling, or push it."
            raise GatekeeperError(Status.USAGE, Reason.BAD_REF, message)
        return commit

    def _find(self, name: str) -> str | None:
        """A branch comes before a tag, unlike in git: a tag called "main" must not stand in for the base."""
        commit = self.repo.commit(name) if _WHOLE_ID.fullmatch(name) else None
        if commit:
            return commit
        refs = [f"refs/heads/{name}", f"refs/tags/{name}", f"refs/{name}"]
        if name.startswith("refs/"):
            refs = [name]
        for ref in refs:
            # Unlike rev-parse, this guesses at no other ref, and reads no "@" as syntax.
            if found := self.repo.attempt("show-ref", "--verify", "--hash", ref).stdout.decode().strip():
                return self.repo.commit(found)
        return self.repo.commit(name) if _SHORT_ID.fullmatch(name) else None

    def _fetch(self, *wanted: str) -> None:
        self._remote("fetch", "--prune", "--update-head-ok", "--no-recurse-submodules", self.url, *wanted)

    def _remote(self, command: str, *args: str) -> None:
        done = self.repo.attempt(command, "--quiet", *args, env=self.credentials)
        if done.returncode:
            said = for_display(done.stderr).strip()
            message = f"`git {command}` failed for {self.url}:\n{said}\nCheck the repo's name, the ref and the token."
            reason = Reason.PUSH_FAILED if command == "push" else Reason.FETCH_FAILED
            raise GatekeeperError(Status.ENDPOINT, reason, message)


@contextmanager
def claim_clone(clones: Path, url: str, credentials: Mapping[str, str]) -> Iterator[Clone]:
    clones.mkdir(parents=True, exist_ok=True)
    folder, lock = claim_free(clones, url)
    try:
        top = folder / "repo"
        try:
            (folder / "whole").unlink()
        except FileNotFoundError:  # new, or its last job was killed and may have left git's locks
            files.remove(str(folder))
            top.mkdir(parents=True)
            Repo(top, top / ".git", top / ".git", "sha1").run("init", "--quiet", "--template=", env=NO_CONFIG)
            with (top / ".git/config").open("a") as config:
                config.write(_OWN_CONFIG)
        yield Clone(folder, Repo.find(top), url, credentials)
        (folder / "whole").touch()
    finally:
        os.close(lock)

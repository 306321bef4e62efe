"""Which runs a list shows."""

from dataclasses import dataclass
from typing import Annotated

import sqlalchemy as sa
from fastapi import Query

from gatekeeper.core.status import Status

STATUSES = ("queued", "running", "done", "clean", *(status.word for status in Status))
RUNS = sa.table("gatekeeper_runs", *map(sa.column, ("id", "created", "state", "word", "request")))

_NO_NUL = r"^[^\x00]*$"  # PostgreSQL refuses one
_SEARCHED = ("kind", "ref", "target", "goal", "function", "head")


@dataclass(frozen=True)
class RunFilter:
    """Its fields are a query's parameters. An empty one lets every run through."""

    repo: Annotated[str, Query(pattern=_NO_NUL, description="Only this repo's runs.")] = ""
    status: Annotated[
        str,
        Query(pattern=f"^({'|'.join(STATUSES)})?$", description="A run's `state`, or its verdict's word."),
    ] = ""
    q: Annotated[
        str,
        Query(
            pattern=_NO_NUL,
            max_length=4000,
            description="Words that must all be in the run's kind, ref, target, goal, function or head; "
            "or be its id, or the number of its pull request.",
        ),
    ] = ""

    def conditions(self, dialect: str) -> list[sa.ColumnElement[bool]]:
        # The request is stored as text. SQLite reads that as JSON as it is, and would cast it to a number.
        as_json = sa.type_coerce if dialect == "sqlite" else sa.cast
        request = as_json(RUNS.c.request, sa.JSON)
        found = []
        if self.repo:
            found.append(sa.func.lower(request["repo"].as_string()) == sa.func.lower(self.repo))
        if self.status:
            found.append(sa.or_(RUNS.c.state == self.status, RUNS.c.word == self.status))
        texts = [request[field].as_string() for field in _SEARCHED]
        number = sa.cast(request["number"].as_string(), sa.Text)
        for word in self.q.split()[:10]:  # SQLite bounds the depth of an expression
            within = (text.icontains(word, autoescape=True) for text in texts)
            found.append(sa.or_(RUNS.c.id == word, number == word.removeprefix("#"), *within))
        return found

"""Edits of what a scenario has beyond one command: its steps, its clock, its seed and its HTTP replies."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

import msgspec

from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.oracle.exchanges import Exchange
from gatekeeper.oracle.scenario import Step

MOST_STEPS = 8
_CLOCKS = (
    "2024-02-29T12:00:00",  # a leap day
    "2023-02-28T23:59:59",
    "2024-01-31T23:59:59",  # the next month is shorter
    "2025-03-31T00:00:00",  # and so is the last one
    "2023-12-31T23:59:59",  # a Sunday
    "2021-01-01T00:00:00",  # in the last week of the year before
    "2024-12-30T13:00:00",  # a Monday, in the first week of the next year
    "2005-03-04T05:06:07",  # every field has one digit
    "2024-06-15T00:30:00.500000",  # a Saturday, in the hour that a 12-hour clock calls 12
    "2024-09-10T11:59:59.999999",
    "2100-03-01T18:00:00",  # no leap year
    "1999-10-10T10:10:10",
)
_SEEDS = 40
_MOST_REPLIES_VARIED = 4
_ERRORS = (404, 500, 401, 403, 429, 503, 400, 204, 304, 201)


def scenario_edits(given: Input, seeds: Sequence[Input]) -> list[Iterator[Input]]:
    """One series of inputs for each of those keys that it has."""
    scenario = given.scenario
    series = []
    if scenario.has_steps:
        series.append(_other_steps(given, seeds))
    if scenario.clock:
        series.append(given.with_fields(clock=clock) for clock in (*_CLOCKS, *_around_its_dates(given)))
    if scenario.seed is not None:
        series.append(given.with_fields(seed=seed) for seed in range(_SEEDS))
    if scenario.http:
        series.append(_other_replies(given))
    return series


def _other_steps(given: Input, seeds: Sequence[Input]) -> Iterator[Input]:
    steps, own = list(given.scenario.steps), len(given.scenario.before)

    def with_steps(new: Sequence[Step]) -> Input:
        at = new.index(steps[own]) if steps[own] in new else -1
        return replace(given, scenario=given.scenario.with_steps(new[:MOST_STEPS], min(at, MOST_STEPS - 1)))

    for at, step in enumerate(steps):
        before, after = steps[:at], steps[at + 1 :]
        yield with_steps([*before, *after])
        yield with_steps([*before, step, step, *after])
        yield with_steps([*before, *after[:1], step, *after[1:]])
        yield with_steps([*steps, step, steps[-1]])
    yield with_steps(steps * 2)
    # A derived input may be shown to a model, so nothing is borrowed from a hidden scenario.
    others = [
        seed.scenario
        for seed in seeds
        if not seed.scenario.hidden and seed.scenario.cwd == given.scenario.cwd
    ]
    for step in list(dict.fromkeys(step for other in others for step in other.steps if step not in steps))[
        :20
    ]:
        yield with_steps([*steps[:-1], step, steps[-1]])


def after_other_runs(given: Input, seeds: Sequence[Input]) -> Iterator[Input]:
    """For an input of one step: after itself, and after each scenario, in the files that those leave."""
    for other in (given, *seeds[:10]):
        if other is given or (not other.scenario.hidden and other.scenario.cwd == given.scenario.cwd):
            yield given.with_fields(before=other.scenario.steps)


def with_word_renamed(given: Input, old: str, new: str) -> Input:
    """In every step, since a name that one step adds is the one that the next looks for."""
    if "\0" in new or not new.isprintable():
        return given
    steps = []
    for step in given.scenario.each_step():
        at_step = Input(step)
        renamed = at_step.with_arguments(*(new if word == old else word for word in at_step.arguments))
        steps.append(renamed.scenario.steps[len(step.before)])
    return replace(given, scenario=given.scenario.with_steps(steps, len(given.scenario.before)))


def _around_its_dates(given: Input) -> Iterator[str]:
    """A due date matters on that day and beside it."""
    texts = [word for step in given.scenario.steps for word in step.argv]
    texts += [data.decode(errors="replace") for data in given.texts.values()]
    for date in list(dict.fromkeys(re.findall(r"\b(?:19[89]|20\d)\d-\d\d-\d\d", " ".join(texts))))[:3]:
        with suppress(ValueError):
            for hours in (-36, -12, 0, 12, 24, 36, 7 * 24 + 12, -7 * 24 + 12):
                yield (datetime.fromisoformat(date) + timedelta(hours=hours)).isoformat()


def _other_replies(given: Input) -> Iterator[Input]:
    exchanges = given.scenario.http.exchanges if given.scenario.http else ()
    for at, reply in enumerate(exchanges[:_MOST_REPLIES_VARIED]):
        before, after = exchanges[:at], exchanges[at + 1 :]
        for failure in _failures(reply):
            yield given.with_replies([*before, failure, *after])
            yield given.with_replies([*before, failure, reply, *after])  # for a program that tries again
            if failure.error or failure.status in (429, 500):
                yield given.with_replies([*before, *[failure] * 12, *after])
        for body in (
            b"",
            b"[]",
            b"{}",
            b"null",
            b"<html>no</html>",
            b"\xff\xe9",
            reply.data[: len(reply.data) // 2],
        ):
            yield given.with_replies([*before, reply.with_data(body), *after])
        yield given.with_replies([*before, msgspec.structs.replace(reply, headers=()), *after])
        for first in _with_next_page(reply):
            yield given.with_replies([*before, first, reply, *after])
            yield given.with_replies([*before, first, first, reply.with_data(b"[]"), *after])


def _failures(reply: Exchange) -> Iterator[Exchange]:
    yield Exchange(reply.method, reply.url, error="timeout")
    yield Exchange(reply.method, reply.url, error="refused")
    for status in _ERRORS:
        headers = ("Content-Type: application/json", "Retry-After: 2")
        body = "" if status in (204, 304) else '{"message": "no", "error": "no"}'
        yield Exchange(reply.method, reply.url, status, headers, body)


def _with_next_page(reply: Exchange) -> Iterator[Exchange]:
    """By a Link header, by a field of its body, and as a full page that simply comes again."""
    url = f"{reply.url}{'&' if '?' in reply.url else '?'}page=2"
    yield msgspec.structs.replace(reply, headers=(*reply.headers, f'Link: <{url}>; rel="next"'))
    body = re.sub(
        r'(?i)("\w*(?:next|cursor)\w*"\s*:\s*)(?:null|"")', lambda key: f'{key[1]}"{url}"', reply.body
    )
    body = re.sub(r'(?i)("\w*(?:more|next)\w*"\s*:\s*)false', r"\1true", body)
    yield msgspec.structs.replace(reply, body=body)

"""The rules `exit-code-clash` and `folded-failure`, and the contract of exit codes that they rest on."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from gatekeeper.core.wording import listed
from gatekeeper.oracle.config import CONFIG
from gatekeeper.oracle.rules import ExitCodes
from gatekeeper.toolchain.audit.findings import Finding
from gatekeeper.toolchain.audit.likelihood import likeliest_first
from gatekeeper.toolchain.callgraph.facts import SUCCEEDS, Arm, ExitStatusCheck, Script

_CRASHES = (1, 127, 137)  # an uncaught error, a missing program, a kill
_COMPUTED_EXIT = re.compile(rb'\bexit(?: +"?\$\{?([?\w]+)|\([A-Za-z_])')


@dataclass(frozen=True)
class Clause:
    """One exit code of one script. Its meaning is None where the table doesn't declare it."""

    script: str
    code: int
    meaning: str | None
    callers: tuple[str, ...]


def contract(scripts: Mapping[str, Script], table: ExitCodes) -> list[Clause]:
    callers: dict[tuple[str, int], list[str]] = defaultdict(list)
    for path, script in scripts.items():
        for handling in script.handlings:
            for code, line in handling.named.items():
                for callee in handling.callees:
                    callers[callee, code].append(f"{path}:{line}")
    pairs = {(path, code) for path, codes in table.items() for code in codes}
    pairs |= {(path, each.code) for path, script in scripts.items() for each in script.exits if each.code > 1}
    return [
        Clause(path, code, table.get(path, {}).get(code), tuple(dict.fromkeys(callers[path, code])))
        for path, code in sorted(pairs)
    ]


def draft(clauses: list[Clause]) -> str:
    users: dict[int, list[str]] = defaultdict(list)
    by_script: dict[str, list[Clause]] = defaultdict(list)
    for clause in clauses:
        users[clause.code].append(clause.script)
        by_script[clause.script].append(clause)
    lines = ["[exit_codes]"]
    for script, own in by_script.items():
        for each in own:
            if others := [other for other in users[each.code] if other != script]:
                lines.append(f"# {each.code} is shared: also used by {listed(others, 3)}")
            if each.callers:
                lines.append(f"# {each.code} is relied on by {listed(each.callers)}")
        lines.append(_entry(script, {each.code: f"TODO: what {each.code} means" for each in own}))
    return "\n".join(lines)


def _entry(script: str, codes: Mapping[int, str]) -> str:
    meanings = ", ".join(f"{code} = {json.dumps(codes[code], ensure_ascii=False)}" for code in sorted(codes))
    return f"{json.dumps(script, ensure_ascii=False)} = {{ {meanings} }}"


def clashes(scripts: Mapping[str, Script], table: ExitCodes, config: str) -> Iterator[Finding]:
    """`config` is the text that holds the table."""
    first: dict[int, tuple[str, str]] = {}
    for path, codes in table.items():
        for code, meaning in codes.items():
            other, known = first.setdefault(code, (path, meaning))
            if code and _gist(known) != _gist(meaning):
                yield Finding(
                    "exit-code-clash",
                    CONFIG,
                    _line_of(path, config),
                    f'{code} means "{known}" in {other}, but "{meaning}" in {path}. Give one of them a free number.',
                )
    for path, script in scripts.items():
        loaders = [p for p, s in scripts.items() if any(c.loads and path in c.targets for c in s.calls)]
        for each in script.exits:
            if each.code > 1 and not any(each.code in table.get(owner, ()) for owner in (path, *loaders)):
                entry = _entry(path, {**table.get(path, {}), each.code: first.get(each.code, ("", "..."))[1]})
                message = (
                    f"exits with {each.code}, which it doesn't declare. Put this under [exit_codes]: {entry}"
                )
                yield Finding("exit-code-clash", path, each.line, message)


def _gist(meaning: str) -> list[str]:
    return meaning.casefold().rstrip(". ").split()


def _line_of(script: str, config: str) -> int:
    start = max(0, config.find("exit_codes"))
    return config.count("\n", 0, max(start, config.find(script, start))) + 1


def folded_failures(scripts: Mapping[str, Script]) -> Iterator[Finding]:
    for path, script in scripts.items():
        for handling in script.handlings:
            if all(scripts[callee].wraps for callee in handling.callees):
                continue
            if handling.copied and not any(_may_give(scripts[each], handling) for each in handling.callees):
                continue
            if handling.named and not handling.passed_on and (crash := _folded(handling)):
                tested = listed([str(code) for code in sorted(handling.named)], 4)
                line = min(handling.named.values())
                callees = listed(likeliest_first(handling.callees, script, line), 3)
                yield Finding(
                    "folded-failure",
                    path,
                    line,
                    f"tests {callees} for status {tested}, and takes a crash (status {crash}) for "
                    "a good answer. Name each good status, and fail on all others; a crash usually gives 1.",
                )


def _may_give(callee: Script, handling: ExitStatusCheck) -> bool:
    """Whether it bears out that it is the program meant: it ends with a tested status, or with a computed one."""
    codes = {each.code for each in callee.exits}
    names = _COMPUTED_EXIT.findall(callee.source)  # one that the script never sets is a library's constant
    is_computed = any(not name[:1].isalpha() or name + b"=" in callee.source for name in names)
    return is_computed or not codes.isdisjoint(handling.named)


def _folded(handling: ExitStatusCheck) -> int | None:
    """A crash on which the caller does just what it does on a good answer, or reports success."""

    def arms(status: int) -> list[Arm]:
        return [arm for arm in handling.arms if status in arm.statuses]

    def effects(status: int) -> list[str]:
        return [deed for arm in arms(status) for deed in arm.effects]

    answers = (code for code in handling.named if code not in _CRASHES)
    good = [effects(0), *(effects(code) for code in answers if not any(arm.fails for arm in arms(code)))]
    for crash in _CRASHES[:1] if handling.loads else _CRASHES:
        # A status that the caller names is an answer that it expects; but 1 must be told from success.
        is_expected = crash in handling.named and (crash != 1 or arms(crash) != arms(0))
        is_good = effects(crash) in good or effects(crash) == [SUCCEEDS]
        if is_good and not is_expected and not any(arm.fails for arm in arms(crash)):
            return crash
    return None

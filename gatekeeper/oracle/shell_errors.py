"""Leaving out the line number in a shell's own error message, since any edit above that line moves it.

A program's own message can have the same form, as in `data.csv: line 3: syntax error`. So the name must be that
of one of the project's scripts, and the text must be one that a shell prints.
"""

import errno
import os
import re
import signal
from dataclasses import replace
from functools import cache

from gatekeeper.languages.shell.detect import is_shell
from gatekeeper.oracle.masks import map_streams
from gatekeeper.oracle.project import Project
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.scenario import Scenario

_NUMBER = re.compile(rb": (line )?\d+: ")
_PLACE = re.compile(rb"(?<![^\s])([^\s:]{1,500})(: (?:eval: )?(?:line )?)\d+(?=: (.*))")
_PRINTS_A_LINE_NUMBER = re.compile(rb": (line )?(\$\{?\w+\}?|%[ds]|\d+): ")
_LONGEST_MESSAGE = 4000
_BUILTINS = (
    b"cd declare eval exec exit export getopts kill let local mapfile popd printf pushd read readonly return set "
    b"shift shopt source test trap type typeset ulimit umask unset wait"
)
_WORDINGS = (
    rb"No such file|not found|unbound variable|parameter (null or )?not set|is a directory"
    rb"|Directory nonexistent|(expression|operator|operand|argument) (expected|required)"
    rb"|Illegal (number|option)|[Ss]yntax error|[Bb]ad (substitution|array subscript|variable name)|too many arguments"
    rb"|ambiguous redirect|value too great for base|division by (0|zero)|invalid (number|option|octal|arithmetic)"
    rb"|cannot (open|create|execute|overwrite)|can't (cd|shift)|shift count|not a valid identifier|readonly variable"
    rb"|unexpected operator|arithmetic expression|expected numeric value|not completely converted|ignored null byte"
    rb"|substring expression|write error|recursion level exceeded|null directory|missing .?\]"
)


@cache
def _shells_own() -> re.Pattern[bytes]:
    """Compiled on first use, since most projects have no shell.

    The shell passes the system's texts on, for a file that it can't open and for a child that was killed.
    """
    system = {*map(os.strerror, errno.errorcode), *filter(None, map(signal.strsignal, signal.Signals))}
    texts = "|".join(map(re.escape, sorted(system))).encode()
    return re.compile(rb"%s|^(%s): |^warning: |%s" % (texts, _BUILTINS.replace(b" ", b"|"), _WORDINGS))


def without_line_numbers(project: Project, scenario: Scenario, result: Result) -> Result:
    def replacement(found: re.Match[bytes]) -> bytes:
        name, separator, message = found.groups()
        source = _script(project, scenario, os.fsdecode(name))
        if source is None:
            return found[0]
        variable = re.match(rb"(\w+): ", message)
        is_demanded = variable and re.search(rb"\$\{%s:?\?" % variable[1], source)  # as in ${name:?message}
        wording = _shells_own().search(message)
        if not _PRINTS_A_LINE_NUMBER.search(source):
            # The message quotes a value, which may hold line ends.
            following = found.string[found.start(3) : found.start(3) + _LONGEST_MESSAGE]
            wording = wording or _shells_own().search(_NUMBER.split(following, 1)[0])
        elif wording and wording[0] in source:
            return found[0]
        return name + separator + b"N" if is_demanded or wording else found[0]

    if not any(stream and _NUMBER.search(stream.data) for stream in result.streams().values()):
        return result
    return map_streams(result, lambda stream: replace(stream, data=_PLACE.sub(replacement, stream.data)))


def _script(project: Project, scenario: Scenario, name: str) -> bytes | None:
    if "\0" in name:
        return None
    path = os.path.relpath(project.root / scenario.cwd / name, project.root)
    data = project.read(path)
    return data if data and is_shell(path, data) and not project.protects(path) else None

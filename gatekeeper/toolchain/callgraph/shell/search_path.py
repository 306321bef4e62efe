"""Whether a shell script puts its own folder on PATH, for itself and for all that it starts."""

import re

_SETS_PATH = re.compile(r"(?<![\w$])PATH\+?=(.*)")
_ITSELF = re.compile(r"\$\{?(0|BASH_SOURCE)")
_ELSEWHERE = re.compile(r"/(?!dev/|null)[\w.]")  # as in "$(dirname "$0")/../bin"


def puts_own_folder_on_path(source: str) -> bool:
    for entry in (each for value in _SETS_PATH.findall(source) for each in value.split(":")):
        name = re.fullmatch(r'"?\$\{?(\w+)\}?"?\s*', entry)
        given = re.findall(rf'\b{name[1]}=(?:"?\$\(\s*)?(.*)', source) if name else [entry]
        if any(_ITSELF.search(each) and not _ELSEWHERE.search(each) for each in given):
            return True
    return False

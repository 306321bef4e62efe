"""Projects whose files have `<<old|new>>` marks where their two versions differ."""

import re
import subprocess
import sys
import textwrap

from gatekeeper.core.change import FileChange
from gatekeeper.discovery.roles import role_of
from gatekeeper.languages.protocol import Surroundings
from gatekeeper.languages.python.proof import prove

MARK = re.compile(r"<<(.*?)\|(.*?)>>", re.DOTALL)
ABSENT = "no such file"


def versions(files):
    """The old files and the new. A file whose whole text is ABSENT is not in that version."""
    found = []
    for side in (r"\1", r"\2"):
        texts = {path: MARK.sub(side, textwrap.dedent(text).lstrip("\n")) for path, text in files.items()}
        found.append({path: text for path, text in texts.items() if text.strip() != ABSENT})
    return found


def prove_files(files, **surroundings):
    return prove_versions(*versions(files), **surroundings)


def prove_versions(old, new, **surroundings):
    def data(texts, path):
        return texts[path].encode() if path in texts else None

    def holders(word):
        return [path for path, text in {**old, **new}.items() if re.search(rf"\b{re.escape(word)}\b", text)]

    def run_python(side, script, arguments):
        command = [sys.executable, "-I", "-c", script, *arguments]
        return not subprocess.run(command, capture_output=True, check=False).returncode

    code = [path for path in {**old, **new} if path.endswith(".py")]
    for texts in (old, new):
        for path in texts.keys() & code:
            compile(texts[path], path, "exec")
    program = [path for path in code if not role_of(path)]
    change = tuple(
        FileChange(path, data(old, path), data(new, path))
        for path in program
        if old.get(path) != new.get(path)
    )
    sources = {path: data(old if path in program else new, path) for path in code}
    sources = {path: source for path, source in sources.items() if source is not None}
    return prove(
        change, Surroundings(sources, program.__contains__, holders, run_python=run_python, **surroundings)
    )

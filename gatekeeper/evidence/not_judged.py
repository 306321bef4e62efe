"""The files of a pull request that the program does not use: tests, docs, and the settings of tools."""

import ast
import posixpath
import re
from collections.abc import Iterator

from gatekeeper.core.change import Change, FileChange
from gatekeeper.discovery.roles import Role, role_of, tools_reconfigured
from gatekeeper.evidence.mentions import Mentions
from gatekeeper.evidence.other_files import is_missed_when_broken
from gatekeeper.languages.python.syntax.parsing import parse
from gatekeeper.oracle.baseline import Baseline
from gatekeeper.oracle.project import Project


def may_go_unjudged(project: Project, path: str) -> bool:
    """By its name, and unless it is the oracle's own or a scenario's input."""
    return bool(role_of(path)) and not project.is_input(path)


def find_not_judged(change: Change, baseline: Baseline) -> dict[str, Role]:
    """Only for commits: a patch to one file is about that file, whatever it is."""
    if not baseline.of_commits:
        return {}
    mentions = Mentions(baseline, change)
    found = {}
    by_name = []
    for file in change:
        tools = tools_reconfigured(file.path, file.old or b"", file.new or b"")
        if tools is not None and not baseline.project.is_input(file.path):
            if not _is_named(file, mentions) or not any(_is_in_program(tool, mentions) for tool in tools):
                found[file.path] = Role.TOOL
        elif may_go_unjudged(baseline.project, file.path) and not _is_named(file, mentions):
            by_name.append(file)
    used = set(_used_among(by_name, change, baseline))
    return found | {file.path: role for file in by_name if file not in used and (role := role_of(file.path))}


def _used_among(files: list[FileChange], change: Change, baseline: Baseline) -> Iterator[FileChange]:
    """Those that a scenario needs. Most often there is none, and one run with all of them broken shows that."""
    if files and is_missed_when_broken(files, change, baseline):
        if len(files) == 1:
            yield files[0]
        else:
            yield from _used_among(files[::2], change, baseline)
            yield from _used_among(files[1::2], change, baseline)


def _is_named(file: FileChange, mentions: Mentions) -> bool:
    folders = file.path.split("/")
    if not file.path.endswith(".py"):
        return _is_in_program(folders[-1], mentions)
    # An import of a test has the folder's name that makes it one, or else its own.
    telling = next(
        at for at in range(len(folders)) if role_of("/".join(folders[: at + 1])) or at == len(folders) - 1
    )
    word = folders[telling].removesuffix(".py")
    imports_it = re.compile(
        rb"(?m)^\s*(from\s+[\w.]*|import\s+[\w., ]*|from\s.*import\s.*)\b%s\b" % re.escape(word.encode())
    )
    if any(imports_it.search(data) for data in mentions.in_program(word).values()):
        return True
    return _is_in_program(posixpath.join(*folders[-2:]), mentions)


def _is_in_program(text: str, mentions: Mentions) -> bool:
    """In a string of Python code, or anywhere in a script of another kind."""
    for path, data in mentions.in_program(text).items():
        tree = parse(data) if not path.endswith(".sh") else None
        if not tree:
            return True
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        strings = (
            node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings
        )
        if any(text in str(node.value) for node in strings):
            return True
    return False

"""The languages whose changes the gate can weigh line by line."""

from gatekeeper.core.change import FileChange
from gatekeeper.languages.protocol import Language
from gatekeeper.languages.python.language import Python
from gatekeeper.languages.shell.language import Shell
from gatekeeper.workspace.files import LINK_MODE

LANGUAGES: tuple[Language, ...] = (Python(), Shell())


def language_of(path: str, data: bytes) -> Language | None:
    for language in LANGUAGES:
        if language.recognises(path, data):
            return language
    return None


def language_that_reads(file: FileChange) -> Language | None:
    """The language in which each version of the file is valid code."""
    if LINK_MODE in (file.old_mode, file.new_mode):
        return None
    versions = [data for data in (file.old, file.new) if data is not None]
    for language in LANGUAGES:
        if all(language.recognises(file.path, data) and not language.syntax_error(data) for data in versions):
            return language
    return None

"""Taking credentials out of HTTP requests and replies, which get committed."""

import hashlib
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from urllib.parse import quote, quote_plus, unquote_plus

from gatekeeper.secrets.scan import certain_secrets

_NAME = (
    r"[\w.-]{0,60}?(?:token|secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|auth)[_-]?key"
    r"|signature|session[_-]?id|jwt)"
)
# Such a token only names a place in a list, and a replay needs it to tell one page from another.
_NO_CREDENTIAL = re.compile("page|next|cursor|continuation", re.IGNORECASE)
_IN_QUERY = re.compile(rf"""(?i)((?:^|[?&;])({_NAME}|key|sig|auth|appid|pass|pwd)=)([^&#\s"']+)""")
_IN_JSON = re.compile(rf'(?i)("({_NAME})"\s*:\s*")((?:[^"\\]|\\.)+)')
_IN_ADDRESS = re.compile(r"(://()?)([^/@\s]+)(?=@)")
_SECRET_HEADER = re.compile(rf"(?i)((?:{_NAME}|[\w-]*(?:authorization|-auth|-key)): *(?:\w+ (?=\S))?)(.+)")
_COOKIE = re.compile(r"(([^\s;=]+)=)([^;]+)")
_DUMMY = "dummy-"


def short_digest(value: str) -> str:
    """Too short to help anyone guess the value."""
    return hashlib.sha256(value.encode(errors="backslashreplace")).hexdigest()[:2]


@dataclass(frozen=True)
class Scrubber:
    """It replaces known secrets, vendors' keys, and whatever is sent under the name of a credential."""

    known: Mapping[str, str]  # values, each with what to put in its place
    stand_in: Callable[[str, str], str]  # for any other, from its name and its value
    public: Collection[str] = ()  # words that the scenario itself holds

    def text(self, text: str) -> str:
        for value in sorted(self.known, key=len, reverse=True):
            for spelling in (value, quote(value, errors="replace"), quote_plus(value, errors="replace")):
                text = text.replace(spelling, self.known[value])
        text = _IN_JSON.sub(self._replace, _IN_QUERY.sub(self._replace, text))
        for secret in certain_secrets(text):
            text = text.replace(secret.value, self.stand_in("key", secret.value))
        return text

    def url(self, url: str) -> str:
        return _IN_ADDRESS.sub(self._replace, self.text(url))

    def header(self, line: str) -> str:
        line = self.url(line)
        name = line.partition(":")[0].lower()
        if name in ("cookie", "set-cookie"):  # the rest of a Set-Cookie are its attributes
            return _COOKIE.sub(lambda found: self._hidden(*found.groups()), line, int(name != "cookie"))
        if found := _SECRET_HEADER.fullmatch(line):
            return self._hidden(found[1], name, found[2])
        return line

    def _replace(self, found: re.Match[str]) -> str:
        if _NO_CREDENTIAL.search(found[2] or ""):
            return found[0]
        return self._hidden(found[1], found[2] or "user", found[3])

    def _hidden(self, before: str, name: str, value: str) -> str:
        is_harmless = value.startswith((_DUMMY, "<credential ")) or unquote_plus(value) in self.public
        return before + (value if is_harmless else self.stand_in(name, value))

"""Values that the text round them calls a credential: `password = …`, `--token …`, `user:…@host`.

The more surely a name means a credential, the less its value need look like one.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto

from gatekeeper.secrets.randomness import randomness
from gatekeeper.secrets.secret import Secret


class _Need(Enum):
    """What a value must be, to count."""

    ANYTHING = auto()
    MIXED = auto()  # letters with digits or signs, as people make passwords
    RANDOM = auto()


_SURE_NAME = re.compile(
    r"(?:pass_?(?:word|wd|phrase)|secret|(?:api|secret|access|private|auth|account|license)_?key"
    r"|(?:db|database|admin|user|key)_?(?:pass|pwd?))_?\d*$"
)
_LIKELY_NAME = re.compile(
    r"passw|passphrase|secret|api_?key|(?:token|credentials?|authorization|bearer)_?\d*$"
    r"|(?:^|_)(?:pass|pwd?|auth|pat|creds?)$"
)
_POSSIBLE_NAME = re.compile(r"token|credential|key(?:s|$|_)|cookie|(?:^|_)(?:auth|login|sig|signature|salt)")
_NAME = re.compile(r"(?<![\w-])-{0,2}[A-Za-z_][\w-]{1,80}")
_EARLIER_WORD = re.compile(r"[A-Za-z]+ \Z")
_HINT = re.compile(r"pass|pw|secret|key|token|cred|auth|bearer|pat$|cookie|login|sig|salt", re.IGNORECASE)
_QUOTED = r"""[bBrRuUfF]{0,2}(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote)).){1,300})(?P=quote)"""
_ASSIGNED = re.compile(
    rf"""
    (?P<closed>\\?["'`])? \]?
    (?: :[ ]*[\w.\[\]|, ]{{1,40}}?(?=[ ]=[ ]) )?  # a type
    (?P<link> [ \t]*(?::=|=>|[=!]==?|[:=>])[ \t]*(?:\(\s*)? | [ ](?:is|was):?[ ] | ,\s* | \( | [ ]+ )
    (?: {_QUOTED} | (?:(?i:bearer|basic|token)[ ])? (?P<plain>[^\s"'`,;&<>()\[\]{{}}\\]{{6,300}}) )
    """,
    re.VERBOSE,
)
_LITERAL = re.compile(_QUOTED)
_SCHEME = re.compile(r"(?:bearer|basic|token) ", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s\"']+)@")
_USER_FLAG = re.compile(r"""(?<![\w-])(?:-u|--user)["', =]+[\w.@-]+:([^\s"']+)""")
_USER_AND_PASSWORD = re.compile(
    r"""(?i:auth|login|credentials)\w{0,30}[ =]*\(\s*(?:[\w.]+|["'][^"'\n]*["']),\s*["']([^"'\n]+)["']"""
)
_TEMPLATE = re.compile(
    r"\{[\w.\[\]()!:]*\}|\{\{|\$[({]|^\$\w+$|%\(\w+\)|^%\w+%$|%s|<.*>|\.\.\.|\*\*\*|xxx", re.I
)
_STAND_INS = frozenset(
    "a access admin an api auth bar baz change changeme client db default dummy empty example fake false foo "
    "here id key me my mypass mypassword mysecret name new no none not null of old optional pass passphrase "
    "passwd password placeholder pw pwd redacted required sample secret some str string test the this token "
    "true user username value word yes your".split()
)
_CODE = re.compile(r"[-+*~!]*[A-Za-z_][\w.]*[:=]?")
_EXPRESSION = re.compile(r"0x[0-9a-fA-F]{1,16}$|[a-z_]+=\w")
_LOCATION = re.compile(r"[\w+]+://|[~.]{0,2}/\w+[/.]|[\w.+-]+@[\w-]+\.\w|[\w./-]+\.[a-z]{2,4}$")
_DOTTED_NAME = re.compile(r"[~.]?[A-Za-z_][\w-]*(?:\.[A-Za-z_][\w-]*)+")
_CAMEL_CASE = re.compile(r"(?:[A-Z][a-z]{3,})+")
_CREDENTIAL_WORD = re.compile(r"passw|secret|key|token|auth", re.IGNORECASE)
_SHORTEST = 6  # keeps values such as "true" and "none" from counting
_LEAST_BITS = {_Need.MIXED: 6, _Need.RANDOM: 10}
_SURELY_RANDOM_BITS = 19  # keeps a real key from passing as a stand-in or a name
_LINE_REACH = 200  # characters; keeps a very long line from being searched again for each name


def named_values(text: str) -> Iterator[Secret]:
    for pattern in (_URL_PASSWORD, _USER_FLAG):
        for password in pattern.findall(text):
            if _counts(password, _Need.ANYTHING) and not password.isdigit():
                yield Secret("password", password)
    for password in _USER_AND_PASSWORD.findall(text):
        if _counts(password, _Need.MIXED):
            yield Secret("password", password)
    for name in _NAME.finditer(text):
        if not _HINT.search(name[0]):
            continue
        # In prose a name has spaces: "the API key".
        earlier = _EARLIER_WORD.search(text[max(0, name.start() - 10) : name.start()])
        need = _need_of(f"{earlier[0] if earlier else ''}{name[0]}")
        if not need:
            continue
        if value := _assigned_value(text, name, need):
            yield Secret("password or key", value)
        elif need is not _Need.RANDOM or re.search("auth|login", name[0], re.IGNORECASE):
            for value in _nearby(text, name):
                yield Secret("password or key", value)


def is_stand_in(value: str) -> bool:
    """Whether it is a template, or only says what belongs in its place: "your-api-key", "password"."""
    if _TEMPLATE.search(value) or len(set(value)) < 3:
        return randomness(value) < _SURELY_RANDOM_BITS  # a long key may hold "xxx" by chance
    words = _snake_case(value).split("_")
    return _STAND_INS.issuperset(filter(None, words))


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).lower().strip("_")


def _need_of(name: str) -> _Need | None:
    name = _snake_case(name)
    if _SURE_NAME.search(name):
        return _Need.ANYTHING
    if _LIKELY_NAME.search(name):
        return _Need.MIXED
    if _POSSIBLE_NAME.search(name):
        return _Need.RANDOM
    return None


def _assigned_value(text: str, name: re.Match[str], need: _Need) -> str | None:
    """The value that follows the name."""
    match = _ASSIGNED.match(text, name.end())
    if not match:
        return None
    link = match["link"].strip()
    is_argument = name[0].startswith("-")
    if link == "," and not match["closed"]:
        return None
    if link in ("", ",", "(") and not is_argument and need is _Need.ANYTHING:
        need = _Need.MIXED
    if match["quoted"]:
        value = _SCHEME.sub("", match["quoted"], count=1)
    else:
        value = match["plain"].rstrip(".:")
        if text.startswith(("(", "["), match.end()) or _EXPRESSION.match(value):
            return None
        is_setting = link == "=" == match["link"] and (name[0].isupper() or is_argument)
        is_literal = value.isalnum() and (is_setting or _has_every_class(value))
        if _CODE.fullmatch(value) and not is_literal:
            need = _Need.RANDOM  # it may be a variable
        elif need is _Need.ANYTHING:
            need = _Need.MIXED
    if not value.startswith("--") and _counts(value, need):
        return value
    return None


def _nearby(text: str, name: re.Match[str]) -> Iterator[str]:
    """Literals on the name's line that look like passwords, as a default value does."""
    before = text[max(0, name.start() - _LINE_REACH) : name.start()].rpartition("\n")[2]
    after = text[name.start() : name.end() + _LINE_REACH].partition("\n")[0]
    for literal in _LITERAL.finditer(before + after):
        value = literal["quoted"]
        if name[0] in value:
            continue
        if _counts(value, _Need.RANDOM) or (_has_every_class(value) and _counts(value, _Need.MIXED)):
            yield value


def _has_every_class(value: str) -> bool:
    return all(re.search(pattern, value) for pattern in ("[a-z]", "[A-Z]", r"\d"))


def _counts(value: str, need: _Need) -> bool:
    if len(value) < _SHORTEST or is_stand_in(value):
        return False
    if need is _Need.ANYTHING:
        return not _is_label(value)
    if len(value) < 8 or re.search(r"[\s\\]", value) or _LOCATION.match(value):
        return False
    bits = randomness(value)
    if _DOTTED_NAME.fullmatch(value) or _CAMEL_CASE.fullmatch(value) or _CREDENTIAL_WORD.search(value):
        return bits >= _SURELY_RANDOM_BITS  # more likely a class or a setting
    if bits >= _LEAST_BITS[need]:
        return True
    has_letter = re.search("[A-Za-z]", value)
    has_digit = re.search(r"\d", value)
    return need is _Need.MIXED and bool(has_letter and has_digit)


def _is_label(value: str) -> bool:
    """Whether it names a credential, as a variable's name or a prompt does, and is not one."""
    if re.search(r"\d", value) and not value.isupper():
        return False
    is_variable = bool(re.fullmatch(r"[A-Z]+(?:_[A-Z0-9]+)+", value))
    is_about_one = bool(re.search(r"\W|_", value) and _CREDENTIAL_WORD.search(value))
    is_fragment = value != value.strip() or not re.search(r"\w", value)  # between two literals
    return is_variable or is_about_one or is_fragment or bool(_LOCATION.match(value))

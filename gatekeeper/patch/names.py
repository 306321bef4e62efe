"""The file that a reply says a piece of code is for, outside a diff's headers."""

import re

LONGEST_LINE = 300  # a longer line is no heading, and would make these patterns slow

# With no folder before it, only its ending tells "config.toml" from "os.path".
_ENDINGS = (
    "py|pyi|pyw|pyx|sh|bash|txt|md|rst|toml|cfg|ini|conf|json|jsonl|yaml|yml|xml|csv|tsv|html|css|js|ts|sql"
    "|c|h|cpp|rs|go|java|rb|lock|j2"
)
FILE = (
    r"(?:[\w.-]*/)+[\w.-]*\w\.[a-z]\w{0,4}"
    rf"|[\w.-]*\w\.(?:{_ENDINGS})"
    r"|(?:[\w.-]*/)*(?:Makefile|Dockerfile|\.env|\.gitignore)"
)
_WORD = r"(?i:(?:new |updated |modified )?(?:file(?: ?name| ?path)?|path)\b:?)"
_NOTE = r"(?:\([\w ]*\))?"
_LABEL = re.compile(r"[#*`\s]*(?:(?i:file(?:name)?|path):[*`\s]*)?([\w./-]*[\w-]\.[a-z]\w{0,4})[*`:\s]*")
_HEADING = re.compile(rf"(?:\d+\. )?[#*`=>\[\s-]*{_WORD}?[*`\s]*({FILE})[*` ]*{_NOTE}[*`:=<\]\s-]*")
_COMMENT = re.compile(rf"\s*(?:#|//|--|;|/\*|<!--)[#=*\s-]*{_WORD}?\s*({FILE}) ?{_NOTE}[#=*:/>\s-]*")
_CUE = re.compile(
    r"(?:^|\b(?:in|to|into|for|of|and|also|then|file|new|updated?|edit|change|create|modify|replace|add|patch) )"
    rf"[*`'\"]*(?:{FILE})(?![\w/(])",
    re.IGNORECASE,
)
_NAME = re.compile(rf"(?<![\w./-])(?:{FILE})(?![\w/(])")


def label(line: str) -> str | None:
    """The file that a line above a block names, with nothing else."""
    match = _LABEL.fullmatch(line[:LONGEST_LINE])
    return match[1] if match else heading(line)


def heading(line: str) -> str | None:
    """The file that a line of prose names, with nothing else. An item of a list is no heading."""
    if len(line) > LONGEST_LINE or line.lstrip().startswith(("- ", "* ")):
        return None
    match = _HEADING.fullmatch(line)
    return match[1] if match else None


def banner(line: str) -> str | None:
    """The file that a comment names, with nothing else."""
    match = _COMMENT.fullmatch(line[:LONGEST_LINE])
    return match[1] if match else None


def introduced_files(line: str) -> tuple[str, ...]:
    """The files in a sentence such as "Then, in `cli.py`:". The block below it is for one of them."""
    sentence = re.split(r"[.;!?] ", line[-LONGEST_LINE:].strip(" *\r"))[-1]
    if not sentence.endswith((":", ".")) or not _CUE.search(sentence):
        return ()
    return tuple(_NAME.findall(sentence))

"""The requests that a run sent, as gold holds them: as text, with no credentials."""

import re
from collections.abc import Iterable, Mapping

import msgspec

from gatekeeper.core.encoding import decode_lossless
from gatekeeper.oracle.credentials import Scrubber, short_digest
from gatekeeper.oracle.exchanges import Exchange
from gatekeeper.oracle.scenario import Scenario

# A client library adds these by itself, and they differ with its version.
_AUTOMATIC = re.compile(
    r"(host|connection|accept-encoding|content-length|transfer-encoding):.*|accept: \*/\*"
    r"|user-agent: python[-/].*",
    re.IGNORECASE,
)


def requests_in(log: Iterable[Mapping[str, object]], scenario: Scenario) -> bytes:
    """A credential leaves a trace of one byte, so that sending another is still drift."""
    steps = scenario.steps
    public = [word for step in steps for word in (*step.argv, *dict(step.env).values())]
    scrubber = Scrubber({}, lambda _, value: f"<credential {short_digest(value)}>", public)
    lines = []
    for entry in log:
        try:
            request = msgspec.convert({key: entry[key] for key in entry.keys() - {"reply"}}, Exchange)
        except msgspec.ValidationError:
            continue
        lines.append(f"{request.method} {scrubber.url(request.url)}")
        headers = [header for header in request.headers if not _AUTOMATIC.fullmatch(header)]
        for name, _, value in sorted(scrubber.header(header).partition(": ") for header in headers):
            lines.append(f"  {name.lower()}: {value}")
        if request.data:
            lines.append(f"  {scrubber.text(decode_lossless(request.data))}")
    return "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace")

"""Whether masks hide so much of a result that it tests next to nothing."""

import re
from collections.abc import Iterable

from gatekeeper.core.wording import listed
from gatekeeper.oracle.masks import STABLE
from gatekeeper.oracle.result import Result


def is_mostly_masked(masked: Result) -> bool:
    """Whether it has at least as many masked places as words that are left."""
    text = b"\n".join(stream.data for stream in masked.streams().values() if stream)
    hidden = text.count(STABLE.encode())
    return hidden > 0 and hidden >= len(re.findall(rb"[\w\x80-\xff]+", text.replace(STABLE.encode(), b" ")))


def broad_mask_warnings(named_results: Iterable[tuple[str, Result]]) -> tuple[str, ...]:
    names = [f'"{name}"' for name, masked in named_results if is_mostly_masked(masked)]
    if not names:
        return ()
    return (
        f"masks hide most of what {listed(names)} prints, so a mistake there can't be seen. "
        "Make the program deterministic instead, for example with a seed, and remove the [[volatile]] pattern.",
    )

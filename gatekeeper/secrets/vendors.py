"""Kingfisher's rules, for the keys of several hundred vendors.

Only its scanner is used, which is offline. Its validator, which sends a find to the vendor, is never made. With
no detection policy, the scanner obeys no inline ignore comment.
"""

import functools
import os
from collections.abc import Iterator

from kingfisher_sdk import Rules, Scanner

from gatekeeper.secrets.named import is_stand_in
from gatekeeper.secrets.secret import Secret
from gatekeeper.settings.sources import cache_folder

RULE_CACHE = "KF_RULE_CACHE_DIR"  # Kingfisher's own name for it


def vendor_keys(text: str) -> Iterator[Secret]:
    for finding in _scanner().scan(text.encode(errors="replace")):
        # An invisible finding is only a companion of a key, such as an account's name.
        if finding.visible and not is_stand_in(finding.secret):
            yield Secret(finding.rule_name, finding.secret)


@functools.cache
def _scanner() -> Scanner:
    """The rules take seconds to compile, so they are cached."""
    return Scanner(Rules(cache_dir=os.environ.get(RULE_CACHE) or cache_folder() / "secret-rules"))

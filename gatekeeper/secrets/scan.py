"""The scan: all the rules, over one text."""

from collections.abc import Iterable

from gatekeeper.secrets.bare import has_vendor_prefix, is_random, private_keys, random_words
from gatekeeper.secrets.named import named_values
from gatekeeper.secrets.secret import Secret, distinct


def find_secrets(text: str, own: Iterable[Secret]) -> list[Secret]:
    """All that may be a secret, in text that is about to leave. `own` are values known to be secret."""
    from gatekeeper.secrets.vendors import vendor_keys  # slow to load, and most commands send nothing

    found = [secret for secret in own if secret.value in text]
    found += private_keys(text)
    found += random_words(text)
    found += named_values(text)
    found += vendor_keys(text)
    return distinct(found)


def evident_secrets(text: str) -> list[Secret]:
    """Those that a prefix or a name marks. A program's output is full of digests and ids, which are not."""
    found = list(private_keys(text))
    found += [secret for secret in random_words(text) if has_vendor_prefix(secret.value)]
    found += named_values(text)
    return distinct(found)


def certain_secrets(text: str) -> list[Secret]:
    """Private keys, and evident secrets that a vendor's rule confirms. Only those are worth loading the rules."""
    evident = evident_secrets(text)
    if not evident:
        return []
    from gatekeeper.secrets.vendors import vendor_keys

    found = list(private_keys(text))
    for key in vendor_keys(text):
        if is_random(key.value) and any(key.value in secret.value for secret in evident):
            found.append(key)
    return distinct(found)

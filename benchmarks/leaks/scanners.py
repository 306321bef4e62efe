"""The scanners that are compared, each as a function from text to the values found. None goes online.

Each is imported only when it is chosen, since two of them share a module's name.
"""

from collections.abc import Callable
from importlib import import_module

Scan = Callable[[str], list[str]]


def gatekeeper() -> Scan:
    from gatekeeper.secrets.scan import find_secrets

    return lambda text: [secret.value for secret in find_secrets(text, [])]


def kingfisher() -> Scan:
    """kingfisher-secret-scanner: the engine and rules of kingfisher-bin, as a library."""
    scanner = import_module("kingfisher_sdk").Scanner()
    return lambda text: [finding.secret for finding in scanner.scan(text) if finding.visible]


def betterleaks() -> Scan:
    module = import_module("betterleaks")
    return lambda text: [finding.secret for finding in module.scan_string(text)]


def detect_secrets() -> Scan:
    """bc-detect-secrets or detect-secrets, whichever is installed: every detector, without the filters."""
    detectors = []
    for kind in (
        import_module("detect_secrets.core.plugins.util").get_mapping_from_secret_type_to_class().values()
    ):
        detectors.append(kind())

    def scan(text: str) -> list[str]:
        values = []
        for line in set(text.split("\n")):
            for detector in detectors:
                limit = getattr(detector, "entropy_limit", None)
                for value in detector.analyze_string(line):
                    if limit is None or detector.calculate_shannon_entropy(value) > limit:
                        values.append(value)
        return values

    return scan


SCANNERS = {
    "gatekeeper": gatekeeper,
    "kingfisher": kingfisher,
    "betterleaks": betterleaks,
    "detect-secrets": detect_secrets,
}

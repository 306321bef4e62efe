"""The modules that we put beside a project, for its own interpreter to import: to run its tests, and to call it."""

from gatekeeper.languages.python.instrument import runtime_source

# To the fork server, a folder whose name ends so holds installed modules, which it loads only once.
HELPERS = ".gatekeeper-packages"
SUITE_RUNNER = "_gatekeeper_suite"
LIST_API = "import _gatekeeper_capture as it; it.print_listing()"
REPLAY = "import _gatekeeper_replay as it; it.replay()"


def helper_files() -> dict[str, bytes]:
    """By path from the project root."""
    sources = {
        SUITE_RUNNER: runtime_source("suite"),
        "_gatekeeper_capture": runtime_source(
            "observer", "api", "spelling", "recorder", "capture", "listing"
        ),
        "_gatekeeper_replay": runtime_source("observer", "replay"),
    }
    return {f"{HELPERS}/{name}.py": source.encode() for name, source in sources.items()}

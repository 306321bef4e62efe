"""The prompt's templates: ours, or a repo's own from oracles/prompts/."""

from collections.abc import Mapping
from pathlib import Path
from string import Template

from gatekeeper.core.encoding import bad_file
from gatekeeper.core.wording import listed
from gatekeeper.oracle.project import Project

OVERRIDES = "oracles/prompts"
_PACKAGE = Path(__file__).parent.parent
# Within the package in a wheel, and beside it in a checkout.
_OURS = _PACKAGE / "prompts" if (_PACKAGE / "prompts").is_dir() else _PACKAGE.parent / "prompts"


def overrides(project: Project) -> dict[str, str]:
    """The repo's templates, by path."""
    known = sorted(path.name for path in _OURS.glob("*.txt"))
    found = {}
    for path in project.below(OVERRIDES):
        if not path.endswith(".txt"):
            continue
        if path.removeprefix(f"{OVERRIDES}/") not in known:
            raise bad_file(path, f"is not a template. Rename it; they are {listed(known)}.")
        if (text := project.text(path)) is None:
            raise bad_file(path, "is a link to a file that may not be sent. Put a real file in its place.")
        found[path] = text.replace("\r\n", "\n")
    return found


def fill(name: str, overridden: Mapping[str, str], **values: object) -> str:
    path = f"{OVERRIDES}/{name}.txt"
    template = Template(
        overridden[path] if path in overridden else (_OURS / f"{name}.txt").read_text("utf-8")
    )
    if unknown := [word for word in template.get_identifiers() if word not in values]:
        offered = listed([f"${word}" for word in values], most=len(values))
        raise bad_file(path, f"has no value called ${unknown[0]}. Use {offered}, or $$ for a dollar sign.")
    return template.safe_substitute(values).rstrip("\n")

"""Which of a project's modules are a library, whose public names are part of the contract."""

from gatekeeper.discovery.entrypoints import find_entry_points
from gatekeeper.discovery.inventory import program_files
from gatekeeper.discovery.roles import role_of
from gatekeeper.oracle.project import Project


def public_globs(project: Project) -> tuple[str, ...] | None:
    """What the config says. Without that, a project with no scenario and no entry point is a library."""
    if project.config.public_api is not None or project.scenarios:
        return project.config.public_api
    files = [path for path in program_files(project.repo, project.root) if not role_of(path)]
    return None if find_entry_points(project.root, files)[0] else ("**",)

"""Asking the project's own interpreter, in the sandbox, about its modules and the libraries that it uses."""

from collections.abc import Iterable
from pathlib import Path

from gatekeeper.core.change import Side
from gatekeeper.languages.protocol import Surroundings
from gatekeeper.languages.python.proof.index import Index

_IMPORT = "import importlib, sys; sys.path.insert(0, sys.argv[1]); importlib.import_module(sys.argv[2])"
_SCRIPT = Path(__file__).parent.with_name("runtime") / "library_names.py"


def imports(surroundings: Surroundings, index: Index, path: str) -> bool:
    """Whether the new version of a module can be imported."""
    return surroundings.run_python(Side.NEW, _IMPORT, (index.root_of(path), index.name_of(path)))


def is_unknown_to_class(surroundings: Surroundings, dotted_class: str, name: str) -> bool:
    """Whether a subclass can have a member of this name without the class noticing. False if we can't tell."""
    return surroundings.run_python(Side.OLD, _SCRIPT.read_text(), ("class", name, dotted_class))


def is_unknown_to_all(surroundings: Surroundings, modules: Iterable[str], name: str) -> bool:
    """Whether no object of these modules, or of any that they load, has an attribute of this name."""
    return surroundings.run_python(Side.OLD, _SCRIPT.read_text(), ("modules", name, *sorted(modules)))

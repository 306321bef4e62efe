"""Finding the ways in which a project's programs are started."""

import ast
import configparser
import os
import re
import shutil
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gatekeeper.core.reading import head, read_text
from gatekeeper.core.shebang import LONGEST_LINE, read_shebang
from gatekeeper.languages.python.detect import is_python
from gatekeeper.languages.python.syntax.parsing import syntax_error, tree_of

_SPEC = re.compile(r"\s*([\w.+-]+)\s*=\s*([\w.]+)\s*:\s*([\w.]+)")
_MAIN_GUARD = re.compile(
    r"""^if\s+\(?(__name__\s*==\s*['"]__main__['"]|['"]__main__['"]\s*==\s*__name__)""", re.M
)
_TAKES_HELP = re.compile(r"--help|argparse|optparse|\bclick\b|\btyper\b|docopt")
_IMPORT_ROOTS = (".", "src", "lib")
_LARGEST = 1 << 20  # bytes; keeps a generated or binary file from being read whole


@dataclass(frozen=True)
class EntryPoint:
    name: str
    kind: str
    path: str  # the file that it starts in
    argv: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)
    takes_help: bool = False  # by its source; a script that doesn't would simply do its work
    spellings: tuple[str, ...] = ()  # words by which a README or a scenario may start it


def find_entry_points(root: Path, files: Sequence[str]) -> tuple[list[EntryPoint], list[str]]:
    """The entry points among `files`, and a warning for each file that could not be read."""
    finder = _Finder(root, files)
    found = [*finder.console_scripts()]
    # `python -m pkg`, beside a console script from the same package, is nearly always the same program.
    taken = {word for entry in found for word in (entry.path, *entry.spellings)}
    others = [entry for path in files if (entry := finder.script(path))]
    return found + [entry for entry in others if entry.path not in taken], finder.warnings


class _Finder:
    """Works out, without running anything, the command and environment that start each program."""

    def __init__(self, root: Path, files: Sequence[str]) -> None:
        self._root = root
        self._files = set(files)
        self._python = "python" if shutil.which("python") else "python3"
        self.warnings: list[str] = []

    def console_scripts(self) -> Iterator[EntryPoint]:
        declared = {match[1]: match for line in self._declared_scripts() if (match := _SPEC.match(line))}
        for name, module, function in (match.groups() for match in declared.values()):
            places = (
                f"{top}/{module.replace('.', '/')}{end}"
                for top in _IMPORT_ROOTS
                for end in (".py", "/__init__.py")
            )
            if not (path := next((p for p in map(os.path.normpath, places) if p in self._files), None)):
                self.warnings.append(
                    f"the console script {name} names the module {module}, which is not in the repo."
                )
                continue
            package = module.partition(".")[0]
            env = self._as_module(path)[1]
            main = os.path.normpath(f"{env.get('PYTHONPATH', '.')}/{package}/__main__.py")
            is_twin = main in self._files and function.rpartition(".")[2] in head(self._root / main, _LARGEST)
            if (installed := shutil.which(name)) and f"from {module} import" in head(Path(installed)):
                argv: tuple[str, ...] = (name,)
                env = {}
            elif is_twin and len(declared) == 1:
                argv = (self._python, "-m", package)
            else:
                call = f"import sys, {module}; sys.argv[0] = {name!r}; sys.exit({module}.{function}())"
                argv = (self._python, "-c", call)
            spellings: tuple[str, ...] = (name,)
            if is_twin and len(declared) == 1:
                spellings += (package, main)
            yield EntryPoint(name, "console script", path, argv, env, self._takes_help(path), spellings)

    def script(self, path: str) -> EntryPoint | None:
        may_be_python = path.endswith(".py") or "." not in os.path.basename(path)
        text = head(self._root / path, _LARGEST if may_be_python else LONGEST_LINE)
        python = is_python(path, text)
        shebang = read_shebang(text)
        module, env = self._as_module(path)
        name = Path(path).stem
        file_name = os.path.basename(path)
        if python and (file_name == "__main__.py" or _MAIN_GUARD.search(text) or (shebang and not module)):
            if problem := syntax_error((self._root / path).read_bytes()):
                self.warnings.append(f"{path} can't be parsed ({problem}).")
            if module:
                module = module.removesuffix(".__main__").removesuffix(".__init__")
                kind = "`__main__` module" if file_name == "__main__.py" else "module with a main guard"
                argv: tuple[str, ...] = (self._python, "-m", module)
                return EntryPoint(
                    module.rpartition(".")[2], kind, path, argv, env, self._takes_help(path), (module, path)
                )
            argv = (self._python, path)
            env = self._to_import(text, os.path.dirname(path) or ".")
            return EntryPoint(name, "script", path, argv, env, self._takes_help(path), (path, file_name))
        if shebang and not python:
            command = (f"./{path}",) if os.access(self._root / path, os.X_OK) else (*shebang.command, path)
            return EntryPoint(name, "script", path, command, {}, self._takes_help(path), (path, file_name))
        return None

    def _to_import(self, script: str, folder: str) -> dict[str, str]:
        """The environment in which a script finds the project's packages, though they lie in another folder."""
        imported = re.findall(r"^\s*(?:from|import) (\w+)", script, re.M)
        for top in (top for top in _IMPORT_ROOTS if top != folder):
            if any(os.path.normpath(f"{top}/{name}/__init__.py") in self._files for name in imported):
                return {"PYTHONPATH": top}
        return {}

    def _as_module(self, path: str) -> tuple[str | None, dict[str, str]]:
        """The dotted name of a file within a package, and the environment in which it can be imported."""
        top = os.path.dirname(path)
        while top and (f"{top}/__init__.py" in self._files or f"{top}/__main__.py" == path):
            top = os.path.dirname(top)
        in_package = path.endswith(".py") and top != os.path.dirname(path)
        module = os.path.relpath(path, top or ".").removesuffix(".py").replace("/", ".")
        return module if in_package else None, {"PYTHONPATH": top} if top else {}

    def _takes_help(self, path: str) -> bool:
        sources = [path]
        starts_others = os.path.basename(path) in ("__main__.py", "__init__.py")
        if starts_others and self._as_module(path)[0]:
            sources += [other for other in self._files if other.startswith(os.path.dirname(path) + "/")]
        return any(_TAKES_HELP.search(head(self._root / source, _LARGEST)) for source in sources)

    def _declared_scripts(self) -> Iterator[str]:
        """Lines of the form `name = module:function`."""
        for name, read in (
            ("pyproject.toml", _from_pyproject),
            ("setup.cfg", _from_setup_cfg),
            ("setup.py", _from_setup_py),
        ):
            if (self._root / name).is_file():
                try:
                    yield from read(read_text(self._root / name, name))
                except (ValueError, SyntaxError, AttributeError, configparser.Error) as error:
                    self.warnings.append(
                        f"{name} can't be parsed, so its console scripts are not listed ({error})."
                    )


def _from_pyproject(text: str) -> Iterator[str]:
    data = tomllib.loads(text)
    for table in (data.get("project", {}), data.get("tool", {}).get("poetry", {})):
        yield from (f"{name} = {target}" for name, target in table.get("scripts", {}).items())


def _from_setup_cfg(text: str) -> Iterator[str]:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    yield from parser.get("options.entry_points", "console_scripts", fallback="").splitlines()


def _from_setup_py(text: str) -> Iterator[str]:
    for node in ast.walk(tree_of(text.encode())):
        if isinstance(node, ast.Dict):
            tables = [
                value
                for key, value in zip(node.keys, node.values, strict=True)
                if getattr(key, "value", 0) == "console_scripts"
            ]
            yield from (
                str(item.value)
                for table in tables
                for item in ast.walk(table)
                if isinstance(item, ast.Constant)
            )
        elif isinstance(node, ast.Constant) and "[console_scripts]" in str(node.value):
            yield from str(node.value).partition("[console_scripts]")[2].partition("\n[")[0].splitlines()


def breaks_discovery(root: Path) -> bool:
    """Whether setuptools finds this project's packages by itself, in a way that a top-level `oracles/` upsets."""
    texts = [head(root / name, _LARGEST) for name in ("pyproject.toml", "setup.cfg", "setup.py")]
    backend = re.search(r"build-backend\s*=\s*(.*)", texts[0])
    is_packaged = "[project]" in texts[0] or "[metadata]" in texts[1] or bool(texts[2])
    is_explicit = re.search(r"packages\b|py[-_]modules|package[-_]dir", "".join(texts))
    return (
        is_packaged
        and (not backend or "setuptools" in backend[1])
        and not is_explicit
        and not (root / "src").is_dir()
    )

"""What importing a module does besides defining names, and in which order."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from gatekeeper.languages.python.proof.module import FunctionNode, last_name, own_nodes
from gatekeeper.languages.python.proof.symbols import UNBOUND, Import, Symbol, Symbols

_ACT_ON_IMPORT = frozenset(
    {"antigravity", "readline", "rlcompleter", "site", "this", "turtle", "winreg", "msvcrt"}
)
_PLAIN_DECORATORS = frozenset(
    """builtins.staticmethod builtins.classmethod builtins.property functools.cache functools.lru_cache
    functools.cached_property functools.total_ordering contextlib.contextmanager abc.abstractmethod
    dataclasses.dataclass enum.unique typing.final typing.override typing.runtime_checkable""".split()
)
_PURE_CALLS = frozenset(
    """bool bytes chr dict enumerate float frozenset hasattr int len list max min object ord range set sorted str
    sum tuple zip re.compile re.escape collections.namedtuple collections.OrderedDict collections.defaultdict
    collections.Counter typing.TypeVar typing.NewType typing.NamedTuple typing.ParamSpec typing.cast functools.partial
    operator.itemgetter operator.attrgetter textwrap.dedent decimal.Decimal datetime.timedelta pathlib.Path
    os.path.join os.path.dirname os.path.basename logging.getLogger dataclasses.field enum.auto""".split()
)
_PURE_METHODS = frozenset("join split splitlines format strip lower upper replace maketrans fromkeys".split())
_MUTATORS = frozenset(
    "append extend insert remove pop popitem clear sort reverse add discard update setdefault".split()
)
_SEE_SUBCLASSES = ("__init_subclass__", "__subclasses__", "__set_name__")

Effect = tuple[str, ast.stmt] | Symbol  # a statement with its file, or a library that is imported


def acts(symbols: Symbols, path: str, statement: ast.stmt) -> bool:
    """Whether running it may do more than bind a name, or may give another value at another time."""
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant() | ast.JoinedStr([ast.Constant()])):
            return False
        case ast.Assign(targets, value):
            is_plain = all(isinstance(target, ast.Name) for target in targets)
            return not is_plain or not _is_pure(symbols, path, value)
        case ast.AnnAssign(ast.Name(), _, value):
            return bool(value and not _is_pure(symbols, path, value))
        case ast.If(test, orelse=[]) if last_name(test) == "TYPE_CHECKING":
            return False
        case ast.ClassDef():
            return _class_acts(symbols, path, statement)
    if isinstance(statement, FunctionNode):
        if not all(is_plain_decorator(symbols, path, each) for each in statement.decorator_list):
            return True
        defaults = (*statement.args.defaults, *statement.args.kw_defaults)
        return not all(_is_pure(symbols, path, each) for each in defaults if each)
    return True


def is_plain_decorator(symbols: Symbols, path: str, decorator: ast.expr) -> bool:
    if isinstance(decorator, ast.Attribute) and decorator.attr in ("setter", "deleter"):
        return True
    named = decorator.func if isinstance(decorator, ast.Call) else decorator
    return symbols.outside(path, named) in _PLAIN_DECORATORS


def _class_acts(symbols: Symbols, path: str, node: ast.ClassDef) -> bool:
    if any(symbols.outside(path, keyword.value) != "abc.ABCMeta" for keyword in node.keywords):
        return True
    if not all(is_plain_decorator(symbols, path, each) for each in node.decorator_list):
        return True
    for base in node.bases:
        symbol = symbols.of(path, base.value if isinstance(base, ast.Subscript) else base)
        if symbol and symbol.is_standard:
            if symbols.index.uses("__subclasses__"):
                return True
            continue
        parent = symbols.definition(symbol)
        if not symbol or not isinstance(parent, ast.ClassDef) or symbols.index.uses(*_SEE_SUBCLASSES):
            return True
        if parent is node or _class_acts(symbols, symbol.home, parent):
            return True
    return any(acts(symbols, path, member) for member in node.body)


def _is_pure(symbols: Symbols, path: str, root: ast.AST) -> bool:
    for node in own_nodes([root]):
        if isinstance(node, ast.NamedExpr | ast.Await):
            return False
        if isinstance(node, ast.Call):
            is_known = symbols.outside(path, node.func).removeprefix("builtins.") in _PURE_CALLS
            if not is_known and not (isinstance(node.func, ast.Attribute) and _is_method_of_text(node.func)):
                return False
        elif (
            isinstance(node, ast.Attribute)
            and not symbols.of(path, node)
            and _is_ever_set(symbols, node.attr)
        ):
            return False
        elif (symbol := symbols.of(path, node)) and not _keeps_its_value(symbols, symbol):
            is_local = symbol.home == UNBOUND and isinstance(node, ast.Name)  # of a class, or else an error
            if not is_local:
                return False
    return True


def _is_ever_set(symbols: Symbols, attribute: str) -> bool:
    for _, module in symbols.index.holding(f".{attribute}"):
        for use in module.uses.get(attribute, ()):
            if (
                isinstance(use, ast.Attribute)
                and not isinstance(use.ctx, ast.Load)
                and last_name(use.value) != "self"
            ):
                return True
    return False


def _is_method_of_text(method: ast.Attribute) -> bool:
    is_text = isinstance(method.value, ast.Constant) or last_name(method.value) in ("str", "dict")
    return is_text and method.attr in _PURE_METHODS


def _keeps_its_value(symbols: Symbols, symbol: Symbol) -> bool:
    if symbol.outside:
        return (
            symbol.is_standard and symbol.name not in ("os.environ", "sys.modules") and symbols.stays(symbol)
        )
    if not symbol.name or symbol.name in ("__name__", "__file__"):
        return True
    match symbols.definition(symbol):
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            return is_immutable(value) or _is_only_read(symbols, symbol.name, value)
        case None:
            return False
    return True


def _is_only_read(symbols: Symbols, name: str, value: ast.expr) -> bool:
    """For a table or a computed text: whether each use of its name is of a kind that can't change it."""
    if isinstance(value, ast.Call) and last_name(value) not in (
        *_PURE_METHODS,
        "escape",
        "set",
        "dict",
        "list",
    ):
        return False
    for _, module in symbols.index.holding(name):
        for use in module.uses.get(name, ()):
            user = module.parent[use]
            is_item_set = isinstance(user, ast.Subscript) and not isinstance(user.ctx, ast.Load)
            if is_item_set or (isinstance(user, ast.Attribute) and user.attr in _MUTATORS):
                return False
    return True


def is_immutable(value: ast.expr) -> bool:
    """Going by how it is written."""
    if isinstance(value, ast.Tuple):
        return all(map(is_immutable, value.elts))
    if isinstance(value, ast.Call):
        return last_name(value) in ("compile", "frozenset", "TypeVar", "namedtuple")
    if isinstance(value, ast.BinOp):
        return is_immutable(value.left) and (isinstance(value.op, ast.Mod) or is_immutable(value.right))
    return isinstance(value, ast.Constant | ast.JoinedStr | ast.UnaryOp)


def effects_of_importing(symbols: Symbols, path: str) -> list[Effect]:
    """In the order in which they happen, where nothing of the project but its own packages has been imported."""
    loaded = set(map(Symbol, symbols.index.packages_of(path)))

    def load(module: Symbol) -> Iterator[Effect]:
        if module in loaded:
            return
        loaded.add(module)
        if module.outside:
            if not module.is_standard or module.name in _ACT_ON_IMPORT:
                yield module
            return
        for statement in symbols.index.module(module.home).tree.body:
            if isinstance(statement, Import):
                for each in symbols.modules_of(module.home, statement):
                    yield from load(each)
            elif acts(symbols, module.home, statement):
                yield module.home, statement

    return list(load(Symbol(path)))


def is_safe_to_import(symbols: Symbols, path: str) -> bool:
    """A module of a package is meant to be imported. A script may well be a whole program."""
    if symbols.index.packages_of(path) and not path.endswith("__main__.py"):
        return path.endswith(".py")
    effects = (each for each in effects_of_importing(symbols, path) if not isinstance(each, Symbol))
    is_package = path.endswith("__init__.py")
    return path.endswith(".py") and (
        is_package or all(home != path or is_main_guard(each) for home, each in effects)
    )


def is_main_guard(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), orelse=[]):
            return True
    return False

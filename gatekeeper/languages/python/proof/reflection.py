"""The ways in which one module's code can get at names, frames and source text without spelling them out."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Collection, Iterator, Sequence

from gatekeeper.languages.python.proof.computed_names import could_spell
from gatekeeper.languages.python.proof.index import unmangled
from gatekeeper.languages.python.proof.module import FunctionNode, Module, is_private, last_name

LOOKUPS = ("getattr", "hasattr", "setattr", "delattr", "__getattribute__")
GETTERS = ("attrgetter", "methodcaller")
LISTINGS = ("dir", "vars", "getmembers", "__dict__")
_SOURCE_READERS = ("getsource", "getsourcelines", "getcomments", "f_lineno", "tb_lineno", "co_firstlineno")
_SPLIT_INTO_NAMES = ("split", "namedtuple", "Enum", "IntEnum", "make_dataclass")
_KEEP_THE_PATH = frozenset(
    "abspath realpath normpath Path PurePath resolve absolute str fspath expanduser".split()
)
_READ_A_FILE = frozenset(
    "open read_text read_bytes getline getlines FileInput input copy copy2 copyfile getsize stat".split()
)
_READING_COMMAND = re.compile(r"\b(cat|grep|sed|awk|head|tail|wc)\b")


def how_it_reads_its_source(module: Module) -> str | None:
    """Comments and line numbers are behaviour in a module that does."""
    for name in _SOURCE_READERS:
        if name in module.uses:
            return f"it reads source lines, through {name}"
    paths = list(module.uses.get("__file__", ()))
    for node in module.uses.get("argv", ()):
        match module.parent[node]:
            case ast.Subscript(ast.Attribute(ast.Name("sys")), ast.Constant(0)) as first:
                paths.append(first)
    for node in paths:  # the list grows as the path is handed on
        user = module.parent[node]
        called = module.call_of(user) or user
        name = last_name(user) if isinstance(user, ast.Call | ast.Attribute) else ""
        is_own_function = any(isinstance(each, FunctionNode) for each in module.globals.get(name, ()))
        if name in _READ_A_FILE or is_own_function or _is_in_reading_command(module, node):
            return "it reads its own source"
        if name in _KEEP_THE_PATH:
            paths.append(called)
        elif isinstance(user, ast.Assign) and node is user.value:
            for target in user.targets:
                uses = module.uses.get(last_name(target), ())
                paths += [use for use in uses if use not in paths and use is not target]
    return None


def _is_in_reading_command(module: Module, node: ast.AST) -> bool:
    user = module.parent[node]
    while isinstance(user, ast.FormattedValue | ast.Tuple):
        user = module.parent[user]
    if not isinstance(user, ast.List | ast.BinOp | ast.JoinedStr):
        return False
    return any(
        isinstance(each, ast.Constant) and _READING_COMMAND.search(str(each.value)) for each in ast.walk(user)
    )


def quotes(module: Module, name: str) -> bool:
    """Whether a string could stand for the name. A public name may well be a word in a sentence too."""
    for spelling in {name, unmangled(name)} & module.quoted:
        as_code = re.compile(rf"[.:{{(]{spelling}\b|\A[\w.:,]*\b{spelling}\b[\w.:,]*\Z")
        if is_private(name) or any(as_code.search(str(each.value)) for each in module.strings):
            return True
        if any(
            last_name(module.parent[each]) in _SPLIT_INTO_NAMES and spelling in str(each.value)
            for each in module.strings
        ):
            return True
    return False


def ways_to_global(module: Module, name: str) -> Iterator[str]:
    """From within its own module."""
    for word in ("globals", "eval", "exec"):
        for node in module.uses.get(word, ()):
            call = module.call_of(node)
            has_own_namespace = call and len(call.args) > 1 and not isinstance(call.args[1], ast.Constant)
            is_aside = word == "globals" and call and not may_pick(module, call, name)
            if isinstance(node, ast.Name) and not has_own_namespace and not is_aside:
                yield f"{word}()"
    if "f_globals" in module.uses:
        yield "f_globals"
    yield from _listings_of(module, [module.tree])
    if "__globals__" in module.uses or "__main__" in module.uses:
        yield "the module object"
    for node in module.uses.get("__name__", ()):
        own_module = module.parent[node]
        if last_name(own_module) in ("modules", "import_module", "__import__") and may_pick(
            module, own_module, name
        ):
            yield "the module object"


def may_pick(module: Module, namespace: ast.AST, name: str) -> bool:
    """Whether what is done with a module object, or with a table of its names, could get at `name`."""
    user = module.parent[namespace]
    match user:
        case ast.Subscript(value, key) if value is namespace:
            pass
        case ast.Call(ast.Name(function), [value, key, *_]) if function in LOOKUPS and value is namespace:
            pass
        case ast.Attribute(_, "get") if (call := module.call_of(user)) and call.args:
            key = call.args[0]
        case ast.Attribute(_, attribute) if (
            not isinstance(namespace, ast.Call) or last_name(namespace) != "globals"
        ):
            return attribute in (name, "__dict__")
        case _:
            return True
    return key.value == name if isinstance(key, ast.Constant) else could_spell(key, name, module)


def ways_to_member(
    module: Module, name: str, family: Collection[ast.ClassDef], *, is_data: bool
) -> Iterator[str]:
    """`family` are the classes, in any module, whose instances may have the member."""
    yield from _listings_of(module, list(family))
    for word in LISTINGS:
        for node in module.uses.get(word, ()):
            call = module.call_of(node)
            subject = call.args[0] if call and call.args else None
            if isinstance(node, ast.Attribute) and word != "getmembers":
                subject = node.value if word == "__dict__" else None
            elif not call and _is_handed_on(module, node, word) and (is_data or word != "vars"):
                yield word  # as in `json.dump(items, file, default=vars)`
            if subject and _may_belong(module, subject, family):
                is_own_table = word in ("vars", "__dict__")  # an instance's own table holds no methods
                if is_data or not is_own_table or _may_be_class(module, subject, family):
                    yield word
    for word in (*LOOKUPS, *GETTERS):
        for call in filter(None, map(module.call_of, module.uses.get(word, ()))):
            is_alone = word in GETTERS or len(call.args) == 1
            if call.args and (is_alone or _may_belong(module, call.args[0], family)):
                asked = call.args[0 if is_alone else 1]
                if not isinstance(asked, ast.Constant) and could_spell(asked, name, module):
                    yield f"{word} with a computed name"


def _is_handed_on(module: Module, node: ast.AST, word: str) -> bool:
    is_read = isinstance(getattr(node, "ctx", None), ast.Load)
    return is_read and (word == "getmembers" or module.is_builtin(word))


def _listings_of(module: Module, scopes: Sequence[ast.AST]) -> Iterator[str]:
    """The calls, right in the body of one of `scopes`, that list its names."""
    for word in ("locals", "vars", "dir"):
        for call in filter(None, map(module.call_of, module.uses.get(word, ()))):
            if not call.args and module.scope_of(call) in scopes:
                yield f"{word}()"


def _may_belong(module: Module, subject: ast.expr, family: Collection[ast.ClassDef]) -> bool:
    """Whether `subject` could be one of the classes `family`, or an instance."""
    if ast.unparse(subject) in ("self", "cls", "type(self)", "self.__class__"):
        home = next((node for node in module.ancestors(subject) if isinstance(node, ast.ClassDef)), None)
        return home is None or home in family
    return not _is_standard_object(module, subject)


def _may_be_class(module: Module, subject: ast.expr, family: Collection[ast.ClassDef]) -> bool:
    names = ("cls", "klass", "type", "__class__", *(member.name for member in family))
    walks_classes = any(word in module.uses for word in ("__mro__", "mro", "__bases__", "__subclasses__"))
    return last_name(subject) in names or walks_classes


def _is_standard_object(module: Module, subject: ast.expr) -> bool:
    """A standard module or parsed arguments: no object of one of the project's classes."""
    if not isinstance(subject, ast.Name):
        return last_name(subject) in ("parse_args", "__import__")
    if subject.id == "__builtins__":
        return True
    stores = []
    for node in module.uses[subject.id]:
        is_read = isinstance(getattr(node, "ctx", None), ast.Load)
        if not is_read and not isinstance(node, ast.Attribute | ast.keyword | ast.arg):
            stores.append(module.parent[node])
    return bool(stores) and all(
        (isinstance(store, ast.Import) and subject.id in sys.stdlib_module_names)
        or (isinstance(store, ast.Assign) and last_name(store.value) == "parse_args")
        for store in stores
    )

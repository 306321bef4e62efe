"""Whether anything but the code in sight could notice that a name came, went or changed."""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from gatekeeper.languages.python.proof.module import (
    FunctionNode,
    Module,
    ProofFailed,
    bound_name,
    is_private,
    last_name,
    parameters,
)
from gatekeeper.languages.python.proof.spelling import could_spell

METHOD_KINDS = frozenset({"staticmethod", "classmethod"})
_PLAIN_BASES = frozenset({"ABC", "Generic", "Protocol", "NodeVisitor", "NodeTransformer", "Dict", "List"})
_PLAIN_CLASS_DECORATORS = frozenset({"dataclass", "total_ordering", "final"})
_SOURCE_READERS = ("getsource", "getsourcelines", "getcomments", "f_lineno", "tb_lineno", "co_firstlineno")
_CODE_READERS = ("co_varnames", "co_names", "co_code", "co_consts", "__closure__", "settrace", "setprofile")
_LOOKUPS = ("getattr", "hasattr", "setattr", "delattr", "__getattribute__")
_GETTERS = ("attrgetter", "methodcaller")
_LISTINGS = ("dir", "vars", "getmembers", "__dict__")
_SERIALISERS = ("__dict__", "vars", "pickle", "shelve", "jsonpickle")


@dataclass(frozen=True)
class Visibility:
    """Each `require_` method raises NotShown unless the change is out of reach."""

    old: Module
    new: Module
    mentioned: Callable[[str], bool]

    def require_no_self_reading(self) -> None:
        """Comments and line numbers are behaviour in a module that reads them."""
        for name in _SOURCE_READERS:
            if name in self.new.uses:
                raise ProofFailed(f"the module reads source lines, through {name}")
        for node in self.new.uses.get("__file__", ()):
            call = self.new.parent[node]
            opener = self.new.parent[call] if last_name(call) == "Path" else call
            if last_name(opener) in ("open", "read_text", "read_bytes", "getline", "getlines"):
                raise ProofFailed("the module reads its own source")

    def require_no_frame_reading(self) -> None:
        for name in _CODE_READERS:
            if name in self.new.uses:
                raise ProofFailed(f"the module looks into functions, through {name}")
        if "f_locals" in self.new.uses or self.mentioned("f_locals"):
            raise ProofFailed("the project reads other functions' variables, through f_locals")

    def logs_function_names(self) -> bool:
        return "funcName" in self.new.quoted or "funcName" in self.new.uses or self.mentioned("funcName")

    def require_free_global(self, name: str) -> None:
        self._require_unnamed(name)
        if hasattr(builtins, name) or name.endswith("__"):
            raise ProofFailed(f"{name} has a meaning of its own")
        if "*" in self.new.uses and not is_private(name):
            raise ProofFailed(f"a star import could hold {name}")
        if way := next(self._ways_to_globals(), None):
            raise ProofFailed(f"{way} could reach {name}")

    def require_free_member(self, name: str, owner: ast.ClassDef, *, data: bool = False) -> None:
        """`data` is for an attribute that is not a method."""
        self._require_unnamed(name)
        if name.endswith("_") or any(map(bound_name, self.new.uses.get("__getattribute__", ()))):
            raise ProofFailed(f"{name} could be looked up as a hook")
        family = self._family(owner)
        for member in family:
            self._require_plain_class(member, name, data=data)
        if way := next(self._ways_to_members(name, family, data=data), None):
            raise ProofFailed(f"{way} could reach {name}")
        may_be_inherited = not is_private(name) and any(map(self._has_unseen_base, family))
        if may_be_inherited and (self.mentioned("getattr(self") or self.mentioned("dir(self")):
            raise ProofFailed(f"a base class of {owner.name} could reach the public name {name}")
        if not data:
            return
        for word in _SERIALISERS:
            if self.mentioned(word) or (word not in _LISTINGS and word in self.new.uses):
                raise ProofFailed(f"{word} could reach {name}")

    def require_positional(self, function: FunctionNode, names: set[str]) -> None:
        """No caller of `function` can pass a keyword among `names`."""
        home = self.new.parent[function]
        name = function.name
        obstacle = ProofFailed(f"a keyword call could reach a renamed parameter of {name}")
        if any(last_name(decorator) not in METHOD_KINDS for decorator in function.decorator_list):
            raise obstacle
        local = not isinstance(home, ast.ClassDef) and any(
            isinstance(node, FunctionNode) for node in self.new.ancestors(function)
        )
        if not local and not is_private(name):
            raise obstacle
        if isinstance(home, ast.ClassDef):
            self.require_free_member(name, home)
        elif not local:
            self.require_free_global(name)
        for node in self.new.uses[name]:
            call = self.new.call_of(node)
            if node is not function and not call:
                raise obstacle
            if call and any(keyword.arg is None or keyword.arg in names for keyword in call.keywords):
                raise obstacle

    def _require_unnamed(self, name: str) -> None:
        """No string and no other file spells the name, or a part from which it could be built."""
        unmangled = name[name.find("__", 1) :] if name.find("__", 1) > 0 else name
        if {name, unmangled} & (self.old.quoted | self.new.quoted):
            raise ProofFailed(f"a string holds {name}")
        if self.mentioned(name):
            raise ProofFailed(f"another file mentions {name}")
        for cut in (index for index in range(1, len(name) - 1) if name[index] == "_"):
            # A prefix such as `_visit_` is no use but to build a name, or to pick names from a list.
            prefix = name[: cut + 1]
            suffix = name[cut:]
            if prefix.strip("_") and (prefix in self.new.quoted or self.mentioned(prefix)):
                raise ProofFailed(f"a name built from {prefix} could reach {name}")
            if suffix in self.new.quoted and any(word in self.new.uses for word in _LOOKUPS + _GETTERS):
                raise ProofFailed(f"a name built from {suffix} could reach {name}")

    def _ways_to_globals(self) -> Iterator[str]:
        for word in ("globals", "eval", "exec"):
            for node in self.new.uses.get(word, ()):
                call = self.new.call_of(node)
                own_namespace = call and len(call.args) > 1 and not isinstance(call.args[1], ast.Constant)
                if isinstance(node, ast.Name) and not own_namespace:
                    yield f"{word}()"
        if "f_globals" in self.new.uses:
            yield "f_globals"
        yield from self._listings_of([self.new.tree])
        if "__globals__" in self.new.uses or "__main__" in self.new.uses:
            yield "the module object"
        for node in self.new.uses.get("__name__", ()):
            if last_name(self.new.parent[node]) in ("modules", "import_module", "__import__"):
                yield "the module object"

    def _ways_to_members(self, name: str, family: list[ast.ClassDef], *, data: bool) -> Iterator[str]:
        yield from self._listings_of(family)
        for word in _LISTINGS:
            for node in self.new.uses.get(word, ()):
                call = self.new.call_of(node)
                subject = call.args[0] if call and call.args else None
                if isinstance(node, ast.Attribute) and word != "getmembers":
                    subject = node.value if word == "__dict__" else None
                if subject and self._may_belong(subject, family):
                    own_only = word in ("vars", "__dict__")  # an instance's own table holds no methods
                    if data or not own_only or self._may_be_class(subject):
                        yield word
        for word in (*_LOOKUPS, *_GETTERS):
            for call in filter(None, map(self.new.call_of, self.new.uses.get(word, ()))):
                alone = word in _GETTERS or len(call.args) == 1
                if call.args and (alone or self._may_belong(call.args[0], family)):
                    asked = call.args[0 if alone else 1]
                    if not isinstance(asked, ast.Constant) and could_spell(asked, name, self.new):
                        yield f"{word} with a computed name"

    def _listings_of(self, scopes: Sequence[ast.AST]) -> Iterator[str]:
        """The calls, right in the body of one of `scopes`, that list its names."""
        for word in ("locals", "vars", "dir"):
            for call in filter(None, map(self.new.call_of, self.new.uses.get(word, ()))):
                if not call.args and self.new.scope_of(call) in scopes:
                    yield f"{word}()"

    def _may_belong(self, subject: ast.expr, family: list[ast.ClassDef]) -> bool:
        """Whether `subject` could be one of the classes `family`, or an instance."""
        if ast.unparse(subject) in ("self", "cls", "type(self)", "self.__class__"):
            home = next(
                (node for node in self.new.ancestors(subject) if isinstance(node, ast.ClassDef)), None
            )
            return home is None or home in family
        return not self._is_not_ours(subject)

    def _may_be_class(self, subject: ast.expr) -> bool:
        name = last_name(subject)
        walks_classes = any(
            word in self.new.uses for word in ("__mro__", "mro", "__bases__", "__subclasses__")
        )
        return name in ("cls", "klass", "type", "__class__") or bool(self._classes(name)) or walks_classes

    def _is_not_ours(self, subject: ast.expr) -> bool:
        """A standard module or parsed arguments: no object of a class in this file."""
        if not isinstance(subject, ast.Name):
            return last_name(subject) == "parse_args"
        stores = [
            self.new.parent[node]
            for node in self.new.uses[subject.id]
            if not isinstance(getattr(node, "ctx", None), ast.Load)
            and not isinstance(node, ast.Attribute | ast.keyword | ast.arg)
        ]
        return bool(stores) and all(
            (isinstance(store, ast.Import) and subject.id in sys.stdlib_module_names)
            or (isinstance(store, ast.Assign) and last_name(store.value) == "parse_args")
            for store in stores
        )

    def _classes(self, name: str) -> list[ast.ClassDef]:
        return [node for node in self.new.uses.get(name, ()) if isinstance(node, ast.ClassDef)]

    def _family(self, owner: ast.ClassDef) -> list[ast.ClassDef]:
        """`owner`, its subclasses in this file, and the ancestors in this file of them all."""
        family = [owner]
        for member in family:
            users = (self.new.parent[node] for node in self.new.uses.get(member.name, ()))
            family += [
                user
                for user in users
                if isinstance(user, ast.ClassDef)
                and user not in family
                and member.name in map(last_name, user.bases)
            ]
        for member in family:
            bases = [found for base in member.bases for found in self._classes(last_name(base))]
            family += [base for base in bases if base not in family]
        return family

    def _has_unseen_base(self, member: ast.ClassDef) -> bool:
        return any(not _is_plain(base) and not self._classes(last_name(base)) for base in member.bases)

    def _require_plain_class(self, member: ast.ClassDef, name: str, *, data: bool) -> None:
        allowed = frozenset() if data else _PLAIN_CLASS_DECORATORS
        if any(last_name(decorator) not in allowed for decorator in member.decorator_list):
            raise ProofFailed(f"the decorator of {member.name} could reach {name}")
        if any(last_name(keyword.value) != "ABCMeta" for keyword in member.keywords):
            raise ProofFailed(f"the metaclass of {member.name} could reach {name}")
        for base in member.bases:
            base_name = last_name(base)
            if _is_plain(base):
                inherited = hasattr(getattr(builtins, base_name, object), name) or "visit" in name.split("_")
                if inherited and not is_private(name):
                    raise ProofFailed(f"{name} could override something in {base_name}")
                continue
            here = isinstance(base, ast.Name | ast.Subscript) and set(self._classes(base_name)) - {member}
            if not here and (self._is_standard(base) or not self.mentioned(f"class {base_name}")):
                raise ProofFailed(f"{name} could override something in {ast.unparse(base)}")

    def _is_standard(self, base: ast.expr) -> bool:
        root = next((node.id for node in ast.walk(base) if isinstance(node, ast.Name)), "")
        for node in self.new.globals.get(root, ()):
            statement = self.new.parent[node]
            module = node.name if isinstance(node, ast.alias) else ""
            if isinstance(statement, ast.ImportFrom):
                module = "" if statement.level else statement.module or ""
            if module.partition(".")[0] in sys.stdlib_module_names:
                return True
        return False


def _is_plain(base: ast.expr) -> bool:
    """A standard class that has no private names for a subclass to clash with."""
    bare = base.value if isinstance(base, ast.Subscript) else base
    return last_name(bare) in _PLAIN_BASES or (isinstance(bare, ast.Name) and hasattr(builtins, bare.id))


def keyword_names(arguments: ast.arguments) -> list[str | None]:
    """For each parameter, the keyword that reaches it."""
    named = [*arguments.args, *arguments.kwonlyargs]
    return [parameter.arg if parameter in named else None for parameter in parameters(arguments)]

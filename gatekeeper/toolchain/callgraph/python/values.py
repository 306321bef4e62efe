"""Following a Python file's names: what an expression may say, and whose output it may hold."""

import ast
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice, product

from gatekeeper.core.encoding import for_display
from gatekeeper.toolchain.callgraph import heuristics
from gatekeeper.toolchain.callgraph.facts import COMMITS, OWN, STDERR, UNKNOWN, Word
from gatekeeper.toolchain.callgraph.resolve import Resolver, Start

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
Bound = Mapping[ast.AST, ast.expr]
"""The arguments of the call that is being followed, by parameter."""

_DEPTH, _ALTERNATIVES = 10, 8
_LAUNCH = re.compile(
    r"subprocess\.(run|call|check_call|check_output|Popen|get(status)?output)"
    r"|os\.(system|popen|exec[lv]p?e?|spawn[lv]p?e?|posix_spawnp?)|asyncio\.create_subprocess_\w+|runpy\.run_path"
)
_HELPER = re.compile(
    r"(?!self\.)[\w.]+\.(run|sh|shell|cmd|popen|capture|execute|run_(cmd|command|script))"
)  # from another file
_SAME_TEXT = frozenset("str Path fspath abspath realpath normpath compile quote dedent".split())
_TEXT_METHODS = frozenset(
    "casefold communicate decode join lower lstrip partition read readline readlines replace rpartition "
    "rsplit rstrip split splitlines strip upper".split()
)


class Values:
    def __init__(self, tree: ast.Module, path: str, names: Resolver) -> None:
        self._names, self._folder = names, os.path.dirname(path)
        self.nodes = list(ast.walk(tree))
        self.parent = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.functions = {node.name: node for node in self.nodes if isinstance(node, FunctionNode)}
        self._set: dict[tuple[ast.AST, str], list[ast.Name | ast.arg]] = defaultdict(list)
        self._imported: dict[str, str] = {}
        # Functions that call each other lead to the same name by very many ways.
        self._known_word: dict[tuple[ast.AST, int], Word] = {}
        self._known_words: dict[tuple[ast.AST, int], list[Word] | None] = {}
        self._callers: dict[FunctionNode, list[ast.Call]] = defaultdict(list)
        for node in self.nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self._set[self.scope(node), node.id].append(node)
            elif isinstance(node, ast.arg):
                self._set[self.scope(node), node.arg].append(node)
            elif isinstance(node, ast.Import):
                self._imported |= {alias.asname: alias.name for alias in node.names if alias.asname}
            elif isinstance(node, ast.ImportFrom):
                self._imported |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
            elif isinstance(node, ast.Call) and (function := self.function(node)):
                self._callers[function].append(node)
        calls = [node for node in self.nodes if isinstance(node, ast.Call)]
        self._launches = {self.scope(call): call for call in calls if self.is_launch(call)}
        self._following: set[ast.AST] = set()

    def above(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parent:
            yield (node := self.parent[node])

    def scope(self, node: ast.AST) -> ast.AST:
        return next(n for n in self.above(node) if isinstance(n, FunctionNode | ast.Module | ast.ClassDef))

    def dotted(self, node: ast.AST) -> str:
        if isinstance(node, ast.Attribute):
            return f"{self.dotted(node.value)}.{node.attr}"
        return self._imported.get(node.id, node.id) if isinstance(node, ast.Name) else ""

    def function(self, call: ast.Call) -> FunctionNode | None:
        """The function of this file that is called."""
        return self.functions.get(self.dotted(call.func).removeprefix("self."))

    def is_launch(self, call: ast.Call) -> bool:
        name = self.dotted(call.func)
        is_helper = (
            call.args and _HELPER.fullmatch(name) and name.partition(".")[0] not in sys.stdlib_module_names
        )
        return bool(_LAUNCH.fullmatch(name) or is_helper)

    def setters(self, use: ast.Name) -> list[ast.Name | ast.arg]:
        """The places whose value of a name may arrive at `use`."""
        around = list(self.above(use))
        scopes = [scope for scope in around if (scope, use.id) in self._set]
        if not scopes:
            return []
        places = sorted(self._set[scopes[0], use.id], key=lambda n: (n.lineno, n.col_offset), reverse=True)
        if scopes[0] is not self.scope(use):
            return places
        found = []
        for place in places:
            holder = next(n for n in self.above(place) if isinstance(n, ast.stmt | ast.comprehension))
            if isinstance(holder, ast.comprehension):
                if self.parent[holder] in around:
                    return [place]
            elif place.lineno <= use.lineno and not (isinstance(holder, ast.Assign) and holder in around):
                found.append(place)
                block = self.block(holder)
                if not isinstance(holder, ast.AugAssign) and any(node in block for node in around):
                    break
        return found

    def block(self, statement: ast.AST) -> list[ast.stmt]:
        blocks = (getattr(self.parent[statement], name, []) for name in ("body", "orelse", "finalbody"))
        return next((block for block in blocks if statement in block), [])

    def meanings(self, node: ast.AST, bound: Bound) -> Iterator[ast.expr]:
        """The expressions that a name, or a member of one of the file's classes, was given."""
        if isinstance(node, ast.Attribute):
            owner = self.dotted(node.value)
            classes = (
                scope for scope, name in self._set if name == node.attr and getattr(scope, "name", 0) == owner
            )
            places = [place for scope in classes for place in self._set[scope, node.attr]]
        else:
            places = self.setters(node) if isinstance(node, ast.Name) else []
        for place in places:
            holder = self.parent[place]
            if isinstance(place, ast.arg):
                function = self.scope(place)
                calls = self._callers.get(function, []) if isinstance(function, FunctionNode) else []
                given = [bound] if place in bound else [self.bind(call) for call in calls[:_ALTERNATIVES]]
                yield from (each[place] for each in given if place in each)
                continue
            if isinstance(holder, ast.Tuple):
                holder = self.parent[holder]
            if isinstance(holder, ast.For | ast.comprehension):
                lists = [
                    holder.iter,
                    *(() if isinstance(holder.iter, ast.Attribute) else self._once(holder.iter)),
                ]
                literal = next((n for n in lists if isinstance(n, ast.List | ast.Tuple | ast.Set)), None)
                if literal:
                    yield from literal.elts
                else:
                    yield holder.iter
            elif isinstance(holder, ast.withitem):
                yield holder.context_expr
            elif isinstance(holder, ast.Assign | ast.AnnAssign | ast.NamedExpr) and holder.value:
                yield holder.value

    def _once(self, node: ast.expr) -> list[ast.expr]:
        if node in self._following:
            return []
        self._following.add(node)
        try:
            return list(self.meanings(node, {}))
        finally:
            self._following.remove(node)

    def bind(self, call: ast.Call) -> Bound:
        if not (function := self.function(call)):
            return {}
        takes = function.args
        places = [arg for arg in (*takes.posonlyargs, *takes.args) if arg.arg != "self"]
        bound: dict[ast.AST, ast.expr] = dict(zip(places, call.args, strict=False))
        if takes.vararg:
            bound[takes.vararg] = ast.List(call.args[len(places) :])
        by_name = {arg.arg: arg for arg in (*places, *takes.kwonlyargs)}
        return bound | {by_name[word.arg]: word.value for word in call.keywords if word.arg in by_name}

    def word(self, node: ast.AST, bound: Bound | None = None, depth: int = _DEPTH) -> Word:
        if not bound and (node, depth) in self._known_word:
            return self._known_word[node, depth]
        texts = islice(self._texts(node, bound or {}, depth - 1), _ALTERNATIVES) if depth else ()
        word = tuple(dict.fromkeys(texts)) or (UNKNOWN,)
        return word if bound else self._known_word.setdefault((node, depth), word)

    def _texts(self, node: ast.AST, bound: Bound, depth: int) -> Iterator[str]:
        def joined(glue: str, *pieces: ast.AST) -> Iterator[str]:
            return map(glue.join, product(*(self.word(piece, bound, depth) for piece in pieces)))

        match node:
            case ast.Constant(value=str() | bytes() | int() as value):
                yield for_display(value) if isinstance(value, bytes) else str(value)
            case ast.JoinedStr(values=pieces):
                yield from joined("", *pieces)
            case ast.FormattedValue(value=inner):
                yield from joined("", inner)
            case ast.IfExp(body=one, orelse=other):
                yield from (*joined("", one), *joined("", other))
            case ast.BinOp(left=left, op=ast.Add() | ast.Div() as operator, right=right):
                yield from joined("/" if isinstance(operator, ast.Div) else "", left, right)
            case ast.BinOp(left=form, op=ast.Mod()) | ast.Call(func=ast.Attribute(value=form, attr="format")):
                yield from (re.sub(r"%[-\d.]*[sdrf]|\{[^{}]*\}", UNKNOWN, each) for each in joined("", form))
            case ast.Call(func=ast.Attribute(value=inner, attr="resolve" | "absolute" | "as_posix")):
                yield from joined("", inner)
            case ast.Call(func=function, args=[_, *_] as pieces):
                name = self.dotted(function)
                if name.endswith("path.join") or name.rpartition(".")[2] in _SAME_TEXT:
                    yield from joined("/", *pieces[: 1 if name == "re.compile" else None])
                elif name.endswith((".with_name", ".joinpath")):
                    yield from (f"{UNKNOWN}/{each}" for each in joined("/", *pieces))
            case ast.Attribute() if self.dotted(node) == "sys.executable":
                yield "python"
            case ast.Name() | ast.Attribute():
                yield from (each for value in self.meanings(node, bound) for each in joined("", value))

    def words(self, node: ast.AST, bound: Bound, depth: int = _DEPTH) -> list[Word] | None:
        """The words of a list; None for what is no list."""
        if not bound and (node, depth) in self._known_words:
            return self._known_words[node, depth]
        words = self._listed(node, bound, depth)
        return words if bound else self._known_words.setdefault((node, depth), words)

    def _listed(self, node: ast.AST, bound: Bound, depth: int) -> list[Word] | None:
        match node:
            case _ if not depth:
                return None
            case ast.List(elts=items) | ast.Tuple(elts=items):
                lists = (
                    self.words(i.value, bound, depth - 1) if isinstance(i, ast.Starred) else None
                    for i in items
                )
                pairs = zip(items, lists, strict=True)
                return [
                    w for item, inner in pairs for w in ([self.word(item, bound)] if inner is None else inner)
                ]
            case ast.BinOp(left=left, op=ast.Add(), right=right) if front := self.words(
                left, bound, depth - 1
            ):
                return front + (self.words(right, bound, depth - 1) or [(UNKNOWN,)])
            case ast.Call(func=function, args=[inner]) if self.dotted(function) in ("list", "tuple"):
                return self.words(inner, bound, depth - 1)
            case ast.Call(func=ast.Attribute(value=inner, attr="split"), args=given):
                text = given[0] if given and self.dotted(inner) == "shlex" else inner
                return [(each,) for each in self.word(text, bound)[0].split()]
        options = [
            words for value in self.meanings(node, bound) if (words := self.words(value, bound, depth - 1))
        ]
        if not options:
            return None
        return [
            tuple(t for words in options for w in words[at : at + 1] for t in w)
            for at in range(len(options[0]))
        ]

    def command(self, call: ast.Call) -> list[Word] | None:
        """The command that a call starts, itself or through a function of this file; None if it starts none."""
        bound: Bound = {}
        if (function := self.function(call)) and function in self._launches:
            call, bound = self._launches[function], self.bind(call)
        elif not self.is_launch(call):
            return None
        name = self.dotted(call.func)
        given = [
            *call.args[name.startswith("os.spawn") :],
            *(k.value for k in call.keywords if k.arg == "args"),
        ]
        if name.startswith(("os.execl", "os.spawnl")) or name.endswith("_exec"):
            return self.words(ast.List(given[name.startswith("os.") :]), bound)
        if name.startswith(("os.execv", "os.spawnv", "os.posix")) and len(given) > 1:
            return [self.word(given[0], bound), *(self.words(given[1], bound) or [])[1:]]
        if not given:
            return [(UNKNOWN,)]
        if words := self.words(given[0], bound):
            return words
        if len(given) > 1 and _HELPER.fullmatch(name) and not _LAUNCH.fullmatch(name):
            return self.words(ast.List(given), bound)
        line = self.word(given[0], bound)
        if " " not in line[0].strip():
            return [line]
        if re.search(r"[;&|\n*?`$]", line[0]) and not line[0].startswith("git "):
            return [("sh",), ("-c",), line]
        words_of_line = re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", line[0])
        front = ["env"] if "=" in words_of_line[0] else []
        return [(re.sub("[\"']", "", each),) for each in front + words_of_line]

    def argv(self, call: ast.Call) -> list[str]:
        return [word[0] for word in self.command(call) or ()]

    def start(self, call: ast.Call) -> Start:
        return self._names.start(self.command(call) or [], self._folder)

    def launches(self, node: ast.AST, depth: int = _DEPTH) -> Iterator[ast.Call]:
        """The calls whose result, or text from whose output, an expression may hold."""
        sources: list[ast.expr] = []
        match node:
            case ast.Call() if self.is_launch(node):
                yield node
            case ast.Call() if function := self.function(node):
                returned = [n.value for n in ast.walk(function) if isinstance(n, ast.Return) and n.value]
                inner = [
                    call for value in returned[:4] if depth > 2 for call in self.launches(value, depth // 2)
                ]
                yield from (node if call is self._launches.get(function) else call for call in inner)
            case ast.Call(func=ast.Attribute(value=owner, attr=method), args=given) if (
                method in _TEXT_METHODS
            ):
                sources = given if method == "join" else [owner]
            case ast.Call(func=ast.Name(id="str" | "list" | "sorted" | "reversed" | "enumerate"), args=given):
                sources = given[:1]
            case ast.Attribute(value=inner_value, attr="stdout" | "stderr" | "output"):
                sources = [inner_value]
            case (
                ast.Subscript(value=inner_value)
                | ast.Await(value=inner_value)
                | ast.NamedExpr(value=inner_value)
            ):
                sources = [inner_value]
            case ast.ListComp(elt=item) | ast.GeneratorExp(elt=item):
                sources = [item]
            case ast.BinOp(left=left, right=right):
                sources = [left, right]
            case ast.BoolOp(values=options):
                sources = options
            case ast.Name():
                sources = list(self.meanings(node, {}))
        for source in sources[:4] if depth and self._launches else ():
            yield from self.launches(source, depth - 1)

    def origins(self, node: ast.AST) -> frozenset[str]:
        found: set[str] = set()
        for call in self.launches(node) if self._launches else ():
            argv, start = self.argv(call), self.start(call)
            if heuristics.shows_commit_messages(argv):
                found.add(COMMITS)
            elif not heuristics.asks_for_data(argv):
                if "-m" in argv:
                    found.update(start.targets[-1:])
                elif not start.computed:
                    found.update(start.targets)
        names = (each for each in ast.walk(node) if isinstance(each, ast.Name)) if found else ()
        found |= {STDERR} if found else set()
        return frozenset(found).union(OWN + text for name in names for text in self.word(name))

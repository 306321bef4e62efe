"""The operations that only one version of the code has, and the kinds of value that must be seen to meet them.

A clean-up slips where it swaps an operation for one that is nearly the same: `casefold` for `lower`, or `or` for
`is None`. The two differ only on some kinds of value, which the table lists from Python's own documentation.
runtime/kinds.py says what each kind is.
"""

import ast
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from gatekeeper.languages.python.astdiff.statements import Statement, called_name
from gatekeeper.languages.python.mutators import conditions

_EDGES = ("leading space", "trailing space")
_PART = ("repeated", "at an end")


def _table(*rows: tuple[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    return {name: kinds for names, kinds in rows for name in names.split()}


# For a call with one operand: the receiver of a method, or a function's first argument.
_OF_ONE = _table(
    ("lower upper casefold swapcase", ("upper", "lower", "special case")),
    ("title capitalize capwords", ("upper", "punctuated word")),
    ("wrap fill shorten", ("punctuated word", "odd space")),
    ("strip lstrip rstrip", _EDGES),
    ("split rsplit", ("empty text", "odd space", "odd break", *_EDGES)),
    ("splitlines", ("empty text", "odd break")),
    ("isdigit isdecimal isnumeric", ("empty text", "signed", "odd digit")),
    ("isalpha isalnum isascii isspace isupper islower isidentifier", ("empty text", "non-ascii")),
    ("int float Decimal Fraction", ("signed", "negative", "odd digit")),
    ("floor ceil trunc abs", ("negative",)),
    ("round", ("half",)),
    ("zfill", ("signed",)),
    ("encode dumps dump repr ascii", ("non-ascii",)),
    ("splitext basename dirname suffix suffixes stem with_suffix", ("odd name",)),
    ("glob iglob rglob fnmatch", ("wildcard",)),
)
# For a method with an argument, or a function with two.
_OF_TWO = _table(
    ("split rsplit partition rpartition find rfind index rindex replace count", _PART),
    ("startswith endswith removeprefix removesuffix", ("inside",)),
    ("strip lstrip rstrip", ("at an end", "doubled at an end", *_EDGES)),
)
_ORDERS_BY_KEY = frozenset("sorted sort min max nlargest nsmallest groupby".split())
# What these do with any kind of value shows in running them, and in their mutants.
_PLAIN = frozenset(
    """print len str bool range enumerate list tuple dict set frozenset isinstance sum any all next iter map
    filter reversed divmod format join ljust rjust center append extend insert pop add update remove discard
    clear copy items keys values get setdefault fromkeys reverse defaultdict Counter OrderedDict namedtuple
    dataclass field zip zip_longest most_common itemgetter attrgetter partial chain islice open read write
    writelines readline readlines close flush exit getattr hasattr group groups compile suppress
    add_argument super type Path SystemExit""".split()
)
# These meet the states of files, which the search goes through for each file that the program uses.
_ON_FILES = frozenset(
    """read_text write_text read_bytes write_bytes exists is_file is_dir isfile isdir mkdir makedirs unlink listdir
    iterdir stat getsize walk""".split()
)
# Operations that never give the same for a kind of value. If one replaces another, that kind must be ruled out.
_NEVER_ALIKE = (
    ("lower upper", "casefold", "special case"),
    ("title", "capitalize capwords", "punctuated word"),
    ("isdigit", "isdecimal isnumeric", "odd digit"),
    ("splitlines", "split readlines", "odd break"),
    ("find index partition", "rfind rindex rpartition rsplit", "repeated"),
    ("removeprefix removesuffix", "lstrip rstrip strip", "doubled at an end"),
    ("int trunc", "floor", "negative"),
    ("round", "int floor ceil", "half"),
)
_OF_UNKNOWN = ("non-ascii",)
_FALSY = ("zero", "empty text", "no items")
_ORDERING = ast.Lt | ast.LtE | ast.Gt | ast.GtE


@dataclass(frozen=True)
class Operation:
    statement: Statement
    node: ast.AST  # what to quote
    identity: Hashable  # equal for the same operation in the other version
    first: ast.expr | None
    second: ast.expr | None = None
    key: ast.expr | None = None  # a key function
    kinds: tuple[str, ...] = ()
    is_test_for_none: bool = False


def operations_in(
    statement: Statement, modules: Collection[str], own: Collection[str], constants: Mapping[str, object]
) -> Iterator[Operation]:
    """`modules` are the names that imports bind, and `own` those that the changed files define.

    `constants` are the names that this version binds only once, to a literal, with their values.
    """
    for node in statement.nodes:
        match node:
            case ast.Call(callee) if (name := called_name(node)) and (
                name not in own or _is_of_module(callee, modules)
            ):
                yield _call(statement, node, name, modules)
            case ast.Attribute(value, "suffix" | "suffixes" | "stem" as name, ast.Load()):
                yield Operation(statement, node, name, value, kinds=_OF_ONE[name])
            case ast.Compare(left, [op, *_], [right, *_]) if isinstance(op, _ORDERING):
                # `a < b`, `b > a` and `not a >= b` have one boundary, and `a <= b` has the other.
                lower, higher = (left, right) if isinstance(op, ast.Lt | ast.GtE) else (right, left)
                identity = "<", *_bounds(statement, lower, higher, constants)
                yield Operation(statement, node, identity, left, right, kinds=("equal",))
            case ast.BinOp(left, ast.Mod(), right) if not isinstance(left, ast.Constant | ast.JoinedStr):
                yield Operation(statement, node, "remainder", left, right, kinds=("not below",))
            case ast.Compare(left, [ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq()], [ast.Constant(None)]):
                yield Operation(statement, node, "is missing", left, is_test_for_none=True)
            case ast.Compare(left, [ast.Is() | ast.IsNot()], [right]) if not _is_singleton(right):
                yield Operation(statement, node, "is", left, right, kinds=("equal",))
            case ast.Compare(left, [ast.In() | ast.NotIn()]):
                yield Operation(statement, node, "is missing", left)
        for value in _tested_for_truth(node):
            yield Operation(statement, value, "truth", value)


def _is_of_module(node: ast.expr, modules: Collection[str]) -> bool:
    """As `textwrap.wrap` is, also in a file that has a `wrap` of its own."""
    while isinstance(node, ast.Attribute) and isinstance(node.value, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in modules


def _is_singleton(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and (isinstance(node.value, bool) or node.value is ...)


def _bounds(
    statement: Statement, lower: ast.expr, higher: ast.expr, constants: Mapping[str, object]
) -> list[Hashable]:
    """The two sides of a comparison. Beside a fixed limit, the other side may be written in any way."""
    limits: list[Hashable] = []
    for side in (lower, higher):
        if isinstance(side, ast.Constant):
            limits.append(ascii(side.value))
        elif isinstance(side, ast.Name) and side.id in constants:
            limits.append(ascii(constants[side.id]))
        else:
            limits.append(None)
    return limits if any(limits) else [statement.key_of(lower), statement.key_of(higher)]


def _call(statement: Statement, call: ast.Call, name: str, modules: Collection[str]) -> Operation:
    operands = [argument for argument in call.args if not isinstance(argument, ast.Starred)]
    if isinstance(call.func, ast.Attribute) and not _is_of_module(call.func, modules):
        operands.insert(0, call.func.value)
    if operands and name in ("match", "fullmatch", "search", "findall", "finditer", "sub"):
        # The same whether or not the pattern is compiled first. Its text is the last operand.
        return Operation(statement, call, name, operands[-1], kinds=_OF_UNKNOWN)
    first = operands[0] if operands else None
    constants = tuple(ascii(each.value) for each in call.args if isinstance(each, ast.Constant))
    identity: Hashable = name, len(operands), constants, tuple(keyword.arg for keyword in call.keywords)
    if name in ("get", "getenv") and len(call.args) == 2:
        return Operation(statement, call, "is missing", first)
    if name in _ORDERS_BY_KEY:
        key = next((keyword.value for keyword in call.keywords if keyword.arg == "key"), None)
        identity = identity, key and statement.key_of(key)
        return Operation(
            statement, call, identity, first, key=key, kinds=() if _holds_its_item(key) else ("tie",)
        )
    if len(operands) > 1 and name in _OF_TWO:
        return Operation(statement, call, identity, first, operands[1], kinds=_OF_TWO[name])
    if _is_plain(name) or (name == "round" and len(operands) > 1):
        return Operation(statement, call, identity, first)
    return Operation(statement, call, identity, first, kinds=_OF_ONE.get(name, _OF_UNKNOWN))


def _is_plain(name: str) -> bool:
    return name in _PLAIN | _ON_FILES or name.endswith(("Error", "Exception"))


def is_known(name: str) -> bool:
    """Whether the tables here say on which values a call of that name may go wrong."""
    return _is_plain(name) or name in _OF_ONE or name in _OF_TWO or name in _ORDERS_BY_KEY


def _holds_its_item(key: ast.expr | None) -> bool:
    """Whether a key function is like `lambda name: (-count[name], name)`, so that only equal items tie."""
    match key:
        case ast.Name("repr"):
            return True
        case ast.Lambda(ast.arguments(args=[ast.arg(item)]), ast.Tuple(parts)):
            return any(isinstance(part, ast.Name) and part.id == item for part in parts)
    return False


def _tested_for_truth(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.BoolOp(values=values):
            tested = values
        case ast.UnaryOp(ast.Not(), operand):
            tested = [operand]
        case _:
            tested = conditions(node)
    return [each for each in tested if isinstance(each, ast.Name | ast.Attribute | ast.Subscript | ast.Call)]


def required_kinds(
    ours: Sequence[Operation], theirs: Sequence[Operation]
) -> Iterator[tuple[Operation, tuple[str, ...]]]:
    """Each of one version's operations, with what it must meet. One that the other version has too needs nothing."""
    their_counts = Counter(operation.identity for operation in theirs)
    our_counts = Counter(operation.identity for operation in ours)
    # A test for None, or for a missing key, may have become a test for truth.
    lost_a_test = their_counts["is missing"] > our_counts["is missing"]
    # With `min` or `max` in place of a comparison, equal values give the same either way.
    takes_extreme = any(called_name(operation.node) in ("min", "max") for operation in theirs)
    for operation in ours:
        if (
            our_counts[operation.identity] <= their_counts[operation.identity]
            or (takes_extreme and isinstance(operation.node, ast.Compare))
            or _shares_a_side(operation, theirs)
        ):
            yield operation, ()
        elif operation.identity == "truth":
            yield operation, _FALSY if lost_a_test else ()
        elif (
            their_counts[operation.identity]
            and our_counts[operation.identity] > 1
            and _is_repeat(operation, ours)
        ):
            yield operation, ()
        else:
            yield operation, operation.kinds


def swaps(
    ours: Sequence[Operation], theirs: Sequence[Operation], their_statements: Sequence[Statement]
) -> Iterator[tuple[Operation, str, str]]:
    """Each operation that stands for a near-synonym, with that one's name and the kind that tells them apart."""
    our_names, their_names = ({called_name(operation.node) for operation in each} for each in (ours, theirs))
    lost_tests = _tested_for_none(theirs) - _tested_for_none(ours)
    for operation in ours:
        replaces_a_test = (
            operation.identity == "truth" and operation.statement.key_of(operation.node) in lost_tests
        )
        if replaces_a_test and not _keeps_its_default(operation, their_statements):
            yield from ((operation, "is None", kind) for kind in _FALSY)
        if operation.identity == "is" and all(other.identity != "is" for other in theirs):
            yield operation, "==", "equal"  # two equal numbers or texts may or may not be one object
        name = called_name(operation.node)
        if name in their_names:
            continue
        if name in ("wrap", "fill", "shorten") and "break_on_hyphens" not in ast.dump(operation.node):
            yield operation, "split", "punctuated word"
        for ones, others, kind in _NEVER_ALIKE:
            for here, there in ((ones, others), (others, ones)):
                gone = [other for other in there.split() if other in their_names - our_names]
                if gone and name in here.split():
                    yield operation, gone[0], kind


def _keeps_its_default(operation: Operation, theirs: Sequence[Statement]) -> bool:
    """As in `name or ""`, which gives an empty name back as it is. The other version must put that for None too."""
    defaults: set[str] = set()
    for statement in theirs:
        for node in statement.nodes:
            match node:
                case ast.IfExp(_, one, other):
                    defaults.update((ast.dump(one), ast.dump(other)))
                case ast.Assign(_, value) | ast.Return(ast.expr() as value):
                    defaults.add(ast.dump(value))
    for node in operation.statement.nodes:
        match node:
            case ast.BoolOp(
                ast.Or(), [value, (ast.Constant("" | 0) | ast.List([]) | ast.Dict([])) as default]
            ):
                if value is operation.node:
                    return ast.dump(default) in defaults
    return False


def _tested_for_none(operations: Sequence[Operation]) -> set[Hashable]:
    return {each.statement.key_of(each.first) for each in operations if each.is_test_for_none and each.first}


def _shares_a_side(operation: Operation, theirs: Sequence[Operation]) -> bool:
    """Whether it is a comparison that the other version has too, but for the spelling of one operand."""
    if not isinstance(operation.node, ast.Compare) or not isinstance(operation.identity, tuple):
        return False
    _, lower, higher = operation.identity
    for other in theirs:
        match other.identity:
            case ("<", their_lower, their_higher) if isinstance(lower, tuple):
                if lower == their_lower or higher == their_higher:
                    return True
    return False


def _is_repeat(operation: Operation, ours: Sequence[Operation]) -> bool:
    """Whether the same expression is written again, as where the other version has a helper or a variable."""
    key = operation.statement.key_of(operation.node)
    return sum(each.statement.key_of(each.node) == key for each in ours) > 1

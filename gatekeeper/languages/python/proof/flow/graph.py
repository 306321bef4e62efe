"""A scope as a flow graph of single operations, in the order in which Python performs them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from gatekeeper.languages.python.proof.flow.helpers import Helper
from gatekeeper.languages.python.proof.module import Module, ProofFailed

MAX_STEPS = 100_000  # helpers that call helpers, and `finally` in `finally`, multiply


@dataclass(eq=False)
class Variable:
    """A function's local, or a nameless temporary."""

    name: str = ""
    home: Graph | None = None
    bindings: int = 0
    shared: bool = False  # an inner scope writes it
    deleted: bool = False
    inlined: bool = False  # it is a helper's


@dataclass(frozen=True)
class Constant:
    """A literal, or a global that is never rebound, whose truth is not known."""

    text: str
    truth: bool | None = None

    @classmethod
    def of(cls, value: object) -> Constant:
        return cls(repr(value), bool(value))


UNBOUND = Constant("unbound")
Operand = Variable | Constant


class Kind(Enum):
    PASS = auto()
    COPY = auto()  # outputs[0] = inputs[0]
    FRESH = auto()  # outputs are the variables of a new call, all unbound
    READ = auto()  # raises if inputs[0] is unbound
    TEST = auto()  # on to `next` if inputs[0] is true, else to `other`
    ACT = auto()  # anything else: it may run any code, and raise


@dataclass(eq=False)
class Step:
    kind: Kind = Kind.PASS
    label: Hashable = None
    inputs: Sequence[Operand] = ()
    outputs: Sequence[Variable] = ()
    next: Step | None = None
    other: Step | None = None
    error: Step | None = None
    inner: Graph | None = None  # the function, class or comprehension that this step makes
    suspends: bool = False
    line: int = 0
    order: int = 0


@dataclass(eq=False)
class Version:
    """One side of the comparison."""

    source: Module
    makes_resource: Callable[[str], bool]  # whether a function or class of the project, by its name, does
    helpers: dict[str, Helper] = field(default_factory=dict)
    callers: dict[str, dict[str, None]] = field(default_factory=dict)  # of each helper, in order
    steps: int = 0


@dataclass(eq=False)
class Graph:
    """Built by appending steps at `end`."""

    version: Version
    node: ast.AST
    name: str
    parent: Graph | None = None
    eager: bool = False  # it runs to its end at once, and is not kept
    entry: Step = field(default_factory=Step)
    parameters: list[Variable] = field(default_factory=list)
    variables: list[Variable] = field(default_factory=list)
    free: dict[Variable, None] = field(default_factory=dict)  # in order of first use
    peeks: str | None = None  # a way in which it looks at its own frame
    inlines: bool = False
    nameless: bool = False  # nothing can read its `__name__`
    defined_at: int = 0  # the line of the outermost definition that holds it
    line: int = 0
    temporaries: list[Variable] = field(default_factory=list)
    in_use: int = 0

    def __post_init__(self) -> None:
        self.end = self.entry

    def temporary(self) -> Variable:
        """A statement gives back its temporaries when it ends, which keeps the walk's state small."""
        if self.in_use == len(self.temporaries):
            self.temporaries.append(Variable())
        self.in_use += 1
        return self.temporaries[self.in_use - 1]

    def add(self, step: Step) -> Step:
        self.version.steps += 1
        if self.version.steps > MAX_STEPS:
            raise ProofFailed("the change is too large")
        step.line = self.line
        step.order = self.version.steps
        self.end.next = step
        self.end = step
        return step

    def copy(self, target: Variable, source: Operand) -> Variable:
        self.add(Step(Kind.COPY, inputs=[source], outputs=[target]))
        return target

    def jump(self, target: Step | None) -> None:
        """What is added after this is unreachable, until a step that something jumps to."""
        self.end.next = target
        self.end = Step()


@dataclass(frozen=True)
class Scope:
    """How names resolve. A helper's body has a scope of its own in its caller's graph."""

    kind: str  # "module", "class" or "function"
    node: ast.AST
    variables: dict[str, Variable]
    declared_global: frozenset[str] = frozenset()
    parent: Scope | None = None
    owner: ast.ClassDef | None = None  # the class that `super()` means
    first: Variable | None = None  # the first parameter

    def resolve(self, name: str) -> Variable | None:
        """The function local that `name` means here, if it means one."""
        scope: Scope | None = self
        while scope:
            if scope is self or scope.kind == "function":
                if name in scope.declared_global:
                    return None
                if name in scope.variables:
                    return scope.variables[name] if scope.kind == "function" else None
            scope = scope.parent
        return None


@dataclass(frozen=True)
class LoopTargets:
    again: Step
    done: Step
    depth: int  # how many cleanups lie outside it


@dataclass(frozen=True)
class Return:
    """Where `return` leads: out of the graph, or back to the call of a helper."""

    deliver: Callable[[ast.expr, LoweringContext], None]
    caller: LoweringContext | None = None
    unpacked: int | None = None  # the caller unpacks this many values


@dataclass(frozen=True)
class LoweringContext:
    """The surroundings of the code that is being lowered."""

    graph: Graph
    scope: Scope
    handler: Step
    returns: Return
    cleanups: tuple[Callable[[], object], ...] = ()  # what leaving each enclosing block does
    loop: LoopTargets | None = None
    inlining: tuple[str, ...] = ()

    def act(self, label: Hashable, *inputs: Operand, other: Step | None = None) -> Variable:
        """Add an operation; `other` is where it leads on its second outcome, if it has one."""
        result = self.graph.temporary()
        self.graph.add(Step(Kind.ACT, label, inputs, [result], other=other, error=self.handler))
        return result

    def test(self, value: Operand, yes: Step, no: Step) -> None:
        self.graph.add(Step(Kind.TEST, "test", [value], other=no, error=self.handler))
        self.graph.jump(yes)

    def unwind(self, depth: int = 0) -> None:
        for cleanup in reversed(self.cleanups[depth:]):
            cleanup()


class Held(ast.expr):
    """An expression that is already evaluated."""

    def __init__(self, operand: Operand) -> None:
        super().__init__()
        self.operand = operand

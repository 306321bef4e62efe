"""Steps that span files, or that need to know the rest of the project."""
# ruff: noqa: E501

import pytest

from tests.support.proving import ABSENT, prove_files

INERT = "only imports, references, annotations, docstrings or spelling differ"


def package(**modules):
    return {"p/__init__.py": "", **{f"p/{name}.py": text for name, text in modules.items()}}


def moved(definition, rest="def main(): return f()", old_imports="", new_imports="", **others):
    """`f` moves from p.a to the new module p.b."""
    a = f"<<{old_imports}\n{definition}|from p.b import f>>\n{rest}\n"
    return package(a=a, b=f"<<{ABSENT}|{new_imports}\n{definition}>>", **others)


MOVE = "move of f from p/a.py to p/b.py"
SHOWN = {
    "a function moves": (moved("def f(): return os.sep", old_imports="import os", new_imports="import os"), MOVE),
    "it is reached in another way": (
        package(a="<<def f(): return 1|from . import b>>\ndef g(): return <<f|b.f>>()", b="<<|def f(): return 1>>", c="from p.<<a|b>> import f as h\nh()"),
        MOVE,
    ),
    "a class moves": (moved("class f:\n    def m(self): return super().__repr__()"), MOVE),
    "a constant moves": (moved("f = {'a': 1}", "def main(): return f['a']"), MOVE),
    "a module that runs code is split": (
        package(a="print(1)\n<<print(2)|import p.b>>\nprint(3)", b=f"<<{ABSENT}|print(2)>>"),
        "move of statements between modules",
    ),
    "two copies become one": (
        package(a="<<def f(): return 1|from p.c import f>>\nf()", b="<<def f(): return 1|from p.c import f>>\nf()", c="<<|def f(): return 1>>"),
        "move of f from p/a.py to p/c.py; move of f from p/b.py to p/c.py",
    ),
    "a function is renamed in two files": (package(a="def <<f|g>>(): return 1", b="from p import a\nprint(a.<<f|g>>())"), "rename of f to g"),
    "a method is renamed in two files": (
        package(a="class C:\n    def <<tot|total_price>>(self): return 1", b="def show(c): print(c.<<tot|total_price>>())"),
        "rename of tot to total_price",
    ),
    "a parameter is renamed": (package(a="def f(<<x|y>>): return <<x|y>>", b="from p.a import f\nf(1)"), "rename of x to y in f"),
    "dead code goes, with what only it used": (
        package(a="<<import json\nLIMIT = [3]\ndef _inner(): return LIMIT\ndef old(): return json.dumps(_inner())|>>\nprint(1)"),
        "removal of unused LIMIT; removal of unused _inner; removal of unused old",
    ),
    "a dead method goes with its test": (
        {**package(a="class C:\n    x = 1\n    <<def unused(self): pass|>>"), "tests/test_a.py": "<<C().unused()|>>"},
        "removal of unused C.unused",
    ),
    "an unused import goes": (package(a="<<from p import b|>>\nprint(1)", b="X = 1\ndef f(): print(X)"), INERT),
    "imports are sorted and respelt": (package(a="<<import sys, os.path|from os.path import join\nimport sys>>\ndef f(): return <<os.path.|>>join(sys.prefix)"), INERT),
    "annotations": (
        package(a="<<|from typing import TYPE_CHECKING, cast\nif TYPE_CHECKING:\n    from p.b import B>>\nclass A:\n    n<<|: int>> = 1\n    @classmethod\n    def m(cls, a<<|: 'B'>>)<<| -> int>>:\n        x<<|: B>> = a\n        return <<x|cast(int, x)>>"),
        INERT,
    ),
    "the type of a field": (package(a="from dataclasses import dataclass\n@dataclass\nclass A:\n    n: <<int|float>>"), INERT),
    "docstrings": (package(a="'<<a|b>>'\ndef f():\n    <<|'Why.'>>\n    return 1", b="'usage'\nprint(__doc__)"), INERT),
    "newer spellings": (
        package(a="class A<<(object)|>>:\n    def m(self, x):\n        return <<super(A, self)|super()>>.m(<<'{}: {!r}'.format(x, x.y)|f'{x}: {x.y!r}'>>, <<'%s%%' % (x,)|f'{x}%'>>, <<set([1])|{1}>>)"),
        INERT,
    ),
    "Python 2 goes": (package(a="<<import sys\nif sys.version_info[0] == 2:\n    def f(): return unicode\nelse:\n    |>>def f(): return str"), INERT),
    "a number gets a name": (package(a="<<|from p.b import WIDTH>>\ndef f(): return <<72|WIDTH>>", b="<<|WIDTH = 72>>"), "WIDTH names a constant"),
    "a flag that is never set goes": (package(a="class C:\n    <<trace = False|>>\n    def m(self):\n        <<if self.trace: print(1)|>>\n        return 2"), "removal of the constant trace"),
    "a method's body goes to another module": (
        package(a="<<|from p import b>>\nclass C:\n    def run(self, x):\n        return <<self.n + abs(x)|b.run(self, x)>>", b="<<|def _size(x): return abs(x)\ndef run(c, x): return c.n + _size(x)>>"),
        "extract of b:_size from b:run; extract of b:run from run",
    ),
    "a helper is inlined": (package(a="<<def _h(x): return x + 1|>>\ndef f(x): return <<_h(x)|x + 1>>"), "inlining of _h into f"),
    "a method of a library's subclass is extracted": (
        package(a="import argparse\nclass A(argparse.Action):\n    def __call__(self, *a):\n        <<print(1)|self._say()\n    def _say(self): print(1)>>"),
        "extract of _say from __call__",
    ),
    "reflection that can't reach it": (
        package(a="def peek(tb): return tb.tb_frame.f_locals\ndef run(n): return globals()['do_' + n]\n<<|def _h(): return 1>>\ndef f(): return <<1|_h()>>"),
        "extract of _h from f",
    ),
    "a path beside its own": (package(a="import os\n# <<a|b>>\nopen(os.path.join(os.path.dirname(__file__), 'x'))"), "comments and layout only"),
}  # fmt: skip


@pytest.mark.parametrize("name", SHOWN)
def test_shown(name):
    files, summary = SHOWN[name]
    proof = prove_files(files)
    assert (proof.shown, proof.summary) == (True, summary)


LOGS = "import logging\nlogging.basicConfig(format='%({})s')\n"
NOT_SHOWN = {
    "a move leaves its import behind": (moved("def f(): return os.sep", old_imports="import os"), "other"),
    "a move meets another global": (moved("def f(): return N", "N = 1\ndef g(): return N", new_imports="N = [2]"), "other"),
    "a move takes its logger's name along": (moved("def f(): return __name__"), "other"),
    "a move copies state": (moved("def f():\n    global n\n    n += 1", "n = 0\ndef g(): return f(), n", new_imports="n = 0"), "more than once"),
    "an importer is not told of a move": (package(a="<<def f(): pass|>>", b="<<|def f(): pass>>", c="def g():\n    from p.a import f"), "p/c.py still uses it"),
    "nor is a test": ({**package(a="<<def f(): pass|>>", b="<<|def f(): pass>>"), "tests/test_a.py": "from p.a import f"}, "test_a.py still uses it"),
    "nor an entry point": ({**package(a="<<def f(): pass|>>", b="<<|def f(): pass>>"), "pyproject.toml": "t = 'p.a:f'"}, "pyproject.toml mentions f"),
    "a moved class is pickled": (moved("class f: pass", "import pickle\npickle.dumps(f())"), "pickle"),
    "a split changes the order of effects": (package(a="<<|import p.b>>\nprint(1)\n<<print(2)|>>", b=f"<<{ABSENT}|print(2)>>"), "only the"),
    "a split loses an effect": (package(a="print(1)\n<<print(2)|>>", b=f"<<{ABSENT}|print(2)>>"), "only the"),
    "imports that run code change places": (package(a="from p import <<b, c|c, b>>", b="print(1)", c="print(2)"), "another order"),
    "an import that registers something goes": (package(a="<<from p import b|>>", b="import atexit\natexit.register(print)"), "another order"),
    "an import that only eval uses": (package(a="<<import math|>>\ndef f(text): return eval(text)"), "eval()"),
    "an import of a submodule goes": (package(a="import xml\n<<import xml.dom|>>\ndef f(): return xml.dom.Node"), "other"),
    "an import is read at another time": (package(a="<<import sys|from sys import stdout>>\ndef f(): <<sys.|>>stdout.write('x')"), "other"),
    "a variable is read at another time": (package(a="<<from p import b|from p.b import n>>\ndef f(): return <<b.|>>n", b="n = 0\ndef g():\n    global n\n    n = 1"), "n"),
    "a namesake is imported": (package(a="from p.<<b|c>> import f\ndef g(): return f()", b="def f(): return 1", c="def f(): return 2"), "other values"),
    "a new function has the name of a library's": (package(a="import json\n<<|def dumps(x): return str(x)>>\ndef f(x): return <<str(x)|json.dumps(x)>>"), "other"),
    "a rename is captured by a local": (package(a="def <<f|g>>(): pass\ndef h(g): return <<f|g>>()"), "other values"),
    "a rename hits a library's method": (package(a="import re\nclass C:\n    def <<group|grp>>(self): pass\ndef f(s): return re.match('a', s).<<group|grp>>()"), "library"),
    "a keyword call in another file": (package(a="def f(<<x|y>>): return <<x|y>>", b="from p.a import f\nf(x=1)"), "keyword"),
    "a renamed attribute is dumped": (package(a="class C:\n    def m(self): self.<<_q|_n>> = 1", b="import json\ndef f(c): json.dumps(c, default=vars)"), "vars"),
    "a renamed function is logged": (package(a=LOGS.format("funcName") + "def <<_a|_b>>(): logging.warning('x')\n<<_a|_b>>()"), "funcName"),
    "a line that logs moves": (package(a=LOGS.format("lineno") + "<<|# why\n>>logging.warning('x')"), "line numbers"),
    "a comment is printed": (package(a="import os\n# <<a|b>>\nME = os.path.abspath(__file__)\nprint(open(ME).read())"), "own source"),
    "a temporary keeps a file open": (
        package(a="from p.b import Log\ndef f():\n    <<Log().note()|log = Log()\n    log.note()>>\n    print(1)", b="class Log:\n    def __init__(self): self.f = open('x', 'a')"),
        "other",
    ),
    "so does a helper's parameter": (package(a="<<|def _h(f):\n    f.write('x')\n    print(1)>>\ndef g():\n    <<open('x', 'w').write('x')\n    print(1)|_h(open('x', 'w'))>>"), "other"),
    "dead code is listed in __all__": (package(a="__all__ = ['f']\n<<def f(): pass|>>"), "public API"),
    "or offered by its package": ({"p/__init__.py": "<<def f(): pass|>>"}, "public API"),
    "or used by a star import": (package(a="<<def f(): pass|>>", b="from p.a import *\ndef g(): f()"), "p/b.py"),
    "or looked up on its module": (package(a="<<def do_x(): pass|>>", b="from p import a\ndef g(n): getattr(a, 'do_' + n)()"), "hands the module on"),
    "or on a module that is loaded by name": (package(a="<<def run(): pass|>>", b="import importlib\ndef g(n): importlib.import_module('p.' + n).run()"), "import_module"),
    "or called by a shell script": ({**package(a="<<def f(): pass|>>"), "run.sh": "python -c 'from p.a import f'"}, "run.sh"),
    "or registered by a decorator": (package(a="from p.b import add\n<<@add\ndef f(): pass|>>", b="ALL = []\ndef add(f): ALL.append(f)"), "decorated"),
    "or found as a subclass": (package(a="class B: pass\n<<class C(B): pass|>>\ndef f(): return B.__subclasses__()"), "runs code"),
    "a dead method is a library's hook": (package(a="import ast\nclass V(ast.NodeVisitor):\n    x = 1\n    <<def visit_Name(self, n): print(n)|>>"), "NodeVisitor"),
    "or an override": (package(a="from p.b import B\nclass C(B):\n    x = 1\n    <<def halt_now(self): pass|>>", b="class B:\n    def halt_now(self): print(1)\n    def run(self): self.halt_now()"), "p/b.py"),
    "or looked up in another file": (package(a="class C:\n    x = 1\n    <<def add(self): pass|>>", b="def run(c, n): getattr(c, n)()"), "getattr"),
    "a flag that is set elsewhere": (package(a="class C:\n    <<trace = False|>>\n    def m(self):\n        <<if self.trace: print(1)|>>\n        return 2", b="def f(c): c.trace = True"), "other"),
    "an unused member of an enum": (package(a="import enum\nclass E(enum.Enum):\n    A = 1\n    <<B = 2|>>"), "Enum"),
    "a new method overrides a library's": (package(a="import argparse\nclass P(argparse.ArgumentParser):\n    def m(self):\n        <<print(1)|self._get_formatter()\n    def _get_formatter(self): print(1)>>"), "ArgumentParser"),
    "a new method is overridden elsewhere": (package(a="class C:\n    def m(self):\n        <<print(1)|self._x()\n    def _x(self): print(1)>>", b="from p.a import C\nclass D(C):\n    def _x(self): pass"), "p/b.py"),
    "a docstring is printed": (package(a="'<<a|b>>'\nprint(__doc__)"), "other values"),
    "by another file": (package(a="def f():\n    '<<a|b>>'", b="def g(c): print(c.__doc__)"), "other"),
    "or by a library": (package(a="import click\n@click.command()\ndef f():\n    '<<a|b>>'"), "other"),
    "an annotation is read": (package(a="import typer\ndef f(n: <<int|str>>): pass\ntyper.run(f)"), "other"),
    "an annotation makes a field": (package(a="from dataclasses import dataclass\n@dataclass\nclass A:\n    n<<|: int>> = 1"), "other"),
    "fields change places": (package(a="from typing import NamedTuple\nclass A(NamedTuple):\n    <<a: int\n    b: int|b: int\n    a: int>>"), "only the"),
    "an annotation fails when its function runs": (package(a="def f():\n    def g(x<<|: Missing>>): pass"), "other"),
    "a template is given a tuple": (package(a="def f(x): return <<'%s' % x|f'{x}'>>"), "other"),
    "a value changes before it is formatted": (package(a="def f(x): return <<'{} {}'.format(x, x.pop())|f'{x} {x.pop()}'>>"), "other"),
    "a version that is still supported": (package(a="import sys\ndef f():\n    <<if sys.version_info < (3, 10): return 1|>>\n    return 2"), "other"),
    "a function gives way to another of its name": (package(a="<<def f(): return 1|from p.b import f>>\nf()", b="def f(): return 2"), "only the old"),
    "two caches become one": (package(a="<<import functools\n@functools.cache\ndef f(): print(1)|from p.b import f>>\nf()", b="import functools\n@functools.cache\ndef f(): print(1)\n<<|X = 1>>"), "decorated"),
    "a field's type is read": (package(a="from dataclasses import dataclass, fields\n@dataclass\nclass A:\n    n: <<int|float>>\nfields(A)"), "other"),
    "an import that an entry point needs": ({**package(a="<<from p.b import main|>>", b="def main(): pass"), "pyproject.toml": "t = 'p.a:main'"}, "pyproject.toml"),
    "an import that a read annotation needs": (package(a="from __future__ import annotations\nimport typing\n<<|if typing.TYPE_CHECKING: >>from decimal import Decimal\ndef f(x: Decimal): typing.get_type_hints(f)"), "other"),
    "a constant is read from no self": (package(a="class C:\n    <<|N = 5>>\n    @staticmethod\n    def m(): return <<5|self.N>>"), "other"),
    "a dead method is one that a library calls": (package(a="import csv\nclass T:\n    x = 1\n    <<def writelines(self): pass|>>"), "library"),
    "or implements an abstract one": (package(a="import abc\nclass B(abc.ABC):\n    @abc.abstractmethod\n    def halt_now(self): pass\nclass C(B):\n    x = 1\n    <<def halt_now(self): pass|>>"), ""),
    "a constant stands below the call of main": ({"t.py": "def main(): print(<<5|N>>)\nif __name__ == '__main__':\n    main()\n<<|N = 5>>"}, "bound below"),
    "a keyword call behind a late import": (package(a="def f(<<x|y>>): pass", b="def g():\n    from p.a import f\n    f(x=1)"), "keyword"),
    "a package's star import offers it": ({"p/__init__.py": "from .a import *", "p/a.py": "<<def f(): pass|>>"}, "public API"),
    "a package offers another function": ({**package(a="def f(): return 1", b="def f(): return 2"), "p/__init__.py": "from .<<a|b>> import f"}, "public API"),
    "a name leaves __all__": (package(a="__all__ = [<<'f'|>>]\ndef f(): pass", b="from p.a import *\ndef g(): f()"), "p/b.py"),
    "star imports change places": (package(a="from p.<<b|c>> import *\nfrom p.<<c|b>> import *\ndef g(): f()", b="def f(): return 1", c="def f(): return 2"), ""),
    "a library's star import hides a module": (package(a="<<def f(): pass|>>", b="from math import *\nfrom p import a\ndef g(): a.f()"), "not followed"),
    "an import closes a cycle": (package(a="<<|from p.b import K>>\ndef f(x<<|: K>>): pass", b="import p.a\nclass K: pass"), "cycle"),
    "a helper in another module meets its own global": (package(a="<<|from p.b import h>>\nN = [1]\ndef f(): return <<N|h()>>", b="N = [2]\n<<|def h(): return N>>"), "other"),
    "a move takes globals() along": (moved("def f(): return globals()['N']", "N = 1\nf()"), "globals"),
    "a script is imported back": ({"t.py": "<<|import util>>\nSEEN = []\n<<def add(): SEEN.append(1)|>>\nif __name__ == '__main__':\n    <<|util.>>add()", "util.py": f"<<{ABSENT}|import t\ndef add(): t.SEEN.append(1)>>"}, "second time"),
    "a module is imported by another name": ({"src/p/__init__.py": "", "src/p/a.py": "from <<|src.>>p.b import S\nS.append(1)", "src/p/b.py": "S = []"}, "twice"),
    "a setting is set by name": (package(a="<<from p import b|from p.b import N>>\ndef g(): return <<b.|>>N", b="N = 1", c="from p import b\ndef h(k): setattr(b, k, 2)"), "other"),
    "a new module hides a standard one": ({"t.py": "", "statistics.py": f"<<{ABSENT}|>>"}, "hides"),
    "another file relies on an import": (package(a="<<import logging.handlers|>>", b="import logging\ndef f(): logging.handlers.MemoryHandler"), "p/b.py"),
    "a rename hits a named tuple's field": (package(a="import collections\nR = collections.namedtuple('R', 'a heft')\nclass C:\n    def m(self, r): self.<<heft|mass_kg>> = r.<<heft|mass_kg>>"), "a string"),
    "a package's marker goes": ({"p/__init__.py": f"<<|{ABSENT}>>", "p/a.py": ""}, "no package"),
}  # fmt: skip


@pytest.mark.parametrize("name", NOT_SHOWN)
def test_not_shown(name):
    files, cause = NOT_SHOWN[name]
    proof = prove_files(files)
    said = [part.obstacle for part in proof.parts if part.obstacle] + [
        doubt.message for doubt in proof.doubts
    ]
    assert not proof.shown, proof.summary
    assert cause in " ".join(said), said


def test_a_part_that_is_declined_leaves_the_others_shown():
    proof = prove_files(
        package(a="def f(<<x|y>>): return <<x|y>>\ndef g(): return <<1|2>>\n<<def _dead(): pass|>>")
    )
    assert {part.name: bool(part.obstacle) for part in proof.parts} == {"f": False, "g": True, "_dead": False}
    assert [line for line in (1, 2, 3) if proof.is_open("p/a.py", "old", line)] == [2]


@pytest.mark.parametrize(("is_public", "shown"), [(None, True), (True, False), (False, True)])
def test_the_config_can_make_a_module_public(is_public, shown):
    assert prove_files(package(a="<<def f(): pass|>>"), is_public=lambda path: is_public).shown == shown

"""Each case is a module with `<<old|new>>` marks where its two versions differ."""
# ruff: noqa: E501

import textwrap

import pytest

from gatekeeper.core.change import FileChange
from gatekeeper.languages.protocol import Surroundings
from gatekeeper.languages.python.proof import prove
from tests.support.proving import prove_files


def attempt(case, elsewhere=""):
    return prove_files({"m.py": case, "other.py": elsewhere})


SHOWN = {
    "comments and layout only": """
        <<x = u'a'|# why
        x = ("a")>>
    """,
    "rename of x to width in fmt": """
        def fmt(a):
            <<x|width>> = len(a)
            return [lambda: <<x|width>> + n for n in a]
    """,
    "rename of n to size in _pad": """
        def _pad(<<n|size>>): return " " * <<n|size>>
        print(_pad(3))
    """,
    "rename of _a to _b; rename of _m to _n; rename of _C__v to _C__w": """
        <<_a|_b>> = 1
        class C:
            def <<_m|_n>>(self): self.<<__v|__w>> = <<_a|_b>>
            def run(self): return self.<<_m|_n>>(), self.<<__v|__w>>
    """,
    "rename of n to count in f; rename of g to bump in f": """
        def f():
            <<n|count>> = 0
            def <<g|bump>>():
                nonlocal <<n|count>>
                <<n|count>> += 1
            <<g|bump>>()
            return <<n|count>>
    """,
    "extract of _split from parse": """
        <<|from typing import Tuple>>
        def parse(rows):
            for row in rows:
                <<key = row[0]
                rest = row[1:]|key, rest = _split(row)>>
                print(key, rest)
        <<|def _split(line: str, at=0) -> Tuple[str, str]:
            "Cut a line."
            first = line[at]
            return first, line[1:]>>
    """,
    "extract of _sign from f": """
        <<|def _sign(n):
            if n < 0:
                return "-"
            return "+">>
        def f(n):
            <<if n < 0:
                s = "-"
            else:
                s = "+"|s = _sign(n)>>
            return s
    """,
    "extract of _ok from f": """
        <<|def _ok(x, low): return x and low < x < 9>>
        def f(xs, low):
            return [x for x in xs if <<x and low < x < 9|_ok(x, low)>>]
    """,
    "extract of _read from f": """
        <<|def _read(path):
            with open(path) as file:
                return file.read()>>
        def f(p):
            <<with open(p) as h:
                text = h.read()|text = _read(p)>>
            return text.split()
    """,
    "extract of _rest from m; extract of _double from _rest": """
        class C(Exception):
            def m(self, a):
                self.__a = a
                <<super().m()
                return self.__a * 2|return self._rest()
            def _rest(self):
                super().m()
                return self._double(self.__a)
            @staticmethod
            def _double(n):
                return n * 2>>
    """,
    "extract of _get from f": """
        <<|async def _get(s): return await s.get()>>
        async def f(s):
            return <<await s.get()|await _get(s)>> + 1
    """,
    "extract of _say from f, g": """
        <<|def _say(what, n): print(what, [n + i for i in range(3)])>>
        def f(): <<print("f", [1 + i for i in range(3)])|_say("f", 1)>>
        def g(k): <<print("g", [k + i for i in range(3)])|_say(n=k, what="g")>>
    """,
    "extract of _widest from f": """
        <<|def _widest(cells): return max(len(cell) for cell in cells)>>
        def f(row): return <<max(len(cell) for cell in row.cells)|_widest(row.cells)>>
    """,
    "extract of _ask from f": """
        <<|def _ask(g, n): return g(lambda: n)>>
        def f(g, n):
            if n: return <<g(lambda: n)|_ask(g, n)>>
    """,
    "extract of say from m": """
        class A:
            def m(self): print(1)
        class B:
            def m(self): <<print(1)|self.say()
            def say(self): print(1)>>
            def run(self, n): return getattr(self, f"do_{n}"), getattr(self, n.upper())
    """,
    "the same operations in the same order": """
        def f(a):
            <<if a:
                print(a)|if not a:
                return
            print(a)>>
    """,
}


@pytest.mark.parametrize("summary", SHOWN)
def test_shown(summary):
    proof = attempt(SHOWN[summary])
    assert (proof.shown, proof.summary) == (True, summary)


def extract(before, after, helper, head="def f(a, b):"):
    """`before` and `after` are the two bodies of one function."""
    before, after = (textwrap.indent(body, "    ") for body in (before, after))
    return f"<<|{helper}>>\n{head}\n<<{before}|{after}>>\n"


def method(name, bases="", rest=""):
    return (
        f"{rest}\nclass C({bases}):\n    def m(self):\n"
        f"        <<print(1)|self.{name}()\n    def {name}(self): print(1)>>\n"
    )


NOT_SHOWN = {
    "shebang": "#!/usr/bin/<<python3|python3 -O>>\n",
    "docstring displaced": "<<|def _h(): return 1>>\n'doc'\ndef f(): return <<1|_h()>>\nprint(__doc__)",
    "coding line": "# coding: <<utf-8|latin-1>>\nx = 'é'",
    "own source": "# <<a|b>>\nprint(open(__file__).read())",
    "equal constants": "def f(): return <<1|True>>",
    "debug f-string": "def f():\n    <<x|y>> = g()\n    return f'{<<x|y>>=}'",
    "locals": "def f():\n    <<x|y>> = 1\n    return '%(x)s' % locals()",
    "eval": "def f():\n    <<x|y>> = 1\n    return [eval('x') for _ in 'a']",
    "rename hides a global": "def f():\n    <<x|len>> = 1\n    return len(<<x|len>>)",
    "rename merges": "def f(a):\n    y = a()\n    <<x|y>> = a()\n    return <<x|y>>, y",
    "rename of the maybe unbound": "def f(a):\n    if a: <<x|y>> = 1\n    return <<x|y>>",
    "public parameter": "__all__ = ['f']\ndef f(<<x|y>>): return <<x|y>>",
    "keyword call": "def _f(<<x|y>>): return <<x|y>>\n_f(x=1)",
    "parameter of a function that is passed on": "def _f(<<x|y>>): return <<x|y>>\ng(_f)",
    "parameter of a kept lambda": "g = lambda <<x|y>>: <<x|y>>",
    "name in a string": "<<_a|_b>> = 1\n__all__ = ['_a']",
    "globals": "<<_a|_b>> = 1\nprint(globals())",
    "name of a function": "def <<_a|_b>>(s): pass\nparser.add_argument('n', type=<<_a|_b>>)",
    "name of a class": "class <<_A|_B>>(Exception): pass\nraise <<_A|_B>>",
    "foreign attribute": "def f(t): return t.<<_asdict|_todict>>()",
    "attribute in vars": "class C:\n    def m(self):\n        self.<<_a|_b>> = 1\n        return vars(self)",
    "field": "@dataclass\nclass C:\n    <<_a|_b>>: int\n    def m(self): return self.<<_a|_b>>",
    "slot": "class C:\n    __slots__ = ['__a']\n    def m(self): self.<<__a|__b>> = 1",
    "swapped": extract("return a - b", "return _h(b, a)", "def _h(a, b): return a - b"),
    "dropped return": extract("return a - b", "return _h(a, b)", "def _h(a, b): a - b"),
    "not written back": extract("a += 1\nreturn a", "_h(a)\nreturn a", "def _h(a): a += 1"),
    "next round": extract("while b():\n    print(a)\n    a = b()", "while b():\n    _h(a, b)", "def _h(a, b):\n    print(a)\n    a = b()"),
    "order": extract("return a() + b()", "return _h(b(), a())", "def _h(y, x): return x + y"),
    "short circuit": extract("return a or b()", "return _h(a, b())", "def _h(x, y): return x or y"),
    "order of unpacking": extract("return [*a, b()]", "return _h(a, b())", "def _h(x, y): return [*x, y]"),
    "maybe unbound": extract("if a: x = 1\nif b: print(x)", "if a: x = 1\n_h(b, x)", "def _h(b, x):\n    if b: print(x)"),
    "early exit": extract("if a: return\nb()", "_h(a)\nb()", "def _h(a):\n    if a: return"),
    "half written": extract(
        "try:\n    a = 1\n    b()\nfinally: print(a)",
        "try: a = _h(b)\nfinally: print(a)",
        "def _h(b):\n    a = 1\n    b()\n    return a",
    ),
    "swallowed": extract(
        "with b:\n    a = b()\nreturn a", "return _h(b)", "def _h(b):\n    with b:\n        return b()"
    ),
    "late binding": extract("g = lambda: a\na = b\nreturn g", "g = _h(a)\na = b\nreturn g", "def _h(a): return lambda: a"),
    "lazy generator": extract("g = (a for _ in b)\na = 1\nreturn g", "g = _h(a, b)\na = 1\nreturn g", "def _h(a, b): return (a for _ in b)"),
    "one cell for a loop": extract("for x in a: b(lambda: x)", "for x in a: _h(b, x)", "def _h(b, x): b(lambda: x)"),
    "closure sees the middle": extract("g = lambda: a\na = 1\ng()", "g = lambda: a\na = _h(g)", "def _h(g):\n    a = 1\n    g()\n    return a"),
    "nonlocal": extract(
        "def g():\n    nonlocal a\n    a = 2\ng()\nreturn a",
        "def g():\n    nonlocal a\n    a = 2\nreturn _h(g, a)",
        "def _h(g, a):\n    g()\n    return a",
    ),
    "walrus": extract("[a := x for x in b]\nreturn a", "_h(b)\nreturn a", "def _h(b): [a := x for x in b]"),
    "global": extract("global n\nn = a", "global n\n_h(a)", "def _h(a): n = a"),
    "del": extract("del a\nreturn a", "_h(a)\nreturn a", "def _h(a): del a"),
    "generator": extract("yield a", "_h(a)", "def _h(a): yield a"),
    "dead yield": "def f():\n    return<<|\n    yield>>",
    "not awaited": extract("await a", "_h(a)", "async def _h(a): await a", "async def f(a):"),
    "mutable default": extract("return []", "return _h()", "def _h(x=[]): return x"),
    "decorated": extract("return [a]", "return _h(a)", "@cache\ndef _h(a): return [a]"),
    "annotation": extract("return [a]", "return _h(a)", "def _h(a: Later): return [a]"),
    "hides a builtin": "<<|def id(a): return [a]>>\ndef f(a): return <<[a]|id(a)>>",
    "stacklevel": extract("warn(a, stacklevel=2)", "_h(a)", "def _h(a): warn(a, stacklevel=2)"),
    "lifetime": extract(
        "d = TemporaryDirectory()\np = d.name\nb(p)", "b2 = _h()\nb(b2)", "def _h():\n    d = TemporaryDirectory()\n    return d.name"
    ),
    "defined too late": "def f(): return <<1|_h()>>\nX = f()\n<<|def _h(): return 1>>",
    "run by its decorator": "def run(g): g()\n@run\ndef f(): return <<1|_h()>>\n<<|def _h(): return 1>>",
    "recursive": extract("return 1", "return _h()", "def _h(): return _h()"),
    "mangling": "<<|def _h(s): return s.__a>>\nclass C:\n    def m(self): return <<self.__a|_h(self)>>",
    "super": "<<|def _h(self): return super().m()>>\nclass C(B):\n    def m(self): return <<super().m()|_h(self)>>",
    "class scope": "<<|def _h(): return n>>\nn = 1\nclass C:\n    n = 2\n    m = <<n|_h()>>",
    "override": method("_bootstrap", "Thread", "from threading import Thread"),
    "dispatch by prefix": method("_do_x", rest="def run(c, n): getattr(c, '_do_' + n)()"),
    "dispatch by underscore": method("_x", rest="def run(c, n):\n    m = f'_{n}'\n    getattr(c, m)()"),
    "dispatch by any name": method("x", rest="def run(c, n): getattr(c, n)()"),
    "listed": method("_x", rest="def run(c): print(dir(c))"),
    "listed in the class": method("_x", rest="def run(): print(vars(C))"),
    "visitor": method("visit_Name", "NodeVisitor"),
    "method of a builtin": method("append", "list[int]"),
    "depth of the stack": "def who(): return sys._getframe(2)\n" + extract("return who()", "return _h()", "def _h(): return who()"),
    "global read too early": "n = 0\ndef g():\n    global n\n    n += 1\n" + extract("g()\nreturn n", "return _h(n)", "def _h(x):\n    g()\n    return x"),
    "truth of an import": "from m import on\ndef f():\n    if on: return <<1|2>>",
    "name of an inner function": "def f():\n    def <<a|b>>(): pass\n    return <<a|b>>",
    "dispatch by a template": method("do_x", rest="def run(c, n):\n    m = 'DO_%s' % n\n    getattr(c, m.lower())()"),
    "dispatch by a rebound name": method("x", rest="def run(c, n):\n    if n: n = 'do_' + n\n    getattr(c, n)()"),
    "listed by its class body": "class C:\n    def m(self): <<print(1)|self._x()\n    def _x(self): print(1)>>\n    names = dir()",
    "late binding, two scopes up": extract(
        "def g(): return lambda: a\nk = g()\na = b\nreturn k", "def g(): return _h(a)\nk = g()\na = b\nreturn k", "def _h(a): return lambda: a"
    ),
    "global in a class": "class C:\n    <<|global x>>\n    x = 1",
    "compiled by a decorator": extract("return a + b", "return _h(a, b)", "def _h(a, b): return a + b", "@numba.njit\ndef f(a, b):"),
    "script metadata": "# /// script\n# dependencies = ['<<a|b>>']\n# ///\n",
    "hook": method("__call__"),
    "self rebound": "class C:\n    def m(self, o):\n        self = o\n        <<print(1)|self._h()\n    def _h(self): print(1)>>",
}  # fmt: skip


@pytest.mark.parametrize("name", NOT_SHOWN)
def test_not_shown(name):
    proof = attempt(NOT_SHOWN[name])
    assert not proof.shown, proof.summary


@pytest.mark.parametrize(
    ("case", "elsewhere"),
    [
        ("<<_a|_b>> = 1", "from m import _a"),
        (method("_x"), "class D(C): _x = 1"),
        (method("_on_x"), "getattr(self, '_on_' + name)"),
        ("class C:\n    def m(self): self.<<_a|_b>> = 1", "dumps(c.__dict__)"),
        (extract("log.info(a)", "_h(a)", "def _h(a): log.info(a)"), "format='%(funcName)s'"),
    ],
)
def test_another_file_can_reach_a_name(case, elsewhere):
    assert attempt(case).shown
    assert not attempt(case, elsewhere).shown


def test_a_base_class_must_be_the_projects_own():
    case = method("_x", "Base", "from other import Base")
    assert attempt(case, "class Base: pass").shown
    assert not attempt(case, "from lib import Base").shown


@pytest.mark.parametrize("new", [b"def f(:", b"\0", b"\xff", b"x = " + b"1+" * 5000 + b"1"])
def test_bad_source_is_not_shown(new):
    assert not prove((FileChange("m.py", b"x = 1", new),), Surroundings()).shown

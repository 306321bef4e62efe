"""Captured calls are text from untrusted code. They are parsed into scripts, and written out again."""

import ast
import contextlib

from hypothesis import given, settings
from hypothesis import strategies as st

from gatekeeper.fuzzing.calls.script import Reader, imports_of

quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
KEYS = SCALARS | st.text(max_size=5) | st.binary(max_size=5)
VALUES = st.recursive(
    KEYS,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(KEYS, inner),
    max_leaves=10,
)
PIECES = "v1 lib . f ( ) [ ] { } , : = * ** - 1 'a' lambda def class ... \0 \n \\".split(" ")


@quick
@given(VALUES, VALUES)
def test_a_call_is_written_out_as_it_was_read(first, second):
    code = f"v2 = lib.f(v1, {first!r}, key={second!r})"
    step = Reader({"lib"}).step(code, {"v1"}, key="lib.f")
    assert ast.dump(ast.parse(step.code)) == ast.dump(ast.parse(code))
    assert (step.uses, imports_of((step,))) == ({"v1"}, ["lib"])


@quick
@given(st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join))
def test_any_text_is_refused_or_gives_one_statement(code):
    with contextlib.suppress(ValueError):
        assert len(ast.parse(Reader({"lib"}).step(code, {"v1"}).code).body) == 1


def test_reading_runs_nothing_and_imports_only_names(tmp_path):
    reader = Reader({"os; print(1)", "os"})
    step = reader.step(f"v1 = os.mkdir({str(tmp_path / 'made')!r})", ())
    assert (reader.modules, imports_of((step,))) == ({"os"}, ["os"])
    assert not list(tmp_path.iterdir())

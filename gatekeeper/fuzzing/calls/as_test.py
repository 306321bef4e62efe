"""Writing a counterexample as a pytest function that passes on the old code and fails on the new."""

import builtins
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gatekeeper.fuzzing.calls.facts import FAILURES, Fact, Mismatch
from gatekeeper.fuzzing.calls.script import Script, imports_of
from gatekeeper.oracle.result import Result

_HELPERS = "asyncio contextlib datetime decimal inspect io itertools operator pathlib pytest unittest warnings".split()
_VARIABLE = re.compile(
    r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|\b((?:[vw]\d+(?:_\d+)?|item\d+|result\d+))\b"""
)
_CHANGES_NOTHING = re.compile(r"\w+$|type\(|callable\(|operator\.")
_WARNINGS_SEEN = "[(each.category.__name__, str(each.message), each.filename == __file__) for each in warned]"


def as_function(name: str, imports: Sequence[str], lines: Sequence[str]) -> str:
    body = "\n".join(f"    {line}" for code in lines for line in code.split("\n"))
    used = [module for module in _HELPERS if re.search(rf"(?<![\w.]){module}\.", body)]
    heading = [f"import {module}" for module in sorted({*imports, *used})]
    name = re.sub(r"\W+", "_", name.rpartition(".")[2]).strip("_")
    return "\n".join([*heading, "", "", f"def test_{name}_keeps_its_behaviour():", body]) + "\n"


@dataclass(frozen=True)
class Writer:
    script: Script
    name: str
    has_pytest: bool

    def for_mismatch(self, mismatch: Mismatch) -> Iterator[str]:
        """Ways to write it, the plainest first. Only running them shows which of them hold."""
        for with_looks in (False, True):  # looking at an object may change it
            lines = self._replayed(mismatch.before, with_looks)
            old, new = mismatch.old, mismatch.new
            if "warns" in (old and old.kind, new and new.kind):
                facts = [*mismatch.before, *filter(None, [old])]
                said = ", ".join(fact.text for fact in facts if fact.kind == "warns")
                lines += [old.code] if old else []
                opening = "with warnings.catch_warnings(record=True) as warned:"
                yield self._function(
                    [
                        *_block(opening, ["warnings.simplefilter('always')", *lines]),
                        f"assert {_WARNINGS_SEEN} == [{said}]",
                    ]
                )
            elif not old:
                yield self._function([*lines, f"assert not ({new.code if new else ''})"])
            else:
                for claim in self._claims(old):
                    yield self._function([*lines, *claim])

    def for_effects(self, facts: Sequence[Fact], old: Result) -> Iterator[str]:
        """For a difference in what the calls print or write."""
        lines = self._replayed(facts, with_looks=False)
        for name, stream in (("stdout", old.stdout), ("stderr", old.stderr)):
            opening = f"with contextlib.redirect_{name}(io.StringIO()) as printed:"
            claim = f"assert printed.getvalue() == {stream.data.decode(errors='replace')!r}"
            yield self._function([*_block(opening, lines), claim])
        for path, content in old.files.items():
            claim = f"pathlib.Path({path!r})" + (
                f".read_bytes() == {content.data!r}" if content else ".exists() is False"
            )
            yield self._function([*lines, f"assert {claim}"])

    def for_ending(self, facts: Sequence[Fact]) -> str:
        """For calls that no longer end."""
        return self._function(self._replayed(facts, with_looks=False))

    def _replayed(self, facts: Sequence[Fact], with_looks: bool) -> list[str]:
        lines = []
        for fact in facts:
            if fact.kind in FAILURES:
                lines += self._raising(fact)
            elif fact.kind == "returns" or (
                with_looks and fact.kind == "is" and not _CHANGES_NOTHING.match(fact.code)
            ):
                lines.append(fact.code)
        return lines

    def _raising(self, fact: Fact) -> list[str]:
        error = fact.error_class if hasattr(builtins, fact.error_class) else "Exception"
        expecting = "pytest.raises" if self.has_pytest else "unittest.TestCase().assertRaises"
        return _block(f"with {expecting}({error}) as caught:", [fact.code])

    def _claims(self, fact: Fact) -> Iterator[list[str]]:
        if fact.kind == "returns":
            yield [fact.code]
        elif fact.kind in FAILURES:
            message = fact.text.partition(": ")[2]
            yield self._raising(fact)
            yield [*self._raising(fact), f"assert type(caught.value).__name__ == {fact.error_class!r}"]
            yield [*self._raising(fact), f"assert str(caught.value) == {message!r}"]
        elif fact.kind == "is shared":
            yield [f"assert {fact.code}"]
        else:
            yield [
                f"assert {fact.code} {'is' if fact.text in ('None', 'True', 'False') else '=='} {fact.text}"
            ]
            yield [f"assert repr({fact.code}) == {fact.text!r}"]

    def _function(self, lines: Sequence[str]) -> str:
        text = _tidied("\n".join(lines))
        if "caught.value" not in text:
            text = text.replace(") as caught:", "):")
        elif not self.has_pytest:
            text = text.replace("caught.value", "caught.exception")
        return as_function(self.name, imports_of(self.script), [text])


def _block(opening: str, lines: Sequence[str]) -> list[str]:
    return [opening, *(f"    {line}" for code in lines for line in code.split("\n"))]


def _tidied(text: str) -> str:
    """With no variable that nothing reads, and the rest numbered from one."""
    variables = [name for name in _VARIABLE.findall(text) if name]
    for name in variables:
        if variables.count(name) == 1:
            text = re.sub(rf"(?m)^( *){name} = ", r"\1", text)
    read = dict.fromkeys(name for name in variables if variables.count(name) > 1)
    names = {name: f"value{number}" for number, name in enumerate(read, 1)}
    return _VARIABLE.sub(lambda found: names.get(found[1], found[0]), text)

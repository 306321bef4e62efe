"""A library's API, as languages/python/runtime/listing.py has written it down, and what a change takes from it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec import Struct

_BY_POSITION = ("positional_only", "positional_or_keyword")
_BY_NAME = ("positional_or_keyword", "keyword_only")


class Parameter(Struct, frozen=True):
    name: str
    kind: str  # as `inspect` names it, in small letters
    has_default: bool
    is_annotated: bool
    examples: list[str]  # expressions of the types that its annotation and its default show

    @property
    def is_variadic(self) -> bool:
        return self.kind.startswith("var_")

    @property
    def takes_position(self) -> bool:
        return self.kind in _BY_POSITION

    @property
    def takes_name(self) -> bool:
        return self.kind in _BY_NAME


class Entry(Struct, frozen=True):
    kind: str  # "function", "method", "class" or "value"
    is_public: bool
    module: str = ""  # in which it is defined
    parameters: list[Parameter] | None = None
    members: dict[str, Entry] = {}


class Api(Struct, frozen=True):
    modules: list[str]  # those that could be imported
    imports: list[str]  # those that examples may name
    public: dict[str, str]  # each public name, with the name of its entry
    entries: dict[str, Entry]

    def entry(self, key: str) -> Entry | None:
        owner, _, name = key.rpartition(".")
        if key in self.entries or owner not in self.entries:
            return self.entries.get(key)
        return self.entries[owner].members.get(name)

    def parameters(self, key: str) -> list[Parameter]:
        entry = self.entry(key)
        return entry.parameters or [] if entry else []


@dataclass(frozen=True)
class Loss:
    name: str
    what: str
    claim: str  # an expression that is true before the change, and false or an error after it


def losses(old: Api, new: Api) -> Iterator[Loss]:
    """What a caller could write before the change, and can't write after it."""
    for path, key in old.public.items():
        module, _, name = path.rpartition(".")
        if path not in new.public:
            claim = f"hasattr({module}, {name!r}) and {name!r} in getattr({module}, '__all__', [{name!r}])"
            yield Loss(path, "it is no longer in the public API", claim)
            continue
        before, after = old.entries.get(key), new.entries.get(new.public[path])
        if not before or not after:
            continue
        yield from _of_signature(path, before, after)
        for member, was in before.members.items():
            if now := after.members.get(member):
                yield from _of_signature(f"{path}.{member}", was, now)
            elif (
                was.kind != "value" or member.isupper()
            ):  # a slot or a default may now be set on each instance
                yield Loss(f"{path}.{member}", "it is gone", f"hasattr({path}, {member!r})")


def _of_signature(path: str, old: Entry, new: Entry) -> Iterator[Loss]:
    if old.parameters is None or new.parameters is None:
        return
    is_operator = path.endswith("__") and not path.endswith("__call__")
    if what := _lost_call(old.parameters, new.parameters, names_count=not is_operator):
        parameters = f"inspect.signature({path}).parameters"
        listed = [(each.name, each.kind.upper(), each.has_default) for each in old.parameters]
        now = (
            f"[(each.name, each.kind.name, each.default is not each.empty) for each in {parameters}.values()]"
        )
        yield Loss(path, what, f"{now}[{-len(listed)}:] == {listed!r}")


def _lost_call(old: Sequence[Parameter], new: Sequence[Parameter], names_count: bool) -> str | None:
    by_name = {each.name: each for each in new if each.takes_name}
    by_position = [each for each in new if each.takes_position]
    kinds = {each.kind for each in new}
    met: set[str] = set()
    for at, was in enumerate(old):
        if was.is_variadic and was.kind not in kinds:
            return f"it no longer takes `{'*' if was.kind == 'var_positional' else '**'}{was.name}`"
        now = []
        if was.takes_name and names_count and not was.name.startswith("_"):
            if was.name not in by_name and (was.takes_position or "var_keyword" not in kinds):
                return f"its parameter `{was.name}` is gone or has another name"
            now += [by_name[was.name]] if was.name in by_name else []
        if was.takes_position and (at < len(by_position) or "var_positional" not in kinds):
            if at >= len(by_position) or now not in ([], [by_position[at]]):
                return f"its parameter `{was.name}` is no longer in that position"
            now.append(by_position[at])
        if was.has_default and any(not each.has_default for each in now):
            return f"its parameter `{was.name}` has no default any more"
        met.update(each.name for each in now)
    if not any(each.is_variadic for each in old):
        for each in new:
            if each.name not in met and not each.has_default and not each.is_variadic:
                return f"it needs the new parameter `{each.name}`"
    return None

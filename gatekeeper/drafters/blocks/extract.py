"""The edit that moves a block into a new function. The block's text stays as its author wrote it."""

import ast
import re
from collections.abc import Mapping, Sequence

from gatekeeper.bundle.task import Task
from gatekeeper.core.change import FileChange
from gatekeeper.core.reasons import Reason
from gatekeeper.drafters.blocks.annotations import is_annotated, types_for
from gatekeeper.drafters.blocks.candidates import Candidate, receiver_of
from gatekeeper.drafters.blocks.habits import Habits, margin_of
from gatekeeper.drafters.blocks.headings import title_of, without_opener
from gatekeeper.drafters.blocks.vocabulary import VERBS
from gatekeeper.languages.python.functions import Function, functions_in, walk
from gatekeeper.languages.python.syntax.nodes import TemplateStr
from gatekeeper.patch.reply import Refusal, checked_change
from gatekeeper.patch.source import Source
from gatekeeper.patch.step import words_of


def extract(task: Task, block: Candidate, name: str) -> FileChange | Refusal:
    """A method's helper goes below it, and a function's above it, where it is defined before any call."""
    source = Source.read(task.source)
    lines = list(source.lines)
    functions = functions_in(task.target, task.source)
    habits = Habits.of(lines, functions)
    function = block.function
    receiver = receiver_of(function)
    if "." in function.name and not receiver:
        return Refusal(Reason.CANNOT_EXTRACT, f"{function.name} is static, so it can't call a new method")

    definition = _definition(block, name, lines, habits)
    start = block.first - 1 - len(block.heading)
    margin = margin_of(lines[block.first - 1])
    assigned = f"{', '.join(block.outputs)} = " if block.outputs else ""
    callee = f"{receiver}.{name}" if receiver else name
    call = _wrapped(margin, f"{assigned}{callee}", block.inputs, "", _indent_unit(function, lines), habits)
    # Overloads, and a property with its setter, stay together.
    namesakes = [each for each in functions if each.name == function.name and each.node.decorator_list]
    if receiver:
        end = max(each.last for each in (function, *namesakes))
        is_crowded = any(line.strip() for line in lines[end : end + 1])
        lines[end:end] = ["", *definition, *[""] * is_crowded]
        lines[start : block.last] = call
    else:
        lines[start : block.last] = call
        top = min(each.first for each in (function, *namesakes)) - 1
        while top and lines[top - 1].lstrip().startswith("#") and not _is_preamble(lines, top - 1):
            top -= 1
        lines[top:top] = [*definition, *[""] * (1 if function.node.col_offset else habits.top_gap)]
    change = checked_change(task.target, task.source, source.rewritten(lines))
    return Refusal(Reason.CANNOT_EXTRACT, change.message) if isinstance(change, Refusal) else change


def _is_preamble(lines: Sequence[str], at: int) -> bool:
    return at < 2 and bool(re.match(r"#!|#.*coding[:=]", lines[at]))


def _indent_unit(function: Function, lines: Sequence[str]) -> str:
    outer = margin_of(lines[function.node.lineno - 1])
    return margin_of(lines[function.body[0].lineno - 1]).removeprefix(outer)


def _definition(block: Candidate, name: str, lines: Sequence[str], habits: Habits) -> list[str]:
    function = block.function
    outer = margin_of(lines[function.node.lineno - 1])
    unit = _indent_unit(function, lines)
    types = types_for(block)
    parameters = [f"{each}: {types[each]}" if types else each for each in block.inputs]
    decorators = []
    if block.receiver:
        parameters.insert(0, block.receiver)
        is_of_class = any(getattr(each, "id", "") == "classmethod" for each in function.node.decorator_list)
        decorators = ["@classmethod"] if is_of_class else []
    elif receiver_of(function):
        decorators = ["@staticmethod"]
    result = _result_type(block, types) if types is not None and is_annotated(function.node) else ""
    return [
        *(outer + each for each in decorators),
        *_wrapped(outer, f"def {name}", parameters, f"{result}:", unit, habits),
        *_heading(block, name, lines, outer + unit, habits),
        *_body(block, lines, outer + unit),
    ]


def _result_type(block: Candidate, types: Mapping[str, str]) -> str:
    results = ", ".join(types[each] for each in block.outputs) or "None"
    return f' -> "tuple[{results}]"' if len(block.outputs) > 1 else f" -> {results}"


def _wrapped(margin: str, head: str, items: Sequence[str], tail: str, unit: str, habits: Habits) -> list[str]:
    inside = ", ".join(items)
    if len(line := f"{margin}{head}({inside}){tail}") <= habits.width or not items:
        return [line]
    rows = [inside] if len(margin + unit + inside) <= habits.width else [f"{item}," for item in items]
    return [f"{margin}{head}(", *(margin + unit + row for row in rows), f"{margin}){tail}"]


def _heading(block: Candidate, name: str, lines: Sequence[str], margin: str, habits: Habits) -> list[str]:
    """The block's comment: as a docstring if the file has those, and left out if the name says it all."""
    title = title_of(block.heading)
    text = [line for line in block.heading if re.search(r"\w", line)]
    if habits.has_docstrings and title and title[0] in VERBS and not re.search(r'["\\]', "".join(text)):
        opening = without_opener(text[0]) or text[0]
        text[0] = opening[0].upper() + opening[1:]
        text[-1] = text[-1].rstrip(".:") + "."
        if len(line := f'{margin}"""{" ".join(text)}"""') <= habits.width:
            return [line]
        if len(margin + text[0]) + 3 <= habits.width:
            return [f'{margin}"""{text[0]}', *(margin + each for each in text[1:]), f'{margin}"""']
    if len(text) == 1 and title == words_of(name) and len(words_of(text[0])) <= len(title) + 2:
        return []
    return [margin + line.strip() for line in lines[block.first - 1 - len(block.heading) : block.first - 1]]


def _body(block: Candidate, lines: Sequence[str], margin: str) -> list[str]:
    was = margin_of(lines[block.first - 1])
    in_strings = _lines_in_strings(block, lines)
    body = []
    for number in range(block.first, block.last + 1):
        line = lines[number - 1]
        is_moved = number not in in_strings and line.strip() and line.startswith(was)
        body.append(margin + line.removeprefix(was) if is_moved else line)
    if not block.outputs:
        return body
    results = ", ".join(block.outputs)
    last = block.statements[-1]
    at = last.lineno - block.first
    # Lines that continue it may be aligned with a bracket, and would then have to move too.
    hangs = last.lineno == last.end_lineno or body[at].endswith(("(", "[", "{"))
    if isinstance(last, ast.Assign) and len(last.targets) == 1 and hangs:
        assignment = f"{margin}{results} = "
        if body[at].startswith(assignment):
            body[at] = f"{margin}return {body[at].removeprefix(assignment)}"
            return body
    return [*body, f"{margin}return {results}"]


def _lines_in_strings(block: Candidate, lines: Sequence[str]) -> set[int]:
    """Those whose indent may be part of a string's value, as against pieces that stand side by side."""
    found: set[int] = set()
    for node in walk(block.statements):
        if isinstance(node, (ast.Constant, ast.JoinedStr, TemplateStr)) and node.end_lineno != node.lineno:
            text = "\n".join(lines[node.lineno - 1 : node.end_lineno])
            if re.search(r"'''|\"\"\"|\\\n", text):
                found.update(range(node.lineno + 1, (node.end_lineno or 0) + 1))
    return found

"""A syntax tree as a list of plain values, which `marshal` carries from one version of Python to another.

Source text can't do that job: `ast.unparse` writes what only its own version may be able to read, and the
parser limits nesting more tightly than the compiler does. Each row is a node's class name, its plain fields
and its links to later rows. Nothing here recurses, so the depth of the tree does not matter.

This file also runs in the project's interpreter, so it keeps to the builtins of Python 3.9.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Row = tuple[str, dict[str, Any], dict[str, Any]]

POSITION = ("lineno", "col_offset", "end_lineno", "end_col_offset")


def flatten_tree(tree: "Any") -> "list[Row]":
    """A node that was built by hand gets its parent's position, and a missing `ctx` means Load."""
    from _ast import AST, Load

    rows: list[Row] = []
    queue = [(tree, dict.fromkeys(POSITION, 1))]
    for node, position in queue:
        if all(getattr(node, name, None) is not None for name in POSITION):
            position = {name: getattr(node, name) for name in POSITION}
        plain: dict[str, Any] = dict(position) if node._attributes else {}
        links: dict[str, Any] = {}
        for name in node._fields:
            value = getattr(node, name, Load() if name == "ctx" else None)
            if isinstance(value, AST):
                links[name] = len(queue)
                queue.append((value, position))
            elif isinstance(value, list) and any(isinstance(item, AST) for item in value):
                links[name] = []
                for item in value:  # None stands for the key of `**` in a dict, or for no default
                    links[name].append(item and len(queue))
                    if item:
                        queue.append((item, position))
            else:
                plain[name] = value
        rows.append((type(node).__name__, plain, links))
    return rows


def build_tree(rows: "list[Row]", class_named: "Callable[[str], Any]") -> "Any":
    nodes: list[Any] = [None] * len(rows)
    for at in range(len(rows) - 1, -1, -1):
        name, plain, links = rows[at]
        kind = class_named(name)
        node = nodes[at] = kind.__new__(kind)
        fields = vars(node)
        if "type_params" in kind._fields:  # a tree from before Python 3.12 has none
            fields["type_params"] = []
        fields.update(plain)
        for field, link in links.items():
            fields[field] = nodes[link] if isinstance(link, int) else [item and nodes[item] for item in link]
        for field in (*plain, *links):
            if fields[field] and field not in node._fields and field not in POSITION:
                node._fields = (
                    *node._fields,
                    field,
                )  # from a newer Python; `ast.walk` and `ast.dump` must see it
    return nodes[0]

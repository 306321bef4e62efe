"""An instrumented file is this text, and then one call of this function.

The program's own code travels as a flat syntax tree, which the interpreter that loads the file compiles. The
code is cached in memory and beside the coverage map, since building the tree takes longer than most runs.
"""

if False:  # only for mypy: the module that this text becomes must get no names of ours
    from collections.abc import Callable
    from typing import Any


def _gatekeeper_load(packed: bytes, digest: bytes, coverage_map: str, tree: str, number: int) -> object:
    import builtins
    import sys

    module = sys._getframe(1)
    key = digest, module.f_code.co_filename
    module.f_globals["__doc__"] = None
    probe = vars(builtins).get("_gatekeeper_")
    if probe and key in probe.code:
        return probe.code[key]

    import _ast
    import _warnings
    import marshal
    import os

    def compiled() -> object:
        _, builder_source, source, rows = marshal.loads(packed)
        filters = getattr(sys.modules.get("warnings"), "filters", _warnings.filters)
        filters.insert(0, ("ignore", None, SyntaxWarning, None, 0))  # the next run would not repeat them
        limit = sys.getrecursionlimit()
        try:
            # If this Python can't read the real file, the program must fail here as it would there.
            compile(source, key[1], "exec", dont_inherit=True)
            sys.setrecursionlimit(max(limit, 10_000))
            try:
                builder: dict[str, object] = {}
                exec(builder_source, builder)
                tree = builder["build_tree"](rows, vars(_ast).__getitem__)  # type: ignore[operator]
                return compile(tree, key[1], "exec", dont_inherit=True)
            except BaseException:
                vars(builtins)["_gatekeeper_"].reached[number + 1] = 1
                raise
        finally:
            sys.setrecursionlimit(limit)
            del filters[0]

    def cached(name: object, version: "Any", make: "Callable[[], Any]") -> "Any":
        path = f"{coverage_map}.{name}.{sys.implementation.cache_tag}.{sys.flags.optimize}"
        try:
            with open(path, "rb") as file:
                made_from, code = marshal.loads(file.read())
            if made_from == version:
                return code
        except (OSError, EOFError, ValueError):
            pass
        code = make()
        try:
            with open(f"{path}.{os.getpid()}", "wb") as new_file:
                new_file.write(marshal.dumps((version, code)))
            os.replace(new_file.name, path)
        except (OSError, ValueError):  # ValueError: the code is nested too deeply for marshal
            pass
        return code

    if not probe:
        runtime: dict[str, object] = {}
        exec(cached("probe", 0, lambda: compile(marshal.loads(packed)[0], "<probe>", "exec")), runtime)
        probe = runtime["install_probe"](coverage_map, tree)  # type: ignore[operator]
        if probe.is_observing:
            probe.observer.saw_start()
    probe.packages.add(module.f_globals["__name__"].partition(".")[0])
    code = probe.code[key] = cached(number, key, compiled)
    return code

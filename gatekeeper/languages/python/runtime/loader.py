# An instrumented file is this text, and then one call of this function. The program's own code travels as a
# flat syntax tree, which the interpreter that loads the file compiles. The code is cached beside the map,
# since building the tree takes longer than most runs.


def _gatekeeper_load(packed: bytes, digest: bytes, coverage_map: str, tree: str, number: int) -> object:
    import builtins
    import marshal
    import os
    import sys

    path = sys._getframe(1).f_code.co_filename
    cache = f"{coverage_map}.{number}.{sys.implementation.cache_tag}.{sys.flags.optimize}"
    try:
        with open(cache, "rb") as file:
            made_from, probe, code = marshal.loads(file.read())
    except (OSError, EOFError, ValueError):
        made_from = probe = code = None
    is_cached = made_from == (digest, path)
    if not is_cached:
        probe_source, builder_source, source, rows = marshal.loads(packed)
        probe = compile(probe_source, "<probe>", "exec", dont_inherit=True)
    exec(probe, {"COVERAGE_MAP": coverage_map, "TREE": tree})
    if is_cached:
        return code

    import _ast
    import _warnings

    filters = getattr(sys.modules.get("warnings"), "filters", _warnings.filters)
    limit = sys.getrecursionlimit()
    filters.insert(0, ("ignore", None, SyntaxWarning, None, 0))  # the next run would not repeat them
    try:
        # If this Python can't read the real file, the program must fail here as it would there.
        compile(source, path, "exec", dont_inherit=True)
        sys.setrecursionlimit(max(limit, 10_000))
        try:
            builder: dict[str, object] = {}
            exec(builder_source, builder)
            module = builder["build_tree"](rows, vars(_ast).__getitem__)  # type: ignore[operator]
            code = compile(module, path, "exec", dont_inherit=True)
        except BaseException:
            vars(builtins)["_gatekeeper_"].reached[number + 1] = 1
            raise
    finally:
        sys.setrecursionlimit(limit)
        del filters[0]
    try:
        with open(f"{cache}.{os.getpid()}", "wb") as new_file:
            new_file.write(marshal.dumps(((digest, path), probe, code)))
        os.replace(new_file.name, cache)
    except (OSError, ValueError):  # ValueError: the code is nested too deeply for marshal
        pass
    return code

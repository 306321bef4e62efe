"""Let a real model drive `loop` on sqlparse, then run sqlparse's own tests on what it made.

python -m benchmarks.real_loop [--base-url URL] [--model NAME] [--steps N]

The defaults are those of `make llama`, which must be running.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.programs import PROGRAMS, environment, gatekeeper, set_up

TARGETS = ("sqlparse/formatter.py", "sqlparse/cli.py", "sqlparse/filters/reindent.py", "sqlparse/lexer.py")
LIMITS = {"GATEKEEPER_MAX_PROMPT_BYTES": "20000", "GATEKEEPER_MAX_OUTPUT_TOKENS": "256"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base-url", default="http://127.0.0.1:8080/v1")
    parser.add_argument("--model", default="SmolLM2-135M-Instruct")
    parser.add_argument("--steps", default="6")
    options = parser.parse_args()
    program = PROGRAMS["sqlparse"]
    with tempfile.TemporaryDirectory() as folder:
        root = set_up(program, Path(folder))
        flags = ("--base-url", options.base_url, "--model", options.model, "--steps", options.steps)
        result = json.loads(gatekeeper(root, "loop", *TARGETS, *flags, "--json", env=LIMITS).stdout)
        if result["exit_code"]:
            raise SystemExit(result["message"])
        for step in result["steps"]:
            print(step["subject"])
        for name in ("drafts", "tokens", "seconds", "stopped", "longest_function"):
            print(f"{name}: {json.dumps(result[name])}", flush=True)
        # The tests had no part in the oracle, so they are a second opinion.
        shutil.copytree(program.sdist() / "tests", root / "tests")
        for argv in (
            ["git", "merge", "--stat", result["branch"]],
            [sys.executable, "-m", "pytest", "-q", "tests"],
        ):
            subprocess.run(argv, cwd=root, env=environment(), check=True)


if __name__ == "__main__":
    main()

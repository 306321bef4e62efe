"""The example program as a project under test, and edits of it."""

import json
import random
import shutil
import string
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "orders"
SOURCE = (EXAMPLE / "orders.py").read_text()


def set_up(project, folder=".", hidden=()):
    """Two scenarios keep it quick. Those named in `hidden` are added as hidden."""
    shutil.copytree(EXAMPLE, project.root / folder, dirs_exist_ok=True)
    scenarios = json.loads((EXAMPLE / "oracles/scenarios.json").read_text())
    kept = [each for each in scenarios if each["name"] in ("office", "missing_file")]
    kept += [{**each, "hidden": True} for each in scenarios if each["name"] in hidden]
    project.write(f"{folder}/oracles/scenarios.json", json.dumps(kept))
    recorded = project.run("record", cwd=folder)
    assert recorded.code == 0, recorded.out + recorded.err
    project.commit()
    return project


def edit(old, new):
    """A reply that replaces `old` on each line that holds it."""
    blocks = [
        f"<<<<<<< SEARCH\n{line}\n=======\n{line.replace(old, new)}\n>>>>>>> REPLACE\n"
        for line in SOURCE.splitlines()
        if old in line
    ]
    return "orders.py\n" + "".join(blocks)


def random_key(prefix="sk-", length=40):
    return prefix + "".join(random.Random(length).choices(string.ascii_letters + string.digits, k=length))


RIGHT = edit("cost", "amount")
RENAMED = SOURCE.replace("cost", "amount")
WRONG = edit(">= BULK", "> BULK")

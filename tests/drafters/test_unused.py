import pytest

from gatekeeper.bundle.task import Task
from gatekeeper.drafters.unused import removals
from gatekeeper.patch.step import subject


def removed(source, path="m.py"):
    return list(removals(Task(path, source.encode())))


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        (
            "import os\nimport re, sys\n\nimport time\n\n\nsys.exit('no time left')\n",
            "import sys\n\n\nsys.exit('no time left')\n",
            "Remove unused imports os, re and time from m.py",
        ),
        (
            "from os import (\n    sep,\n    name,\n)\nprint(name)\n",
            "from os import (\n    name,\n)\nprint(name)\n",
            "Remove unused import sep from m.py",
        ),
        (
            "from os import name, sep\nprint(name)\n",
            "from os import name\nprint(name)\n",
            "Remove unused import sep from m.py",
        ),
        (
            "A = 1\n\n\n# Adds one.\ndef _bump(x):\n    return x + 1\n\n\nB = 2\n",
            "A = 1\n\n\nB = 2\n",
            "Remove unused definition _bump from m.py",
        ),
        (
            "class A:\n    size = 1\n\n    def _grow(self):\n        pass\n\n\nB = 2\n",
            "class A:\n    size = 1\n\n\nB = 2\n",
            "Remove unused definition _grow from m.py",
        ),
        (
            "depth = 1\ndef walk():\n    depth = 0\n    print(1)\n",
            "depth = 1\ndef walk():\n    print(1)\n",
            "Remove unused variable depth from walk",
        ),
    ],
)
def test_what_is_unused_goes_and_leaves_the_layout_tidy(old, new, named):
    change = removed(old)[0]
    assert (change.new.decode(), subject(change)) == (new, named)


@pytest.mark.parametrize(
    "source",
    [
        "import os  # noqa: F401\n",
        "# Kept for plugins.\nimport os\n",
        "from __future__ import annotations\n",
        "import os.path\n",
        "from os import sep as sep\n",
        "from os import sep\n__all__ = ['sep']\n",
        'import os\ndef f():\n    """>>> os.sep"""\n',
        "from typing import Any\nx = []  # type: Any\n",
        "try:\n    import yaml\nexcept ImportError:\n    pass\n",
        "def public():\n    pass\n",
        "@register\ndef _hook():\n    pass\n",
        "class A(Base):\n    size = 1\n    def _hook(self):\n        pass\n",
        "class A:\n    def run(self, name):\n        getattr(self, name)()\n    def _add(self):\n        pass\n",
        "def _dump():\n    pass\n# _dump()\n",
        "def f():\n    __tracebackhide__ = True\n    count = g()\n    print(1)\n",
    ],
)
def test_what_may_be_there_on_purpose_stays(source):
    assert removed(source) == []


def test_a_package_keeps_the_names_that_it_hands_on():
    assert removed("from os import sep\n", "pkg/__init__.py") == []

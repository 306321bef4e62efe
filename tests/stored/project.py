"""The program that the stored files belong to, and its one commit, whose id is the same everywhere."""

TOOL = """\
import os
import sys
import time


def price(count):
    total = count * 3
    return total + 1


def unused(text):
    return text.upper()


data = sys.stdin.buffer.read()
if "--save" in sys.argv:
    with open("out.bin", "wb") as file:
        file.write(data)
if "--crash" in sys.argv:
    raise ValueError("asked for")
if "--time" in sys.argv:
    print("took", time.time_ns())
print(price(len(sys.argv)), os.environ.get("COLOUR"), flush=True)
sys.stdout.buffer.write(data)
"""


def commit_program(project):
    project.env |= dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00Z")
    project.write("tool.py", TOOL)
    project.commit()

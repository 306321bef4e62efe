"""A program with a slip that the search finds and a line that it can't reach, and pasting a verdict's commands."""

import re
import subprocess

SHOP = """\
import hashlib, sys

def label(name):
    return name.strip().title()

def price(cents):
    if cents < 0:
        return "refund"
    return "%.2f" % (cents / 100)

def greeting(name):
    if hashlib.sha256(name.encode()).hexdigest().startswith("9f86d081"):
        return "Hello, " + name
    return "Hi"

print(greeting(sys.argv[1]), label(sys.argv[1]), price(int(sys.argv[2])))
"""
HARMLESS = ("    return name.strip().title()", "    stripped = name.strip()\n    return stripped.title()")
SLIP = ("cents < 0", "cents <= 0")
UNSEEN = ('"Hello, " + name', 'f"Hello, {name}"')


def set_up(project):
    project.write("shop.py", SHOP)
    project.record([{"name": "tea", "argv": ["python", "shop.py", "tea", "250"]}])
    return project


def edited(*edits):
    text = SHOP
    for old, new in edits:
        text = text.replace(old, new)
    return text


def paste(project, command):
    done = subprocess.run(
        ["bash", "-c", command], cwd=project.root, env=project.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def command_in(text, start):
    return re.search(rf"(?m)^ +({start}.*)", text)[1]

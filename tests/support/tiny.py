"""A program that is quick to judge, and branches of it."""

SOURCE = """\
import sys


def price(count):
    total = count * 3
    return total + 1


def unused(text):
    return text.upper()


print(price(len(sys.argv)))
"""
RIGHT = SOURCE.replace("total", "cost")
WRONG = SOURCE.replace("* 3", "* 4")
UNPROVEN = SOURCE.replace("upper", "lower")
UNPROVEN_AGAIN = SOURCE.replace("upper", "title")
# Git allows each of these. The last three also name a file, a tag of the tests, and HEAD.
ODD_BRANCHES = ["größe/日本\u3000", "#1+50%25@x", "it's\"$(x)`;&{a}", "shop.py", "v1", "@"]
SCENARIOS = [{"name": "two", "argv": ["python", "shop.py", "a"]}]


def set_up(project):
    project.write("shop.py", SOURCE)
    project.record(SCENARIOS)
    return project


def commit_on(project, branch, files, message="step"):
    """Commit to a branch, which starts from main if it is new, and give the commit's id."""
    project.git("switch", "-q", *([] if project.git("branch", "--list", branch) else ["-c"]), branch)
    for path, content in ({"shop.py": files} if isinstance(files, str) else files).items():
        project.write(path, content)
    project.commit(message)
    commit = project.git("rev-parse", "HEAD").strip()
    project.git("switch", "-q", "main")
    return commit


def enqueue(project, branch, ahead=None):
    """Make the commits that a merge queue would for a branch, and give their base and head."""
    project.git("switch", "-q", "--detach", "main")
    for path, content in (ahead or {}).items():
        project.write(path, content)
    project.commit("the request ahead")
    base = project.git("rev-parse", "HEAD").strip()
    project.git("merge", "-q", "--no-ff", "--no-edit", branch)
    project.git("switch", "-q", "-c", f"gh-readonly-queue/main/pr-7-{base}")
    head = project.git("rev-parse", "HEAD").strip()
    project.git("switch", "-q", "main")
    return base, head

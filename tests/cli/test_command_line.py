import re
from pathlib import Path

import pytest

TOP = Path(__file__).parents[2]
COMMANDS = sorted(path.stem for path in (TOP / "gatekeeper/cli/commands").glob("[a-z]*.py"))


@pytest.mark.parametrize("command", [*COMMANDS, "no-such-command"])
def test_a_bad_argument_is_one_json_object_with_status_2(project, command):
    ran = project.run(command, "--no-such-flag", "--json")
    assert (ran.code, ran.json["schema"], ran.json["verdict"], ran.json["exit_code"]) == (2, 1, "usage", 2)
    assert "--help" in ran.json["message"]


def test_outside_a_repo_gits_own_words_are_passed_on(project, tmp_path):
    ran = project.run("check", cwd=tmp_path / "home", env={"GIT_CEILING_DIRECTORIES": str(tmp_path)})
    assert (ran.code, "not a git repository" in ran.err) == (2, True)


def test_every_link_in_the_docs_leads_somewhere():
    for page in [TOP / "README.md", *TOP.glob("docs/*.md"), TOP / "benchmarks/README.md"]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            slugs = [
                re.sub(r"[^\w -]", "", heading).strip().lower().replace(" ", "-") for heading in headings
            ]
            assert anchor in slugs, f"{page.name} links to {path}#{anchor}"

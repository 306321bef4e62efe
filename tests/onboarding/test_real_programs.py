"""`init` on programs with subcommands, state, a clock, chance and requests."""

import json
import secrets

from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.onboarding.usage import usage_in

TASKS = """
    import argparse, datetime, pathlib, random

    def main():
        parser = argparse.ArgumentParser()
        commands = parser.add_subparsers(dest="command", required=True)
        commands.add_parser("add").add_argument("text")
        commands.add_parser("list")
        commands.add_parser("roll")
        commands.add_parser("say").add_argument("words")
        options = parser.parse_args()
        store = pathlib.Path.home() / ".tasks"
        tasks = store.read_text().splitlines() if store.exists() else []
        if options.command == "add":
            store.write_text("\\n".join([*tasks, f"{datetime.date.today()} {options.text}"]))
        elif options.command == "list":
            for task in tasks:
                print(task)
        elif options.command == "roll":
            print(random.random())
        elif options.words[::-1] == "emases nepo":
            print("it opens")

    if __name__ == "__main__":
        main()
"""


def scenarios(project):
    return {each["name"]: each for each in json.loads(project.read("oracles/scenarios.json"))}


def test_it_builds_add_then_list_and_pins_only_what_varies(confined):
    confined.write("tasks.py", TASKS)
    verdict = confined.run("init", "--json").json
    made = scenarios(confined)
    listing = made["tasks_add_then_list"]
    assert [step["argv"][2] for step in listing["steps"]] == ["add", "add", "list"]
    assert (listing["files"], "clock" in listing, "seed" in listing) == (["~/.tasks"], True, False)
    assert made["tasks_roll"].keys() == {"name", "argv", "seed"}
    assert made["tasks_help"].keys() == {"name", "argv"}
    assert verdict["coverage"]["statements"] - verdict["coverage"]["statements_run"] == 1
    assert confined.run("record", "--json").json["warnings"] == []


def test_a_model_offers_inputs_and_only_those_that_add_coverage_are_kept(sandboxed, endpoint):
    sandboxed.write("tasks.py", TASKS)
    offers = [
        {"name": "opens", "steps": [{"arguments": ["say", "open sesame"]}], "stdout": "made up"},
        {"name": "nothing new", "steps": [{"arguments": ["list"]}]},
    ]
    endpoint.script = ["Here you are:\n" + "\n".join(map(json.dumps, offers))]
    assert sandboxed.run("init", "--ask", env=endpoint.env).code == 0
    made = scenarios(sandboxed)
    assert made["tasks_opens"] == {
        "name": "tasks_opens",
        "argv": ["python", "tasks.py", "say", "open sesame"],
    }
    assert "tasks_nothing_new" not in made


def test_a_secret_keeps_the_question_from_being_sent(sandboxed, endpoint):
    sandboxed.write("tasks.py", f'{TASKS}\n    API_TOKEN = "{secrets.token_urlsafe(30)}"\n')
    assert sandboxed.run("init", "--ask", env=endpoint.env).code == 6
    assert not endpoint.requests


def test_a_request_is_replayed_but_made_up_data_is_never_sent(sandboxed):
    program = """
        import sys, urllib.request
        if __name__ == "__main__" and sys.argv[1:] in ([], ["apple"]):
            data = b"x" if sys.argv[1:] else None
            if data:
                print("sending")
            print(urllib.request.urlopen("https://api.example.com/", data).read())
    """
    sandboxed.write("client.py", program)
    verdict = sandboxed.run("init", "--json").json
    assert [each["argv"] for each in scenarios(sandboxed).values() if "http" in each] == [
        ["python", "client.py"]
    ]
    assert "would send its made-up data" in verdict["warnings"][0]


def test_a_usage_ends_where_the_next_way_to_call_the_subcommand_starts():
    text = "Synopsis:\n  t add [-v]\n    <TEXT>\n  t add -f <FILE>\n\nAdds one."
    assert (usage_in(text, "add"), usage_in(text, "ls")) == ("[-v] <TEXT>", None)


def test_a_script_that_tells_whether_the_tree_is_dirty_gets_no_scenario(sandboxed):
    sandboxed.write(
        "version.sh", "#!/bin/sh\ngit update-index -q --refresh\ngit diff-index --name-only HEAD\n"
    )
    sandboxed.commit()
    assert "depends on the project's own source" in sandboxed.run("init").out


def test_a_sample_is_recorded_under_the_name_with_which_it_was_tried(sandboxed):
    program = """
        import os, sys
        if __name__ == "__main__" and sys.argv[1:] and os.path.isfile(sys.argv[1]):
            assert "load" not in sys.argv[1]
            print(open(sys.argv[1]).read())
    """
    sandboxed.write("load.py", program)
    assert sandboxed.run("init").code == sandboxed.run("record").code == 0
    assert json.loads(sandboxed.read("oracles/cli/load_file.json"))["exit_code"] == 0


def test_a_cluster_of_letters_in_a_usage_line_is_not_one_flag():
    dictionary = Dictionary()
    dictionary.add_help("Usage: t [-fhv] [-debug]\n  -debug  say more\n")
    assert [flag.name for flag in dictionary.flags] == ["-f", "-v", "-debug"]

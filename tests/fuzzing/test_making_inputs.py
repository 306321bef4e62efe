import json
import random
import stat
import subprocess

import pytest

from gatekeeper.fuzzing.inputs.dictionary import Dictionary
from gatekeeper.fuzzing.inputs.input import Input
from gatekeeper.fuzzing.inputs.json_edits import JsonText
from gatekeeper.fuzzing.inputs.mutator import InputMutator, Parent
from gatekeeper.fuzzing.inputs.places import ENVIRONMENT, Place, find_value
from gatekeeper.fuzzing.inputs.reproducer import self_contained
from gatekeeper.fuzzing.observations import Observations
from gatekeeper.languages.python.runtime.kinds import KINDS, kinds_of, kinds_of_pair
from gatekeeper.languages.words import Words
from gatekeeper.oracle.scenario import Scenario
from gatekeeper.oracle.scenario_file import parse_scenarios
from gatekeeper.workspace.effects import FOLDER, FileState

SEED = Input(
    Scenario("run", ("python", "t.py", "--top", "3", "in"), b'{"a": [1, 2]}\n', {"APP_X": "1"}),
    (("in/rows.csv", b"name,qty\nnut,2.5\nbolt,7\n"),),
)


def mutants(count, seeds=(SEED,)):
    dictionary = Dictionary.of([Words(changed=("--fast", ",", "40", "\0", "yes"), variables=("MODE",))])
    mutator = InputMutator(dictionary, seeds)
    parent = Parent(SEED, ("nut", "3"), ("nut-2",), frozenset({"in", ENVIRONMENT}))
    return [mutator.mutate(parent) for _ in range(count)]


def test_every_random_input_can_be_written_as_a_scenario():
    for given in mutants(1500):
        *_, faithful = self_contained(given, lambda path: None)
        [read] = parse_scenarios(json.dumps([faithful.scenario.as_json()]), lambda path: None)
        assert (read.argv, read.stdin, read.env) == (
            faithful.scenario.argv,
            given.scenario.stdin,
            given.scenario.env,
        )


def test_the_same_seed_gives_the_same_inputs():
    assert mutants(200) == mutants(200)


def test_nothing_is_borrowed_from_a_hidden_scenario():
    hidden = Input(Scenario("secret", ("python", "t.py", "zebra"), b"zebra\n", hidden=True))
    assert "zebra" not in repr(mutants(1000, (SEED, hidden)))


def test_a_reproducer_makes_the_files_that_the_input_has(tmp_path):
    given = Input(Scenario("run", ("true",)), (("-d/it's $x", b"\xff\0"), ("d/%s", b"a\\n\n")))
    given = given.with_special("gone", None).with_special("e/link", FileState(stat.S_IFLNK, b"-x"))
    given = given.with_special("folder", FileState(FOLDER)).with_special(
        "run", FileState(stat.S_IFREG | 0o755, b"x")
    )
    (tmp_path / "gone").write_text("")
    [form] = self_contained(given, {"gone": b""}.get)
    subprocess.run(form.scenario.argv, cwd=tmp_path, check=True)
    assert [(tmp_path / path).read_bytes() for path, _ in given.fixtures] == [b"\xff\0", b"a\\n\n"]
    assert not (tmp_path / "gone").exists()
    assert (str((tmp_path / "e/link").readlink()), (tmp_path / "folder").is_dir()) == ("-x", True)
    assert stat.S_IMODE((tmp_path / "run").stat().st_mode) == 0o755


def test_edits_of_json_stay_json():
    document = JsonText.read('{"a": [{"b": 1}, {"b": null}], "c": "é"}')
    rng = random.Random(3)
    edits = [*document.every_edit(["k"]), *(document.random_edit(rng, ["k"]) for _ in range(200))]
    assert {"a": [{"b": 1}, {"b": []}], "c": "é"} in [json.loads(text) for text in edits]


@pytest.mark.parametrize(
    ("value", "found"), [("nut", "nut"), ("NUT", "nut"), ("2.5", "2.50"), ("7.0", "7"), ("nu", None)]
)
def test_a_value_is_found_in_the_input_as_it_was_written_there(value, found):
    text = "nut,2.50\nbolt,7\n"
    spans = find_value({Place("text", ""): text}, value)
    assert [text[span.start : span.end] for span in spans] == ([found] if found else [])


def test_any_log_is_read_without_an_error():
    rng = random.Random(5)
    words = [
        b"sleep",
        b"flag",
        b"read",
        b"started",
        b"environment",
        b"compared",
        b"value",
        b"",
        b"1",
        b"x",
        b"\x80",
    ]
    for _ in range(500):
        entries = [b"\xfe".join(rng.choices(words, k=rng.randint(1, 5))) + b"\xff" for _ in range(3)]
        assert Observations.read(b"".join([*entries, b"process\xfels\xff"]), str).processes == [["ls"]]


def test_each_kind_of_value_is_recognised():
    values = ["", " Straße's ", "+1\t²\f", ".[a]", 0, -1.5, 0.25, None, [], [1], [2, 0, 2]]
    pairs = [(1, 1), ("a", "b"), ("xaxa", "a"), ("aab", "a"), ([1], [1, 2])]
    seen = {kind for value in values for kind in kinds_of(value)}
    seen.update(kind for pair in pairs for kind in kinds_of_pair(*pair))
    assert KINDS.keys() - seen == {"path", "keys", "tie"}
    assert kinds_of("plain") == ["text", "lower"]

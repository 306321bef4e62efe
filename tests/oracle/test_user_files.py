import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatekeeper.core.encoding import decode_user_file
from gatekeeper.core.verdict import GatekeeperError, Status
from gatekeeper.discovery.globs import matches
from gatekeeper.oracle.config import parse_config
from gatekeeper.oracle.scenario_file import parse_scenarios

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
GOOD = '[\r\n{"name": "é", "argv": ["true"]}\r\n]'


def parse(text):
    return parse_scenarios(text, {"in.txt": b"fed"}.get)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_file_is_read_however_it_was_saved(encoding):
    assert parse(decode_user_file(GOOD.encode(encoding), "file"))[0].name == "é"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[{"name": "a", "argv": ["x"]},\n]', "a trailing comma"),
        ("", "the file is empty"),
        ('{"name": "a"}', "must be a list"),
        ('[{"name": "a", "argv": "x y"}]', 'scenario 1 ("a"): "argv" must be a list'),
        ('[{"name": "a", "argv": ["x"], "env": {"N": 1}}]', '"env.N" holds a number'),
        ('[{"name": "a", "argv": ["x"], "stdn": ""}]', 'Did you mean "stdin"?'),
        ('[{"name": "a", "argv": ["x"], "argv": ["y"]}]', '"argv" twice'),
        ('[{"name": "../../package", "argv": ["x"]}]', "becomes a file name"),
        ('[{"name": "a", "argv": ["x"]}, {"name": "A", "argv": ["x"]}]', 'same name as "a"'),
        ('[{"name": "a", "argv": ["x\\u0000"]}]', "holds a NUL"),
        ('[{"name": "a", "argv": ["x"], "timeout_sec": NaN}]', "number of seconds"),
        ('[{"name": "a", "argv": ["x"], "ignore": ["stderr"]}]', 'needs a "reason"'),
        ('[{"name": "a", "argv": ["x"], "stdin": "", "stdin_file": "in.txt"}]', "Keep one"),
        ('[{"name": "a", "argv": ["x"], "stdin_file": "gone"}]', "not a file of the project"),
        ('[{"name": "a", "argv": ["x"], "stdin_base64": "!"}]', "can't be turned into bytes"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_scenario_file_names_place_and_cause(text, said):
    with pytest.raises(GatekeeperError) as raised:
        parse(text)
    assert raised.value.verdict.status is Status.USAGE
    assert str(raised.value).startswith("oracles/scenarios.json")
    assert said in str(raised.value)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("pass_env = [", "not valid TOML"),
        ("passenv = []", 'Did you mean "pass_env"?'),
        ("[[check]]\nname = 'a'\nargv = []", '[[check]] 1: "argv" names no program'),
        ("[[trigger]]\npath = ' '\nargv = ['x']", '[[trigger]] 1: "path" is empty'),
        ("[[waiver]]\nrule = 'unparsed'\npath = 'a'\nreason = 'r'\nline = 0", "1 or more, not 0"),
        ("pass_env = 'A'", "must be a list"),
        ("pass_env = ['GATEKEEPER_API_KEY']", "never reaches a scenario"),
        ("[[volatile]]\npattern = 'a'", '[[volatile]] 1: needs "reason"'),
        ("[[volatile]]\npattern = '('\nreason = 'r'", "not a valid regular expression"),
        ("[[volatile]]\npattern = 'a*'\nreason = 'r'", "matches empty text"),
        ("[check]\nname = 'a'", "headed [[check]]"),
    ],
)
def test_a_bad_config_names_place_and_cause(text, said):
    with pytest.raises(GatekeeperError, match=r"^oracles/gatekeeper\.toml") as raised:
        parse_config(text)
    assert said in str(raised.value)


def test_null_stands_for_an_absent_key():
    absent = dict.fromkeys(("stdin", "stdin_file", "env", "cwd", "timeout_sec", "files", "hidden"))
    plain = {"name": "a", "argv": ["x"]}
    assert parse(json.dumps([plain | absent])) == parse(json.dumps([plain]))


def test_a_config_lists_files_to_ignore():
    assert parse_config('ignore_files = ["*.log"]').ignore_files == ("*.log",)


def test_neither_cwd_nor_stdin_file_reaches_a_private_file(project):
    project.write(".env", "A=1")
    for fields in (
        {"cwd": ".."},
        {"stdin_file": ".env"},
        {"stdin_file": ".git/config"},
        {"stdin_file": "/etc/passwd"},
    ):
        project.scenarios([{"name": "a", "argv": ["cat"], **fields}])
        assert project.run("record", "--json").json["reason"] == "bad-file"


values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(st.characters(), max_size=5) | st.just("in.txt"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)
keys = st.sampled_from(
    "name argv stdin stdin_file stdin_base64 env cwd timeout_sec files ignore hidden".split()
)


@seeded
@given(st.dictionaries(keys, values, max_size=2))
def test_any_scenario_is_refused_cleanly_or_survives_being_written_back(fields):
    try:
        [scenario] = parse(json.dumps([{"name": "a", "argv": ["x"], **fields}]))
    except GatekeeperError as error:
        assert error.verdict.status is Status.USAGE
    else:
        assert parse(json.dumps([scenario.as_json()])) == (scenario,)


@pytest.mark.parametrize(
    ("glob", "hit", "miss"),
    [
        ("*.txt", "a.txt", "d/a.txt"),
        ("out", "out/a/b", "output"),
        ("**/x.py", "x.py", "a/ax.py"),
        ("a/**", "a/b/c", "a"),
    ],
)
def test_globs(glob, hit, miss):
    assert (matches(hit, glob), matches(miss, glob)) == (True, False)

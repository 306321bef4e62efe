import json

import pytest

from gatekeeper.core.verdict import GatekeeperError
from gatekeeper.oracle import conditions
from gatekeeper.oracle.scenario import Scenario

CLOCK = "2024-11-13T14:35:27"
STAMP = """
    import datetime

    def stamp(day):
        return "%d-%02d-%02d" % (day.year, day.month, day.day)

    print(stamp(datetime.date.today()))
"""
WORDS = """
    import random

    WORDS = [a + b for a in "bcdfg" for b in "aeiou"]

    def words(count):
        return [random.choice(WORDS) for _ in range(count)]

    print(*words(4))
"""
RUN = {"name": "a", "argv": ["python", "t.py"]}


def gold(project):
    return json.loads(project.read("oracles/cli/a.json"))


def test_the_clock_holds_in_children_and_a_sleep_moves_it_at_once(either):
    either.write(
        "t.py",
        """
        import datetime, subprocess, time
        started = time.monotonic()
        print(datetime.datetime.now(), flush=True)
        time.sleep(3600)
        with subprocess.Popen(["sh", "-c", "sleep 600; date '+%F %T'"]):
            time.sleep(0.01)  # a real wait
        print(time.monotonic() - started)
        """,
    )
    either.record([{**RUN, "clock": CLOCK}])
    assert gold(either)["stdout"] == "2024-11-13 14:35:27\n2024-11-13 15:35:27\n3600.0\n"
    assert gold(either)["slept"] == {"content": "4200.000 s\n"}
    assert either.judge("t.py", "sleep 600", "sleep 60")["drift"][0]["differences"][0]["channel"] == "sleep"


def test_the_seed_fixes_every_source_and_each_process_gets_its_own_numbers(either):
    either.write(
        "t.py",
        """
        import os, random, secrets, uuid
        print(random.random(), random.Random().random(), secrets.token_hex(4), uuid.uuid4(), os.urandom(4))
        """,
    )
    child = {"argv": ["bash", "-c", "echo $RANDOM; python t.py"]}
    either.record([{"name": "a", "steps": [{"argv": RUN["argv"]}, child], "seed": 0}])
    first, second = gold(either)["earlier_steps"][0]["stdout"], gold(either)["stdout"]
    assert not set(first.split()) & set(second.split())
    assert either.run("check").code == 0


def test_the_projects_own_sitecustomize_still_runs(project):
    project.write("lib/sitecustomize.py", "print('theirs')")
    project.write("t.py", "print('main')")
    project.record([{**RUN, "seed": 1, "env": {"PYTHONPATH": "lib"}}])
    assert gold(project)["stdout"] == "theirs\nmain\n"


def test_record_notices_the_date(project):
    project.write("t.py", STAMP)
    project.scenarios([RUN])
    [warning] = project.run("record", "--json").json["warnings"]
    assert f'Give the scenario "clock": "{CLOCK}"' in warning


def test_record_offers_a_seed_and_no_mask(project):
    project.write("t.py", WORDS)
    project.scenarios([RUN])
    verdict = project.run("record", "--json").json
    assert verdict["reason"] == "flaky"
    assert 'Give the scenario "seed": 1.' in verdict["message"]
    assert "volatile" not in verdict["message"]


def test_the_search_finds_a_day_with_one_digit(confined):
    confined.write("t.py", STAMP)
    confined.record([{**RUN, "clock": CLOCK}])
    old = '"%d-%02d-%02d" % (day.year, day.month, day.day)'
    verdict = confined.judge("t.py", old, 'f"{day.year}-{day.month}-{day.day}"')
    assert verdict["reason"] == "counterexample"
    assert verdict["drift"][0]["scenario"]["clock"] != CLOCK
    assert confined.judge("t.py", old, 'f"{day.year}-{day.month:02}-{day.day:02}"')["verdict"] == "accepted"


def test_the_search_tries_other_seeds(confined):
    confined.write("t.py", WORDS)
    confined.record([{**RUN, "seed": 1}])
    old = "return [random.choice(WORDS) for _ in range(count)]"
    assert len(set(gold(confined)["stdout"].split())) == 4
    unique = "return list(dict.fromkeys(random.choice(WORDS) for _ in range(count)))"
    assert confined.judge("t.py", old, unique)["reason"] == "counterexample"
    loop = "picked = []\n    for _ in range(count):\n        picked.append(random.choice(WORDS))\n    return picked"
    assert confined.judge("t.py", old, loop)["verdict"] == "accepted"


def test_a_missing_helper_is_named(monkeypatch):
    monkeypatch.setattr(conditions, "libfaketime", lambda: None)
    with pytest.raises(GatekeeperError, match="apt-get install libfaketime") as raised:
        conditions.require_helpers(Scenario("a", ("x",), clock=CLOCK))
    assert raised.value.verdict.status == 2

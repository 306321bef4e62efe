import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatekeeper.languages.shell.grammar_workarounds import respellings
from gatekeeper.toolchain.audit.run import audit, find_project
from gatekeeper.toolchain.callgraph.resolve import Resolver
from gatekeeper.toolchain.callgraph.shell.reader import read_shell

EXAMPLE = Path(__file__).parents[2] / "examples/toolchain"
CONFIG = "oracles/gatekeeper.toml"
PRELUDE = """import json, re, subprocess, sys
from pathlib import Path
GUARD = Path(__file__).parent / "guard.sh"
def run(*words):
    return subprocess.run(words, capture_output=True, text=True)
"""


@pytest.fixture
def found(project):
    """The findings in a caller, given as shell or as Python, of a guard and a script that commits."""
    project.write(
        "bin/guard.sh", '#!/bin/sh\necho "tree is clean"\necho "found $n problems"\necho ready\necho id:$1'
    )
    project.write("agents/podman", "#!/bin/sh\n")
    project.write("bin/save.sh", '#!/bin/sh\ngit commit -qm "auto snapshot: $(date)"\n')

    def findings(language, source):
        project.write(f"bin/caller.{language}", ((PRELUDE if language == "py" else "") + source).encode())
        return audit(find_project(project.root)).findings

    return findings


COUPLED = [
    ("sh", 'if ./guard.sh | grep -q "is clean"; then :; fi'),
    ("sh", 'bash "$(dirname "$0")/guard.sh" 2>&1 | grep clean >/dev/null && echo yes'),
    ("sh", 'out=$(bin/guard.sh)\ncopy="$out"\ncase "$copy" in\n *"is clean"*) echo a;;\nesac'),
    ("sh", "errors() { ./guard.sh 2>&1 >/dev/null; }\nerrors | grep -q clean"),
    ("sh", 'sudo -u app /opt/app/bin/guard.sh | grep -q "is clean"'),
    ("sh", './guard.sh | grep -Eq "tree (was|is) (tidy|clean)"'),
    ("sh", "case $(./guard.sh) in *clean*) echo a;; esac"),
    ("sh", "case $(./guard.sh) in tree\\ is*) echo a;; esac"),
    ("sh", 'f() { local out; out="$("$G")"; [[ $out == *"tree is"* ]]; }\nG=./guard.sh'),
    ("sh", 'case "$(./guard.sh)" in *"clean"*) echo a;; esac'),
    ("sh", 'if [[ "$(./guard.sh)" = *"is clean"* ]]; then :; fi'),
    ("sh", 'out=`./guard.sh`; [ "$out" = "tree is clean" ] || exit 1'),
    ("sh", 'out=$(./guard.sh); re="tree (is|was) clean"; if [[ "$out" =~ $re ]]; then :; fi'),
    ("sh", 'out=$(./guard.sh); if grep -qF "is clean" <<<"$out"; then :; fi'),
    ("sh", 'out=$(./guard.sh || true); if ! echo "$out" | grep -qi "IS CLEAN"; then :; fi'),
    ("sh", './guard.sh > "$log" 2>&1\nif grep -q -e "is clean" "$log"; then :; fi'),
    ("sh", "./guard.sh | while read -r l; do case $l in *clean) echo;; esac; done"),
    ("sh", "while read -r l; do [[ $l == tree* ]] && echo; done < <(./guard.sh)"),
    ("sh", 'state() { ./guard.sh; }\nn=$(state | grep -c "is clean")\n[ "$n" -gt 0 ] && echo'),
    ("sh", 'ok() { echo "$1" | grep -q "is clean"; }\nok "$(./guard.sh)"'),
    ("py", 'if "is clean" in run("sh", GUARD).stdout: pass'),
    ("py", 'out = subprocess.check_output([str(GUARD)]).decode()\nif re.search(r"tree\\s+is", out): pass'),
    ("py", 'P = re.compile("is clean$")\nfor l in run(GUARD).stdout.splitlines():\n  if P.search(l): pass'),
    ("py", 'o = subprocess.getoutput("sh bin/guard.sh -v")\nif o.strip() == "tree is clean": pass'),
    (
        "py",
        'def f():\n  return run(GUARD).stdout\nif any(l.startswith("tree") for l in f().split("\\n")): pass',
    ),
    ("py", 'from helpers import sh\nif "IS CLEAN" in sh("bash", GUARD).upper(): pass'),
    ("py", 'p = subprocess.Popen([GUARD])\nout, _ = p.communicate()\nif b"clean" not in out: pass'),
]


@pytest.mark.parametrize(("language", "source"), COUPLED)
def test_prose_coupling_names_the_producers_line(found, language, source):
    (finding,) = found(language, source)
    assert finding.rule == "prose-coupling"
    assert "bin/guard.sh:2" in finding.message
    assert "NO LONGER" not in finding.message


@pytest.mark.parametrize(
    ("language", "source", "said"),
    [
        ("sh", './guard.sh | grep -q "found 0 problems"', "bin/guard.sh:3 prints"),
        ("sh", './guard.sh | grep -Eq "found [0-9]+ problems"', "bin/guard.sh:3 prints"),
        ("sh", './guard.sh | grep -q "tree is tidy"', "NO LONGER THERE"),
        ("sh", './guard.sh | grep -q "Tree is clean"', "NO LONGER THERE"),
        ("sh", './guard.sh | grep -q "no problems"', "bin/guard.sh:3 prints"),
        ("sh", 'git log -1 --format=%s | grep -q "^auto snapshot"', "bin/save.sh:2 writes"),
        ("sh", 'last=$(git log --grep="auto snapshot" -1 --format=%H)', "bin/save.sh:2 writes"),
        ("sh", 'git log --oneline | grep -q "checkpoint"', "NO LONGER THERE"),
        ("py", 'if run("git", "log", "--format=%s").stdout.startswith("auto snap"): pass', "bin/save.sh:2"),
    ],
)
def test_prose_coupling_says_what_became_of_the_phrase(found, language, source, said):
    (finding,) = found(language, source)
    assert said in finding.message


FOLDED = [
    ("sh", "./guard.sh; r=$?\nif [ $r -eq 2 -o $r -eq 3 ]; then exit 1; fi\necho on"),
    ("sh", ". ./guard.sh\ncase $? in 2) exit 1;; esac"),
    ("sh", "./guard.sh\ncase $? in 0) state=same;; 2) state=new;; *) state=same;; esac"),
    ("sh", "./guard.sh\ncase $? in 0) deploy;; 2) exit 1;; *) echo nothing to do; exit 0;; esac"),
    ("sh", "./guard.sh\ncase $? in 0) deploy;; 2) echo nothing to do;; esac"),
    ("sh", "set -e\nset +e\n./guard.sh\nif [ $? = 2 ]; then exit 1; else deploy; fi"),
    ("sh", "./guard.sh\nif [ $? -eq 2 ]; then echo blocked; exit 1; fi\necho on"),
    ("sh", './guard.sh >/dev/null 2>&1; rc=$?\nif [ "$rc" -ne 2 ]; then echo fine; else echo dirty; fi'),
    ("sh", "rc=0; ./guard.sh || rc=$?\ncase $rc in 2) echo dirty;; *) echo fine;; esac"),
    ("sh", "./guard.sh\ncase $? in 0|1) echo fine;; *) exit 1;; esac"),
    ("sh", "./guard.sh\ncase $? in 0) echo same;; 2) echo new;; esac"),
    ("sh", "out=$(./guard.sh); rc=$?\n[[ $rc == 3 ]] && exit 1\necho on"),
    ("sh", "./guard.sh; rc=$?\nif (( rc == 2 )); then echo skip; fi"),
    ("sh", "if ./guard.sh; then echo a; elif [ $? = 2 ]; then echo b; else echo c; fi"),
    ("sh", './guard.sh; rc=$?\nif [ $rc -eq 2 ]; then echo "failed"; exit $rc; fi\necho on'),
    ("py", "r = run(GUARD)\nif r.returncode == 2:\n  sys.exit(1)\nprint('on')"),
    ("py", "rc = subprocess.call([GUARD])\nif rc not in (0, 1):\n  raise OSError"),
    ("py", "def safe():\n  return run(GUARD).returncode != 3"),
    ("py", "DIRTY = 2\nprint('dirty' if run(GUARD).returncode == DIRTY else 'fine')"),
    ("py", "match run(GUARD).returncode:\n  case 2: print('dirty')\n  case _: print('fine')"),
]


@pytest.mark.parametrize(("language", "source"), FOLDED)
def test_a_crash_taken_for_a_good_answer_is_found(found, language, source):
    assert [finding.rule for finding in found(language, source)] == ["folded-failure"]


SOUND = [
    ("sh", "if ./guard.sh; then echo a; else echo b; fi"),
    ("sh", "./guard.sh; if [ $? -ne 0 ]; then echo b; fi"),
    ("sh", './guard.sh\ncase $? in 0) ;; 1) echo drift;; 2) echo new;; *) echo "what?" >&2; exit 1;; esac'),
    ("sh", "./guard.sh; rc=$?\nif [ $rc = 2 ]; then echo b; elif [ $rc != 0 ]; then exit 1; fi"),
    ("sh", "./guard.sh; rc=$?\n[ $rc -eq 0 ] || [ $rc -eq 2 ] || exit 1"),
    ("sh", "./guard.sh; rc=$?\nif [ $rc -ne 0 ] && [ $rc -ne 2 ]; then die; fi\n[ $rc = 2 ] && echo b"),
    ("sh", "./guard.sh; rc=$?\n[ $rc = 2 ] && echo b\nexit $rc"),
    ("sh", "./guard.sh; rc=$?\nif [ $rc = 0 ]; then exit; fi\nif [ $rc = 2 ]; then exit 0; fi\nexit 1"),
    ("sh", "./guard.sh || (( $? == 127 ))"),
    ("sh", "./guard.sh\ncase $? in 0) to=here;; 3) to=there;; *) exit;; esac"),
    ("sh", "./guard.sh; r=$?\n[ $r = 0 ] && todo=restart\n[ $r = 2 ] && todo=reload"),
    ("sh", "./guard.sh; r=$?\n[ $r = 1 ] && exec other\n[ $r != 0 ] && exit\ndeploy"),
    ("sh", "./guard.sh\ncase $? in 0) exit 0;; 2) exit 2;; esac\ncode=3\nexit 3"),
    ("sh", "./guard.sh\ncase $? in 0) exit 0;; 2) exit 2;; esac\nif [ -t 1 ]; then page_someone; fi"),
    ("sh", "./guard.sh\ncase $? in 0) new=1;; 2) ;; *) ERRORS=1;; esac"),
    ("sh", "./guard.sh\ncase $? in 0) new=1;; 2) ;; *) page_someone;; esac"),
    ("sh", "set -eu\n./guard.sh\nif [ $? = 2 ]; then echo b; fi"),
    ("py", "rc = run(GUARD).returncode\nif rc == 0: pass\nelif rc == 2: pass\nelse: page_someone()"),
    ("sh", "./guard.sh; r=$?\nif [ $r = 1 ]; then :; elif [ $r -ge 2 -o $r -lt 0 ]; then exit 1; fi"),
    ("sh", ". ./guard.sh\ncase $? in 1) exit 1;; 2) clear;; esac"),
    ("sh", 'jobs() { ./guard.sh &>/dev/null & echo "$1"; }\njobs "$x" | grep -q clean'),
    ("sh", './guard.sh\ncase $? in 0) ;; 2) echo new;; *) echo "some other exit code";; esac'),
    ("sh", "[[ $(./guard.sh) =~ ^app-.* ]] && echo"),
    ("sh", "[[ $(./guard.sh) == id:* ]] && echo"),
    ("sh", 'podman ps | grep -q "no such thing"'),
    ("sh", "set -e; ./guard.sh || [ $? -eq 2 ]"),
    ("sh", "./guard.sh; diff a b; if [ $? -eq 2 ]; then echo; fi"),
    ("sh", './guard.sh --json | jq -r .state | grep -q "is clean"'),
    ("sh", 's=$(./guard.sh | jq -r .state); [ "$s" = "is clean" ]'),
    ("sh", 'if [ "$(./guard.sh)" = ready ]; then :; fi'),
    ("sh", './guard.sh | grep "is clean"'),
    ("sh", 'out=$(./guard.sh); out=$(uname); [[ $out == *"is clean"* ]]'),
    ("sh", 'git status | grep -q "is clean"\ngit log --oneline | grep -q "Merge pull"'),
    ("sh", "# ./guard.sh | grep -q 'is clean'\necho \"./guard.sh | grep -q 'is clean'\""),
    ("py", 'if "is clean" in json.loads(run(GUARD).stdout)["state"]: pass'),
    ("py", 'if "is clean" in run("git", "status").stdout: run(GUARD)'),
    ("py", "r = run(GUARD)\nif r.returncode == 2: print()\nelif r.returncode: raise OSError"),
    ("py", "r = run(GUARD)\nif r.returncode == 2: sys.exit(0)\nr.check_returncode()"),
    ("py", "r = run(GUARD)\nif r.returncode == 2: print()\nsys.exit(r.returncode)"),
    ("py", "def f():\n rc = run(GUARD).returncode\n if rc in (0, 2):\n  return rc == 0\n raise OSError"),
    (
        "py",
        "try: subprocess.run([GUARD], check=True)\nexcept subprocess.CalledProcessError as e:\n"
        "  if e.returncode != 2: raise",
    ),
]


@pytest.mark.parametrize(("language", "source"), SOUND)
def test_sound_callers_are_left_alone(found, language, source):
    assert found(language, source) == ()


@pytest.mark.parametrize(
    ("pattern", "rules"),
    [
        ('-E "BEGIN (RSA |EC )?PRIVATE KEY"', []),
        ('"| on |.*server"', []),
        ('"Directory was made"', ["prose-coupling"]),
    ],
)
def test_what_a_script_only_passes_on_is_not_its_prose(project, found, pattern, rules):
    project.write(
        "bin/key.sh", 'key=$(openssl genrsa)\necho "$key"\necho "Directory is made: $dir"\nx=server'
    )
    assert [finding.rule for finding in found("sh", f"./key.sh | grep -q {pattern}")] == rules


def test_the_words_and_statuses_of_an_outside_program_are_not_the_scripts(project, found):
    project.write("bin/logged.sh", 'echo "about to run"\nexec "$@"\n')
    project.write("bin/lan.sh", 'echo "the settings are"\nipmitool lan print\n')
    assert found("sh", "./logged.sh make\n[ $? = 112 ] && exit 1\n./lan.sh | grep -q BMC") == ()
    (finding,) = found("sh", './lan.sh | grep -q "the settings were"')
    assert "NO LONGER THERE" in finding.message


def test_a_comparison_is_still_seen_in_a_test_that_is_respelt(found):
    (finding,) = found("sh", 'o=$(./guard.sh)\nif [[ "$a" = [yY] && "$o" = "tree is clean" ]]; then :; fi')
    assert "bin/guard.sh:2" in finding.message


def test_the_producers_own_line_is_named_and_a_key_is_no_prose(project, found):
    project.write("bin/lib.sh", 'f() { echo "already cloned"; }\n')
    project.write("bin/set.sh", '. ./lib.sh\ninfo "already set"\necho log_level\n')
    (finding,) = found("sh", "./set.sh | grep -q already\n./set.sh | grep -q ^log_level")
    assert "bin/set.sh:2 prints" in finding.message


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("sh", 'v=$(./guard.sh)\ncase $1 in a) v="tree is gone";; esac\n[[ $v = "tree is gone" ]] && exit'),
        ("sh", 'v=$(./guard.sh) || v="tree is gone: $1"\ncopy=$v\necho "$copy" | grep -q "is gone"'),
        ("sh", 'v=$(./guard.sh || echo tree is gone)\ncase $v in *"tree is gone"*) exit;; esac'),
        ("sh", 'v=$(git log -1 --format=%s) || v="no commits"\n[[ $v = "no commits" ]] && exit'),
        ("py", 'v = run(GUARD).stdout\nif not v:\n  v = "tree is gone"\nif "is gone" in v.lower(): pass'),
    ],
)
def test_a_phrase_that_the_reader_supplies_is_not_missed_in_another_script(found, language, source):
    assert found(language, source) == ()


def test_a_phrase_that_is_only_kept_for_the_comparison_is_still_missed(found):
    (finding,) = found("sh", 'want="tree is gone"\nv=$(./guard.sh) || v=none\n[ "$v" = "$want" ] && exit')
    assert "NO LONGER THERE" in finding.message


@pytest.mark.parametrize(
    ("producer", "source", "said"),
    [
        ("p.sh", ". ./lib.sh\nnote", ["bin/lib.sh:2"]),
        ("p.sh", ". ./lib.sh\nretry 3 outer", ["bin/lib.sh:2"]),
        ("p.sh", ". ./lib.sh\ntrap 'outer; exit' INT", ["bin/lib.sh:2"]),
        ("p.sh", ". ./lib.sh\nhand_over", ["bin/child.sh:1"]),
        ("p.sh", '. ./lib.sh\necho note "using the main key"', []),
        ("p.sh", '. ./lib.sh\n"no$1"', []),
        ("p.py", "from lib import note as say\nsay()", ["bin/lib.py:2"]),
        ("p.py", "import lib\nprint(lib.NAME)", []),
    ],
)
def test_only_the_functions_that_a_producer_reaches_speak_for_it(project, found, producer, source, said):
    project.write(
        "bin/lib.sh",
        'note() {\n echo "using the spare key"\n}\nouter() { note; }\nhand_over() { ./child.sh; }',
    )
    project.write("bin/child.sh", 'echo "using the spare key"')
    project.write("bin/lib.py", 'def note():\n  print("using the spare key")')
    project.write(f"bin/{producer}", source)
    findings = found("sh", f'./{producer} | grep -q "using the spare key"')
    assert [finding.message.partition("which ")[2].partition(" prints")[0] for finding in findings] == said


@pytest.mark.parametrize(
    ("producer", "source"),
    [
        ("p.sh", 'about="Lists kinds, such as\n Ripe and Raw"\nlist_kinds'),
        ("p.sh", 'usage() { echo "lists kinds, such as Ripe"; }\nlist_kinds'),
        ("p.sh", "probe Ripe now"),
        ("p.sh", "if probe; then echo Ripe; else echo Raw; fi"),
        ("p.sh", 'echo "Ripe at last" >&2'),
        ("p.sh", 'title=$(translate "Ripe at last")'),
        ("p.sh", 'echo "state=Ripe size=$n"'),
        ("p.sh", """echo '{"state": "Ripe"}'"""),
        ("p.sh", 'echo "over-Ripe"'),
        ("p.sh", 'echo "it is Ripe" >> "$log"'),
        ("p.sh", 'probe | grep "is Ripe"'),
        ("p.py", 'print("\\t".join([name, "Ripe"]))'),
    ],
)
def test_one_word_is_prose_only_within_a_message(project, found, producer, source):
    project.write(f"bin/{producer}", source)
    assert found("sh", f"./{producer} | grep -q Ripe") == ()


@pytest.mark.parametrize(
    ("producer", "source"),
    [
        ("p.sh", 'echo "Ripe:   $n"'),
        ("p.sh", r'echo -e "\e[32mRipe\e[0m"'),
        ("p.sh", 'note "Ripe at last"'),
        ("p.sh", 'echo "Ripe at last" >&2'),
        ("p.py", 'log.info("Ripe after %d days", n)'),
    ],
)
def test_one_word_of_a_message_is_prose(project, found, producer, source):
    project.write(f"bin/{producer}", source)
    (finding,) = found("sh", f"./{producer} 2>&1 | grep -q Ripe")
    assert f"bin/{producer}:1 prints" in finding.message


def test_a_message_that_the_reader_discards_decides_nothing(project, found):
    project.write("bin/p.sh", 'echo "Kindly log in first" >&2')
    assert found("sh", "v=$(./p.sh 2>/dev/null | tr -d ' ')\n[[ $v = *Kindly* ]] && exit") == ()


def test_a_bar_after_a_word_marks_a_record(project, found):
    project.write("bin/p.sh", 'echo "no such disk"\necho "$name|$kind|$size"')
    assert found("sh", "./p.sh | grep -q 'disk|'") == ()


def test_a_label_alone_neither_says_a_phrase_nor_misses_it(project, found):
    project.write("bin/p.sh", 'echo "Error: $why"')
    assert found("sh", './p.sh | grep -q "Error: the disk is full"') == ()


@pytest.mark.parametrize(("callee", "count"), [("exit $OK", 0), ("exit 2", 1), ('code=$?; exit "$code"', 1)])
def test_an_installed_program_is_a_script_only_if_that_can_give_the_status(project, found, callee, count):
    project.write("menus/depot", f"#!/bin/sh\n{callee}\n")
    assert len(found("sh", "/usr/local/bin/depot\n[ $? = 2 ] && exit 1\ndeploy")) == count


def test_a_text_that_doubles_at_each_step_stays_small():
    script = read_shell("a.sh", b"t=word\n" + b't="$t $t"\necho "$t"\n' * 22, Resolver([], {}))
    assert max(len(each.text) for each in script.texts) < 100_000


def test_a_function_that_calls_itself_in_many_places_is_read_in_good_time(found):
    assert found("py", "def show(pad):\n" + "  show(pad)\n" * 8 + "  print(pad)\n") == ()


def test_a_phrase_that_people_may_commit_is_missed_only_if_a_script_commits_the_like(project, found):
    project.write("bin/release.sh", 'git commit -m "Release $1"')
    assert found("sh", 'git log -1 | grep -q "^Closes:"') == ()
    (finding,) = found("sh", 'git log -1 | grep -q "nightly snapshot"')
    assert "NO LONGER THERE" in finding.message


def test_a_logger_that_sorts_its_own_messages_is_not_coupled(found):
    logger = "say() { case $1 in found*) tput bold;; esac; }\n"
    assert found("sh", logger + 'say "found nothing"\nsay "guard: $(./guard.sh)"') == ()


def test_a_link_whose_target_is_too_long_for_a_name_is_passed_over(project):
    (project.root / "link").symlink_to("x" * 300)
    assert audit(find_project(project.root)).findings == ()


def test_one_line_gives_one_finding_and_a_lost_phrase_comes_first(found):
    (finding,) = found("sh", 'if ./guard.sh | grep "tree is" | grep -q "is tidy"; then :; fi')
    assert "NO LONGER THERE" in finding.message


def test_a_phrase_is_not_missed_where_it_may_come_from_elsewhere(project, found):
    project.write("bin/show.sh", 'echo "the settings are"\nsed 1d /etc/app.conf')
    assert found("sh", './show.sh | grep -q "listen on all"') == ()
    assert found("sh", 'echo "mirror for $(./guard.sh)" > list\ngrep -q "old mirror" list') == ()
    assert found("sh", './guard.sh > log\nmake >> log\ngrep -q "No rule to make" log') == ()


@pytest.mark.parametrize(
    "source",
    [
        """[ "$(./guard.sh | tr - ' ')" = "tree is all clean" ] && exit""",
        'm=$(git merge x)\nif [ -t 1 ]; then m=$(git log); fi\n[[ $m =~ "went well" ]] && exit',
        "a() { v=$(git log -1); }\nb() { v=$1; }\nc() { case $v in *tiny*) exit;; esac; }",
        'a() { ./guard.sh > "$f"; }\nb() { date > "$f"; }\nc() { grep -q "tree is tidy" "$f"; }',
    ],
)
def test_a_phrase_is_missed_only_in_text_that_surely_arrives_as_written(found, source):
    assert found("sh", source) == ()


def test_a_phrase_that_is_compared_whole_is_a_whole_line_of_the_producer(project, found):
    project.write("bin/p.sh", 'echo "the flag is not given in full"\necho "not given"')
    (finding,) = found("sh", '[ "$(./p.sh)" = "not given" ] && exit')
    assert "bin/p.sh:2 prints" in finding.message


@pytest.mark.parametrize(
    ("phrase", "said"),
    [("Using the disk", ["bin/p.pl:3"]), ("Wiping sda now", ["lib/Wipe.pm:1"]), ("No space left", [])],
)
def test_a_script_in_another_language_must_hold_the_phrase(project, found, phrase, said):
    project.write("bin/p.pl", '#!/usr/bin/perl\nuse Wipe; # "No space left"\nprint "Using the disk $d\\n";')
    project.write("lib/Wipe.pm", 'print "Wiping " . $disk . " now";')
    project.write("lib/Other.pm", 'print "No space left";')
    findings = found("sh", f'./p.pl | grep -q "{phrase}"')
    assert [finding.message.partition("which ")[2].partition(" prints")[0] for finding in findings] == said


def test_a_status_is_known_by_a_name_that_another_file_gives_it(project, found):
    project.write("bin/codes.sh", "readonly E_BUSY=75\nE_LAST=3\nE_LAST=$?\n")
    (finding,) = found("sh", "./guard.sh\n[[ $? -eq ${E_BUSY} ]] && exit 1\necho on")
    assert "for status 75" in finding.message
    assert found("sh", "./guard.sh\n[[ $? -eq $E_LAST ]] && exit 1\necho on") == ()


def test_what_is_left_open_is_placed_within_the_file(found):
    assert [finding.line for finding in found("sh", "{\necho a\n\n")] in ([1], [2])


def test_the_example_shows_every_rule_also_as_sarif(project):
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True)
    ran = project.run("audit", "--json")
    assert ran.code == 9
    assert all(list(finding) == ["rule", "path", "line", "message"] for finding in ran.json["findings"])
    assert [(f["rule"], f["path"]) for f in ran.json["findings"]] == [
        ("exit-code-clash", CONFIG),
        ("prose-coupling", "scripts/activity_audit.sh"),
        ("prose-coupling", "scripts/regression_check.py"),
        ("exit-code-clash", "scripts/restore.sh"),
        ("folded-failure", "scripts/snapshot.sh"),
    ]
    relied_on = {(c["script"], c["code"]): c["callers"] for c in ran.json["exit_codes"] if c["callers"]}
    assert relied_on == {("scripts/guard.sh", 3): ["scripts/snapshot.sh:10"]}
    sarif = project.run("audit", "--format", "sarif")
    assert (sarif.code, len(sarif.json["runs"][0]["results"])) == (9, 5)


def test_the_draft_marks_shared_numbers_and_is_a_table_that_can_be_used(project):
    project.write("a.sh", "BAD=2\ndie() { exit $1; }\n[ -f x ] || die 4\nexit $BAD\n")
    project.write("b.py", "import sys\ndef main():\n  return 2 if sys.argv else 0\nsys.exit(main())\n")
    ran = project.run("audit", "--json")
    assert ran.code == 0
    assert "# 2 is shared: also used by b.py" in ran.json["draft"]
    project.write(CONFIG, ran.json["draft"])
    declared = project.run("audit", "--json").json
    assert [(c["script"], c["code"]) for c in declared["exit_codes"]] == [
        ("a.sh", 2),
        ("a.sh", 4),
        ("b.py", 2),
    ]
    assert (declared["findings"], declared["draft"]) == ([], None)


def test_a_waiver_needs_a_reason_and_a_finding(project, found):
    found(*COUPLED[0])
    waiver = '[[waiver]]\nrule = "prose-coupling"\npath = "bin/caller.sh"\n'
    project.write(CONFIG, waiver)
    assert project.run("audit").code == 2
    project.write(CONFIG, waiver + 'reason = "pinned by a test"\n')
    ran = project.run("audit", "--json")
    assert (ran.code, ran.json["waived"][0]["reason"], ran.json["warnings"]) == (0, "pinned by a test", [])
    project.write(CONFIG, waiver + 'reason = "pinned by a test"\nline = 7\n')
    ran = project.run("audit", "--json")
    assert ran.code == 9
    assert "matches no finding" in ran.json["warnings"][0]


@pytest.mark.parametrize(
    "config",
    [
        '[exit_codes]\n2 = "usage"',
        '[exit_codes]\na.sh = { 2 = "usage" }',
        '[[exit_codes]]\nscript = "a.sh"',
        '[exit_codes]\n"a.sh" = { 2 = 3 }',
        '[trigger]\npath = "a.sh"',
        '[[trigger]]\npath = "a.sh"\nargv = "sh a.sh"',
        '[[trigger]]\nglob = "*.log"\nargv = ["x"]',
        '[[trigger]]\npath = "../a.sh"\nargv = ["x"]',
    ],
)
def test_another_shape_of_config_is_refused_with_an_example(project, config):
    project.write(CONFIG, config)
    ran = project.run("audit", "--json")
    assert ran.code == 2
    assert "For example:\n  [" in ran.json["message"]


@pytest.mark.parametrize("path", ["docs/a.sh", "documentation/a.sh", "ci/test_a.sh", "ci/a_test.sh"])
def test_docs_and_tests_are_left_out(project, path):
    project.write(path, "if true; then\n")
    assert audit(find_project(project.root)).findings == ()


def test_what_cannot_be_parsed_is_named(project):
    project.write("a.sh", "if true; then\n")
    project.write("b.py", "def (:\n")
    project.write("c.sh", "echo".encode("utf-16"))
    project.write("d.pl", "#!/usr/bin/perl\n")
    ran = project.run("audit", "--json")
    assert ran.code == 9
    assert [(f["rule"], f["path"]) for f in ran.json["findings"]] == [
        ("unparsed", p) for p in ("a.sh", "b.py", "c.sh")
    ]
    assert "If it is valid, add a [[waiver]]" in ran.json["findings"][0]["message"]
    assert "d.pl" in json.dumps(ran.json["warnings"])


@pytest.mark.parametrize(("language", "source"), [COUPLED[2], COUPLED[-1]])
def test_a_script_saved_on_windows_reads_the_same(project, found, language, source):
    before = found(language, source)
    file = project.root / f"bin/caller.{language}"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert audit(find_project(project.root)).findings == before != ()


@pytest.mark.parametrize(
    "source",
    [
        "for f do :; done",
        "let a=(b*3)/4",
        "for ((i=0; i<=m[top]; i++)); do :; done",
        "(( 10#$h > 23 )) && :",
        "(( 10#$n < 1 || 10#$n > $(count) )) && :",
        "(( (0$m & 077) != 0 )) && :",
        'last="${@:$#}"',
        "if (true) then :; fi",
        "if !(true) then :; fi",
        'if ! jq . >/dev/null 2>&1 <<<"$x"\nthen :; fi',
        "[ $d/$v.json -ot $w ] && :",
        "echo $/x",
        '{ cat; } <<<"$x"',
        "<< 'OFF'\nx\nOFF",
        'function say { if [ -n "$v" ] ; then echo "$*"; fi }',
        'if [[ "$a" = [yY] && "$b" != [yY] ]]; then :; fi',
        "[[ $d = hd* || $d = sd* || $d = vd* ]] || :",
        "if [ -d ./tmp/* 2>/dev/null ]; then :; fi",
        "while read -r x; do :; done 0<&6 1>&7",
        "cat < <(grep -v ^$)",
        "[[ $d = *'/disk'+([0-9])p ]]",
        'x="$((date -u) 2>&1)"',
        "if [[ ! (${n} =~ ^[0-9]+$) ]]; then :; fi",
        'x="$( date -u )" >&2 || ok=no',
        '[[ -n $x ]] && list[$a/$b]="$x"',
        '[[ "$x" == *\\)* ]]',
        "sed -r s/^-+\\|-+$//g | cat",
        "{%- set x = get('a', 1) %}\n{% if x %}\ndays={{ get('b', 7) }}\n{% endif %}",
        "if { true; } then :; fi",
        "for f in a b; do {\n echo\n} done",
        "{ a || { b; } } | cat",
        'x="${a:$i:1}"',
        "if ! (( v[0] > 4 ||\n v[1] == 2 )); then :; fi",
        "case $x in\n?*' '?*) :;;\nesac",
        'cat <<SH\n$a\nSHIM="$b"\n[[ x ]]\nSH',
    ],
)
def test_valid_shell_that_the_grammar_lacks_is_read(source):
    script = read_shell("a.sh", f"{source}\n./b.sh\n".encode(), Resolver(["b.sh"], {}))
    assert script.problem is None
    assert [call.targets for call in script.calls] == [("b.sh",)]


TOKENS = (
    "if then elif else fi case in esac ;; ; \n | || && $( ) ( (( )) [ ] [[ ]] { } \" ' ` $? $x $1 x= ./b.sh grep "
    "-q = == =~ -eq 2 exit >&- <&- > < <<< <<E E for do done while read f() f ! git log --grep= ${x:$i:1} ² env eval"
).split(" ")


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(TOKENS), max_size=30))
def test_any_shell_is_read_without_a_crash_and_keeps_its_places(words):
    source = " ".join(words).encode()
    script = read_shell("a.sh", source, Resolver(["b.sh"], {}))
    assert all(1 <= call.line <= source.count(b"\n") + 2 for call in script.calls)
    assert all(len(respelt) == len(source) for respelt in respellings(source))


def test_of_several_scripts_that_print_a_phrase_the_likeliest_is_named(project):
    says = '#!/bin/sh\necho "nothing was found here"\n'
    for path in ("east/bin/probe.sh", "west/bin/probe.sh", "cmd/add.sh", "cmd/look_up.sh"):
        project.write(path, says)
    project.write("bin/tool", "#!/bin/sh\ncase $1 in add) cmd/add.sh;; *) cmd/look_up.sh;; esac\n")
    project.write("west/lib/read.sh", '/usr/local/bin/probe.sh | grep -q "was found" && exit\n')
    project.write("bin/use.sh", 'bin/tool look-up | grep -q "was found" && exit\n')
    named = {each.path: each.message for each in audit(find_project(project.root)).findings}
    assert "which west/bin/probe.sh:2 prints" in named["west/lib/read.sh"]
    assert "which cmd/look_up.sh:2 prints" in named["bin/use.sh"]

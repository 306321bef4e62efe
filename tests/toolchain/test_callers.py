import pytest

from gatekeeper.toolchain.audit.run import find_project
from gatekeeper.toolchain.callgraph.scripts import load_toolchain

CALLEES = ("src/lib/net.sh", "src/sbin/app-stop", "src/sbin/podman", "src/steps/one.sh", "src/nvm.sh")
FUNCTIONS = """
include() { local file="$1"; [ -r "$file" ] && . "$file"; }
retry() { local n=$1; shift; until "$@"; do sleep $n; done; }
logged() { eval "$1" >>log; }
step() { bash "$HERE/steps/$2.sh"; }
twice() { step now "$1"; step later "$1"; }
keep() { cp "$1" /backup; echo "$1"; }
stop() { app-stop "$1"; }
again() { again "$1"; }
"""


@pytest.fixture
def called(project):
    for path in CALLEES:
        project.write(path, "#!/bin/sh\necho\n")
    project.write("functions.sh", FUNCTIONS)

    def targets(source, name="caller.sh"):
        project.write(name, source)
        found = find_project(project.root)
        calls = load_toolchain(found.repo, found.root).scripts[name].calls
        return {target for call in calls for target in call.targets}

    return targets


@pytest.mark.parametrize(
    ("source", "callee"),
    [
        ("source /usr/local/share/app/lib/net.sh", "src/lib/net.sh"),
        ("D=/opt/app; . $D/net.sh", "src/lib/net.sh"),
        ("/usr/sbin/app-stop now", "src/sbin/app-stop"),
        ('for f in /opt/app/steps/**/*.sh; do . "$f"; done', "src/steps/one.sh"),
        ("systemd-run --wait /opt/app/lib/net.sh", "src/lib/net.sh"),
        ("~/git/app/src/lib/net.sh", "src/lib/net.sh"),
        ('TOP="$HOME/app"; . "$TOP"/src/lib/net.sh', "src/lib/net.sh"),
        ("cp src/lib/net.sh /tmp\n/tmp/net.sh", "src/lib/net.sh"),
        ('copy_script "$from"/net.sh /tmp/\nsudo bash /tmp/net.sh', "src/lib/net.sh"),
        ("sudo install -m 755 src/lib/net.sh /var/tmp/up\n/var/tmp/up", "src/lib/net.sh"),
        ("cp src/steps/*.sh /tmp\n. /tmp/one.sh", "src/steps/one.sh"),
        ("sudo -u www app-stop", "src/sbin/app-stop"),
        ('su www -c "app-stop now"', "src/sbin/app-stop"),
        ("find . -exec sh src/lib/net.sh {} +", "src/lib/net.sh"),
        ('tmux bind-key s run-shell "$HERE/lib/net.sh"', "src/lib/net.sh"),
        ('path() { echo "$HERE/../steps/$1.sh"; }\nfile=$(path "$x"); $file', "src/steps/one.sh"),
        ('include "$LIB/net.sh"', "src/lib/net.sh"),
        ("retry 3 sh src/lib/net.sh", "src/lib/net.sh"),
        ('logged "app-stop now"', "src/sbin/app-stop"),
        ("step now one", "src/steps/one.sh"),
        ("twice one", "src/steps/one.sh"),
        ('include "$HERE/steps/$x.sh"', "src/steps/one.sh"),
    ],
)
def test_a_call_is_followed_to_an_installed_copy_and_through_functions(called, source, callee):
    assert called(source) == {callee}


def test_python_starts_an_installed_copy_through_a_helper(called):
    source = "from process import cmd\ncmd('/usr/sbin/app-stop now')\n"
    assert called(source, "caller.py") == {"src/sbin/app-stop"}


@pytest.mark.parametrize(
    "source",
    [
        "/usr/sbin/podman ps",
        ". /usr/local/nvm/nvm.sh",
        "sh /tmp/net.sh",
        "cp src/lib/net.sh /tmp\ncat /tmp/net.sh",
        "cp src/lib/net.sh /backup\nsh /tmp/net.sh",
        "diff src/lib/net.sh /tmp\nsh /tmp/net.sh",
        "/usr/bin/pod$version ps",
        "sh $HOME/other/net.sh",
        "keep src/lib/net.sh",
        "stop src/lib/net.sh",
        "again src/lib/net.sh",
        'step now "$x"',
        "shellcheck src/lib/net.sh",
        "include() { :; }\ninclude src/lib/net.sh",
    ],
)
def test_a_namesake_or_a_mention_is_no_call(called, source):
    assert called(source) == set()


@pytest.mark.parametrize(
    ("setting", "is_called"),
    [
        ('PATH="$(dirname "$0"):$PATH"', True),
        ("export PATH=$PATH:${0%/*}", True),
        ('HERE="$(\n  cd "$(dirname "${BASH_SOURCE[0]}")"\n  pwd\n)"\nexport PATH="$HERE:$PATH"', True),
        ('PATH="$(dirname "$0")/../bin:$PATH"', False),
        ('HERE=$(dirname "$0")\nPATH="$OTHER:$PATH"\nPYTHONPATH=$HERE', False),
    ],
)
def test_a_bare_name_is_a_neighbour_where_the_folder_is_put_on_path(project, called, setting, is_called):
    project.write("tool/main.sh", setting)
    project.write("tool/run", "#!/bin/sh\necho\n")
    assert called("run now", "tool/step.sh") == ({"tool/run"} if is_called else set())
    assert called("run now", "other/step.sh") == set()


def test_data_that_shares_its_name_with_a_sourced_file_is_no_script(project):
    project.write("a.sh", "source $TOP/lib/nova\n")
    project.write("lib/nova", "function start { :; }\n")
    project.write("packages/nova", "git\nsed # for $EDITOR\n")
    found = find_project(project.root)
    assert list(load_toolchain(found.repo, found.root).scripts) == ["a.sh", "lib/nova"]


def test_a_script_is_known_by_the_name_that_npm_installs_it_under(project, called):
    project.write("package.json", '{"bin": {"app-net": "./src/lib/net.sh", "odd": 1}}')
    assert called("app-net up") == {"src/lib/net.sh"}
    project.write("package.json", '{"bin": [')
    assert called("app-net up") == set()


def test_a_script_in_another_language_is_a_caller_too(called):
    source = (
        "#!/usr/bin/php\n// exec('src/nvm.sh');\necho 'src/steps/one.sh';\n"
        "$out = shell_exec('/opt/app/lib/net.sh ' . $how);\n"
    )
    assert called(source, "caller.php") == {"src/lib/net.sh"}

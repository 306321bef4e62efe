import pytest

from gatekeeper.oracle.config import Check, Config
from gatekeeper.oracle.protection import Protection
from gatekeeper.oracle.scenario import Scenario

FILES = "tool.py sample.py data/in.csv lib/x.py tests/test_x.py checks/verify.py run.sh Makefile".split()


@pytest.mark.parametrize(
    ("scenario", "check", "protected"),
    [
        ("python -I -W ignore tool.py sample.py", None, ["sample.py"]),
        ("timeout 5 python tool.py --input=data/in.csv", None, ["data/in.csv"]),
        ("env A=1 python -m lib.x data", None, ["data/in.csv"]),
        ("linter sample.py .", None, ["sample.py"]),
        (["sh", "-c", "python tool.py < data/in.csv | sh run.sh"], None, ["data/in.csv"]),
        ("python tool.py", "python checks/verify.py", ["tests/test_x.py", "checks/verify.py"]),
        ("python tool.py", "python -m pytest checks", ["tests/test_x.py", "checks/verify.py"]),
        ("python tool.py", "ruff check lib tool.py", ["tests/test_x.py"]),
        ("python tool.py", "make test", ["tests/test_x.py", "Makefile"]),
    ],
)
def test_what_judges_is_protected_and_the_program_is_not(tmp_path, scenario, check, protected):
    for name in FILES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    argv = scenario.split() if isinstance(scenario, str) else scenario
    config = Config(checks=(Check("c", tuple(check.split())),) if check else ())
    protection = Protection(tmp_path, [Scenario("s", tuple(argv))], config)
    assert [name for name in FILES if protection.why(name)] == protected
    assert protection.why("oracles/prompts/system.txt")
    assert protection.why("tools/cli_oracle.py")

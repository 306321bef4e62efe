import subprocess
from pathlib import Path

TOP = Path(__file__).parents[2]


def test_the_demo_shows_an_accepted_step_and_a_rejected_one(project):
    done = subprocess.run(["sh", TOP / "examples/demo.sh"], env=project.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.index("\naccepted: ") < done.stdout.index("\ndrift: ")

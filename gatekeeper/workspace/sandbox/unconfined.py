"""No sandbox: the program runs in its scratch tree, with all of the user's rights."""

from contextlib import ExitStack

from gatekeeper.workspace.sandbox.protocol import Abilities, Launch, Program
from gatekeeper.workspace.sandbox.view import View


class Unconfined:
    name = "none"
    abilities = Abilities(confines=False, mounts_tree=False, has_pid_namespace=False)

    def wrap(self, program: Program, view: View, open_files: ExitStack) -> Launch:
        return Launch(program.argv, program.cwd, program.env)

    def memory_folders(self, pid: int) -> list[str]:
        return []

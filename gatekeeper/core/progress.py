"""How long work tells its front end what it is doing."""

from collections.abc import Callable

Progress = Callable[[str], None]

"""What a drafter is asked to do, and in which form a model is asked to answer."""

from dataclasses import dataclass
from enum import Enum


@dataclass(frozen=True)
class Task:
    target: str
    source: bytes
    goal: str | None = None  # with none, the task is one extract or one rename
    function: str | None = None


class Form(Enum):
    """From the hardest for a model to write to the easiest. Each value names a template."""

    DIFF = "diff"
    SEARCH_REPLACE = "search_replace"
    WHOLE = "whole"
    PLAN = "plan"

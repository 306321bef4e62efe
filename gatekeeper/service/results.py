"""A run's result, read back from the database or from the process that judged it."""

from gatekeeper.core.codec import Data, from_public
from gatekeeper.core.results import Judgement, ProposeResult, ReviewResult


def read_result(data: Data) -> ProposeResult | ReviewResult | Judgement:
    """The fields tell the kind, and not the order: a run of any kind may fail, and then has only a verdict."""
    if "attempts" in data:
        return from_public(data, ProposeResult)
    if "head" in data:
        return from_public(data, ReviewResult)
    return from_public(data, Judgement)

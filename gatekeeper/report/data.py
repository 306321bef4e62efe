"""A result as the JSON object that `--json` prints."""

from gatekeeper.core.codec import Data, own_fields, to_public
from gatekeeper.core.command_result import CommandResult
from gatekeeper.core.verdict import Verdict
from gatekeeper.secrets.redaction import Redactor


def as_data(result: CommandResult | Verdict) -> Data:
    if isinstance(result, Verdict):
        result = CommandResult(result)
    redactor = Redactor.here()
    data = to_public(CommandResult(redactor.verdict(result.verdict)))
    for name, value in own_fields(result).items():
        # A prompt has passed the scan, and is shown exactly as it would be sent.
        data[name] = value if name == "prompt" else redactor.data(value)
    return data

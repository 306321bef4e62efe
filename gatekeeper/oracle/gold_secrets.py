"""Keeping secrets out of gold, which gets committed."""

from gatekeeper.core.encoding import decode_lossless
from gatekeeper.oracle.config import CONFIG
from gatekeeper.oracle.result import Result
from gatekeeper.oracle.session import Session
from gatekeeper.secrets.allowing import how_to_allow, not_allowed
from gatekeeper.secrets.own import secrets_near
from gatekeeper.secrets.redaction import holds
from gatekeeper.secrets.scan import certain_secrets


def secret_in(session: Session, result: Result) -> str | None:
    """Why the masked result can't be gold, if it holds a secret."""
    project = session.project
    passed = session.env.values()
    # A program that was not given the password "postgres" prints that word for another reason.
    own = [
        secret for secret in secrets_near(project.root) if secret.value in passed or not secret.is_plain_word
    ]
    for (_, name), stream in result.streams().items():
        text = decode_lossless(stream.data) if stream else ""
        found = [secret for secret in own if holds(text, secret)] + certain_secrets(text)
        if secrets := not_allowed(found, text, project.config.allowed_secrets):
            return (
                f"its {name} holds a secret ({secrets[0].kind}), and gold gets committed. Stop printing it, "
                'give the scenario a dummy in "env", or hide it with a [[volatile]] pattern. '
                f"If it is no secret, add this to {CONFIG}:\n{how_to_allow(secrets[0].fingerprint)}\n"
                "Then record again"
            )
    return None

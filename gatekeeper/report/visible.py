"""Text from a program or a model, made unable to drive a terminal."""

from gatekeeper.core.encoding import spell_out


def visible(text: str) -> str:
    """Spell out every character that doesn't print, other than a newline or a tab."""
    return spell_out(text, keep="\n\t")

"""Who a request is from: a program with the token, a browser that has signed in, or a stranger."""

import base64
import hashlib
import hmac
import secrets
from contextlib import suppress
from dataclasses import dataclass

from itsdangerous import TimestampSigner
from starlette.requests import HTTPConnection

COOKIE = "gatekeeper"
SIGN_IN_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class Visitor:
    """One who has shown the token, now or when signing in."""

    # A browser sends its cookie or password with another site's requests too. It never sends a bearer token.
    is_bearer: bool
    has_cookie: bool
    form_token: str  # what our own forms carry, and another site can't know


class Access:
    """It keeps no state, so any process with the same token knows a browser, and a new token signs all out."""

    def __init__(self, token: str) -> None:
        assert token, "the service never runs open"
        self._token = token.encode()
        self._signer = TimestampSigner(token, salt="sign-in", digest_method=hashlib.sha256)

    def is_token(self, given: bytes) -> bool:
        return hmac.compare_digest(given, self._token)

    def new_cookie(self) -> str:
        return self._signer.sign(secrets.token_hex(16)).decode()

    def visitor(self, request: HTTPConnection) -> Visitor | None:
        scheme, _, value = request.headers.get("authorization", "").partition(" ")
        is_bearer = scheme.lower() == "bearer" and self.is_token(value.strip().encode())
        has_password = scheme.lower() == "basic" and self.is_token(_password(value))
        cookie = request.cookies.get(COOKIE, "")
        has_cookie = self._signer.validate(cookie, max_age=SIGN_IN_SECONDS)
        if not (is_bearer or has_password or has_cookie):
            return None
        form_token = hmac.new(self._token, f"form {cookie}".encode(), hashlib.sha256).hexdigest()
        return Visitor(is_bearer, has_cookie, form_token)


def _password(credentials: str) -> bytes:
    with suppress(ValueError):
        return base64.b64decode(credentials).partition(b":")[2]
    return b""

"""Signatures by the Standard Webhooks scheme."""

import hmac
from base64 import b64decode, b64encode
from contextlib import suppress

from mole.errors import BadInput

_PREFIX = "whsec_"


def signing_keys(secret: str) -> list[bytes]:
    """The scheme's libraries read any secret as base64, and a receiver's own code takes it as it is.

    So a secret with no prefix signs both ways.
    """
    if secret.startswith(_PREFIX):
        encoded = secret.removeprefix(_PREFIX).rstrip("=")
        with suppress(ValueError):
            if key := b64decode(encoded + "=" * (-len(encoded) % 4), validate=True):
                return [key]
        raise BadInput(f'a secret that starts with "{_PREFIX}" must go on in base64.')
    with suppress(ValueError):
        if key := b64decode(secret + "=="):
            return [secret.encode(), key]
    return [secret.encode()]


def signature(secret: str, message_id: str, timestamp: int, body: bytes) -> str:
    signed = f"{message_id}.{timestamp}.".encode() + body
    digests = (hmac.digest(key, signed, "sha256") for key in signing_keys(secret))
    return " ".join(f"v1,{b64encode(digest).decode()}" for digest in digests)

"""The authorities whose certificates Mole trusts: the public ones, and any more in SSL_CERT_FILE."""

import atexit
import logging
import os
import re
import ssl
import tempfile
from functools import cache
from pathlib import Path

import certifi

from mole.errors import MoleError

log = logging.getLogger(__name__)

_PEM = re.compile(r"-----BEGIN ((?:TRUSTED )?CERTIFICATE)-----([A-Za-z0-9\s+/=]+)-----END")
_DER_STARTS = b"\x30\x82"


def ca_file() -> str:
    """All of them in one file, since libcurl keeps what it has parsed only if it is given nothing else."""
    own = os.environ.get("SSL_CERT_FILE")
    return _joined(_public_file(), own) if own else _public_file()


def tls_context() -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_file(), capath=ssl.get_default_verify_paths().capath)


def load_authorities(context: ssl.SSLContext) -> None:
    context.load_verify_locations(ca_file(), ssl.get_default_verify_paths().capath)


def own_authorities() -> list[str]:
    """Each as PEM."""
    own = os.environ.get("SSL_CERT_FILE")
    return _read(own) if own else []


def _public_file() -> str:
    systems = ssl.get_default_verify_paths().openssl_cafile
    return systems if Path(systems).is_file() else certifi.where()


@cache
def _joined(public: str, own: str) -> str:
    known = _read(public)
    if not (more := [each for each in _read(own) if each not in known and _is_readable(each, own)]):
        return public
    try:
        file = tempfile.NamedTemporaryFile("w", prefix="mole-authorities-", suffix=".pem")  # noqa: SIM115
        file.writelines([*known, *more])
        file.flush()
    except OSError as error:
        raise MoleError(f"SSL_CERT_FILE needs a temporary file (TMPDIR): {error.strerror}.") from None
    atexit.register(file.close)
    return file.name


def _read(path: str) -> list[str]:
    try:
        content = Path(path).expanduser().read_bytes()
    except OSError as error:
        log.warning("SSL_CERT_FILE is ignored, since %s cannot be read: %s.", path, error.strerror)
        return []
    if content.startswith(_DER_STARTS):
        content = ssl.DER_cert_to_PEM_cert(content).encode()
    text = content.replace(b"\0", b"").decode("latin-1")  # Windows may have saved it as UTF-16
    if not (found := _PEM.findall(text)):
        log.warning("SSL_CERT_FILE is ignored, since %s holds no certificate in PEM or DER.", path)
    return [_as_pem(label, "".join(body.split())) for label, body in found]


def _as_pem(label: str, body: str) -> str:
    lines = "\n".join(body[start : start + 64] for start in range(0, len(body), 64))
    return f"-----BEGIN {label}-----\n{lines}\n-----END {label}-----\n"


def _is_readable(pem: str, path: str) -> bool:
    """OpenSSL refuses a whole file for one damaged certificate."""
    try:
        plain = pem.replace("TRUSTED CERTIFICATE", "CERTIFICATE")
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=plain)
    except ssl.SSLError:
        log.warning("SSL_CERT_FILE: a certificate in %s is damaged, and is ignored.", path)
        return False
    return True

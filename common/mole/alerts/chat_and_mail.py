"""Loading a chat or mail service from apprise, which is slow to import."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, cast
from urllib.parse import unquote

from apprise import Apprise, AppriseAsset, NotifyBase
from apprise.plugins import N_MGR

from mole.errors import BadInput, did_you_mean, first_line

_LOCAL = re.compile(r"dbus|kde|qt|glib|gio|gnome|macosx|windows|syslog|blink1")
# These choose their servers themselves, over connections that the address guard cannot see.
_UNGUARDED = re.compile(r"aprs|nostr")
_NAMES_A_FILE = re.compile(r"[?&;]\s*(template|keyfile|subfile|pgp\w*|wkd)\s*=", re.IGNORECASE)
_COMMON = "mailto://, slack://, discord://, tgram://, matrixs://, mmosts://, workflows:// or ntfy://"
_ESCAPE_THEM = " In a password, write / as %2F, ? as %3F and # as %23."

_complaints: ContextVar[list[str]] = ContextVar("complaints")


class _Collector(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # It gives the cause of a failed connection only at the level for debugging.
        if record.levelno >= logging.WARNING or str(record.msg).startswith("Socket Exception"):
            _complaints.get([]).append(record.getMessage().removeprefix("Socket Exception: "))


_log = logging.getLogger("apprise")
_log.propagate = False  # its lines hold tokens
_log.setLevel(logging.DEBUG)
_log.addHandler(_Collector())


@contextmanager
def complaints() -> Iterator[list[str]]:
    """What apprise says is wrong meanwhile, in this thread. It may hold secrets."""
    token = _complaints.set(said := list[str]())
    try:
        yield said
    finally:
        _complaints.reset(token)


def check_scheme(url: str) -> None:
    scheme = url.partition("://")[0].lower()
    if _LOCAL.fullmatch(scheme):
        raise BadInput(f"{scheme}:// is for the machine that it runs on, which an alert cannot use.")
    if _UNGUARDED.fullmatch(scheme):
        raise BadInput(f"{scheme}:// cannot be used, since Mole cannot check where it connects.")
    if option := _NAMES_A_FILE.search(unquote(url)):
        raise BadInput(f'the option "{option[1]}" cannot be used, since it may name a file to read.')
    if scheme not in ("http", "https") and scheme not in N_MGR:
        meant = "mailto" if re.fullmatch("smtps?|e?mail", scheme) else scheme
        hint = (
            did_you_mean(meant, ["http", "https", *cast(Any, N_MGR).schemas()])
            or f" Use https://, {_COMMON}."
        )
        raise BadInput(f'"{scheme}://" is no service that Mole knows.{hint}')
    if scheme in N_MGR and not N_MGR[scheme].enabled:
        raise BadInput(f"{scheme}:// needs a library that is not installed. See apprise's page for it.")


def load_service(url: str) -> NotifyBase:
    """Its errors may hold secrets."""
    check_scheme(url)
    # A user name is often a mail address, whose "@" apprise takes for the end of the login.
    url = re.sub(r"(?<=://)[^/?#]*(?=@)", lambda login: login[0].replace("@", "%40"), url, count=1)
    # With no storage path it writes nothing to disk, and with no images it links to no other site.
    asset = AppriseAsset(
        app_id="Mole", app_desc="Mole", app_url="", image_url_mask="", image_url_logo="", http_redirects=False
    )
    try:
        with complaints() as said:
            service = Apprise.instantiate(url, asset=asset, suppress_exceptions=False)
    except Exception as error:  # each service raises what it likes
        hint = _ESCAPE_THEM if re.match(r"\w+://[^/?#@]*:(?!\d+[/?])[^@]*[/?#][^@]*@", url) else ""
        raise BadInput(f"apprise refuses it: {first_line(error).rstrip(':. ')}.{hint}") from None
    if service is None:
        raise BadInput("apprise cannot read it. See its page for that service's form of URL.")
    if said and getattr(service, "targets", None) == []:
        raise BadInput(f"it has no valid recipient: {said[0]}")
    return service


def is_one_of(service: NotifyBase, schemes: str | tuple[str, ...]) -> bool:
    """By how its scheme starts. Some services overwrite their own `schema` with "https"."""
    return any(scheme.startswith(schemes) for scheme in cast(Any, service).schemas())

"""Telling a webhook from a chat or mail service, and checking a destination's URL."""

import re
from collections.abc import Mapping

from mole.alerts.credentials import expand, masked
from mole.errors import BadInput
from mole.urls import SECRET, lacks_only_a_scheme, parse_source_url

# The URLs that chat services hand out. They take only their own form of body, which apprise knows.
_OF_A_CHAT_SERVICE = re.compile(
    r"https://(?:hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/|chat\.googleapis\.com/v1/)"
)


def is_webhook(url: str) -> bool:
    return bool(re.match(r"https?://", url, re.IGNORECASE)) and not _OF_A_CHAT_SERVICE.match(url)


def webhook_url(url: str) -> str:
    """In normal form."""
    try:
        return parse_source_url(url)
    except BadInput:  # whose message shows the path
        raise BadInput("it is not a valid URL. Check its host and its port.") from None


def check_destination(written: str) -> None:
    """As far as it can be without the variables, which may be set only where the notifier runs."""
    if SECRET.fullmatch(written):
        return
    if not re.match(r"\w+://", written):
        raise BadInput(f"a destination is a URL, such as https://… or slack://….{_hint(written)}")
    if re.search(r"[\t\n]", written) or re.search(r"[\s,]\w+://", written):
        raise BadInput("each destination must be an entry of its own in the list.")
    if not SECRET.search(written):
        check_with_secrets(written, {})
    elif re.match(r"https?://", written, re.IGNORECASE):
        webhook_url(SECRET.sub("x", re.sub(rf":{SECRET.pattern}", ":1", written)))
    else:
        from mole.alerts.chat_and_mail import check_scheme

        check_scheme(written)


def check_with_secrets(destination: str, credentials: Mapping[str, str]) -> None:
    url = expand(destination, credentials)
    try:
        if is_webhook(url):
            webhook_url(url)
        elif "://" not in url:
            raise BadInput("it is not a URL.")
        else:
            from mole.alerts.chat_and_mail import load_service

            load_service(url)
    except BadInput as error:
        raise BadInput(masked(str(error), destination, credentials)) from None


def _hint(written: str) -> str:
    if re.fullmatch(r"(?:mailto:)?[\w.+-]+@[\w.-]+", written):
        address = written.removeprefix("mailto:")
        return f" For mail, name the server too: mailtos://USER:PASSWORD@example.com?smtp=HOST&to={address}"
    return ' Did you mean to start it with "https://"?' if lacks_only_a_scheme(written) else ""

"""Taking the credentials out of an alert as it was written."""

from itertools import count

from msgspec import structs

from mole.alerts.credentials import OWN_PLACEHOLDER, SIGNING_SECRET, server_of, split_secrets, written_out
from mole.alerts.model import Alert
from mole.alerts.reader import WrittenAlert
from mole.secrets.url_credentials import PREFIX
from mole.spec.node import Node
from mole.urls import SECRET


def with_credentials_hidden(written: WrittenAlert, stored: Alert | None) -> Alert:
    """It may hold the placeholders of the stored alert, and a destination that stays keeps its own."""
    stored = stored or Alert("")
    urls = dict.fromkeys(_with_stored_values(node, stored) for node in written.nodes("to"))
    kept = {written_out(each, stored.credentials): each for each in stored.to}
    names = [name for url in urls for name in OWN_PLACEHOLDER.findall(kept.get(url, ""))]
    credentials = {name: stored.credentials[name] for name in names}
    free = (name for number in count(1) if (name := f"{PREFIX}{number}") not in credentials)

    def hide(value: str, name: str) -> str:
        credentials[name] = value
        return f"${{{name}}}"

    to = [
        kept.get(url)
        or "".join(hide(text, next(free)) if is_secret else text for text, is_secret in split_secrets(url))
        for url in urls
    ]
    secret = written.alert.secret and _with_stored_values(written.nodes("secret")[0], stored)
    if secret and not SECRET.fullmatch(secret):
        secret = hide(secret, SIGNING_SECRET)
    return structs.replace(written.alert, to=tuple(to), secret=secret, credentials=credentials)


def _with_stored_values(node: Node, stored: Alert) -> str:
    """A value never moves to another server, or whoever may edit an alert could read its secrets."""
    text = node.text()
    if node.name == "secret":
        homes = [stored.secret or ""]
    else:
        homes = [each for each in stored.to if server_of(each) == server_of(text)]
    for found in OWN_PLACEHOLDER.finditer(text):
        if not any(found[0] in home for home in homes):
            node.refuse(f"{node.name}: Mole has no value for {found[0]} here. Write the value in its place.")
    return written_out(text, stored.credentials)

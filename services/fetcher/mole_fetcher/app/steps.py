"""A kind's actions with their templates filled in, before a device is touched. No I/O."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from mole.errors import PageError, Refused
from mole.messages import Order
from mole.requests.page_request import PageRequest
from mole.requests.templates import TemplateValues, as_text, fill, fill_url
from mole.spec.actions import Action
from mole.spec.model import Source
from mole.urls import SECRET, origin_of, resolve, with_no_secret_but
from mole_fetcher.secrets import Secrets, is_trusted, withheld

_IN_A_LINK = "%/:?#[]@!$&'()*+,;="


class Step(NamedTuple):
    name: str
    action: Action
    text: str = ""  # to type or to open, with its secrets


def plan(order: Order, source: Source, secrets: Secrets) -> Iterator[Step]:
    request = PageRequest(source, order.job.kind, order.job.variables, order.job.page_cursor)
    untrusted = None  # the site that a link has put on the screen, if that may not get secrets
    for number, action in enumerate(source.pages[order.job.kind].actions, 1):
        name, text = action.name(number), ""
        if action.launch:
            untrusted = None
        elif action.open:
            text = _link(name, action.open, request.blanks(str), order.url)
            target = origin_of(text) if text.startswith(("http://", "https://")) else None
            untrusted = target.url if target and not is_trusted(target, source) else None
        if untrusted and SECRET.search(action.template or ""):
            raise Refused(f"{name} holds {withheld('a secret', untrusted)}")
        if action.open and SECRET.search(action.open):
            text = secrets.expand(text, in_url=True)
        elif action.text:
            text = fill(action.text, request.blanks(secrets.expand), lambda value, _: _as_typed(value))
            if not (text.isascii() and text.isprintable()):
                raise PageError(
                    f'{name} cannot type its text: adb types only ASCII. A link in "open" takes any'
                )
        yield Step(name, action, text)


def typing_script(text: str) -> str:
    """`input text` turns "%s" into a space, and has no escape. So the two are typed apart."""
    return " && ".join(
        shlex.join(["input", "text", piece]) for piece in re.split("(?<=%)(?=s)", text) if piece
    )


def _as_typed(value: object) -> str:
    return "" if value is None else re.sub(r"[\t\r\n]+", " ", as_text(value))  # Enter would send the form


def _link(name: str, template: str, blanks: TemplateValues, base: str) -> str:
    """Only the source itself can name a scheme other than http and https."""
    link = fill_url(template, blanks, lambda crawled: quote(with_no_secret_but((), crawled), _IN_A_LINK))
    if link is not None and re.match(r"(?i)\$\{|https?:", template):
        link = resolve(link, base, SECRET.findall(template))
    if link is None:
        raise PageError(f"{name} was given crawled text that makes no http or https link")
    return link

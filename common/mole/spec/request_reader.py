"""Checks how a kind's pages are asked for: `method`, `body`, and what `next` changes in them."""

from collections.abc import Mapping
from typing import Any, get_args

from mole.requests.bodies import MULTIPART, charset_of, is_form, templates_in
from mole.requests.templates import VALUE, counts_pages, names_in
from mole.spec.model import Kind, Method
from mole.spec.node import Node


def read_method(node: Node) -> str:
    return node.choice([method.lower() for method in get_args(Method)]).upper()


def read_body(node: Node, headers: Mapping[str, str]) -> Any:
    content_type = {name.lower(): text for name, text in headers.items()}.get("content-type", "")
    try:
        "".encode(charset := charset_of(content_type))
    except LookupError:
        node.refuse(f'the body cannot be sent in "{charset}", the charset of its Content-Type.')
    if not isinstance(node.value, dict | list):
        if content_type.lower().startswith(MULTIPART):
            node.refuse("the body of a multipart form must be keys with values.")
        return node.exact_text()
    if form := is_form(content_type):
        node.entries()
    return node.data(typed=not form)


def check_backend(kind: Kind, backend: str, node: Node) -> None:
    keys = node.entries()
    if backend in ("http", "external"):
        if kind.capture:
            keys["capture"].refuse('"capture" needs "fetch: browser" or "fetch: app".')
        return
    sends = {
        "method": kind.method not in (None, "GET"),
        "body": kind.body,
        "next": kind.next and kind.next.body,
    }
    for key in (key for key, sent in sends.items() if sent):
        keys[key].refuse(
            f'only "fetch: http" can send a method or a body, and this kind has "fetch: {backend}".'
        )
    if backend == "app" and not kind.capture:
        node.refuse(f'"{node.name}" has "fetch: app", so it needs "capture": a regex for the URLs to read.')


def check_request(kind: Kind, keys: dict[str, Node]) -> None:
    further = kind.next.body if kind.next else None
    if kind.method == "GET" and not (kind.body is None and further is None):
        keys["method"].refuse('a GET has no body. Leave "method" out, or put the values in the URL.')
    if not kind.next:
        return
    if not (kind.body is None or further is None or isinstance(kind.body, dict) == isinstance(further, dict)):
        keys["next"].refuse(
            'to be merged, the bodies of the kind and of "next" must both be keys with values.'
        )
    own = list(templates_in([kind.next.template, further]))
    is_a_link = kind.next.reads_the_page and not own and further is None
    has_a_cursor = any(VALUE in names_in(template) for template in own)
    has_a_field = any(map(names_in, own)) and not kind.each
    is_counted = any(map(counts_pages, [*own, *templates_in(kind.body)]))
    if not (is_a_link or has_a_cursor or has_a_field or is_counted):
        keys["next"].refuse(
            '"next" would ask for the same page each time. It needs a selector for a link,'
            ' or a "template" or "body" that holds ${value} or ${page}.'
        )

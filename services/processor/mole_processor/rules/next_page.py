"""`next`: the request for the page after this one. Whether it is made is the scheduler's to say."""

from dataclasses import replace
from typing import Any

from msgspec import structs

from mole.bodies import templates_in
from mole.documents import Fields
from mole.errors import PageError
from mole.keys import fingerprint
from mole.messages import Job, Walk
from mole.page_request import PageRequest, pack_variables
from mole.spec.model import Next
from mole.templates import VALUE, as_text, counts_pages
from mole_processor.content import Content
from mole_processor.context import Context
from mole_processor.rules.reading import Reading
from mole_processor.rules.scope import Scope
from mole_processor.rules.scopes import open_scope
from mole_processor.rules.values import filled_url, has_all, read_values

_FALSE = frozenset({"", "0", "false", "null", "[]", "{}"})
_MOST_REMEMBERED = 1000


def says_nothing(value: Any) -> bool:
    text = as_text(value)
    return not text or text.isspace() or (len(text) < 16 and text.strip().lower() in _FALSE)


def find_next(rule: Next, scope: Scope, context: Context) -> Fields | None:
    """The rule's `${value}`, if it reads one. None ends the walk."""
    if not rule.reads_the_page:
        return {}
    bare = structs.replace(rule, template=None, type=None if rule.template else rule.type)
    value = next(read_values(scope, bare, {}, context), "")
    return None if says_nothing(value) else {VALUE: value}


def find_next_in(page: Content, page_format: str | None, rule: Next) -> Fields | None:
    """In the whole page, for which the selector may be in the wrong language."""
    whole = page.holding(page.text, page.content_type)
    try:
        return find_next(rule, open_scope(whole, page_format, xpath=bool(rule.xpath)), page.context)
    except PageError:
        return None


def next_walk(job: Job, reading: Reading, found: Fields | None, held: int, context: Context) -> Walk | None:
    """`found` is from `find_next`, with the page's fields. `held` is a hash of what the page gave."""
    rule, walk = reading.kind.next, job.walk or Walk()
    assert rule is not None and job.page_url is not None
    url = None if found is None else _next_url(job, reading, found, replace(context, page=walk.page + 1))
    if not url or found is None or not has_all(rule.needs, found):
        if rule.required and walk.page == 1:
            raise PageError(reading.missing("next", rule))
        return None
    reading.matches["next"] = 1

    def request_hash(url: str, walk: Walk) -> int:
        return fingerprint(PageRequest(reading.source, job.kind, job.variables, walk).key(url))

    following = structs.replace(
        walk, page=walk.page + 1, url=url, variables=pack_variables(rule.needs, found)
    )
    visited = walk.visited or (request_hash(job.page_url, walk),)
    if (request := request_hash(url, following)) in visited:
        return None
    return structs.replace(following, visited=(*visited, held, request)[-_MOST_REMEMBERED:])


def _next_url(job: Job, reading: Reading, values: Fields, context: Context) -> str | None:
    rule = reading.kind.next
    assert rule is not None
    if rule.template:
        return filled_url(rule.template, values, context)
    if rule.body is not None or any(map(counts_pages, templates_in(reading.kind.body))):
        return job.page_url
    return context.url(link) if isinstance(link := values[VALUE], str) else None

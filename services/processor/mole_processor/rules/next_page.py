"""`next`: the request for the page after this one. Whether it is made is the scheduler's to say."""

from contextlib import suppress
from typing import Any

from msgspec import structs

from mole.documents import Fields
from mole.errors import PageError
from mole.keys import fingerprint
from mole.messages import PageCursor
from mole.requests.bodies import templates_in
from mole.requests.page_request import PageRequest, pack_variables
from mole.requests.templates import VALUE, as_text, counts_pages, names_in
from mole.spec.model import Kind, Value
from mole_processor.content.content import Content
from mole_processor.normalizing.page_context import PageContext
from mole_processor.normalizing.session_ids import without_sessions
from mole_processor.rules.rule_run import RuleRun
from mole_processor.rules.scope import Scope
from mole_processor.rules.scopes import open_scope
from mole_processor.rules.values import filled_url, find_matches, has_all, value_of

_FALSE = frozenset({"", "0", "false", "null", "[]", "{}"})
_MOST_REMEMBERED = 1000


def is_empty_value(value: Any) -> bool:
    text = as_text(value)
    return not text or text.isspace() or (len(text) < 16 and text.strip().lower() in _FALSE)


def find_next(page: Content, scope: Scope, run: RuleRun, fields: Fields) -> Fields | None:
    """What the next request is filled with. None ends the pagination."""
    kind, rule = run.kind, run.kind.next
    if not rule:
        return None
    if not rule.reads_the_page:
        return run.row.fields | fields
    value_type = None if rule.template else "url" if _is_a_link(kind) else rule.type
    bare = structs.replace(rule, template=None, type=value_type)
    value = None if page.wrapping else _first_match(scope, bare)
    # A pager may be among what `remove` drops, and a cursor beside what `unwrap` takes.
    for whole in (page, page.wrapping) if kind.remove or page.wrapping else ():
        if whole and value is None:
            with suppress(PageError):  # the selector may be in the language of only one of them
                page_format = None if page.wrapping else kind.format
                value = _first_match(open_scope(whole.unparsed(), page_format, xpath=rule.uses_xpath), bare)
    is_a_cursor = value == "0" and VALUE in (*rule.needs, *names_in(rule.template or ""))
    if is_empty_value(value) and not is_a_cursor:
        return None
    value = value_of(value, bare, {}, page.context)
    return None if value is None else run.row.fields | fields | {VALUE: value}


def next_cursor(run: RuleRun, found: Fields | None, content: int, context: PageContext) -> PageCursor | None:
    """`found` is from `find_next`, and `content` a hash of what the page gave."""
    job, rule, cursor = run.job, run.kind.next, run.cursor
    assert rule is not None and job.page_url is not None
    url: str | None = job.page_url
    if found is not None and rule.template:
        url = filled_url(rule.template, found, structs.replace(context, page=cursor.page + 1))
    elif found is not None and _is_a_link(run.kind):
        url = found[VALUE]
    if not url or found is None or not has_all(rule.needs, found):
        if rule.required and cursor.page == 1:
            raise PageError(run.missing("next", rule))
        return None
    run.matches["next"] = 1

    def request_hash(url: str, cursor: PageCursor) -> int:
        # The request keeps its session id, since the server may hold the search's results under it.
        [page] = without_sessions([url])
        return fingerprint(PageRequest(run.source, job.kind, job.variables, cursor).key(page))

    following = structs.replace(
        cursor, page=cursor.page + 1, url=url, variables=pack_variables(rule.needs, found)
    )
    visited = cursor.visited or (request_hash(job.page_url, cursor),)
    if (request := request_hash(url, following)) in visited:
        return None
    return structs.replace(following, visited=(*visited, content, request)[-_MOST_REMEMBERED:])


def _first_match(scope: Scope, rule: Value) -> Any:
    return next((found for found in find_matches(scope, rule) if as_text(found).strip()), None)


def _is_a_link(kind: Kind) -> bool:
    """With no template, the URL stays if it is the body that changes."""
    has_body = kind.next is not None and kind.next.body is not None
    return not (has_body or any(map(counts_pages, templates_in(kind.body))))

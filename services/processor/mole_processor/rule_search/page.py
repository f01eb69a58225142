"""A kept response, opened once, so that many rules can be tried on it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from cssselect import SelectorError
from msgspec import structs
from turbohtml import Document, Element

from mole.documents import Fields
from mole.errors import PageError
from mole.messages import Body, Job, PageCursor
from mole.repairs import KeptPage
from mole.rows import Row, unpack_row
from mole.spec.css import css_to_xpath, parse_css
from mole.spec.model import Kind, Source, Value
from mole_processor.content.html_tree import copy_for_xpath, root_of, select_from
from mole_processor.content.xml_and_json import parse_json
from mole_processor.normalizing.page_context import PageContext
from mole_processor.page_reader import PageResult, read_page
from mole_processor.pages.captured_responses import bodies_in
from mole_processor.rules.empty_lists import finds_an_empty_list
from mole_processor.rules.html_scope import CssScope, XPathScope
from mole_processor.rules.json_scope import JsonScope
from mole_processor.rules.rule_run import RuleRun
from mole_processor.rules.scope import Scope
from mole_processor.rules.scopes import unwrapped
from mole_processor.workers.protocol import Limits

Node = Any  # an element, or a value in JSON


class Reading(NamedTuple):
    """What the rule engine makes of a page."""

    result: PageResult
    run: RuleRun

    @property
    def rows(self) -> list[Fields]:
        return [unpack_row(offer.row).fields for offer in self.result.offers if offer.row]


@dataclass
class Page:
    source: Source
    name: str  # of its kind
    kept: KeptPage
    limits: Limits

    def __post_init__(self) -> None:
        """Raises PageError if no rules could be repaired in it."""
        kind, run = self.kind, self._run(self.kind)
        content = run.open(self._body)
        if content.is_binary or not (
            inner := unwrapped(content, kind.unwrap, run) if kind.unwrap else content
        ):
            raise PageError("it has nothing to read")
        self.url = content.url
        self.tree: Document | None = None
        if kind.format in ("xml", "feed") or (not kind.format and inner.format in ("xml", "feed", "sitemap")):
            raise PageError("it is XML")
        if inner.format == "json":
            self.root: Node = parse_json(inner.text)
        else:
            for selector in kind.remove:
                CssScope(root_of(inner.tree)).remove(selector)
            tree = inner.tree
            self.tree = copy_for_xpath(tree) if kind.uses_xpath else tree
            self.root = root_of(self.tree)
        self._context = inner.context
        self.read(without_required(kind))  # which refuses an error page

    @property
    def kind(self) -> Kind:
        return self.source.pages[self.name]

    @property
    def context(self) -> PageContext:
        """It remembers nothing of other rules that have been tried."""
        return structs.replace(self._context, notations={}, literal_urls={})

    @cached_property
    def _body(self) -> Body:
        """Of captured responses, the largest."""
        return max(bodies_in(self.kept.body), key=lambda part: part.size, default=self.kept.body)

    def read(self, kind: Kind) -> Reading:
        run = self._run(kind)
        return Reading(read_page(run.open(self._body), run), run)

    def scope(self, node: Node, rule: Value) -> Scope:
        if self.tree is None:
            return JsonScope(node)
        return XPathScope(node) if rule.uses_xpath or self.kind.uses_xpath else CssScope(node)

    def select(self, each: Value) -> Sequence[Node]:
        return self.select_in(self.root, each)

    def select_in(self, node: Node, rule: Value) -> Sequence[Node]:
        """What a selector stands on, whichever part of that it takes."""
        if self.tree is None:
            return list(JsonScope(node).matches(Value(rule.select, many=True)))
        try:
            if rule.uses_xpath:
                return _by_xpath(node, rule)
            queries = parse_css(rule.select or "")
            return [found for css, *_ in queries for found in (select_from(node, css) if css else [node])]
        except (ValueError, TypeError, SelectorError):  # a part of a selector need not be one
            return []

    def shows_an_empty_list(self, rule: Value) -> bool:
        return finds_an_empty_list(self.scope(self.root, rule), rule)

    def _run(self, kind: Kind) -> RuleRun:
        source = structs.replace(self.source, pages=self.source.pages | {self.name: kind})
        job = Job(0, 0, b"", b"", self.name, self.kept.body.url, None, (), (), 0)
        return RuleRun(job, source, kind, Row(self.kept.row), PageCursor(), self.limits, {})


def without_required(kind: Kind) -> Kind:
    def optional(rule: Any) -> Any:
        return rule and structs.replace(rule, required=False)

    return structs.replace(
        kind,
        each=optional(kind.each),
        fields={name: optional(rule) for name, rule in kind.fields.items()},
        follow=tuple(map(optional, kind.follow)),
        next=optional(kind.next),
    )


def _by_xpath(element: Element, rule: Value) -> list[Element]:
    path = rule.xpath or css_to_xpath(rule.select or "")
    found = element.xpath(re.sub(r"(?:^|(?<=/))(?:@[\w:-]+|text\(\)(?:\[\d+\])?)$", ".", path))
    return [each for each in found if isinstance(each, Element)] if isinstance(found, list) else []

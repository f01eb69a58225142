"""Opening a page for its selectors."""

from collections.abc import Sequence

from mole.requests.templates import as_text
from mole.spec.model import Value
from mole_processor.content.content import Content
from mole_processor.content.html_tree import copy_for_xpath, root_of
from mole_processor.content.xml_and_json import parse_json, parse_xml
from mole_processor.rules.html_scope import CssScope, XPathScope
from mole_processor.rules.json_scope import JsonScope
from mole_processor.rules.rule_run import RuleRun
from mole_processor.rules.scope import Scope
from mole_processor.rules.values import read_values
from mole_processor.rules.xml_scope import XmlScope


def open_scope(page: Content, page_format: str | None, *, xpath: bool, remove: Sequence[str] = ()) -> Scope:
    """With no format named, it goes by the content."""
    # With `unwrap`, people name the format of either, and that of the wrapping is plain to see.
    if page_format in (None, "feed") or (page.wrapping and page.wrapping.format == page_format):
        page_format = page.format
    if page_format == "json":
        return JsonScope(parse_json(page.text))
    if page_format in ("xml", "feed", "sitemap"):
        xml = XmlScope.of(parse_xml(page.text))
        for selector in remove:
            xml.remove(selector)
        return xml
    html = CssScope(root_of(page.tree))
    for selector in remove:
        html.remove(selector)
    return XPathScope(root_of(copy_for_xpath(page.tree))) if xpath else html


def unwrapped(page: Content, rule: Value, run: RuleRun) -> Content | None:
    """The page with what `unwrap` gives in place of its body, if that gives anything."""
    # A regex alone searches the text as it came, which a parser might not accept.
    has_selector = rule.select or rule.xpath
    scope = open_scope(page, None, xpath=rule.uses_xpath) if has_selector else JsonScope(page.text)
    pieces = list(map(as_text, read_values(scope, rule, run.row.fields, page.context)))
    run.matches["unwrap"] = len(pieces)
    return page.unwrapped_to("\n".join(pieces if rule.many else pieces[:1])) if pieces else None

"""Refusing templates that cannot work, before a source is saved."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from graphlib import CycleError

from mole.documents import STANDARD_FIELDS
from mole.errors import did_you_mean
from mole.requests.templates import PLACEHOLDER, VALUE, TemplateValues, fill_url, names_in
from mole.spec.model import Kind, Value, in_order, type_of
from mole.spec.node import Node
from mole.urls import SECRET, resolve

_MISSPELT = re.compile(r"\{\{? ?(value|page)\b[^{}]*\}|\$(value|page)\b")


def read_template(node: Node) -> str:
    if found := _MISSPELT.search(PLACEHOLDER.sub("", node.exact_text())):
        node.refuse(f'"{found[0]}" is not a placeholder. Write "${{{found[1] or found[2]}}}".')
    return node.text()


def check_templates(kinds: Mapping[str, Kind], nodes: Mapping[str, Node], *, is_polled: bool) -> None:
    inherited = _inherited_fields(kinds)
    # For each kind, what each way to it can give its request.
    ways: defaultdict[str, dict[str, set[str]]] = defaultdict(dict)
    if is_polled and kinds:
        ways[next(iter(kinds))]["the source's own URL"] = set()
    for name, kind in kinds.items():
        for target, way, known in _check_rules(name, kind, nodes[name].entries(), inherited[name]):
            ways[target][way] = known
    for name, node in nodes.items():
        for sent in _templates_sent(node.entries()):
            for way, known in (ways[name] or {"`mole submit`": set()}).items():
                _check_names(sent, known, f" when this kind is reached from {way}")


def _templates_sent(keys: Mapping[str, Node]) -> Iterator[Node]:
    yield from (keys[key] for key in ("body", "headers") if key in keys)
    for step in keys["actions"].items() if "actions" in keys else ():
        yield from (node for key, node in step.entries().items() if key in ("with", "open"))


def _check_rules(
    name: str, kind: Kind, keys: dict[str, Node], inherited: set[str]
) -> Iterator[tuple[str, str, set[str]]]:
    """Gives each kind that these rules lead to, the rule, and what a template knows there."""
    try:
        in_order(kind.fields)
    except CycleError as error:
        keys["fields"].refuse(f"these fields' templates need each other: {', '.join(error.args[1][1:])}.")
    for field, rule in kind.fields.items():
        known = kind.fields.keys() - {field} | inherited
        _check_value(keys["fields"].entries()[field], rule, known, is_url=type_of(field, rule) == "url")
    if kind.unwrap:
        _check_value(keys["unwrap"], kind.unwrap, inherited, is_url=False)
    of_page = inherited if kind.each else inherited | kind.fields.keys()
    if kind.next:
        known = _check_value(keys["next"], kind.next, of_page, is_url=True)
        if kind.next.body is not None:
            _check_names(keys["next"].entries()["body"], known)
    for link, node in zip(kind.follow, keys["follow"].items() if kind.follow else (), strict=True):
        yield link.kind or name, f'{name}.follow ("{link}")', _check_value(node, link, of_page, is_url=True)
    if kind.detail:
        known = _row_fields(kind) | inherited
        known |= {VALUE} if "url" in known else set()
        if kind.detail.template:
            _check_url(keys["detail"].entries()["template"], known)
        yield kind.detail.kind, f"{name}.detail", known


def _check_value(node: Node, rule: Value, fields: set[str], *, is_url: bool) -> set[str]:
    known = fields | {VALUE} if rule.reads_the_page else fields
    if rule.template:
        template = node.entries()["template"]
        (_check_url if is_url else _check_names)(template, known)
        if not is_url and SECRET.search(rule.template):
            template.refuse("a secret can stand only in a URL, a header, a body or the text of a fill.")
    return known


def _check_url(node: Node, known: Collection[str]) -> None:
    _check_names(node, known)
    sample = fill_url(node.text(), TemplateValues(2, dict.fromkeys(known, "1")), str)
    if not resolve(sample or "", "https://example.com/", SECRET.findall(node.text())):
        node.refuse(f'the template "{node.text()}" cannot give an http or https URL.')


def _check_names(node: Node, known: Collection[str], when: str = "") -> None:
    for leaf in node.leaves():
        template = leaf.value if isinstance(leaf.value, str) else ""
        if "${" in PLACEHOLDER.sub("", template):
            leaf.refuse(f'a "${{" in "{template[:200]}" is not closed with "}}".')
        for name in names_in(template):
            if name not in known:
                leaf.refuse(f'"${{{name}}}" has no value{when}.{_hint(name, known, in_request=bool(when))}')


def _hint(name: str, known: Collection[str], *, in_request: bool) -> str:
    if name == VALUE:
        return (
            ' A cursor belongs in the "body" of "next".' if in_request else " It needs a selector or a regex."
        )
    if re.search(r"\bpage\b", name):
        return " The page's number can be written as ${page}, ${page-1} or ${page*20-20}."
    names = ", ".join(f"${{{each}}}" for each in (*sorted(known), "page"))
    if name.isupper():
        return " A source may refer only to variables named ${MOLE_SECRET_...}."
    return did_you_mean(name, [*known, "page"]) or f" A template here knows: {names}."


def _inherited_fields(kinds: Mapping[str, Kind]) -> dict[str, set[str]]:
    inherited: dict[str, set[str]] = {name: set() for name in kinds}
    for _ in kinds:  # no chain is longer
        for name, kind in kinds.items():
            if kind.detail:
                inherited[kind.detail.kind] |= _row_fields(kind) | inherited[name]
    return inherited


def _row_fields(kind: Kind) -> set[str]:
    return set(STANDARD_FIELDS if kind.is_feed else kind.fields)

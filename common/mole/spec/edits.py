"""What an edit of a source's rules means for the items that it has. No I/O."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from itertools import chain, count

from msgspec import json, structs

from mole.requests.templates import names_in
from mole.spec.model import AUTO_ARTICLE, AUTO_CRAWL, AUTO_START, Identity, Kind, Source

_MOST_FORMER_RULES = 6  # for each kind, since each reads its pages once more

Kinds = Mapping[str, Kind]


def identity_after(old: Source, new: Source) -> Identity:
    """The identity with which the new rules give the old items their old keys."""
    identity, before, after = old.identity, _kinds(old), _kinds(new)
    if before == after:
        return identity
    pairs = _pair(before, after)
    keys = {name: key for name, key in identity.kinds.items() if name not in pairs}  # of removed kinds
    keys |= {name: old.key_name(was) for was, name in pairs.items()}
    added = [name for name in after if name not in pairs.values()]
    if not before and not new.crawling and after[new.first_kind].gives_a_document(has_row=False):
        keys[new.first_kind] = AUTO_START  # a watched page that gets rules stays one document
    for name in added:
        taken = {keys[other] for other in after if other in keys and other != name}
        candidates = chain([keys.get(name, name)], (f"{name}:{number}" for number in count(2)))
        keys[name] = next(key for key in candidates if key not in taken)
    renamed = {was: pairs.get(name, name) for was, name in identity.renamed.items()} | pairs
    former = {}
    for was, name in pairs.items():
        rules = (*identity.former_rules.get(was, ()), *_former_rules(before[was], after[name]))
        rules = tuple(_renamed(kind, pairs) for kind in rules)
        if kept := [kind for kind in rules if kind != after[name] and after[name].each]:
            former[name] = tuple(kept[-_MOST_FORMER_RULES:])
    gone = [old.key_name(name) for name in _no_longer_read(old, new, pairs)]
    return structs.replace(
        identity,
        kinds={name: key for name, key in keys.items() if name != key},
        renamed={was: name for was, name in renamed.items() if was not in after},
        former_rules=former,
        former_kinds=tuple(dict.fromkeys((*identity.former_kinds, *gone))),
    )


def renamed_kinds(old: Source, new: Source) -> dict[str, str]:
    """Takes two that have their identities."""
    by_key = {new.key_name(name): name for name in _kinds(new)}
    return {was: name for was in _kinds(old) if (name := by_key.get(old.key_name(was), was)) != was}


def why_items_are_lost(old: Source, new: Source) -> str | None:
    """None if the items that the old rules have stored are known again under the new ones."""
    before, after = _kinds(old), _kinds(new)
    if before == after:
        return None
    pairs = _pair(before, after)
    is_crawled = new.crawling and after[new.first_kind].gives_a_document(has_row=False)
    if is_crawled and _no_longer_read(old, new, pairs):
        return "a crawl knows its pages in another way"
    if old.crawling and not after:
        return "only a crawl knows its pages again"
    old_lists = {name for was, name in pairs.items() if before[was].lists_items}
    lists = [kind for name, kind in after.items() if kind.lists_items and name not in old_lists]
    for was, kind in before.items():
        edited = after.get(pairs.get(was, ""))
        if kind.each and not (edited and edited.each):
            heirs = [*lists, edited] if edited and edited.is_feed else lists
            detail = kind.detail and pairs.get(kind.detail.kind)
            if not after or any(not (one.each and one.detail and one.detail.kind == detail) for one in heirs):
                return f'no kind with "each" takes the place of "{was}"'
        is_known_by_request = kind.gives_a_document(has_row=False) and was not in _details(before)
        if edited and is_known_by_request and _request(kind) != _request(edited):
            return f'the pages of "{was}" are known by their "method" and "body", which have changed'
    return None


def _kinds(source: Source) -> Kinds:
    """Empty in automatic mode."""
    return source.pages or ({AUTO_CRAWL: Kind(format="article")} if source.crawling else {})


def _pair(before: Kinds, after: Kinds) -> dict[str, str]:
    """What each kind is now called. The surest evidence goes first."""
    pairs: dict[str, str] = {}
    signs: list[Callable[[str, Kinds], Hashable]] = [
        lambda name, kinds: (name, _rules(kinds[name])),
        lambda name, kinds: _rules(kinds[name]),
        lambda name, kinds: (_rules(kinds[name]), _place(name, kinds)),
        lambda name, _: name,
        lambda name, kinds: (_shape(name, kinds), _place(name, kinds)),
        lambda name, kinds: (_shape(name, kinds), frozenset(kinds[name].fields)),
        _shape,
    ]
    for sign in signs:
        groups: defaultdict[Hashable, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for name in (name for name in before if name not in pairs):
            groups[sign(name, before)][0].append(name)
        for name in (name for name in after if name not in pairs.values()):
            groups[sign(name, after)][1].append(name)
        pairs |= {old[0]: new[0] for old, new in groups.values() if len(old) == len(new) == 1}
    return pairs


def _rules(kind: Kind) -> bytes:
    """Without the names of the kinds that it leads to."""
    nameless = {rule.kind: "" for rule in (kind.detail, *kind.follow) if rule and rule.kind}
    return json.encode(_renamed(kind, nameless), order="deterministic")


def _place(name: str, kinds: Kinds) -> Hashable:
    """The rules that lead to it."""
    links = (link for kind in kinds.values() for link in kind.follow if link.kind == name)
    return name == next(iter(kinds)), name in _details(kinds), frozenset(map(str, links))


def _shape(name: str, kinds: Kinds) -> Hashable:
    kind = kinds[name]
    return kind.is_feed, bool(kind.each), kind.gives_a_document(has_row=name in _details(kinds))


def _details(kinds: Kinds) -> set[str]:
    return {kind.detail.kind for kind in kinds.values() if kind.detail}


def _request(kind: Kind) -> object:
    return kind.method or ("GET" if kind.body is None else "POST"), kind.body


def _renamed(kind: Kind, names: Mapping[str, str]) -> Kind:
    detail = kind.detail and structs.replace(kind.detail, kind=names.get(kind.detail.kind, kind.detail.kind))
    follow = tuple(structs.replace(link, kind=names.get(link.kind or "", link.kind)) for link in kind.follow)
    return structs.replace(kind, detail=detail, follow=follow)


def _no_longer_read(old: Source, new: Source, pairs: Mapping[str, str]) -> list[str]:
    """The kinds whose documents are known by their URLs, and which another kind may now read."""
    before, after = _kinds(old), _kinds(new)
    if not before:
        return [AUTO_ARTICLE]
    shapes = {name: _shape(was, before) for was, name in pairs.items()}
    if after and all(shapes.get(name) == _shape(name, after) for name in after):
        return []
    return [
        name
        for name, kind in before.items()
        if kind.gives_a_document(has_row=name in _details(before)) or (kind.is_feed and not kind.detail)
        if name not in pairs or _shape(name, before) != _shape(pairs[name], after)
    ]


def _former_rules(old: Kind, new: Kind) -> Iterator[Kind]:
    """Rules that give a listed item the key that it had."""
    if not (old.each and new.each) or _identifying_rules(old) == _identifying_rules(new):
        return
    yield (bare := structs.replace(old, follow=(), next=None))
    # After a redesign the old selectors match nothing, so also the old fields with the new selectors.
    fields = {name: new.fields.get(name, rule) for name, rule in old.fields.items()}
    reselected = structs.replace(new, fields=fields, detail=old.detail, follow=(), next=None)
    if reselected != bare and _identifying_rules(reselected) != _identifying_rules(new):
        yield reselected


def _identifying_rules(kind: Kind) -> object:
    own = {name: kind.fields[name] for name in ("id", "url") if name in kind.fields}
    if own and not any(rule.template for rule in own.values()):
        return own
    return kind.fields, not own and kind.detail and names_in(kind.detail.template or "")

"""Editing a source's rules by pointing at its pages."""

from collections.abc import Iterator
from typing import NamedTuple, get_args

from msgspec import structs

from mole.documents import STANDARD_FIELDS
from mole.errors import BadInput, PageError
from mole.messages import Body
from mole.settings import Settings
from mole.spec.model import AUTO_ARTICLE, Detail, Kind, Source, ValueType
from mole_admin.sources.suggest import describe_differences
from mole_processor.picking.request import Pick
from mole_processor.suggesting.request import Suggestion, SuggestRules
from mole_processor.workers.analysis import analyze

_LIST, _FEED, _ITEM, _PAGE = "list", "feed", "item", "page"
_ARTICLE = Kind(format="article")


class Ruled(NamedTuple):
    """A source that has rules, and the kind that is being edited."""

    source: Source
    kind: str
    notes: tuple[str, ...] = ()  # on how its rules differ from automatic mode

    @property
    def rules(self) -> Kind:
        return self.source.pages[self.kind]

    def having(self, rules: Kind) -> "Ruled":
        return self._replace(
            source=structs.replace(self.source, pages=self.source.pages | {self.kind: rules})
        )


async def with_rules(
    source: Source, kind: str, list_page: Body | None, feed: str | None, settings: Settings
) -> Ruled:
    """Rules that give what automatic mode gives. Its items are from `list_page`, or `feed`, or neither."""
    if source.pages:
        return Ruled(source, kind)
    bare = structs.replace(source, read_as=None, match=None, full_text=True)
    if list_page:
        found = await analyze(SuggestRules(source, list_page), settings)
        if not isinstance(found, Suggestion):
            raise PageError("it only leads to another page")
        return Ruled(found.source, _ITEM if kind == AUTO_ARTICLE else _LIST, tuple(_notes(found, feed)))
    if not (feed and kind == AUTO_ARTICLE):
        return Ruled(structs.replace(bare, pages={_PAGE: _ARTICLE}), _PAGE)
    if source.match:
        raise BadInput('rules for a feed cannot hold "match". Remove that key first.')
    pages = {_FEED: Kind(format="feed", detail=Detail(_ITEM)), _ITEM: _ARTICLE}
    return Ruled(structs.replace(bare, url=feed, pages=pages), _ITEM)


async def pick(
    ruled: Ruled, body: Body, part: str, settings: Settings, *, as_row: bool
) -> tuple[Ruled, str | None]:
    """Also gives the name of the new field, unless a list was picked."""
    picked = await analyze(Pick(ruled.source, ruled.rules, body, part, as_row), settings)
    if picked.field:
        return ruled.having(picked.rules), picked.field
    rules, pages = picked.rules, dict(ruled.source.pages)
    if len(pages) == 1 and not ruled.rules.each and "url" in rules.fields:  # it was read as one page
        name = _LIST if ruled.kind == _PAGE else ruled.kind
        pages = {name: structs.replace(rules, detail=Detail(_ITEM)), _ITEM: _ARTICLE}
        return Ruled(structs.replace(ruled.source, pages=pages), name), None
    return ruled.having(rules)._replace(notes=()), None


def change_field(ruled: Ruled, name: str, new_name: str, new_type: str) -> Ruled:
    """With the name of another field, it takes that one's place."""
    _check_field(ruled, name)
    if not new_name:
        raise BadInput("a field needs a name.")
    rule = ruled.rules.fields[name]
    if new_name in STANDARD_FIELDS and new_name != name:
        rule = structs.replace(rule, type=None)  # it has its own
    elif new_name not in STANDARD_FIELDS and new_type in get_args(ValueType):
        rule = structs.replace(rule, type=None if new_type == "text" else new_type)
    fields = {
        new_name if each == name else each: rule if each in (name, new_name) else other
        for each, other in ruled.rules.fields.items()
    }
    return ruled.having(structs.replace(ruled.rules, fields=fields))


def remove_field(ruled: Ruled, name: str) -> Ruled:
    _check_field(ruled, name)
    fields = {each: rule for each, rule in ruled.rules.fields.items() if each != name}
    return ruled.having(structs.replace(ruled.rules, fields=fields))


def _check_field(ruled: Ruled, name: str) -> None:
    if name not in ruled.rules.fields:
        raise BadInput(f'the rules have no field "{name}".')


def _notes(found: Suggestion, feed: str | None) -> Iterator[str]:
    if differences := list(describe_differences(found.comparison)):
        yield f"Check the items, since these rules differ from automatic mode: {'; '.join(differences)}."
    if feed:
        yield "The rules read the page itself, and no longer its feed."

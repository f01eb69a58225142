"""An entry of a list, and the source that it makes or changes."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from mole.errors import BadInput
from mole.secrets.url_credentials import printable_url, without_password
from mole.spec.model import Source
from mole.spec.names import FreeNames, name_from
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole.urls import lacks_only_a_scheme, parse_source_url

_FEED_SCHEME = re.compile(r"^(?:feed|itpc|pcast):(?:(?=https?:)|(?P<plain>(?=//)))", re.IGNORECASE)
_FILE_NAME = re.compile(r"[\w.-]+\.(?:xml|rss|rdf|atom|opml|json|html?|php|txt|csv)", re.IGNORECASE)


@dataclass(frozen=True)
class Subscription:
    url: str
    place: str
    title: str = ""  # what to call it if it is new
    name: str | None = None  # the source that it is, whatever that one's URL
    tags: list[str] = field(default_factory=list)
    keys: dict[str, Node] = field(default_factory=dict)

    def applied_to(self, old: Source) -> Source:
        given = {"url": self.url} | ({"tags": self.tags} if self.tags else {})
        nodes = Node.of(old.to_data() | given, place=self.place).entries()
        return read_source(Node(nodes | self.keys, "source", self.place))


def listed_url(text: str, place: str, warnings: list[str]) -> str:
    text = _FEED_SCHEME.sub(lambda scheme: "" if scheme["plain"] is None else "http:", text.strip(), 1)
    if lacks_only_a_scheme(bare := text.removeprefix("//")) and not _FILE_NAME.fullmatch(bare):
        warnings.append(f'{place}: "{printable_url(text)}" is read as https://{printable_url(bare)}')
        text = f"https://{bare}"
    elif _FILE_NAME.fullmatch(text):
        raise BadInput(f'{place}: "{text}" is the name of a file, and no URL.')
    return Node(text, "url", place).parsed(parse_source_url)


def sources_for(subscriptions: Sequence[Subscription], known: Mapping[str, Source | None]) -> list[Source]:
    """A URL that is already a source's changes only what the list states, so that a list can be repeated."""
    known = dict(known)
    names_by_url: defaultdict[str, list[str]] = defaultdict(list)
    for name, source in known.items():
        if source:
            names_by_url[without_password(source.written_url or "")].append(name)
    for each in subscriptions:
        if each.name:
            known.setdefault(each.name, None)
    free_names = FreeNames(known)
    made: dict[str, tuple[Source, Subscription]] = {}
    for each in subscriptions:
        same, title = names_by_url[without_password(each.url)], name_from(each.title)
        name = each.name or (
            title if title in same else same[0] if same else free_names.choose(each.url, title)
        )
        same.append(name)
        if name in made:  # it stands in several folders
            first = made[name][1]
            if first.url != each.url:
                Node(None, "name", each.place).refuse(
                    f'the name "{name}" is already used at {first.place}, for another URL.'
                )
            each = replace(each, tags=list(dict.fromkeys(first.tags + each.tags)))
        known[name] = source = each.applied_to(known.get(name) or Source(name))
        made[name] = source, each
    return [source for source, _ in made.values()]

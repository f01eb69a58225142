"""Who wrote an article."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from mole_processor.article.byline import Byline
from mole_processor.article.metadata import Metadata
from mole_processor.article.roles import Role

_AUTHOR_TAGS = (
    *("author", "article:author", "og:article:author", "citation_author", "dc.creator", "dcterms.creator"),
    *("parsely-author", "sailthru.author", "byl"),
)
_LEADING_BY = re.compile(
    r"^(?:(?:written|posted|published|words|story) )?(?:by|von|par|por|door|记者):? ", re.IGNORECASE
)
_LABELLED = re.compile(
    r"(?:作者|记者|撰文|\b(?:Author|Autor|Auteur)) ?[:：] ?([^\s:：|/]+(?: [A-Z]\w+){0,2})"
    r"(?![^\s:：|/]*[:：])"
)
_AFTER_A_NAME = re.compile(
    r" ?[|•·/(@—–]| - |,? (?:on|in|am|le|el|(?i:updated|published|posted|follow))\b"
    r"|,? (?:\w+\.? )?\d{1,2}(?:st|nd|rd|th)?,? \d{4}| ?\d"
)
_NOT_A_NAME = re.compile(
    r"^(?:https?:|www\.|\W|\d*$|(?:by|author|(?:your )?name|null|none|unknown|未知)\W*$)|\w@\w", re.IGNORECASE
)
_ADDRESS = re.compile(r"[<(]?(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+[>)]?")
_JOB = (
    r"(?:(?:senior|staff|chief|contributing|special|associate|managing|guest|deputy) )*"
    r"(?:writer|reporter|editor|correspondent|columnist|contributor)\b"
)
# What a byline has beside the names: the writer's job, and ways to reach them.
_EXTRA = re.compile(
    rf", (?:\w+ ){{0,2}}{_JOB}|(?:^| )(?=senior|staff|chief|contributing){_JOB}|^(?:\w+ )?{_JOB}$|邮箱|电话"
    rf"|(?-i:(?<=[a-z]{{2}})(?<!Mac)(?=[A-Z]))(?:\w+ ){{0,2}}{_JOB}"  # glued to the name
    r"|\b(?:e-?mail|tel(?=[.:])|phone|write to|contact|kontakt|follow|twitter|facebook|linkedin"
    r"|instagram|mastodon|bluesky"
    r"|subscribe|(?:view|see|read|show) (?:all|more|bio|profile|full)|more (?:by|from|articles|stories|posts)"
    r"|all (?:posts|articles|stories)|about the|send (?:an?|me)|écrire|contacter|schreiben)\b",
    re.IGNORECASE,
)
_LONGEST_NAME = 60


def find_author(metadata: Metadata, bylines: Callable[[], list[Byline]]) -> str | None:
    """The site's own name counts only if nothing else is named."""
    the_site = None
    for stated in chain([metadata.linked("author")], map(metadata.tags, _AUTHOR_TAGS), _shown(bylines)):
        names = (_LEADING_BY.sub("", _without_address(name)) for name in stated)
        author = ", ".join(dict.fromkeys(name for name in names if not _NOT_A_NAME.search(name)))
        if author in metadata.site_names:
            the_site = the_site or author
        elif author:
            return author
    return the_site


def _without_address(name: str) -> str:
    """As in "ann@example.com (Ann Lee)"."""
    return _ADDRESS.sub("", name).strip(" ,|-()") if "@" in name[1:] else name


def _shown(bylines: Callable[[], list[Byline]]) -> Iterator[list[str]]:
    only_styled = []
    for line in bylines():
        yield _names(line.authors)
        if line.is_an_update:
            continue
        if labelled := _LABELLED.search(line.label):
            yield [labelled[1]]
        elif _LEADING_BY.match(line.label) or (Role.ABOUT in line.roles and " by " in line.label):
            yield _names([line.label])
        elif Role.BYLINE in line.roles:
            only_styled.append(_names([line.label]))
    yield from only_styled


def _names(texts: Iterable[str]) -> list[str]:
    """From texts such as "Posted by Ann Lee on 5 March". One that starts in lower case may be a sentence."""
    names: list[str] = []
    for text in texts:
        after_by = re.split(r"\b[Bb]y:? ", _LEADING_BY.sub("", text), maxsplit=1)[-1]
        name = _EXTRA.split(_AFTER_A_NAME.split(_ADDRESS.sub("|", after_by), 1)[0], 1)[0].strip(" ,:")
        is_name = 1 < len(name) <= _LONGEST_NAME and not (name[0].islower() and " " in name)
        if is_name and not _NOT_A_NAME.search(name) and not any(name in each for each in names):
            names.append(name)
    return names

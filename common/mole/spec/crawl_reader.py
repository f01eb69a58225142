"""Checks `crawl` and `topic`."""

import re
from collections.abc import Mapping

from mole.spec.common_keys import read_regex
from mole.spec.model import Crawl, Source
from mole.spec.node import Node


def read_crawl(node: Node) -> Crawl | None:
    if str(node.value).lower() in ("true", "yes", "on", "false", "no", "off"):
        return Crawl() if node.flag() else None
    readers = {
        "depth": lambda key: key.whole_number(least=0),
        "max_pages": Node.whole_number,
        "include": lambda key: tuple(map(_regex, key.items())),
        "exclude": lambda key: tuple(map(_regex, key.items())),
    }
    return Crawl(**node.read_keys(readers, '"crawl"'))


def read_topic(node: Node) -> tuple[str, ...]:
    """A list of words and phrases. In one text, commas part them, or else spaces."""
    words = [each.exact_text() for each in node.items()]
    if not isinstance(node.value, list):
        words = re.split("[,\uff0c\u3001]" if re.search("[,\uff0c\u3001]", words[0]) else r"\s", words[0])
    if not (topic := tuple(dict.fromkeys(" ".join(word.split()) for word in words if word.strip()))):
        node.refuse('"topic" needs at least one word.')
    return topic


def check_crawl(source: Source, given: Mapping[str, Node]) -> None:
    if not source.crawling:
        return
    if "match" in given:
        given["match"].refuse('"match" does nothing in a crawl. Use "include" under "crawl".')
    if not source.full_text:
        given["full_text"].refuse('a crawl reads every page, so it cannot have "full_text: false".')
    if not (kind := source.pages.get(source.first_kind)):
        return
    unfit = {
        "format": kind.format not in (None, "html", "article"),
        "detail": kind.is_feed,
        "method": kind.method not in (None, "GET"),
        "body": kind.body is not None,
        "next": kind.next,
        "capture": kind.capture,
    }
    for key in (key for key, is_unfit in unfit.items() if is_unfit):
        given["pages"].entries()[source.first_kind].entries()[key].refuse(
            f'a crawl follows the links of web pages, and reads each as "{source.first_kind}".'
            f' So that kind cannot have this "{key}".'
        )


def _regex(node: Node) -> str:
    import regex  # which runs it, and is slow to import

    if node.spaced_text().startswith("*"):
        node.refuse(f'"{node.name}" takes regexes, which are searched for in the URL. Leave out the "*".')
    try:
        regex.compile(pattern := read_regex(node))
    except regex.error as error:
        node.refuse(f'"{node.text()}" is not a valid regex: {error}.')
    return pattern

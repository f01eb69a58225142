import pytest

from mole.errors import BadInput
from mole.spec.model import Crawl
from mole.spec.node import Node
from mole.spec.reader import read_source


def read(**keys):
    return read_source(Node.of({"name": "s", "url": "https://a.test/"} | keys))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"crawl": {"max_page": 5}}, 'Did you mean "max_pages"'),
        ({"max_pages": 5}, 'belongs under "crawl"'),
        ({"crawl": {"depth": -1}}, "a number from 0"),
        ({"crawl": {"include": "*.html"}}, "takes regexes"),
        ({"crawl": {"exclude": ["("]}}, "not a valid regex"),
        ({"crawl": True, "match": "x"}, 'Use "include"'),
        ({"every": "automatic"}, 'Did you mean "auto"'),
        ({"topic": []}, "at least one word"),
        ({"topic": "x", "pages": {"a": {"next": "a::attr(href)"}}}, 'cannot have this "next"'),
        ({"every": "auto", "min_every": "2h", "max_every": "1h"}, "is longer than"),
    ],
)
def test_a_mistake_is_named(keys, message):
    with pytest.raises(BadInput, match=message):
        read(**keys)


@pytest.mark.parametrize(
    ("keys", "crawl", "topic"),
    [
        ({"crawl": {}}, Crawl(), ()),
        ({"crawl": "no"}, None, ()),
        ({"crawl": {"depth": 0, "include": "/a"}}, Crawl(0, include=("/a",)), ()),
        ({"topic": "bees honey"}, Crawl(), ("bees", "honey")),
        ({"topic": "bee keeping, honey"}, Crawl(), ("bee keeping", "honey")),
    ],
)
def test_each_way_to_ask_for_a_crawl_reads_back_the_same(keys, crawl, topic):
    source = read(**keys)
    assert (source.crawling, source.topic) == (crawl, topic) and read(**source.to_data()) == source

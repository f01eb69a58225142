"""Feeds and sitemaps are read in pieces."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mole_processor.content import xml_stream
from tests.support.reading import documents, read

NEWS = "<n:news xmlns:n='urn:n'><n:title>Ü</n:title></n:news>"


def urls(*names):
    image = "<image><loc>https://example.com/picture</loc></image>"
    return "".join(f"<url><loc>https://example.com/{name}</loc>{image}{NEWS}</url>\n" for name in names)


def listed(content):
    return "".join(offer.url.removeprefix("https://example.com/") for offer in read(content)[1].offers)


NESTED = f"<urlset>{urls('a')}<urlset><urlset>{urls('b', 'c')}</urlset></urlset>{urls('d')}</urlset>"
END_TO_END = "".join(f'<?xml version="1.0"?><urlset>{urls(*names)}</urlset>' for names in ("ab", "cd"))
CUT_SHORT = f"<urlset>{urls(*'abcd')}<url><loc>https://example.com/hal"
SLOPPY = f"<urlset>{urls(*'abcd')}&nbsp;</urlset>"


@pytest.mark.parametrize("content", [NESTED, END_TO_END, CUT_SHORT, SLOPPY], ids=range(4))
@settings(max_examples=25)
@given(st.integers(1, 900))
def test_a_sitemap_gives_each_page_once_wherever_its_pieces_end(content, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(xml_stream, "_PIECE", size)
        assert listed(content) == "abcd"


@given(st.integers(1, 400))
def test_a_feed_gives_the_same_wherever_its_pieces_end(size):
    items = "".join(f"<item><title>é{n}</title><link>{n}</link></item> " for n in range(6))
    feed = f"<rss xml:base='/in/'><channel><title>t</title><language>is</language>{items}</channel></rss>"
    whole = documents(feed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(xml_stream, "_PIECE", size)
        assert documents(feed) == whole and len(whole) == 6

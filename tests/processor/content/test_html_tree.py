"""A very deep page, whose tree lexbor builds, is read as any other."""

import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st

from mole_processor.content.html_tree import _rebuild, root_of

# They repair some broken markup differently: in `select`, `textarea` and `svg`, and around NUL and `<?x?>`.
TAGS = "p div a b ul li table tr td br img pre h1 title script style noscript option form iframe body my-tag"
ATTRIBUTES = ["", "", " class='x Y'", " CLASS=y id=Z", " href='/a?b=1&c=<2>'", " href", " data-n='x-1'"]
TEXTS = ["one", " two\n", "&amp;&nbsp;&lt;", "桥\x85", "\r\n", "< ", "<!-- <p> -->", "<![CDATA[c]]>"]
tags = st.sampled_from(TAGS.split())
pieces = st.builds("<{}{}>".format, tags, st.sampled_from(ATTRIBUTES)) | tags.map("</{}>".format)


def elements(tree):
    return [
        (each.tag, each.parent.tag, dict(each.attrs), each.text) for each in tree.select("head *, body *")
    ]


@settings(max_examples=500)
@given(st.lists(pieces | st.sampled_from(TEXTS), max_size=25).map("".join))
def test_the_parsers_agree_on_short_tag_soup(page):
    plain, copied = turbohtml.parse(page), turbohtml.parse(page)
    _rebuild(root_of(copied), page)
    assert elements(copied) == elements(plain)

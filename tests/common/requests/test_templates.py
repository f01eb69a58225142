"""Crawled text cannot break out of its place."""

import json
from email import message_from_bytes
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.messages import PageCursor
from mole.requests.bodies import FORM, MULTIPART
from mole.requests.page_request import PageRequest, pack_variables
from mole.requests.templates import TemplateValues, fill_value
from mole.spec.model import Kind, Next, Source
from mole.text import printable
from mole.urls import SECRET
from mole_processor.normalizing.page_context import PageContext
from mole_processor.rules.values import filled_url

PAGE = "https://example.com/dir/page?old=1"
CONTEXT = PageContext("https://example.com/base/", page_url=PAGE, page=3)
PIECES = [
    "${MOLE_SECRET_KEY}",
    "${page}",
    "$",
    "../",
    "..",
    "//evil.test",
    "@",
    "%2F",
    "\r\n",
    "]]>",
    *'?&=#/\\"{};+ ',
]
crawled = (
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=1, max_size=5)
    .map("".join)
    .map(printable)
    .filter(bool)
)


def request(value, page=1, **keys):
    source = Source("s", pages={"kind": Kind(**keys)})
    variables = pack_variables(("value",), {"value": value})
    return PageRequest(source, "kind", variables, PageCursor(page, variables=variables))


def reveal(_):
    return "hidden"


@pytest.mark.parametrize(
    ("template", "filled"),
    {
        "${page}": 3,
        "${page-1}": 2,
        "${ page * 20 - 20 }": 40,
        "${(page-1)*20+1}": 41,
        "${3*page-2}": 7,
        "p${page+1}-${n}": "p4-7",
    }.items(),
)
def test_the_pages_number_can_be_reckoned_with(template, filled):
    assert fill_value(template, TemplateValues(3, {"n": 7})) == filled


@pytest.mark.parametrize(
    ("template", "value", "url"),
    [
        ("index_${page-1}.html", "", "https://example.com/dir/index_2.html"),
        ("?cursor=${value}", "a b", "https://example.com/dir/page?cursor=a%20b"),
        ("${value}?print=1", "a/b?id=1#top", "https://example.com/base/a/b?id=1&print=1"),
        ("https://www.example.org${value}.json", "/r/a", "https://www.example.org/r/a.json"),
        ("https://cdn${value}.example.org?a", 2, "https://cdn2.example.org/?a"),
        ("/a?key=${MOLE_SECRET_KEY}&n=${value}", True, "https://example.com/a?key=${MOLE_SECRET_KEY}&n=true"),
        ("/a/${value}/b", "..", None),
        ("${value}", "javascript:go()", None),
        ("/a/${value}", None, None),
    ],
)
def test_urls(template, value, url):
    assert filled_url(template, {"value": value}, CONTEXT) == url


@given(crawled.filter(lambda text: text not in (".", "..")))
def test_text_stays_one_step_of_a_path_one_parameter_and_one_step_of_a_route(text):
    url = urlsplit(filled_url("/item/${value}/x?id=${value}&z=1#/at/${value}", {"value": text}, CONTEXT))
    assert (url.netloc, list(map(unquote, url.path.split("/")))) == ("example.com", ["", "item", text, "x"])
    assert parse_qsl(url.query) == [("id", text), ("z", "1")]
    assert list(map(unquote, url.fragment.split("/"))) == ["", "at", text]


@given(crawled, st.sampled_from(["https://example.org${value}", "https://example.org${value}${value}/x"]))
def test_text_cannot_change_a_templates_host(text, template):
    url = filled_url(template, {"value": text}, CONTEXT)
    assert url is None or urlsplit(url).netloc == "example.org"


@given(crawled, st.sampled_from(["${value}", "https://example.org${value}", "/$${value}", "/?a=${value}"]))
def test_text_cannot_ask_for_a_secret_in_a_url(text, start):
    url = filled_url(start + "&key=${MOLE_SECRET_KEY}", {"value": text}, CONTEXT)
    assert url is None or len(SECRET.findall(url)) <= 1


@given(crawled | st.integers() | st.booleans())
def test_a_value_stays_one_value_of_json(value):
    body = {"whole": "${value}", "within": ["<${value}>"], "key": "${MOLE_SECRET_KEY}"}
    text = value if isinstance(value, str) else json.dumps(value)
    expected = {"whole": value, "within": [f"<{text}>"], "key": "hidden"}
    written_out = '{"whole": ${value}, "within": ["<${value}>"], "key": "${MOLE_SECRET_KEY}"}'
    for each in body, written_out:
        data, content_type = request(value, body=each).body(reveal)
        assert (json.loads(data), content_type) == (expected, "application/json")


@given(crawled)
def test_text_stays_one_value_of_a_form_or_of_xml(text):
    for body in {"a": "${value}", "b": ["1", "2"]}, "a=${value}&b=1&b=2":
        data, _ = request(text, body=body, headers={"content-type": FORM}).body(reveal)
        assert parse_qsl(data.decode()) == [("a", text), ("b", "1"), ("b", "2")]
    data, content_type = request(text, body={"a": "${value}"}, headers={"Content-Type": MULTIPART}).body(
        reveal
    )
    [part] = message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + data).get_payload()
    assert part.get_payload(decode=True).decode() == text
    if text.isprintable():
        root = ElementTree.fromstring(request(text, body='<q a="${value}">${value}</q>').body(reveal)[0])
        assert (root.text, root.get("a"), len(root)) == (text, text, 0)


def test_a_multipart_form_has_its_charset_and_its_secrets_and_is_the_same_each_time():
    body = {"名": "${value}", 'a"\r\nb': "${MOLE_SECRET_KEY}"}
    form = request("桥😀", body=body, headers={"Content-Type": f"{MULTIPART}; charset=gbk"})
    data, content_type = form.body(reveal)
    boundary = content_type.removeprefix(f"{MULTIPART}; boundary=")
    assert data.decode("gbk").replace(boundary, "B") == (
        '--B\r\nContent-Disposition: form-data; name="名"\r\n\r\n桥&#128512;\r\n'
        '--B\r\nContent-Disposition: form-data; name="a%22%0D%0Ab"\r\n\r\nhidden\r\n--B--\r\n'
    )
    assert form.body(reveal) == (data, content_type) and b"${MOLE_SECRET_KEY}" in form.body()[0]


@given(st.text() | crawled)
def test_text_stays_within_a_header(text):
    asked = request(text, headers={"X-Id": "${value}", "Cookie": "a=${value}; b=${MOLE_SECRET_KEY}"})
    header, cookie = asked.header("X-Id", reveal), asked.header("Cookie", reveal)
    assert header.isascii() and header.isprintable() and "hidden" not in header
    assert cookie.split(";")[1:] == [" b=hidden"]


def test_a_form_is_sent_in_the_charset_that_it_names():
    asked = request("桥", body={"q": "${value}"}, headers={"Content-Type": f"{FORM}; charset=GBK"})
    assert asked.body()[0] == b"q=%C7%C5"


def test_the_body_of_next_is_merged_in_from_the_second_page_on():
    keys = {
        "body": {"q": "x", "at": {"size": 5, "after": None}},
        "next": Next(body={"at": {"after": "${value}"}}),
    }
    assert json.loads(request("c", **keys).body()[0]) == keys["body"]
    assert json.loads(request("c", 2, **keys).body()[0]) == {"q": "x", "at": {"size": 5, "after": "c"}}
    assert [request("c", page, next=keys["next"]).method for page in (1, 2)] == ["GET", "POST"]


def test_a_task_is_known_by_its_method_and_its_body_in_any_order():
    bodies = {"a": 1, "b": "${value}"}, {"b": "${value}", "a": 1}
    assert request("x", body=bodies[0]).key(PAGE) == request("x", body=bodies[1]).key(PAGE)
    others = (
        request("x", body=bodies[0]),
        request("y", body=bodies[0]),
        request("x", method="POST"),
        request("x"),
    )
    assert len({each.key(PAGE) for each in others}) == 4

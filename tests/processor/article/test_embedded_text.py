"""Articles that are in a page's JSON-LD, its scripts' data, its <noscript> or its <template>."""

import json
from html import escape
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.errors import PageError
from mole_processor.article.embedded.script_data import values_in
from mole_processor.article.embedded.stories import stories_in
from tests.support.reading import documents

TITLE = "The swing bridge reopens after two winters"
STORY = [
    "The swing bridge carries traffic again after two winters of repairs to its turning gear and its deck.",
    "The work cost less than the council had feared, and the café by the ferry stays open until the summer.",
    "Engineers will close it for one night each month, to grease the gear and to check the new bearings.",
]
TEXT, BODY = "\n\n".join(STORY), "".join(f"<p>{each}</p>" for each in STORY)
OTHER = "<p>The library is to move into the old corn exchange, where it will have twice the room.</p>" * 9
OWN, ANOTHER = {"title": TITLE, "content": BODY}, {"title": "The library moves", "content": OTHER}
CALL = "<p>Please enable JavaScript to use this site. It cannot show you any of its pages without it.</p>"


def read(body, title=f"{TITLE} | Gazette"):
    [found] = documents(
        f"<title>{title}</title><body><nav><a href=/>Gazette</a></nav><div id=app></div>{body}"
    )
    return found


def script(data, kind="application/json"):
    return f'<script type="{kind}">{json.dumps(data)}</script>'


def json_ld(*things):
    return script({"@graph": [{"@type": "NewsArticle"} | each for each in things]}, "application/ld+json")


def flight(stream):
    chunks = (json.dumps([1, stream[start : start + 90]]) for start in range(0, len(stream), 90))
    return "".join(f"<script>self.__next_f.push({chunk})</script>" for chunk in chunks)


def blocks(block):
    return script({"story": {"headline": TITLE, "body": [block(each[:20], each[20:]) for each in STORY]}})


PARAGRAPHS = [
    ["$", "p", None, {"children": [each[:9], ["$", "b", None, {"children": each[9:]}]]}] for each in STORY
]
CONTENTFUL = [
    {"nodeType": "paragraph", "data": {}, "content": [{"nodeType": "text", "value": each}]} for each in STORY
]
FORMS = {
    "JSON-LD": json_ld({"headline": "Worded otherwise", "articleBody": BODY}),
    "JSON-LD, plain": json_ld({"articleBody": "\n".join(STORY)}),
    "JSON-LD, escaped": json_ld({"articleBody": escape(BODY)}),
    "JSON-LD, of two": json_ld(
        {"headline": "Library", "articleBody": OTHER}, {"headline": TITLE, "text": BODY}
    ),
    "JSON-LD, a job": json_ld({"@type": "JobPosting", "description": BODY}),
    "Next.js": script({"props": {"pageProps": {"related": [ANOTHER], "post": OWN}}}),
    "Next.js, no title": script({"props": {"pageProps": {"html": BODY, "footer": {"html": OTHER}}}}),
    "a list": script({"posts": [ANOTHER, OWN]}),
    "by its slug": script({"posts": [ANOTHER, {"title": "Bridge", "slug": "page", "body": TEXT}]}),
    "Apollo": f"<script>window.__APOLLO_STATE__ = {json.dumps({'Post:1': ANOTHER, 'Post:2': OWN})};</script>",
    "WordPress": script({"title": {"rendered": TITLE}, "content": {"rendered": BODY}}),
    "SvelteKit": script({"status": 200, "body": json.dumps(OWN)}),
    "percent-encoded": f'<script>s = JSON.parse(decodeURIComponent("{quote(json.dumps(OWN))}"))</script>',
    "a variable": f"<script>var content = {json.dumps(BODY)};</script>",
    "JSON.parse": f"<script>window.__STATE__ = JSON.parse({json.dumps(json.dumps(OWN))})</script>",
    "not quite JSON": f"<script>var s = {{u: undefined, p: {{title: '{TITLE}', body: `{BODY}`}}}}</script>",
    "Nuxt 2": "<script>window.__NUXT__=(function(a,b){return {data:[{post:{title:a,draft:b,content:"
    + json.dumps(BODY).replace("<", "\\u003C")
    + f'}}}}]}}}}("{TITLE}",false));</script>',
    "Nuxt 3": script(
        [
            ["Reactive", 1],
            {"data": 2},
            [3, 6],
            {"title": 4, "body": 5},
            TITLE,
            BODY,
            {"title": 7, "body": 8},
            "X",
            OTHER,
        ]
    ),
    "flight, a text": flight(
        f'1:I[7,[],""]\n2:T{len(BODY.encode()):x},{BODY}'
        '3:["$","div",null,{"dangerouslySetInnerHTML":{"__html":"$2"}}]\n'
    ),
    "flight, elements": flight(f"4:{json.dumps(['$', 'article', None, {'children': PARAGRAPHS}])}\n"),
    "flight, properties": flight(f"4:{json.dumps(['$', '$L5', None, {'post': OWN, 'more': [ANOTHER]}])}\n"),
    "an attribute": f'<div data-page="{escape(json.dumps({"props": OWN}))}"></div>',
    "Portable Text": blocks(
        lambda *runs: {"_type": "block", "children": [{"_type": "span", "text": r} for r in runs]}
    ),
    "Editor.js": blocks(lambda a, b: {"type": "paragraph", "data": {"text": f"<b>{a}</b>{b}"}}),
    "typed texts": blocks(lambda a, b: {"type": "text", "content": a + b}),
    "strings": blocks(lambda a, b: a + b),
    "Contentful": script({"title": TITLE, "body": {"json": {"nodeType": "document", "content": CONTENTFUL}}}),
    "noscript": f"<noscript>{CALL}</noscript><noscript><h1>{TITLE}</h1>{BODY}{CALL}</noscript>",
    "template": f"<template><p>{'{{ name }} has replied. ' * 30}</template><template>{BODY}</template>",
}


@pytest.mark.parametrize("shown", ["", f"<h1>{TITLE}</h1><p>Loading, please wait.</p>", CALL])
@pytest.mark.parametrize("form", FORMS)
def test_a_shell_gives_its_text(form, shown):
    found = read(shown + FORMS[form])
    assert found.text == TEXT


@pytest.mark.parametrize("form", ["JSON-LD", "Next.js", "Next.js, no title", "Nuxt 2", "flight, elements"])
def test_an_opening_gives_way_to_the_whole(form):
    found = read(
        f"<article><h1>{TITLE}</h1><p class=byline>By Ann Lee</p><p>{STORY[0]}</article>{FORMS[form]}"
    )
    assert (found.title, found.author, found.text) == (TITLE, "Ann Lee", TEXT)


def test_a_short_body_is_read():
    notice, chinese = (
        "The east bridge is closed for ten days from Monday.",
        "东桥从星期一起封闭十天，请绕行西桥。" * 3,
    )
    assert read(json_ld({"articleBody": notice})).text == notice
    assert read(script({"title": "东桥", "content": chinese}), title="东桥").text == chinese


def test_the_rest_may_be_in_noscript():
    rest = BODY.partition("</p>")[2]
    assert (
        read(f"<article><h1>{TITLE}</h1><p>{STORY[0]}</p><noscript>{rest}</noscript></article>").text == TEXT
    )


def test_a_shell_with_only_the_sites_name_gets_the_storys_title_author_and_date():
    post = OWN | {"author": {"name": "Ann Lee"}, "publishedAt": "2024-03-05T10:00:00Z"}
    found = read(script({"post": post}), title="Gazette")
    assert (found.title, found.author, found.published_at) == (TITLE, "Ann Lee", "2024-03-05T10:00:00Z")


@pytest.mark.parametrize(
    "hidden",
    [
        script({"post": ANOTHER}),
        script({"post": {"title": TITLE}, "relatedPosts": [{"content": OTHER}]}),
        script({"posts": [ANOTHER, ANOTHER | {"title": f"{TITLE}: part 2"}]}),
        script({"post": {"slug": "library", "content": OTHER}}),
        script({"post": {"title": TITLE, "comments": [{"body": OTHER}]}}),
        script({"one": {"content": OTHER}, "two": {"content": BODY.replace("bearings", "locks")}}),
        json_ld({"url": "https://example.com/library", "headline": "Library", "articleBody": OTHER}),
        json_ld({"headline": TITLE, "description": TEXT}),
        f"<noscript>{CALL * 6}</noscript>",
        "<script>" + "[" * 5000 + "</script>",
    ],
    ids=range(10),
)
def test_no_other_text_is_taken(hidden):
    assert read(hidden).text is None


@pytest.mark.parametrize("text", ["The office is closed on Monday.", TEXT])
@pytest.mark.parametrize(
    "hidden", [script({"html": OTHER}), f"<template>{OTHER}</template>"], ids=["JSON", "template"]
)
def test_a_text_that_is_shown_stays(text, hidden):
    body = "".join(f"<p>{each}</p>" for each in text.split("\n\n"))
    assert read(f"<article><h1>{TITLE}</h1>{body}</article>{hidden}").text == text


def test_a_challenge_is_still_refused():
    with pytest.raises(PageError, match="challenge"):
        read(f"<noscript>{CALL * 3}</noscript>", title="Just a moment...")


@given(st.lists(st.sampled_from([*"{}[],:;'\"`\\ 01", "body", '"$"', "null", "\\ud800", "__next_f", BODY])))
def test_any_script_can_be_read(pieces):
    assert all(story.html for story in stories_in(values_in(["".join(pieces)])))

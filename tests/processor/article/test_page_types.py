"""The main text of threads, listings, products and pages of sections."""

import json

import pytest

from tests.support.reading import documents

MENU = "<div class=menu><a href=/>Home</a> <a href=/about>About us</a></div>"
FOOTER = "<footer><p>Everything on this site belongs to the Harbour Company of this town.</p></footer>"
POSTS = [
    ("ann", "My outboard stalls whenever I let it idle for more than a minute or so, even when it is warm."),
    ("bob", "Take the carburettor off and blow through the idle jet, which clogs if fuel stands all winter."),
    ("cyd", "Mine did the same until I changed the fuel line, which had cracked and was letting air in."),
    ("ann", "It was the jet. Thanks!"),
]
BOATS = ["Clinker dinghy with oars", "Folding kayak for two", "Open canoe in cedar", "Racing skiff in carbon"]
DESCRIPTION = [
    "This anchor is forged from one piece of steel, and holds in sand, mud and weed without any dragging.",
    "It folds flat to fit a small locker, and comes with a shackle and ten metres of galvanised chain too.",
]
PARAGRAPHS = "".join(f"<p>{each}</p>" for each in DESCRIPTION)
OPINION = "<p>I have used it all summer long, and I have a great deal to say about how that went for me.</p>"


def text_of(title, body, declared=None):
    data = (
        f'<script type="application/ld+json">{json.dumps({"@type": declared})}</script>' if declared else ""
    )
    [found] = documents(f"<title>{title}</title>{data}<body>{MENU}{body}{FOOTER}</body>")
    return found.text


def post(number, name, text, kind):
    return (
        f"<div class={kind}><div class=who><div class=author><a href=/u/{name}>{name}</a></div>"
        f"<div>Posts: 31{number}</div></div><div class=when>{number + 1} May 2024</div>"
        f"<div class=said><p>{text}</p></div><div class=signature>Fair winds to all who sail here</div></div>"
    )


def thread(posts, kind="message"):
    return f"<h1>Engine stalls</h1><div>{''.join(post(n, *each, kind) for n, each in enumerate(posts))}</div>"


@pytest.mark.parametrize(
    ("kind", "declared"),
    [("message", "DiscussionForumPosting"), ("comment", "DiscussionForumPosting"), ("message", None)],
)
def test_a_thread_is_every_post_with_its_author_and_date(kind, declared):
    assert text_of("Engine stalls", thread(POSTS, kind), declared).split("\n\n") == [
        line for number, (name, text) in enumerate(POSTS) for line in (name, f"{number + 1} May 2024", text)
    ]


def test_a_quoted_post_is_not_repeated():
    reply = ("dee", f"</p><blockquote>{POSTS[1][1]}</blockquote><p>That is what I would try first as well.")
    text = text_of("Engine stalls", thread([*POSTS, reply]), "DiscussionForumPosting")
    assert text.count(POSTS[1][1]) == 1
    assert text.endswith("That is what I would try first as well.")


@pytest.mark.parametrize("declared", ["NewsArticle", None])
def test_comments_under_an_article_are_no_thread(declared):
    comments = "".join(post(number, *each, "comment") for number, each in enumerate(POSTS * 3))
    body = f"<article><h1>A new anchor</h1>{PARAGRAPHS}</article><div>{comments}</div>"
    assert text_of("A new anchor", body, declared).split("\n\n") == DESCRIPTION


@pytest.mark.parametrize("card", ["card", "'card promo'"])
@pytest.mark.parametrize("declared", ["CollectionPage", None])
def test_a_listing_is_its_entries_without_filters_and_buttons(declared, card):
    filters = "<div class=filters><div>Length</div><div>Under four metres</div></div>"
    cards = "".join(
        f"<div class={card}><h3><a href=/b/{number}>{name}</a></h3><div>£{number + 1}00</div>"
        f"<div><a href=/add/{number}>Add to basket</a></div></div>"
        for number, name in enumerate(BOATS)
    )
    text = text_of("Small boats", f"<main><h1>Small boats</h1>{filters}<div>{cards}</div></main>", declared)
    assert text.split("\n\n") == [line for n, name in enumerate(BOATS) for line in (name, f"£{n + 1}00")]


@pytest.mark.parametrize(
    "description",
    [
        f"<div>{PARAGRAPHS}</div>",
        f"<div hidden>{PARAGRAPHS}</div>",
        f"<div class=wide>{PARAGRAPHS}</div><div class=narrow>{PARAGRAPHS}</div>",
        f"<div class=modal><div class=product-description>{PARAGRAPHS}</div></div>",
    ],
    ids=["shown", "in a tab", "twice", "in a pop-up"],
)
def test_a_product_is_its_description_and_details_without_reviews_and_other_products(description):
    others = "".join(
        f"<div class=tile><div><a href=/b>{name}</a></div><div>£90</div></div>" for name in BOATS
    )
    body = (
        f"<main><h1>Folding anchor</h1>{description}<table><tr><th>Weight<td>4 kg</table>"
        f"<div>{others}</div><div class=reviews>{OPINION * 8}</div></main>"
    )
    assert text_of("Folding anchor", body, "Product").split("\n\n") == [*DESCRIPTION, "Weight 4 kg"]


def test_a_page_that_is_only_called_a_forum_keeps_its_text():
    topics = "".join(
        f"<h2>Topic {n}</h2><div class=topic><p>{text}</p></div>" for n, (_, text) in enumerate(POSTS)
    )
    text = text_of("Harbour forum", f"<h1>Harbour forum</h1>{topics}{PARAGRAPHS}", "DiscussionForumPosting")
    assert all(each in text for each in ("Topic 1", POSTS[1][1], *DESCRIPTION))


def test_comments_do_not_stand_in_for_a_brief_article():
    body = f"<h1>Anchors</h1><div><p>See the film.</p></div><div id=comments>{OPINION * 2}</div>"
    assert text_of("Anchors", body, "BlogPosting") == "See the film."


def test_a_manual_keeps_its_lists_of_links():
    body = f"<article><h1>Anchors</h1>{PARAGRAPHS}<ul><li><a href=/a>Setting it</a></ul>{OPINION}</article>"
    assert "Setting it" in text_of("Anchors", body, "TechArticle")
    assert "Setting it" not in text_of("Anchors", body, "NewsArticle")


def test_a_manual_drops_a_run_of_bare_links():
    body = f"<article><h1>Anchors</h1>{PARAGRAPHS}<a href=/a>Chains</a><a href=/b>Ropes</a></article>"
    assert text_of("Anchors", body, "TechArticle").split("\n\n") == DESCRIPTION


@pytest.mark.parametrize(
    "names", ["print:hidden", "hidden md:block", "Table_root__adKqa", "top-[var(--nav)]"]
)
def test_a_class_that_only_styles_a_box_does_not_hide_it(names):
    body = f"<article><h1>Anchors</h1>{PARAGRAPHS}<div class='{names}'>Four kilos</div>{OPINION}</article>"
    assert "Four kilos" in text_of("Anchors", body, "NewsArticle")


def test_an_article_keeps_the_panels_that_a_click_unfolds():
    panel = f"<div class=accordion-panel hidden><p>{POSTS[1][1]}</p></div>"
    body = f"<article><h1>Anchors</h1>{PARAGRAPHS}{panel}{OPINION}</article>"
    assert POSTS[1][1] in text_of("Anchors", body, "NewsArticle")


def test_a_page_of_sections_has_them_all():
    sections = [
        f"<section class=s{number}><h2>Step {number}</h2><div><div><p>{text}</p></div></div></section>"
        for number, (_, text) in enumerate(POSTS[:3])
    ]
    text = text_of("Engine care", f"<main><h1>Engine care</h1>{''.join(sections)}</main>")
    assert [text.count(said) for _, said in POSTS[:3]] == [1, 1, 1]
    assert "Harbour Company" not in text


@pytest.mark.parametrize("mark", ["class=section-viewtopic", "data-pagecontroller=topic"])
def test_a_forum_program_shows_a_thread_by_its_markup(mark):
    [found] = documents(f"<title>Engine stalls</title><body {mark}>{MENU}{thread(POSTS[:2], 'comment')}")
    assert found.text.split("\n\n") == ["ann", "1 May 2024", POSTS[0][1], "bob", "2 May 2024", POSTS[1][1]]

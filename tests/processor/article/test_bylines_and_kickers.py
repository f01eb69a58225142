"""What stands beside an author's name, a headline and a date."""

import pytest

from tests.support.reading import documents

BODY = "<p>The swing bridge carries traffic again after two winters of repairs to its turning gear.</p>" * 3
MAIL = "mailto:ann@example.com"


@pytest.mark.parametrize(
    "byline",
    [
        f"By <a href=/ann>Ann Lee</a> <a class=author-mail href={MAIL}>Ask her a question</a>",
        f"Von <a rel=author href=/ann>Ann Lee</a> <a class=author-link href={MAIL}>Nachricht senden</a>",
        f"By <a href={MAIL}>Ann Lee</a>",
        f"By Ann Lee <a href={MAIL}>ann@example.com</a>",
        "By Ann Lee (ann.lee@example.com)",
        "By Ann Lee, Senior Transport Correspondent",
        "<span class=author-name>Ann Lee</span> <span class=author-title>Staff Writer</span>",
        "By <a class=author href=/ann>Ann Lee</a> <a class=author-x href=//x.example/ann>Follow on X</a>",
        "By <a rel=author href=/ann>Ann Lee</a> <a rel=author href=/ann>View all posts</a>",
        "By Ann Lee @annlee",
        "<span class=author>Ann Lee<span class=role>Political editor</span></span>",
        "By Ann Lee, Tel. 555-0100",
        "记者 Ann Lee 邮箱：ann@example.cn",
        "<a class=author-name href=/ann>Ann Lee</a><span class=author-title>Transport correspondent</span>",
    ],
)
def test_a_byline_gives_only_the_name(byline):
    head = "<meta property=article:author content=https://social.example/gazette>"
    [found] = documents(f"{head}<h1>Bridge reopens</h1><div class=byline>{byline}</div>{BODY}")
    assert found.author == "Ann Lee"


@pytest.mark.parametrize("stated", ["ann@example.com (Ann Lee)", "Ann Lee <ann@example.com>"])
def test_a_stated_author_loses_the_address(stated):
    assert documents(f'<meta name=author content="{stated}">{BODY}')[0].author == "Ann Lee"


@pytest.mark.parametrize(
    ("stated", "heading", "title"),
    [
        ("At last: Bridge reopens", "<span>At last</span><span>Bridge reopens</span>", None),
        ("At last – Bridge reopens", "<small>At last</small> Bridge reopens", None),
        ("At last: Bridge reopens today", "<div>At last</div><div>Bridge reopens today</div>", None),
        ("独家：大桥重新开放", "<span>独家</span><span>大桥重新开放</span>", None),
        ("Bridge reopens today", "<span>At last</span><span>Bridge reopens today</span>", None),
        ("", "<span>At last</span><span>Bridge reopens</span>", "At last: Bridge reopens"),
        ("", "<span>B</span>ridge reopens", "Bridge reopens"),
        ("YouTube shuts a studio", "<b>You</b>Tube shuts a studio", None),
    ],
)
def test_a_kicker_is_not_glued_to_the_headline(stated, heading, title):
    [found] = documents(f'<meta property=og:title content="{stated}"><h1>{heading}</h1>{BODY}')
    assert found.title == (title or stated)


def test_a_templates_placeholder_is_no_author():
    assert documents(f'<meta name=author content="name, email@example.com">{BODY}')[0].author is None


def test_the_detected_language_tells_the_day_from_the_month():
    story = (
        "<p>Le pont tournant est rouvert à la circulation après deux hivers de travaux sur son tablier.</p>"
    )
    [found] = documents(f"<h1>Le pont</h1><p class=date>Publié le 03/02/2023</p>{story * 3}")
    assert found.published_at == "2023-02-03T00:00:00Z"

import pytest

from mole.errors import BadInput
from mole.units import format_time
from tests.support.pages import article, entry, rss, story_site
from tests.support.why import why, why_text
from tests.support.world import Moved

SITE = "https://news.test"
FEED = f"{SITE}/feed"

only_embedded = pytest.mark.parametrize("size", ["embedded"])


def crawl(world, stories, **keys):
    world.web[FEED] = rss(*(entry(path, path) for path in stories))
    world.web |= {SITE + path: page for path, page in stories.items()}
    world.subscribe("news", FEED, **keys)
    world.run(20)


def test_a_stored_page_is_found_under_any_form_of_its_url_with_its_finders_and_document(world):
    crawl(world, {"/a?utm_source=feed": article("x"), "/old": Moved(f"{SITE}/new")})
    world.web |= {f"{SITE}/new": article("y"), f"{SITE}/other": rss(entry("Again", "/a"))}
    world.subscribe("other", f"{SITE}/other")
    world.run(200)
    [task] = why(world, "HTTPS://News.Test:443/a#top").tasks
    assert (task.state, task.sources, task.found_on) == ("done", ["news", "other"], FEED)
    assert task.document in world.documents() and task.document.id in task.explanation[-1]
    assert "only if its title or update time changes" in task.explanation[-2]
    assert f"the same page as {SITE}/old" in why_text(world, f"{SITE}/new")
    assert f"But it has seen {SITE}/a" in why_text(world, "http://news.test/a/")
    assert "Its next poll is at" in why_text(world, FEED)


@only_embedded
def test_with_only_its_sites_sources_a_page_is_found_but_not_another_sites_redirect(world):
    elsewhere = "https://other.test/new"
    world.web[elsewhere] = article("y")
    crawl(world, {"/old": Moved(elsewhere)}, match="old")
    assert why(world, f"{SITE}/old", only_its_site=True) == why(world, f"{SITE}/old")
    assert why(world, elsewhere).tasks and not why(world, elsewhere, only_its_site=True).tasks


def test_each_way_of_failing_is_told_with_what_comes_next(world):
    world.web[f"{SITE}/robots.txt"] = "User-agent: *\nDisallow: /private"
    crawl(world, {"/gone": 410, "/busy": 503, "/private/a": article("x")})
    gone = why_text(world, f"{SITE}/gone")
    assert "HTTP 410" in gone and "mole retry news" in gone and "only what the list said" in gone
    assert "HTTP 503.\nIts next attempt is at" in why_text(world, f"{SITE}/busy")
    [busy] = why(world, f"{SITE}/busy").tasks
    assert (busy.state, busy.error) == ("retrying", "HTTP 503") and busy.next_attempt_at > busy.first_seen
    assert "robots.txt forbids it" in why_text(world, f"{SITE}/private/a")
    assert "not seen" in (unseen := why_text(world, f"{SITE}/private/b")) and "robots.txt forbids" in unseen


@only_embedded
def test_a_page_that_waits_says_for_what(world):
    crawl(world, {"/a": article("x")}, rate=0.001, burst=2)
    assert "waiting for a token at news.test, whose rate is 0.001" in why_text(world, f"{SITE}/a")
    world.set_enabled("news", False)
    world.now += 60
    assert "news is paused.\nNo scheduler is running" in why_text(world, f"{SITE}/a")


@only_embedded
def test_a_page_with_an_age_is_fresh_until_then(world):
    world.web |= {FEED: "<a href=/p>Tea</a>", f"{SITE}/p": "<h1>Tea</h1>"}
    pages = {
        "list": {"follow": {"select": "a", "as": "product", "age": "6h"}},
        "product": {"fields": {"title": "h1"}},
    }
    world.subscribe("shop", FEED, pages=pages)
    world.run(5)
    assert f"is fresh until {format_time(world.requests[-1][0] + 6 * 3600)}" in why_text(world, f"{SITE}/p")
    world.delete()
    world.run(5)
    assert "was deleted" in why_text(world, f"{SITE}/p")


def test_an_item_is_found_by_its_own_url_whatever_is_fetched_for_it(world):
    fields = {"id": "sku", "url": "link", "title": "name"}
    world.web |= {FEED: '[{"sku": 1, "link": "/tea", "name": "Tea"}]', f"{SITE}/api/1": '{"price": 4}'}
    world.subscribe("rows", FEED, pages={"api": {"each": "@", "fields": fields}})
    detail = {"as": "more", "template": "/api/${id}"}
    pages = {"api": {"each": "@", "fields": fields, "detail": detail}, "more": {"fields": {"price": "price"}}}
    world.subscribe("details", FEED, pages=pages)
    world.run(20)
    assert {task.source for task in why(world, f"{SITE}/tea").tasks} == {"rows", "details"}
    assert [task.document.fields["price"] for task in why(world, f"{SITE}/api/1").tasks] == [4]


@only_embedded
def test_a_url_with_no_task_yet_says_where_it_stands(world):
    world.subscribe("news", FEED, match="/story/")
    world.submit("news", [f"{SITE}/known"])
    assert "has not been polled yet" in why_text(world, FEED)
    assert "submitted to news, and waits for a scheduler" in why_text(world, f"{SITE}/known")
    assert 'does not fit "match"' in why_text(world, f"{SITE}/about")
    with pytest.raises(BadInput, match="Did you mean"):
        why(world, "news.test/a")


@pytest.mark.parametrize(
    "keys", [{}, {"pages": {"lookup": {"body": {"full": 1}, "fields": {"title": "h1"}}}}]
)
def test_a_submitted_url_is_found_while_it_is_queued_and_once_it_is_fetched(world, keys):
    urls = [f"{SITE}/{number}" for number in range(40)]
    world.web |= {url: article("text", url) for url in urls}
    world.subscribe("list", None, rate=1, **keys)
    world.submit("list", urls)
    world.run(2)
    assert [task.state for task in why(world, urls[-1]).tasks] == ["queued"]
    assert f"But it has seen {urls[-1]}" in why_text(world, urls[-1] + "/")
    world.run(100)
    assert [task.state for task in why(world, urls[-1]).tasks] == ["done"]


def test_the_commands_tell_a_story_and_name_a_broken_rule(embedded, origin):
    story_site(origin, 1)
    origin.pages["/list"] = "<ul class=news><li><a href=/story/0>One</a></ul>"
    rows = {"each": "ul.news li", "fields": {"url": "a::attr(href)", "title": "a"}}
    embedded.apply({"name": "city news", "url": f"{origin.url}/list", "pages": {"list": rows}})
    embedded("run", "--once")
    [document] = embedded.documents()
    text = embedded("why", document["url"]).stdout
    assert f"on {origin.url}/list" in text and document["id"] in text
    origin.pages["/list"] = "<ol><li><a href=/story/0>One</a></ol>"
    embedded("run", "--once")
    assert "list.each" in embedded("run", "--once").stderr
    assert "/list. See: mole try 'city news'" in embedded("status", "--check", code=1).stdout
    assert embedded("dismiss", "city news").stdout == "Dismissed 1 alarm.\n"
    embedded("status", "--check")

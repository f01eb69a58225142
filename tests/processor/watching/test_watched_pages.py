"""What is news on a watched page, and what is not."""

import json

import pytest
from msgspec import structs

from mole.errors import BadInput, PageError
from mole.messages import Body
from mole.settings import Settings
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole_admin.trial.trial import trial_job
from mole_processor.documents.merging import ready_to_write
from mole_processor.extraction import extract
from mole_processor.workers.protocol import Limits

URL = "https://shop.test/laptop"
ABOUT = "<p>A light laptop with a bright screen, which lasts for a whole day of work on one charge.</p>"


def source_with(**keys):
    return read_source(Node.of({"name": "s", "url": URL} | keys))


def poll(content, stored=None, content_type="", url=URL):
    source = source_with(read_as="page")
    job = structs.replace(trial_job(source, source.first_kind, URL), has_document=bool(stored))
    read = extract(job, Body(url, content.encode(), content_type), Limits.of(Settings()))
    assert not (read.offers or read.next)
    return ready_to_write(job, read, stored, 0).document


def page(inside="", outside="", title="Laptop"):
    return f"<!doctype html><title>{title}</title><main><h1>Laptop</h1>{ABOUT}{inside}</main>{outside}"


@pytest.mark.parametrize(
    ("template", "old", "new"),
    [
        ("<span class=price>{}</span>", "1299", "1499"),
        ("<ul><li><a href=/1>Cook</a>{}</ul>", "", "<li><a href=/2>Baker</a>"),
        ("<table><tr><th>A<th>B<tr>{}</table>", "<td>x<td>", "<td><td>x"),
        ("<table><tr><th>A<tr><td><img alt={}></table>", "yes", "no"),
        ("<dl><dt>SHA-256<dd>{}</dl>", "ab12" * 16, "cd34" * 16),
        ("<form><button>{}</button></form>", "Buy", "Sold out"),
        ("<select><option>S{}</select>", "", "<option>M"),
        ("<p {}>Sold out</p>", "hidden", ""),
        ("<div role=tabpanel hidden>Yearly: {}</div>", "90", "99"),
        ("<a href=/app-{}.zip>Download</a>", "1.0", "1.1"),
        (
            "<div class='plan popular'><h3>Recommended</h3>{} <a href=/buy>Buy</a></div>",
            "9 a month",
            "8 a month",
        ),
        ("<ul class=menu><li>Soup {}</ul>", "4.50", "5.00"),
        ("<div class=card><header>{}</header></div>", "Basic", "Plus"),
        ("<div class='job-ad table__adKqa dom-50e58f69ad23347'>{}</div>", "Cook", "Baker"),
        ("<div class=cookie-list>{}</div>", "Ginger", "Lemon"),
        ("<b>{}</b><time>3 minutes ago</time>", "12", "13"),
        ("<p>{}, posted 3 minutes ago</p>", "Open", "Closed"),
        ("<p>Doors open today at {}</p>", "9:00", "10:00"),
        ("<p>Ships in {} days</p>", "3", "9"),
        ("<p>Revenue generated in {}</p>", "2023", "2024"),
        ("<p>Last updated: {} March 2024</p>", "5", "6"),
        ("<p>请于5月{}日前提交</p>", "10", "20"),
        ("<p>キャンセルは{}日前まで</p>", "3", "7"),
        ("<p>{}</p>", "The battery is new.", "This product is no longer available."),
        ("</main><aside>Price: ${}</aside>", "1299", "1499"),
        ("</main><div class=banner>{}</div>", "", "Closed on Monday"),
        ("<noscript><iframe src=/t /></noscript>{}", "1299", "1499"),
    ],
)
def test_news_is_stored_at_once(template, old, new):
    stored = poll(page(template.format(old)))
    assert poll(page(template.format(new)), stored) not in (stored, None)


@pytest.mark.parametrize(
    "template",
    [
        "<nav><a href=/cart>Cart ({n})</a></nav><footer>Server {n}</footer>",
        "<div id=header>Hello, guest {n}</div><div class=menu><a href=/{n}>Deal {n}</a></div>",
        "<div class=cookie-banner>We use cookies, with {n} partners.</div>",
        "<div class=ad>Buy {n}</div><div class=ad>Or {n}</div><div class=ad>And {n}</div>",
        "<aside><h3>News</h3><a href=/{n}>Story {n}</a></aside><div class=rotating-tip>Tip {n}</div>",
        "<section><h2>You may also like</h2><a href=/{n}>Mouse {n}</a> $2{n}</section>",
        "<h2>Related articles</h2><ul><li><a href=/{n}>Story {n}</a></ul>",
        "<input type=hidden name=csrf value={n}><img src=/a.png?v={n}><a href='/a.pdf?sig={n}'>Manual</a>",
        "<p>Session ID: 8f3a9c2{n}</p><p>Thanks! CSRF token: a{n}b2c3d4e5</p>",
        "<p>Page generated in 0.0{n} seconds with {n} queries.</p>",
        "<p>Acme. Page generated at 2024-03-0{n}T10:0{n}:00Z</p><p>Rendered in {n}ms</p>",
        "<p>Last updated: Tue, 0{n} Mar 2024 10:0{n}:00 GMT</p><p>Server time 10:0{n}</p>",
        "<p>By Ann, {n} minutes ago</p><p>Geändert vor {n} Stunden</p><p>更新于{n}分钟前</p>",
        "<p>Publié il y a {n} jours</p><p>há {n} horas</p><p>{n}時間前に更新</p><p>{n} дня назад</p>",
    ],
)
def test_noise_gives_the_same_document(template):
    stored = poll(page(outside=template.format(n=2)))
    assert poll(page(outside=template.format(n=3)), stored) == stored


def test_a_tiny_page_may_say_that_its_product_has_gone_but_a_bare_error_is_refused():
    stored = poll("<h1>Laptop</h1>In stock at 1299")
    assert "no longer" in poll("<h1>Laptop</h1>This product is no longer available.", stored).text
    assert poll("error", poll("ok")).text == "error"
    with pytest.raises(PageError):
        poll("Bad Gateway", poll(page()))


def test_a_page_about_maintenance_may_change_its_title_and_its_text():
    stored = poll("<title>Maintenance | May</title><li>Monday")
    assert poll("<title>Maintenance | June</title><li>Friday", stored).text == "Friday"


def test_a_relative_time_may_change_its_form():
    times = "just now", "less than a minute ago", "about 1 hour ago", "2h 5m ago", "yesterday", "last week"
    first, *later = (page(f"<p>Posted {time} by Ann</p><p>{time}</p>") for time in times)
    stored = poll(first)
    assert [poll(each, stored) for each in later] == [stored] * 5


def test_json_is_compared_by_its_values():
    def answer(price, n, order=1):
        values = {
            "price": price,
            "generated_at": f"2024-03-05T10:0{n}:00Z",
            "request_id": f"ab34cd{n}",
            "took": n,
        }
        return json.dumps(dict(list(values.items())[::order]))

    stored = poll(answer(1299, 1))
    assert poll(answer(1299, 2, order=-1), stored) == stored
    assert '"price": 1499' in poll(answer(1499, 2), stored).text
    for broken in '{"error": "rate limit"}', answer(1499, 2)[:20], "<h1>502 Bad Gateway</h1>":
        with pytest.raises(PageError):
            poll(broken, stored)


@pytest.mark.parametrize(
    ("content", "content_type", "text"),
    [
        ("[1] a <b> c\r\n\r\n  d\n", "text/plain", "[1] a <b> c\n\n  d"),
        ("a,b\n1,2", "text/csv", "a,b\n1,2"),
        ('<rates><rate usd="1.1"/></rates>', "text/xml", '<rates>\n  <rate usd="1.1"/>\n</rates>'),
        ("Price: <b>1299</b>", "text/html", "Price: 1299"),
        ("<title>Scheduled maintenance</title><li>Monday<li>Friday", "text/html", "Monday\nFriday"),
    ],
)
def test_any_text_can_be_watched(content, content_type, text):
    assert poll(content, content_type=content_type).text == text


@pytest.mark.parametrize("stored", [None, page(), "<title>Shop</title><h1>Laptop</h1>1299"])
@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("<title>Shop</title><h1>Page not found</h1><p>Try the search.", "missing"),
        ("<title>Shop</title><p>Error establishing a database connection", "error of the server"),
        ("<title>Maintenance</title><p>We are down for maintenance.", "maintenance"),
        ("<title>Sign in</title><form><input type=password></form>", "login"),
        ("<title>Just a moment...</title><p>Verify you are human.", "challenge"),
        ("<title>Shop</title><p>We and our partners use cookies.<button>Accept</button>", "consent"),
        ("<title>Shop</title><nav>Home</nav><div id=app>Loading…</div>", "no text"),
    ],
)
def test_a_page_that_stands_in_for_it_is_refused(stored, content, reason):
    stored = stored and poll(stored)
    with pytest.raises(PageError, match=reason):
        poll(content, stored)


def test_a_redirect_to_the_front_page_or_to_a_login_is_refused():
    for url in "https://shop.test/", "https://id.test/tunnus":
        with pytest.raises(PageError):
            poll("<title>Tervetuloa</title>Kirjaudu sisään", poll(page()), url=url)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"read_as": "pages"}, 'Did you mean "page"'),
        ({"read_as": "feed", "pages": {"a": {"format": "article"}}}, 'beside "pages"'),
        ({"read_as": "list", "crawl": True}, 'beside "crawl"'),
        ({"read_as": "page", "match": "x"}, '"match" does nothing'),
    ],
)
def test_read_as_is_checked(keys, message):
    with pytest.raises(BadInput, match=message):
        source_with(**keys)

import pytest
from hypothesis import given, settings, strategies

from tests.support.repairs import changed, evidence, repair_list, rows_of, source_with

FIELDS = {"url": "a.head::attr(href)", "title": "a.head", "published_at": "span.date"}
SOURCE = source_with({"each": "ul.news li", "fields": FIELDS})
OLD_ROW = '<li><a class="head" href="/news/{n}">Notice number {n}</a> <span class="date">{day}</span></li>'
CARD = '<div class="card"><h3><a href="/news/{n}">Notice number {n}</a></h3><p class="when">{day}</p></div>'
LINK = '<li><a href="/news/{n}">Notice number {n}</a></li>'
MENU = '<nav><ul><li><a href="/">Home</a></li><li><a href="/about">About us</a></li></ul></nav>'
KNOWN, LATER, UNKNOWN = range(8, 0, -1), range(12, 4, -1), range(28, 20, -1)


def rows(row, numbers):
    return "".join(row.format(n=n, day=f"{n} March 2024", next=f"{n + 1} March 2024") for n in numbers)


def page(main, beside=""):
    return f"<title>Town notices</title>{MENU}{beside}<main><h1>Town notices</h1>{main}</main>"


def old(numbers=KNOWN, row=OLD_ROW):
    return page(f'<ul class="news">{rows(row, numbers)}</ul>')


def cards(numbers=LATER, row=CARD, beside=""):
    return page(f'<section class="feed">{rows(row, numbers)}</section>', beside)


def assert_gives(repair, content, numbers, source=SOURCE, row=OLD_ROW):
    assert rows_of(source, content, repair.rules) == rows_of(source, old(numbers, row))


DESIGNS = {
    "cards": cards(),
    "a table": page(
        "<table><tr><th><a href='?sort=day'>Day</a></th><th>Notice</th></tr>"
        + rows('<tr><td>{day}</td><td><a href="/news/{n}">Notice number {n}</a></td></tr>', LATER)
        + "</table>"
    ),
    "terms": page("<dl>" + rows('<dt><a href="/news/{n}">Notice number {n}</a></dt><dd>{day}</dd>', LATER)),
    "lines": page("<p>" + rows('<a href="/news/{n}">Notice number {n}</a> {day}<br>', LATER)),
    "a link around all": cards(row='<a href="/news/{n}"><b>Notice number {n}</b><i>{day}</i></a>'),
    "a date in an attribute": cards(row=CARD.replace(">{day}", '><time datetime="{day}">Lately</time>')),
    "another link first": cards(row=CARD.replace("<h3>", '<a href="/tag/roads">Roads</a><h3>')),
    "a grid": page("".join(f"<div>{rows(CARD, (n, n - 1))}</div>" for n in LATER[::2])),
    "an advert": cards().replace(
        "</div>", '</div><div class="card ad"><h3><a href="/buy">Buy</a></h3></div>', 1
    ),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_known_items_confirm_the_rules_of_a_new_design(design):
    repair = repair_list(SOURCE, old(), DESIGNS[design])
    assert_gives(repair, DESIGNS[design], LATER)
    assert repair.is_confirmed, evidence(repair)
    assert repair.changes[0].evidence == "finds 8 rows, with 4 known items"


def test_only_what_is_broken_is_changed():
    renamed = old(LATER).replace('"news"', '"notices"')
    assert changed(repair_list(SOURCE, old(), renamed)) == {"each": "ul.notices li"}
    renamed = old(LATER).replace('"date"', '"day"')
    assert changed(repair_list(SOURCE, old(), renamed)) == {"fields.published_at": ".day"}


def test_the_other_keys_of_a_rule_stay():
    number = {"select": "a.head::attr(href)", "regex": r"/(\d+)$", "template": "n-${value}", "required": True}
    source = source_with({"each": "ul.news li", "fields": FIELDS | {"id": number}, "detail": "other"})
    repair = repair_list(source, old(), cards())
    assert_gives(repair, cards(), LATER, source)
    assert repair.is_confirmed and repair.rules.fields["id"].required and repair.rules.detail.kind == "other"


def test_rules_in_xpath_are_repaired():
    fields = {"url": {"xpath": "a/@href"}, "title": {"xpath": "a"}, "published_at": {"xpath": "span/text()"}}
    source = source_with({"each": {"xpath": "//ul[@class='news']/li"}, "fields": fields})
    repair = repair_list(source, old(), cards())
    assert_gives(repair, cards(), LATER, source)
    assert repair.is_confirmed


def test_rules_that_fit_need_no_repair():
    box = f"<div><ol>{rows(LINK, KNOWN)}</ol></div>"
    assert repair_list(SOURCE, old(), old(UNKNOWN) + box) is None
    assert repair_list(SOURCE, old(), cards(), old(LATER)) is None


BOXES = {
    "named": "<div><h2>Most read</h2><ol>{}</ol></div>",
    "a sidebar": "<aside><ol>{}</ol></aside>",
    "plain": "<div><ol>{}</ol></div>",
}


@pytest.mark.parametrize("box", BOXES)
def test_a_box_with_more_known_items_is_not_the_list(box):
    new = cards(beside=BOXES[box].format(rows(LINK, KNOWN)))
    repair = repair_list(SOURCE, old(), new)
    assert_gives(repair, new, LATER)
    assert repair.is_confirmed


@pytest.mark.parametrize("box", BOXES)
def test_a_box_with_the_only_known_items_confirms_nothing(box):
    new = cards(UNKNOWN, beside=BOXES[box].format(rows(LINK, KNOWN[:4])))
    repair = repair_list(SOURCE, old(), new)
    assert_gives(repair, new, UNKNOWN)
    assert not repair.is_confirmed


def test_a_box_that_is_built_like_the_list_is_left_out():
    new = cards(beside=f'<aside><section class="feed">{rows(CARD, KNOWN[3:])}</section></aside>')
    assert_gives(repair_list(SOURCE, old(), new), new, LATER)


@pytest.mark.parametrize("numbers", [UNKNOWN, range(14, 6, -1)])
def test_too_few_known_items_give_only_a_proposal(numbers):
    repair = repair_list(SOURCE, old(), cards(numbers))
    assert_gives(repair, cards(numbers), numbers)
    assert not repair.is_confirmed


def test_a_field_that_has_left_the_site_is_named_and_the_rest_repaired():
    repair = repair_list(SOURCE, old(), cards(row=CARD.replace("{day}", "")))
    assert repair.is_confirmed and repair.not_found == ("fields.published_at",)
    assert repair.rules.fields["published_at"] == SOURCE.pages["first"].fields["published_at"]


def test_a_required_field_that_has_left_the_site_is_not_confirmed():
    fields = FIELDS | {"published_at": {"select": "span.date", "required": True}}
    source = source_with({"each": "ul.news li", "fields": fields})
    repair = repair_list(source, old(), cards(row=CARD.replace("{day}", "")))
    assert not repair.is_confirmed and "required fields.published_at" in evidence(repair)


def with_two_dates(first, second):
    def row(day):
        return CARD.replace("<p ", f'<p class="{first}">{day}</p><p ').replace("when", second)

    return page(f"<section>{rows(row('{next}'), LATER[:4])}{rows(row('{day}'), LATER[4:])}</section>")


def test_the_date_of_an_update_is_not_taken_for_that_of_publication():
    new = with_two_dates("updated", "posted")
    assert_gives(repair_list(SOURCE, old(), new), new, LATER)


def test_two_dates_that_known_items_cannot_tell_apart_are_not_confirmed():
    repair = repair_list(SOURCE, old(), with_two_dates("one", "other"))
    assert not repair.is_confirmed and "gives other items other values" in evidence(repair)


PRICED = OLD_ROW.replace("</li>", '<b class="price">{n}.50</b></li>')
SHOP = source_with(
    {"each": "ul.news li", "fields": FIELDS | {"price": {"select": ".price", "type": "number"}}}
)


def test_an_old_price_does_not_confirm_a_rule():
    new = old(LATER, OLD_ROW.replace("</li>", '<del>{n}.50</del><b class="now">{n}.25</b></li>'))
    repair = repair_list(SHOP, old(row=PRICED), new)
    assert not repair.is_confirmed and "earlier" in evidence(repair)


def test_a_price_that_has_changed_keeps_its_rule():
    new = cards(row=CARD.replace("</div>", '<i>{n}.50</i><b class="price">{n}.25</b></div>'))
    repair = repair_list(SHOP, old(row=PRICED), new)
    assert repair.is_confirmed and rows_of(SHOP, new, repair.rules)[0]["price"] == 12.25


def test_items_that_would_get_other_identities_are_not_confirmed():
    repair = repair_list(SOURCE, old(), cards().replace("/news/", "/notices/"))
    assert not repair.is_confirmed and "4 known items would be stored a second time" in evidence(repair)


def test_without_its_id_a_list_is_not_repaired():
    source = source_with({"each": "ul.news li", "fields": FIELDS | {"id": "::attr(data-key)"}})
    assert repair_list(source, old(row=OLD_ROW.replace("<li>", '<li data-key="k{n}">')), cards()) is None


def test_rows_without_links_are_known_by_their_values():
    source = source_with({"each": "table.bins tr", "fields": {"street": "td.street", "due": "td.due"}})
    row = "<tr><td class=street>Street {n}</td><td class=due>{day}</td></tr>"
    before = page(f'<table class="bins">{rows(row, KNOWN)}</table>')
    new = cards(row="<div><b>{day}</b><span>Street {n}</span></div>")
    repair = repair_list(source, before, new)
    assert repair.is_confirmed
    assert rows_of(source, new, repair.rules) == rows_of(source, f'<table class="bins">{rows(row, LATER)}')


NO_LISTS = {
    "empty": page('<ul class="news"></ul>', BOXES["named"].format(rows(LINK, KNOWN))),
    "empty in a new design": page(
        "<p>No notices at the moment.</p>", BOXES["plain"].format(rows(LINK, KNOWN))
    ),
    "an error": "<title>503 Service Unavailable</title><h1>Service Unavailable</h1>",
    "consent": "<title>We use cookies</title><ul>"
    + rows('<li><a href="https://ads{n}.example.net/policy">The policy of our partner {n}</a></li>', KNOWN),
    "nothing": "",
}


@pytest.mark.parametrize("content", NO_LISTS)
def test_a_page_with_no_list_gives_no_repair_and_hides_none(content):
    assert repair_list(SOURCE, old(), NO_LISTS[content]) is None
    assert repair_list(SOURCE, old(), NO_LISTS[content], cards()).is_confirmed


def test_the_oldest_page_confirms_what_the_newest_could_not():
    assert repair_list(SOURCE, old(), cards(), cards(UNKNOWN)).is_confirmed


def test_after_two_redesigns_the_rules_read_both():
    row = '<p class="line"><a href="/news/{n}">Notice number {n}</a> <time>{day}</time></p>'
    newest = cards(range(16, 8, -1), row)
    repair = repair_list(SOURCE, old(), cards(), newest)
    assert repair.is_confirmed
    assert_gives(repair, newest, range(16, 8, -1))
    assert_gives(repair, cards(), LATER)


def test_a_repair_that_does_not_fit_the_newest_page_is_not_confirmed():
    newest = cards(
        UNKNOWN, '<p class="line"><a href="/news/{n}">Notice number {n}</a> <time>{day}</time></p>'
    )
    repair = repair_list(SOURCE, old(), cards(), newest)
    assert not repair.is_confirmed
    assert_gives(repair, newest, UNKNOWN)


@pytest.mark.parametrize("keeps_old", [False, True])
def test_a_link_rule_is_repaired_by_the_links_that_it_gave(keeps_old):
    source = source_with({"follow": {"select": "a.head::attr(href)", "as": "other", "age": "1d"}})
    new = cards(beside=BOXES["named"].format(rows(LINK, KNOWN)))
    repair = repair_list(source, old(), new, keeps_old=keeps_old)
    assert_gives(repair, new, LATER, source)
    assert repair.is_confirmed and repair.rules.follow[0].age == "1d"


@pytest.mark.parametrize("keeps_old", [False, True])
def test_a_plain_link_to_the_next_page_is_confirmed(keeps_old):
    source = source_with({"each": "ul.news li", "fields": FIELDS, "next": "a.older::attr(href)"})
    pager = '<p><a href="?page=2">2</a> <a href="?page=3">3</a> <a rel="next" href="?page=2">Next</a></p>'
    before = old() + '<a class="older" href="?page=2">Older</a>'
    repair = repair_list(source, before, old(LATER) + pager, keeps_old=keeps_old)
    assert list(changed(repair)) == ["next"] and "next" in changed(repair)["next"].lower()
    assert repair.is_confirmed
    assert repair_list(source, before, old(LATER), keeps_old=keeps_old) is None


def test_a_guess_at_the_next_page_waits_until_the_rest_is_repaired():
    source = source_with({"each": "ul.news li", "fields": FIELDS, "next": "a.older::attr(href)"})
    pager = '<a class="forward" href="?after=abc">Next</a>'
    repair = repair_list(source, old(), cards() + pager)
    assert repair.is_confirmed and repair.not_found == ("next",) and "next" not in changed(repair)
    repair = repair_list(source, old(), old(LATER) + pager)
    assert list(changed(repair)) == ["next"] and not repair.is_confirmed


def beside_a_pinned_row(pinned, numbers):
    return page(f'<ul class="news">{rows(OLD_ROW, [pinned])}</ul><section>{rows(CARD, numbers)}</section>')


@pytest.mark.parametrize("pinned", [1, 20])
@pytest.mark.parametrize("keeps_old", [False, True])
def test_a_pinned_row_in_the_old_markup_hides_no_redesign_and_stays(pinned, keeps_old):
    new = beside_a_pinned_row(pinned, LATER)
    repair = repair_list(SOURCE, old(), new, keeps_old=keeps_old)
    assert_gives(repair, new, [pinned, *LATER])
    assert repair.is_confirmed == keeps_old, evidence(repair)


def test_past_items_below_a_list_that_has_become_short_confirm_nothing():
    assert not repair_list(SOURCE, old(), beside_a_pinned_row(9, KNOWN), keeps_old=True).is_confirmed


def test_a_list_that_was_always_short_needs_no_repair():
    before, new = beside_a_pinned_row(9, KNOWN), beside_a_pinned_row(13, LATER)
    assert repair_list(SOURCE, before, new, keeps_old=True) is None


def test_a_title_stays_the_text_of_its_link():
    row = "<div><h3>{}<a href='/news/{{n}}'>Notice number {{n}}</a></h3><p>{{day}}</p></div>"
    new = page(f"<section>{rows(row.format('New: '), LATER[:2])}{rows(row.format(''), LATER[2:])}</section>")
    assert_gives(repair_list(SOURCE, old(), new), new, LATER)


def test_a_field_whose_first_match_is_wrong_in_some_rows_gets_a_second_selector():
    source = source_with({"each": "ul.news li", "fields": FIELDS | {"summary": "em"}})
    brief, long = "<div><p>Text {n}.</p><i>Share</i></div>", "<div class=long><p>Text</p> <p>{n}.</p></div>"
    row = OLD_ROW.replace("</li>", "<em>Text {n}.</em></li>")
    texts = {n: long if n in (6, 11) else brief for n in LATER}
    body = "".join(rows(CARD.replace("</div>", f"{texts[n]}</div>"), [n]) for n in LATER)
    new = page(f"<section>{body}</section>")
    repair = repair_list(source, old(row=row), new)
    summaries = [" ".join(each["summary"].split()) for each in rows_of(source, new, repair.rules)]
    assert summaries == [f"Text {n}." for n in LATER]
    assert not repair.is_confirmed


def test_a_picture_that_only_some_rows_have_is_not_taken_from_another_place():
    source = source_with({"each": "ul.news li", "fields": FIELDS | {"image": "img.photo::attr(src)"}})
    with_photo = OLD_ROW.replace("</li>", '<img class="photo" src="/{n}.jpg"></li>')
    before = page(f'<ul class="news">{rows(with_photo, KNOWN[:3])}{rows(OLD_ROW, KNOWN[3:])}</ul>')
    marked = CARD.replace("</h3>", '<img src="/new.gif"></h3>')
    shown = CARD.replace("</div>", '<figure><img src="/{n}.jpg"></figure></div>')
    new = page(f"<section>{rows(marked, [10, 9])}{rows(shown, KNOWN[:3])}{rows(CARD, KNOWN[3:])}</section>")
    given = rows_of(source, new, repair_list(source, before, new).rules)
    assert [row["image"][-5:] for row in given if "image" in row] == ["8.jpg", "7.jpg", "6.jpg"]


def test_new_rows_with_two_prices_are_not_confirmed():
    row = CARD.replace("</div>", '<b class="sum">{n}.50</b></div>')
    on_sale = row.replace("<b ", '<b class="sum">99</b><b ')
    new = page(f"<section>{rows(on_sale, LATER[:2])}{rows(row, LATER[2:])}</section>")
    assert not repair_list(SHOP, old(row=PRICED), new).is_confirmed


def test_new_lead_stories_above_the_list_are_proposed_with_it():
    new = page(f'<div class="lead">{rows(CARD, LATER[:2])}</div><section>{rows(CARD, LATER[2:])}</section>')
    repair = repair_list(SOURCE, old(), new)
    assert_gives(repair, new, LATER)
    assert not repair.is_confirmed


def test_a_list_deep_in_its_page_is_found():
    new = "<div>" * 60 + cards()
    assert_gives(repair_list(SOURCE, old(), new), new, LATER)


PIECES = [
    "<div>",
    "</div>",
    "<ul>",
    "<table>",
    "<aside>",
    '<p class="a:b 1">',
    "<o:p>",
    "<br>",
    "text",
    "<dl><dt>",
]
PIECES += [rows(row, [n]) for row in (CARD, LINK, OLD_ROW) for n in range(5, 11)]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(strategies.lists(strategies.sampled_from(PIECES), max_size=20).map("".join))
def test_whatever_the_markup_a_confirmed_repair_gives_known_items_their_values(content):
    repair, known = repair_list(SOURCE, old(), content), {row["url"]: row for row in rows_of(SOURCE, old())}
    if repair and repair.is_confirmed:
        found = [row for row in rows_of(SOURCE, content, repair.rules) if row.get("url") in known]
        assert len(found) >= 3
        assert all(row.items() <= known[row["url"]].items() for row in found)


def test_an_edited_title_does_not_stand_in_the_way():
    new = cards(range(10, 2, -1)).replace("Notice number 5", "Corrected notice")
    assert repair_list(SOURCE, old(), new).is_confirmed


def test_a_rule_for_two_sorts_of_row_is_not_confirmed_by_one_sort():
    source = source_with({"each": "ul.news li, .appendix", "fields": FIELDS})
    new = cards(row=CARD.replace("</div>", '<p><a href="/news/10{n}">Its appendix</a></p></div>'))
    assert not repair_list(source, old(), new).is_confirmed


def test_a_text_is_found_by_the_label_before_it():
    new = cards(row='<p><a href="/news/{n}">Open</a> <b>Day:</b> {day} <b>Subject:</b> Notice number {n}</p>')
    assert_gives(repair_list(SOURCE, old(), new), new, LATER)


def test_a_title_that_a_new_row_lacks_is_not_confirmed():
    card = '<div class="card"><a href="/news/{n}">Open</a><h3>Notice number {n}</h3><p>{day}</p></div>'
    odd = cards(row=card).replace("Open</a><h3>Notice number 12</h3>", "Notice number 12</a><h3></h3>")
    assert repair_list(SOURCE, old(), cards(row=card)).is_confirmed
    repair = repair_list(SOURCE, old(), odd)
    assert not repair.is_confirmed and "some new items get none" in evidence(repair)


def test_one_of_two_dates_in_an_element_is_not_confirmed_if_known_items_have_them_alike():
    alike = cards(row=CARD.replace(">{day}", ">Posted {day}<br>Filed {day}"))
    repair = repair_list(SOURCE, old(), alike.replace("Posted 12 March", "Posted 14 March"))
    assert not repair.is_confirmed and "several values" in evidence(repair)


def test_a_repair_that_loses_dates_which_the_page_still_shows_is_not_confirmed():
    undated = cards(row=CARD.replace('<p class="when">{day}</p>', ""))
    assert repair_list(SOURCE, old(), undated).is_confirmed
    days = "".join(f"<p>{n} March 2024</p>" for n in LATER)
    repair = repair_list(SOURCE, old(), undated.replace("</main>", f"<div>{days}</div></main>"))
    assert not repair.is_confirmed and "still on the page" in evidence(repair)

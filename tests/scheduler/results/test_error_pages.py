"""A page that is not the item never becomes its text, title or URL. Mole knows no Finnish wording."""

import pytest

from tests.support.pages import entry, rss, sitemap
from tests.support.why import why_text
from tests.support.world import Moved

SITE, LIST = "http://a.test", "http://a.test/list"
TITLES = {
    "11": "Harbour bridge reopens after repairs",
    "12": "Library extends weekend opening hours",
    "13": "Ferry timetable changes this winter",
}
only_embedded = pytest.mark.parametrize("size", ["embedded"])


def page(title, *paragraphs):
    text = "".join(f"<p>{each}</p>" for each in paragraphs)
    return f"<!doctype html><title>{title}</title><main><h1>{title}</h1>{text}</main>"


def story(name, mark="first", title=None):
    words = (f"{mark}{name}x{n} {mark}{n}, as {mark}s{n} said{n} of {mark}t{n}." for n in range(8))
    return page(title or TITLES[name], *(f"{each} {each[::-1]} {each.upper()}" for each in words))


HUOLTO = "Palvelussa on huoltokatko, pahoittelemme häiriötä ja palaamme pian."
NOTICE = page("Huoltokatko", HUOLTO)
LONG_NOTICE = page("Suostumus", *(f"Kohta {n}: {HUOLTO} Tietojasi käsitellään näin." for n in range(12)))


def serve(world, body):
    world.web |= {f"{SITE}/{name}": body(name) if callable(body) else body for name in TITLES}


def subscribe(world, listing="feed", names=TITLES, **keys):
    world.web[LIST] = {
        "feed": rss(*(entry(TITLES[name], f"/{name}") for name in names)),
        "bare feed": rss(*(entry(name, f"/{name}") for name in names)),
        "sitemap": sitemap(dict.fromkeys(f"{SITE}/{name}" for name in names)),
    }[listing]
    world.subscribe("s", LIST, rate=100, **keys)
    world.run()


def stored(world):
    return [(each.url, each.title, each.text) for each in world.documents()]


def has_every_story(world, mark="first"):
    texts = sorted(each.text or "" for each in world.documents())
    return [text.split("x")[0] for text in texts] == [mark + name for name in TITLES]


@pytest.mark.parametrize("listing", ["feed", "bare feed", "sitemap"])
@pytest.mark.parametrize(
    "notice",
    [
        NOTICE,
        LONG_NOTICE,
        lambda name: page("Virhe", f"Sivua /{name} ei ole. Klo 12:{name}, 9f8e7d6c5b4a{name}."),
    ],
    ids=["brief", "long", "with its URL, time and id"],
)
def test_new_items_do_not_keep_a_notice_and_get_their_pages_later(world, listing, notice):
    serve(world, notice)
    subscribe(world, listing)
    rows = [(f"{SITE}/{name}", None) for name in TITLES if listing != "sitemap"]
    assert sorted((url, text) for url, _, text in stored(world)) == rows
    assert world.source("s").retrying == 3 and not world.status().ok
    serve(world, story)
    world.run(100)
    assert has_every_story(world) and world.status().ok


@pytest.mark.parametrize("listing", ["feed", "sitemap"])
@pytest.mark.parametrize(
    "notice",
    [NOTICE, LONG_NOTICE, lambda name: page(TITLES[name], HUOLTO), "<div id=app></div>", Moved(f"{SITE}/")],
    ids=["brief", "long", "under each headline", "no text", "the front page"],
)
def test_stored_items_outlast_a_notice_and_a_restart(world, listing, notice):
    serve(world, story)
    subscribe(world, listing)
    before = world.changes()
    serve(world, notice)
    world.web[f"{SITE}/"] = story("11", "front", "The Gazette")
    world.refetch("s")
    world.run(2)
    world.restart()
    world.run(300)
    assert stored(world) == sorted(((d.url, d.title, d.text) for d in before), key=lambda each: each[1])
    assert world.changes() == [] and world.source("s").retrying == 3
    serve(world, lambda name: story(name, "second"))
    world.run(1000)
    assert has_every_story(world, "second") and world.source("s").retrying == 0


@pytest.mark.parametrize("listing", ["feed", "bare feed", "sitemap"])
def test_redirects_to_one_page_are_known_though_its_text_changes(world, listing):
    for name in TITLES:
        target = f"{SITE}/suostumus?paluu=%2F{name}"
        world.web |= {f"{SITE}/{name}": Moved(target), target: page("Suostumus", f"{HUOLTO} Kävijä {name}.")}
    subscribe(world, listing)
    assert not any("suostumus" in f"{each}".lower() for each in stored(world))
    assert world.source("s").retrying == 3


def test_links_that_end_on_one_notice_are_not_joined_into_its_document(world):
    serve(world, Moved(f"{SITE}/poistettu"))
    world.web[f"{SITE}/poistettu"] = NOTICE
    subscribe(world, "sitemap")
    assert stored(world) == []


@only_embedded
@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (NOTICE, "nothing in common"),
        (Moved(f"{SITE}/"), "front page"),
        (Moved("https://www.a.test/en/index.html"), "front page"),
        (Moved(f"{SITE}/news/"), "section"),
    ],
)
def test_one_entry_alone_keeps_its_row(world, answer, reason):
    front = page("The Gazette", *[f"{TITLES['11']}, and there is much more to read today."] * 30)
    world.web |= dict.fromkeys([f"{SITE}/", f"{SITE}/news/", "https://www.a.test/en/index.html"], front)
    world.web |= {f"{SITE}/news/11": answer, LIST: rss(entry(TITLES["11"], "/news/11", summary="At last."))}
    world.subscribe("s", LIST)
    world.run()
    assert stored(world) == [(f"{SITE}/news/11", TITLES["11"], "At last.")]
    assert reason in why_text(world, f"{SITE}/news/11")


def test_a_notice_that_one_item_has_refused_is_taken_from_another(world):
    serve(world, story)
    subscribe(world, "sitemap", ["11"])
    serve(world, NOTICE)
    world.web[LIST] = sitemap({f"{SITE}/12": None})
    world.poll_again()
    world.refetch("s")
    world.run()
    assert [url for url, _, _ in stored(world)] == [f"{SITE}/11"] and "first11" in stored(world)[0][2]


@pytest.mark.parametrize("listing", ["feed", "sitemap"])
@pytest.mark.parametrize("title", [None, "Something else entirely"])
def test_wholly_new_text_arrives_after_one_more_look(world, listing, title):
    serve(world, story)
    subscribe(world, listing)
    serve(world, lambda name: story(name, "second", title))
    world.refetch("s")
    assert world.run().count(f"{SITE}/11") == 2
    assert has_every_story(world, "second") and world.status().ok and not world.source("s").last_failure


@only_embedded
def test_a_small_edit_costs_one_request_and_a_retraction_arrives(world):
    serve(world, story)
    subscribe(world)
    world.web[f"{SITE}/11"] = story("11").replace(
        "</main>", "<p>Updated with the cost of the works.</p></main>"
    )
    world.web[f"{SITE}/12"] = page(TITLES["12"], "We have withdrawn this report, which was mistaken.")
    world.refetch("s")
    assert world.run().count(f"{SITE}/11") == 1
    assert "Updated with" in stored(world)[1][2] and "withdrawn" in stored(world)[2][2]


@only_embedded
@pytest.mark.parametrize(
    "urls", [["/11", "/other"], ["/11", "/11?print=1", "/11?sort=new", "/en/11", "/11/", "/11?reply=2"]]
)
def test_one_article_at_several_urls_is_no_notice(world, urls):
    world.web |= {SITE + url: story("11") for url in urls} | {
        LIST: sitemap(dict.fromkeys(SITE + u for u in urls))
    }
    world.subscribe("s", LIST, rate=100)
    world.run()
    assert [text[:7] for _, _, text in stored(world)] == ["first11"] * len(urls)


@only_embedded
def test_pages_with_their_own_titles_may_share_their_text(world):
    serve(world, lambda name: page(TITLES[name], "Watch the clip above, and subscribe for more."))
    subscribe(world, "sitemap")
    assert world.titles() == sorted(TITLES.values())


RULES = {"list": {"format": "feed", "detail": "item"}, "item": {"fields": {"title": "h1", "text": "main"}}}


@only_embedded
def test_rules_that_any_page_matches_do_not_let_a_notice_in(world):
    serve(world, story)
    subscribe(world, pages=RULES)
    before = stored(world)
    serve(world, LONG_NOTICE)
    world.refetch("s")
    world.run()
    assert stored(world) == before


@only_embedded
def test_a_required_field_speaks_for_its_page(world):
    serve(world, NOTICE)
    subscribe(world, pages=RULES | {"item": {"fields": {"text": {"select": "p", "required": True}}}})
    assert [text for _, _, text in stored(world)] == [HUOLTO] * 3


@only_embedded
def test_a_crawl_keeps_its_documents_and_finds_the_links_once_the_site_is_back(world):
    world.web[f"{SITE}/"] = "".join(f'<a href="/{name}">Read</a>' for name in TITLES)
    serve(world, NOTICE)
    world.subscribe("s", f"{SITE}/", crawl=True, rate=100)
    world.run()
    assert [url for url, _, _ in stored(world)] == [f"{SITE}/"]
    serve(world, lambda name: story(name) + "<a href=/deep>On</a>")
    world.web[f"{SITE}/deep"] = story("11", "deep", "Deep")
    world.run(100)
    assert len(stored(world)) == 5


@pytest.mark.parametrize(
    "notice", [LONG_NOTICE, page(TITLES["11"], *[HUOLTO] * 30)], ids=["long", "under its headline"]
)
def test_one_item_that_is_fetched_again_alone_is_checked_against_stored_ones(world, notice):
    serve(world, story)
    subscribe(world)
    before = stored(world)
    serve(world, notice)
    world.submit("s", [f"{SITE}/11"], force=True)
    world.run()
    assert stored(world) == before


def test_an_edit_that_takes_another_items_text_harms_neither(world):
    serve(world, story)
    subscribe(world)
    world.web[f"{SITE}/12"] = story("11", title=TITLES["12"])
    world.refetch("s")
    world.run()
    assert sorted(text[:7] for _, _, text in stored(world)) == ["first11", "first11", "first13"]


@only_embedded
def test_a_second_look_that_fails_is_tried_again_as_one(world):
    serve(world, story)
    subscribe(world, names=["11"])
    answers = iter([story("11", "second"), 503, story("11", "second")])
    world.web[f"{SITE}/11"] = lambda: next(answers)
    world.refetch("s")
    world.run()
    assert stored(world)[0][2].startswith("second")


@only_embedded
def test_short_pages_that_stand_in_two_folders_are_kept(world):
    pages = {
        f"{SITE}/{folder}/{n}": page("Shop", f"Tuote {n}.") for folder in ("new", "sale") for n in range(3)
    }
    world.web |= pages | {LIST: sitemap(dict.fromkeys(pages))}
    world.subscribe("s", LIST, rate=100)
    world.run()
    assert len(stored(world)) == 6


@only_embedded
def test_more_notices_than_a_source_remembers_still_back_off(world):
    pages = {f"{SITE}/{n}": page("Virhe", f"{HUOLTO} Osasto {n // 2}.") for n in range(60)}
    world.web |= pages | {LIST: sitemap(dict.fromkeys(pages))}
    world.subscribe("s", LIST, rate=100)
    assert len(world.run(300)) == 1 + 60 * 4 and stored(world) == []


@only_embedded
def test_a_notice_under_each_headline_is_known_though_its_numbers_differ(world):
    serve(world, story)
    subscribe(world)
    before = stored(world)
    serve(world, lambda name: page(TITLES[name], f"{HUOLTO} Jonossa {name}."))
    world.refetch("s")
    world.run()
    assert stored(world) == before


def test_a_brief_page_that_nothing_vouches_for_is_fetched_once_more(world):
    serve(world, NOTICE)
    subscribe(world, "sitemap", ["11"])
    serve(world, story)
    assert [url for _ in range(6) for url in world.poll_again()].count(f"{SITE}/11") == 2  # a second look
    assert world.titles() == [TITLES["11"]]


@pytest.mark.parametrize(
    ("text", "is_stored"),
    [
        (
            {"11": "Silta on taas auki.", "12": "Kirjasto palvelee pidempään.", "13": "Lautta kulkee."}.get,
            True,
        ),
        (lambda name: f"Artikkelia {name} ei löytynyt.", False),
    ],
    ids=["items", "a notice that quotes the id"],
)
def test_different_texts_under_the_sites_title_need_not_repeat_their_rows(world, text, is_stored):
    serve(world, lambda name: page("Kunta", text(name)))
    subscribe(world)
    world.run(60)
    texts = [each for _, _, each in sorted(stored(world))]
    assert texts == [text(name) if is_stored else None for name in TITLES]


@only_embedded
def test_a_headline_is_found_anywhere_but_in_a_link(world):
    def around(headline):
        return f"<title>Kunta</title><header>{headline}</header><main><p>{HUOLTO}</p></main>"

    world.web[f"{SITE}/11"] = around(f"<span>{TITLES['11']}</span>")
    world.web[f"{SITE}/12"] = around(f"<a href=/12>{TITLES['12']}</a>").replace("pian", "heti")
    world.web[f"{SITE}/13"] = around(f"<i>{SITE}/13/{TITLES['13']}</i>").replace("pian", "kohta")
    subscribe(world)
    assert [text for _, _, text in sorted(stored(world))] == [HUOLTO, None, None]


@only_embedded
def test_a_title_is_the_sites_only_until_an_item_shows_its_own(world):
    serve(world, lambda name: page("Virhe", f"Viite k{name}."))
    subscribe(world)
    serve(world, story)
    world.refetch("s")
    world.run(60)
    world.web[f"{SITE}/14"] = page("Virhe", "Viite k14.")
    world.web[LIST] = rss(entry("Market square gets fountain", "/14"))
    world.poll_again()
    assert (f"{SITE}/14", "Market square gets fountain", None) in stored(world)


@only_embedded
def test_items_may_share_a_brief_value_that_a_rule_has_picked(world):
    serve(world, "<title>Portal</title><p class=decision>Withdrawn by the applicant.</p>")
    subscribe(world, pages=RULES | {"item": {"fields": {"text": ".decision"}}})
    assert [text for _, _, text in stored(world)] == ["Withdrawn by the applicant."] * 3


@only_embedded
@pytest.mark.parametrize("title", ["Internal Server Error", "Palvelinvirhe"])
def test_an_apis_error_is_no_title(world, title):
    serve(world, lambda name: f'{{"title": "{TITLES[name]}", "price": 4}}')
    subscribe(world, pages=RULES | {"item": {"fields": {"title": "title", "price": "price"}}})
    before = world.documents()
    serve(world, f'{{"title": "{title}", "status": 500}}')
    world.refetch("s")
    world.run()
    assert world.documents() == before


@only_embedded
def test_a_brief_item_and_its_copy_are_one_document(world):
    brief = f"<link rel=canonical href=/n/5>{page('Lautta', 'Aamuvuoro on peruttu.')}"
    world.web |= dict.fromkeys([f"{SITE}/n/5", f"{SITE}/amp/five"], brief)
    world.web[LIST] = sitemap(dict.fromkeys([f"{SITE}/n/5", f"{SITE}/amp/five"]))
    world.subscribe("s", LIST)
    world.run()
    assert [url for url, _, _ in stored(world)] == [f"{SITE}/n/5"]


@only_embedded
def test_a_dated_pages_consent_dialog_never_replaces_a_text(world):
    serve(world, story)
    subscribe(world, "sitemap", ["11"])
    before = stored(world)
    dialog = (
        f"This website uses cookies. Accept all, or manage your consent for third party {n}."
        for n in range(22)
    )
    dated = "<meta property=article:published_time content=2024-03-05>"
    serve(world, dated + page("Huoltokatko", HUOLTO, *dialog))
    world.refetch("s")
    world.run(60)
    assert stored(world) == before

"""A source is flagged within three polls when a rule stops matching, and never for being quiet."""

import json
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from msgspec import structs

from mole.database.sources import dismiss_alarms, poll_now
from mole.messages import FIELD, Failed, Matches
from mole.source_history.drift import RuleStats
from mole.source_history.history import History
from mole.spec.node import Node
from mole.spec.reader import read_source
from mole_admin.status.sources import read_health
from mole_scheduler.polling.drift_monitor import DriftMonitor
from mole_scheduler.stores.sources import Subscription
from mole_scheduler.stores.stats import SourceStats
from mole_scheduler.task import Task
from tests.support.pages import article, entry, rss

SITE = "https://news.test"
LIST = f"{SITE}/latest"
ROWS = {"each": "ul.news li", "fields": {"url": "a::attr(href)", "title": "a", "topic": ".topic"}}
API = {"api": {"each": "data.items", "fields": {"id": "id", "title": "name"}}}
NAMELESS = json.dumps({"data": {"items": [{"id": 99}]}})

only_embedded = pytest.mark.parametrize("size", ["embedded"])


def listing(numbers, outer="news", topic="topic"):
    rows = (f"<li><a href='/s/{n}'>Story {n}</a><i class={topic}>town</i>" for n in numbers)
    return f"<h1>Latest</h1><ul class={outer}>{''.join(rows)}</ul>"


def items(numbers, key="items"):
    return json.dumps({"data": {key: [{"id": n, "name": f"Item {n}"} for n in numbers]}})


def subscribe(world, page, pages=None, **keys):
    world.web[LIST] = page
    world.subscribe("news", LIST, rate=100, pages={"list": ROWS} if pages is None else pages, **keys)
    world.run(5)


def problems_after(world, *pages):
    """Polls once for each page."""
    found = []
    for page in pages:
        world.web[LIST] = page
        world.poll_again(5)
        found.append(world.source("news").problem)
    return found


def rules(world):
    return [alarm.rule for alarm in world.source("news").alarms]


def test_a_redesigned_list_is_flagged_though_it_then_never_changes_and_the_scheduler_restarts(world):
    subscribe(world, listing(range(20)))
    assert problems_after(world, listing(range(20), outer="stories")) == [None]
    world.restart()
    assert problems_after(world, listing(range(20), outer="stories")) == [
        'the rule list.each ("ul.news li") matched 20 rows until 2023-11-14 22:13 UTC and none since,'
        f" for example at {LIST}"
    ]
    assert not world.status().ok
    assert problems_after(world, listing(range(20))) == [None]


@only_embedded
@pytest.mark.parametrize(
    ("pages", "good", "broken", "rule"),
    [
        (None, listing(range(20)), listing(range(20), topic="subject"), "list.fields.topic"),
        (None, listing(range(20)), listing([0]) + listing(range(20), outer="more"), "list.each"),
        (None, listing([1]), listing([1], outer="stories"), "list.each"),
        (None, listing([1]), "<ul class=news><a href=/s/1>Story 1</a></ul>", "list.each"),
        (API, items([1]), NAMELESS, "api.fields.title"),
        (API, items([1]), items([1]).replace('"Item 1"', '{"rendered": "Item 1"}'), "api.fields.title"),
        (None, listing([1]), listing([1], outer="x") + "<p>No results</p><p>No thanks</p>", "list.each"),
        (API, items(range(3)), items(range(3), key="results"), "api.each"),
        (
            {
                "index": {"follow": {"select": "ul.news a", "as": "s"}, "format": "html"},
                "s": {"format": "article"},
            },
            listing(range(3)),
            listing(range(3), outer="stories"),
            "index.follow",
        ),
        (
            {"api": {"follow": {"select": "items[*].link", "as": "s"}}, "s": {"format": "article"}},
            '{"items": [{"link": "/s/1"}]}',
            '{"items": [{"href": "/s/1"}]}',
            "api.follow",
        ),
        (
            {"page": {"fields": {"title": "h1", "price": "b"}}},
            "<h1>Tea</h1><b>4</b>",
            "<h1>Tea</h1><i>4</i>",
            "page.fields.price",
        ),
        (
            {"app": {"unwrap": "script#state::text", **API["api"]}},
            f"<p><script id=state>{items([1])}</script>",
            f"<p><script id=app>{items([1])}</script>",
            "app.unwrap",
        ),
    ],
)
def test_each_kind_of_rule_is_flagged_by_name_within_three_polls(world, pages, good, broken, rule):
    world.web |= {f"{SITE}/s/{n}": article(f"word{n}") for n in range(3)}
    subscribe(world, good, pages)
    assert rules(world) == []
    *_, problem = problems_after(world, broken, broken, broken)
    assert rules(world) == [rule] and rule in problem and LIST in problem


@only_embedded
@pytest.mark.parametrize(
    ("pages", "polls"),
    [
        (None, [listing(range(20))] * 6),
        (None, [listing(range(20)), "<h1>Back soon</h1>", listing(range(20))] * 2),
        (None, [listing(range(3)), listing(range(3)), listing([2]), *[listing([])] * 4]),
        (None, [listing([])] * 4),
        (
            API,
            [items(range(30)), items(range(30, 60)), items([61]), items([62]), *[items([])] * 4, "{}", "{}"],
        ),
        ({}, [rss(*(entry(f"Story {n}", guid=str(n)) for n in range(9))), *[rss()] * 4]),
        (None, [listing(range(2)), listing([1]), *["<ul class=news><p>No vacancies today</p></ul>"] * 4]),
        (None, [listing(range(2)), *["<h1>Jobs</h1><p>There are no open positions at present.</p>"] * 4]),
        (API, [items(range(30)), items(range(30, 60)), *[NAMELESS] * 3, *[items([])] * 3]),
        (API, [items([1]), items([2]), items([3]), NAMELESS, *[items([])] * 3]),
    ],
    ids=[
        "unchanged",
        "a blip",
        "a short list runs empty",
        "never any",
        "only what is new",
        "an empty feed",
        "a note in place of rows",
        "a note in place of the list",
        "one odd row",
        "an odd row, then none",
    ],
)
def test_a_quiet_source_is_not_flagged(world, pages, polls):
    subscribe(world, polls[0], pages)
    assert not any(problems_after(world, *polls[1:]))


@only_embedded
def test_a_long_steady_list_that_runs_empty_is_flagged_until_it_has_come_back_by_itself(world):
    full, empty = items(range(20)), items([])
    subscribe(world, full, API)
    assert problems_after(world, full, empty, empty)[-1]
    assert not any(problems_after(world, full, full, *[empty] * 5))


@only_embedded
@pytest.mark.parametrize("redesigned", [listing(range(20), outer="x"), listing([0]), listing([])])
def test_old_outages_do_not_delay_an_alarm(world, redesigned):
    good, away = listing(range(20)), "<h1>Back soon</h1>"
    subscribe(world, good)
    problems_after(world, good, *[away] * 3, good, *[away] * 6, *[good] * 80)
    assert problems_after(world, redesigned, redesigned)[-1]


def test_a_list_that_is_gone_every_weekend_is_learnt():
    stats, alarms = RuleStats("list", "each", True, 0, 0), []
    for _ in range(5):
        for rows in [20] * 240 + [0] * 96:
            stats.observe(rows, LIST, 0, 1)
        alarms.append(stats.is_alarming)
    assert alarms[2:] == [False] * 3


def aging(kind):
    return {"index": {"follow": {"select": "a::attr(href)", "as": "page", "age": "10m"}}, "page": kind}


@only_embedded
@pytest.mark.parametrize("odd", [0, 4])
@pytest.mark.parametrize("becomes", [404, "<h1>Sold out</h1>", "changing"])
def test_one_odd_page_among_unchanged_ones_is_not_flagged(world, odd, becomes):
    world.web |= {f"{SITE}/s/{n}": f"<h1>Tea {n}</h1><b>4</b>" for n in range(5)}
    subscribe(world, index := listing(range(5)), aging({"fields": {"title": "h1", "price": "b"}}))
    problems_after(world, index)
    world.web[f"{SITE}/s/{odd}"] = (lambda: f"<h1>At {world.now}</h1>") if becomes == "changing" else becomes
    assert not any(problems_after(world, *[index] * 8))


@only_embedded
@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize(
    ("becomes", "rule"),
    [
        (listing(range(9), outer="x"), "page.each"),
        (listing(range(9), topic="x"), "page.fields.topic"),
        (404, "page.page"),
    ],
    ids=["rows", "field", "gone"],
)
def test_redesigned_pages_with_an_age_are_flagged_though_they_change_no_more(world, count, becomes, rule):
    urls = [f"{SITE}/s/{n}" for n in range(count)]
    world.web |= dict.fromkeys(urls, listing(range(9)))
    subscribe(world, index := listing(range(count)), aging(ROWS))
    problems_after(world, index, index)
    world.web |= dict.fromkeys(urls, becomes)
    problems_after(world, index, index, index)
    assert rules(world) == [rule]


@only_embedded
def test_retrying_pages_that_are_still_dead_flags_nothing(world):
    world.web |= {f"{SITE}/s/{n}": f"<h1>T{n}</h1>" for n in range(60) if n % 20 != 5}
    subscribe(world, listing(range(60)), {"list": ROWS | {"detail": "s"}, "s": {"fields": {"title": "h1"}}})
    for _ in range(3):
        problems_after(world, listing(range(60)))
        assert world.retry("news") == {"news": 3}
    assert not any(problems_after(world, *[listing(range(60))] * 2))


@only_embedded
@pytest.mark.parametrize("required", [False, True])
def test_a_field_that_new_pages_lack_is_flagged_with_one_of_them(world, required):
    story = {"fields": {"title": "h1", "author": {"select": ".by", "required": required}}}
    pages = {"list": ROWS | {"detail": "story"}, "story": story}
    world.web |= {
        f"{SITE}/s/{n}": f"<h1>T{n}</h1><p class={'by' if n < 5 else 'who'}>Ann</p>" for n in range(8)
    }
    subscribe(world, listing(range(5)), pages)
    *early, problem = problems_after(world, listing(range(6)), listing(range(7)), listing(range(8)))
    assert early == [None, None]
    assert 'story.fields.author (".by")' in problem and f"{SITE}/s/5" in problem
    assert world.source("news").alarms[0].page == "story"


@only_embedded
def test_articles_whose_text_can_no_longer_be_found_are_flagged_with_no_rules(world):
    feeds = [rss(*(entry(f"Story {n}", f"/s/{n}") for n in range(count))) for count in (4, 7)]
    world.web |= {
        f"{SITE}/s/{n}": article("x") if n < 4 else "<!doctype html><div id=app></div>" for n in range(7)
    }
    subscribe(world, feeds[0], {})
    [problem] = problems_after(world, feeds[1])
    assert '"text" of its articles' in problem


@only_embedded
def test_a_field_that_only_some_pages_have_is_not_flagged(world):
    chance, pages = Random(0), {"list": ROWS | {"detail": "s"}, "s": {"fields": {"title": "h1", "by": "b"}}}
    world.web |= {f"{SITE}/s/{n}": "<h1>T</h1>" + "<b>Ann</b>" * (chance.random() < 0.6) for n in range(140)}
    subscribe(world, listing(range(20)), pages)
    assert not any(problems_after(world, *(listing(range(n, n + 20)) for n in range(6, 121, 6))))


@only_embedded
def test_an_edit_ends_the_alarm_at_once_unless_the_new_rule_matches_nothing_either(world):
    redesigned = listing(range(20), outer="stories")
    subscribe(world, listing(range(20)))
    problems_after(world, redesigned, redesigned)
    world.subscribe("news", LIST, pages={"list": ROWS | {"each": "ul.story li"}})
    assert rules(world) == []
    assert '"ul.story li"' in problems_after(world, redesigned, redesigned)[-1]
    world.subscribe("news", LIST, pages={"list": ROWS | {"each": "ul.stories li:first-child"}})
    assert not any(problems_after(world, *[redesigned] * 4))


def test_a_dismissed_alarm_stays_away_and_the_other_rules_stay_watched(world):
    plain = listing(range(20), topic="gone")
    subscribe(world, listing(range(20)))
    problems_after(world, plain, plain)
    with world.database.transaction() as connection:
        dismiss_alarms(connection, "news")
    assert rules(world) == []
    assert not any(problems_after(world, plain, listing(range(21), topic="gone"), plain, plain))
    problems_after(world, *[listing(range(20), outer="stories")] * 2)
    assert rules(world) == ["list.each"]


def test_poll_now_polls_once_and_outlasts_a_restart(world):
    subscribe(world, listing(range(2)))
    with world.database.transaction() as connection:
        poll_now(connection, "news")
    world.frontier.turn([], world.now + 2, dispatch=False)
    world.restart()
    assert world.run(60) == [LIST]


def test_new_documents_are_counted_by_day_once_each_for_thirty_days(world):
    def arrivals():
        with world.database.transaction() as connection:
            return read_health(connection)[0].history.arrivals_by_day(world.now)

    subscribe(world, listing(range(3)))
    world.now += 86_400
    problems_after(world, listing(range(5)).replace("Story", "Edited"))
    assert arrivals() == [0] * 28 + [3, 2]
    world.now += 29 * 86_400
    assert arrivals() == [2] + [0] * 29


@given(st.lists(st.tuples(st.integers(0, 40), st.booleans(), st.booleans()), max_size=60), st.booleans())
def test_a_rule_never_alarms_while_it_matches_as_much_as_ever_and_survives_saving(polls, own):
    stats, most = RuleStats("list", "each", own, 0, 0), 1
    for poll, (rows, says_empty, unchanged) in enumerate(polls):
        stats.observe(rows, LIST, poll, poll, says_empty=says_empty and not rows)
        if unchanged:
            stats.observe_again(LIST, poll)
        assert not (rows >= most and stats.is_alarming)
        assert not stats.is_alarming or (stats.sample == LIST and stats.usual > stats.last)
        most = max(most, rows)
    assert History.unpack(History(rule_stats=[stats]).pack()).rule_stats == [stats]


def rule_stats_after(events, turn_length):
    story = {"fields": {"title": "h1", "author": ".by"}}
    source = read_source(Node.of({"name": "news", "url": LIST, "pages": {"story": story}}))
    subscription = Subscription.to(source)
    stats = SourceStats("news")
    drift = DriftMonitor({"news": subscription}, SimpleNamespace(get=lambda _: stats, edit=lambda _: stats))
    for number, event in enumerate(events):
        task = Task(number, b"", "story", 0, None, "news", ("news",), f"{SITE}/{number}")
        if event == "unchanged":
            drift.unchanged(task, 1)
        elif event == "gone":
            drift.failed(task, Failed(number, 0, "404", retry=False), 1)
        else:
            matches = Matches(subscription.rules_hash, {FIELD + "title": 1, FIELD + "author": event})
            drift.read(task, matches, 1, has_known_items=False)
        if number % turn_length == 0:
            drift.flush(1)
    drift.flush(1)
    return stats.history.rule_stats


@given(
    st.lists(st.tuples(st.sampled_from([1, 1, 0, 0.5, "unchanged", "gone"]), st.integers(1, 70)), max_size=8)
)
@example([(1, 10), (0, 2), (1, 500)])  # past all that is remembered, with misses to fade
def test_pages_are_counted_the_same_in_one_turn_as_in_many(runs):
    events = [event for event, length in runs for _ in range(length)]
    at_once, one_by_one = rule_stats_after(events, turn_length=1000), rule_stats_after(events, turn_length=1)
    for stats, expected in zip(at_once, one_by_one, strict=True):
        assert (stats.hits, stats.misses) == pytest.approx((expected.hits, expected.misses))
        assert structs.replace(stats, hits=expected.hits, misses=expected.misses) == expected


def test_a_long_run_of_pages_that_match_alike_is_counted_in_full():
    assert {(stats.streak, stats.hits) for stats in rule_stats_after([1] * 150, 1000)} == {(150, 150)}

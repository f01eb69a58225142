"""Invariants 1, 3, 5 and 7, through offers, dispatch, late or repeated reports, expiry and restarts."""

import re
import tempfile
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from sqlalchemy import func, select

from mole.database.tables import State, backlogs, tasks
from mole.documents import hash_document
from mole.messages import Heartbeat, Order, Returned
from mole.settings import Settings
from mole.spec.model import OWN_BACKENDS
from mole_scheduler.politeness.retries import DELAYS
from tests.support.backends import fetched_by
from tests.support.origin import most_over_rate
from tests.support.pages import article, entry, rss
from tests.support.world import FETCHER, KILLS_THE_FETCHER, KILLS_THE_PARSER, PROCESSOR, WORKERS, Moved, World

SITE = "http://a.test"
RATE, BURST, CONCURRENCY, WINDOW = 2, 3, 2, 8
LIMITS = {"every": "20s", "rate": RATE, "burst": BURST, "concurrency": CONCURRENCY}
INDEX_RULES = {
    "index": {"follow": {"select": "a::attr(href)", "as": "note"}},
    "note": {"fields": {"title": "h1"}, "fetch": "browser"},
}
BAD_PAGES = {500: "HTTP 500", KILLS_THE_FETCHER: "never reported", KILLS_THE_PARSER: "died"}

places = st.integers(0, 9)
ways_to_link = st.sampled_from(["plainly", "moved", "b through a redirect"])


class Crawl(RuleBasedStateMachine):
    """The feeds a and b offer the same stories. An index links in two ways to notes that need a browser."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.world = World(Settings(home=Path(self.folder.name), window=WINDOW))
        self.titles, self.links_of_b, self.notes, self.bad = [], [], [], {}
        self.messages, self.reports, self.may_be_running, self.dispatched_at = [], [], [], []
        self.editions, self.stored_editions = count(1), {}
        self.exported = {}
        self.workers = WORKERS

    @initialize(way=ways_to_link, rounds=st.integers(0, 6))
    def start(self, way, rounds):
        self.offer_a_story("plainly")
        self.offer_a_story(way)
        self.offer_a_note()
        self.world.subscribe("a", f"{SITE}/a", **LIMITS)
        self.world.subscribe("b", f"{SITE}/b", **LIMITS)
        self.world.subscribe("index", f"{SITE}/index", pages=INDEX_RULES, **LIMITS)
        self.work_well(rounds)

    def turn(self, *reports):
        dispatched = self.world.turn(*self.workers, *reports)
        self.may_be_running += dispatched.orders
        self.dispatched_at += [self.world.now] * len(dispatched.orders)
        self.messages += dispatched.orders + dispatched.writes

    def update_lists(self):
        links = [f"{SITE}/via/{note}" for note in self.notes] + [f"{SITE}/{note}" for note in self.notes]
        self.world.web |= {
            f"{SITE}/a": rss(*(entry(title, f"/{n}", f"g{n}") for n, title in enumerate(self.titles))),
            f"{SITE}/b": rss(*map(entry, self.titles, self.links_of_b, (f"g{n}" for n in count()))),
            f"{SITE}/index": "".join(f'<a href="{link}"></a>' for link in [*links, *self.bad]),
        }

    @rule(way=ways_to_link)
    def offer_a_story(self, way):
        url = page = link_of_b = f"{SITE}/{len(self.titles)}"
        if way == "moved":
            self.world.web[url] = Moved(page := f"{url}/new")
        elif way == "b through a redirect":
            self.world.web[link_of_b := f"{url}/via"] = Moved(url)
        self.world.web[page] = lambda: article(f"edition{next(self.editions)}")
        self.titles.append(f"Story {len(self.titles)}")
        self.links_of_b.append(link_of_b)
        self.update_lists()

    @rule()
    def offer_a_note(self):
        self.notes.append(note := f"note{len(self.notes)}")
        self.world.web |= {
            f"{SITE}/{note}": f"<h1>{note}</h1>",
            f"{SITE}/via/{note}": Moved(f"{SITE}/{note}"),
        }
        self.update_lists()

    @precondition(lambda self: len(self.bad) < 3)
    @rule(page=st.sampled_from(list(BAD_PAGES)))
    def offer_a_bad_page(self, page):
        url = f"{SITE}/bad/{len(self.bad)}"
        self.world.web[url], self.bad[url] = page, BAD_PAGES[page]
        self.update_lists()

    @rule()
    def edit_a_story(self):
        self.titles[0] += "!"
        self.update_lists()

    @rule(seconds=st.sampled_from([0, 0.5, 2, 25, 130]))
    def wait(self, seconds):
        self.world.now += seconds
        self.turn()

    @rule(rounds=st.integers(1, 4))
    def work_well(self, rounds):
        for _ in range(rounds):
            while self.messages:
                self.take_a_message(0, again_later=False)
            self.world.now += 1
            reports, self.reports = self.reports, []
            self.turn(*reports)

    @precondition(lambda self: self.messages)
    @rule(place=places, again_later=st.booleans())
    def take_a_message(self, place, again_later):
        message = self.messages.pop(place % len(self.messages))
        if not isinstance(message, Order):
            self.reports.append(self.world.process(message))
            self.messages += [message] * again_later
            return
        self.may_be_running.remove(message)
        if self.world.now > message.start_by:
            self.reports.append(Returned(message.job.task, message.job.lease))
        else:
            reports, page = self.world.download(message)
            self.reports += reports
            self.messages += [page] if page else []

    @precondition(lambda self: self.reports)
    @rule(place=places, again_later=st.booleans())
    def deliver_a_report(self, place, again_later):
        place %= len(self.reports)
        self.turn(self.reports[place] if again_later else self.reports.pop(place))

    @rule(stored=st.booleans())
    def stall_past_a_lease(self, stored):
        """What is under way is fetched, and perhaps stored, but the scheduler hears of it only later."""
        for _ in range(len(self.messages) * (1 + stored)):
            if self.messages:
                self.take_a_message(0, again_later=False)
        late = self.messages, self.reports
        self.lose_the_broker()
        self.wait(130)
        self.work_well(4)
        self.messages, self.reports = self.messages + late[0], self.reports + late[1]

    @rule()
    def export_with_a_cursor(self):
        self.exported |= {document.id: document for document in self.world.changes()}

    @rule(source=st.sampled_from(["a", "index"]))
    def refetch(self, source):
        self.world.refetch(source)

    @rule(tabs=st.integers(0, 2))
    def change_the_browsers(self, tabs):
        self.workers = (
            Heartbeat("fetcher", FETCHER.worker, slots={"http": WINDOW, "browser": tabs}),
            PROCESSOR,
        )

    @rule(backend=st.sampled_from(OWN_BACKENDS))
    def edit_the_notes_backend(self, backend):
        pages = INDEX_RULES | {"note": INDEX_RULES["note"] | fetched_by(backend)}
        self.world.subscribe("index", f"{SITE}/index", pages=pages, **LIMITS)

    @rule()
    def lose_the_broker(self):
        self.messages, self.reports = [], []

    @rule(with_its_fetcher=st.booleans())
    def restart(self, with_its_fetcher):
        self.world.restart(free_leases=with_its_fetcher)
        if with_its_fetcher:
            self.may_be_running = []
            self.messages = [message for message in self.messages if not isinstance(message, Order)]

    @invariant()
    def the_origin_sees_no_more_than_its_limits(self):
        assert most_over_rate(self.dispatched_at, RATE) <= BURST + 0.01
        assert most_over_rate([at for at, _ in self.world.requests], RATE) <= BURST + CONCURRENCY + 0.01
        assert sum(order.finish_by > self.world.now for order in self.may_be_running) <= CONCURRENCY

    @invariant()
    def the_window_holds(self):
        assert len(self.world.frontier.parts.leases) <= WINDOW

    @invariant()
    def the_backlogs_count_what_is_in_their_queues(self):
        in_queues = tasks.c.site.like("%_/%") & tasks.c.state.in_((State.QUEUED, State.FETCHING))
        with self.world.database.transaction() as connection:
            counted = sum(connection.scalars(select(backlogs.c.tasks)))
            assert counted == connection.scalar(select(func.count()).where(in_queues))

    @invariant()
    def an_older_fetch_never_overwrites_a_newer_one(self):
        for document in self.world.documents():
            found = re.search(r"edition(\d+)", document.text or "")
            edition = int(found[1]) if found else 0
            assert edition >= self.stored_editions.get(document.id, 0)
            self.stored_editions[document.id] = edition

    def teardown(self):
        try:
            if self.titles:
                self.come_to_rest()
                self.each_item_is_stored_once()
                self.the_cursor_has_missed_nothing()
                self.only_bad_pages_are_set_aside_and_each_with_its_reason()
        finally:
            self.world.close()
            self.folder.cleanup()

    def come_to_rest(self):
        for hour in range(60):
            self.world.now += max(DELAYS)
            self.world.run(15)
            if hour > 1 and not any(each.pending or each.retrying for each in self.world.status().sources):
                break
        for page in self.messages:  # a processor that has been frozen all this time
            if not isinstance(page, Order):
                self.reports.append(self.world.process(page))
        self.world.turn(*self.reports)

    def each_item_is_stored_once(self):
        assert self.world.titles() == sorted(self.titles + self.notes)
        stories = [each for each in self.world.documents() if each.title in self.titles]
        assert all(sorted(each.sources) == ["a", "b"] and "edition" in each.text for each in stories)
        counts = [len(self.titles), len(self.titles), len(self.notes)]
        assert [source.documents for source in self.world.status().sources] == counts

    def the_cursor_has_missed_nothing(self):
        self.export_with_a_cursor()
        for document in self.world.documents():
            assert hash_document(self.exported[document.id]) == hash_document(document)

    def only_bad_pages_are_set_aside_and_each_with_its_reason(self):
        with self.world.database.transaction() as connection:
            unfinished = connection.execute(select(tasks).where(tasks.c.state != State.DONE)).all()
        set_aside = {task.url: task.error for task in unfinished if task.state == State.FAILED}
        assert set_aside.keys() == self.bad.keys()
        assert all(reason in set_aside[url] for url, reason in self.bad.items())


TestCrawl = pytest.mark.slow(Crawl.TestCase)
TestCrawl.settings = settings(max_examples=60, stateful_step_count=25)

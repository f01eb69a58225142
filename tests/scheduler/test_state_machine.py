"""Any order of dispatch, late, lost and repeated reports, and restarts ends with each item stored once."""

import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from mole.messages import Heartbeat
from mole.settings import Settings
from tests.support.origin import most_over_rate
from tests.support.pages import article, entry, rss
from tests.support.world import Moved, World

RATE, BURST, CONCURRENCY, WINDOW = 2, 3, 2, 6


class Crawl(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.world = World(Settings(home=Path(self.folder.name), window=WINDOW))
        self.titles, self.work, self.reports, self.dispatched_at = [], [], [], []
        self.may_be_running = []
        for _ in range(3):
            self.publish(moved=False)
        for name in "ab":
            limits = {"rate": RATE, "burst": BURST, "concurrency": CONCURRENCY}
            self.world.subscribe(name, f"http://a.test/feed-{name}", every="20s", **limits)

    def turn(self, *reports):
        dispatched = self.world.turn(Heartbeat("processor", "p"), *reports)
        self.may_be_running += dispatched.orders
        self.dispatched_at += [self.world.now] * len(dispatched.orders)
        self.work += dispatched.orders + dispatched.writes

    def update_feeds(self):
        feed = rss(*(entry(title, f"/{n}", f"guid-{n}") for n, title in enumerate(self.titles)))
        self.world.web |= {"http://a.test/feed-a": feed, "http://a.test/feed-b": feed}

    @rule(moved=st.booleans())
    def publish(self, moved):
        url = f"http://a.test/{len(self.titles)}"
        self.world.web |= (
            {url: Moved(f"{url}/new"), f"{url}/new": article("text")} if moved else {url: article("text")}
        )
        self.titles.append(f"Story {len(self.titles)}")
        self.update_feeds()

    @rule(place=st.integers(0, 2))
    def edit(self, place):
        self.titles[place] += "!"
        self.update_feeds()

    @rule(seconds=st.sampled_from([0, 0.5, 2, 25, 130]))
    def wait(self, seconds):
        self.world.now += seconds
        self.turn()

    @rule(rounds=st.integers(1, 4))
    def work_well(self, rounds):
        for _ in range(rounds):
            while self.work:
                self.work_on(0)
            self.world.now += 0.5
            reports, self.reports = self.reports, []
            self.turn(*reports)

    @precondition(lambda self: self.work)
    @rule(place=st.integers(0, 9))
    def work_on(self, place):
        message = self.work.pop(place % len(self.work))
        self.may_be_running = [order for order in self.may_be_running if order is not message]
        self.reports += (
            self.world.fetch(message) if hasattr(message, "url") else [self.world.write(message.job)]
        )

    @precondition(lambda self: self.reports)
    @rule(place=st.integers(0, 9), again_later=st.booleans())
    def report(self, place, again_later):
        place %= len(self.reports)
        self.turn(self.reports[place] if again_later else self.reports.pop(place))

    @rule()
    def lose_the_broker(self):
        self.work, self.reports = [], []

    @rule(free_leases=st.booleans())
    def restart(self, free_leases):
        self.world.restart(free_leases)
        if free_leases:  # the fetcher was in the same process
            self.may_be_running = []

    @invariant()
    def polite_and_bounded(self):
        assert most_over_rate(self.dispatched_at, RATE) <= BURST + 0.01
        assert sum(order.finish_by > self.world.now for order in self.may_be_running) <= CONCURRENCY
        assert len(self.world.frontier.leases) <= WINDOW

    def teardown(self):
        world = self.world
        try:
            world.now += 200
            world.run(1)
            world.now += 200  # leases that a restart has renewed
            world.run(45 + 3 * len(self.titles))
            assert world.titles() == sorted(self.titles)
            assert all(sorted(each.sources) == ["a", "b"] and each.text for each in world.documents())
            assert [source.documents for source in world.status().sources] == [len(self.titles)] * 2
        finally:
            world.close()
            self.folder.cleanup()


TestCrawl = Crawl.TestCase
TestCrawl.settings = settings(max_examples=40, stateful_step_count=40)

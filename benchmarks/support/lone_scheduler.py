"""`mole scheduler` on PostgreSQL and RabbitMQ, with stand-ins for workers, which fetch and store nothing."""

import asyncio
import random
from collections.abc import Mapping
from pathlib import Path

from benchmarks.support.crawlers import FIELDS, Job, await_documents, subscribe
from benchmarks.support.measure import MOLE, Cost, Measured
from benchmarks.support.story_sites import LINKS_PER_LIST
from mole.broker import Delivery
from mole.broker.rabbitmq import RabbitBroker
from mole.keys import fingerprint
from mole.messages import FETCH_QUEUES, FIELD, Done, Fetched, Matches, Offer, Order, RobotsRead, Validators
from mole.requests.page_request import PageRequest
from mole.runtime.concurrency import until_first_ends
from mole.runtime.outage_retry import OutageRetry
from mole.runtime.reporter import Reporter
from mole.settings import Settings
from mole.spec.model import ROBOTS, unpack_source

_SITES = 20
_STORING_TAKES = 0.05  # so that a task's two reports come apart, as they do from real workers


class _StandIns:
    def __init__(self, settings: Settings, lists: int) -> None:
        self._lists, self._slots = lists, settings.fetch_slots
        self._broker = RabbitBroker(settings.broker_url or "", settings, OutageRetry(30))
        self._fetcher, self._processor = (
            Reporter(self._broker, "fetcher"),
            Reporter(self._broker, "processor"),
        )

    async def run(self) -> None:
        self._fetcher.offer({"http": self._slots}, {})
        self._broker.consume(FETCH_QUEUES["http"], self._answer, self._slots)
        await until_first_ends(self._broker.run(), self._fetcher.run(), self._processor.run())

    def _answer(self, delivery: Delivery[Order]) -> None:
        order, job = delivery.message, delivery.message.job
        if job.kind == ROBOTS:
            text = "User-agent: *\nDisallow: /private/\n"
            self._fetcher.report(RobotsRead(job.task, job.lease, text), delivery.ack)
            return
        self._fetcher.report(Fetched(job.task, job.lease, 40_000), delivery.ack)
        asyncio.get_running_loop().call_later(
            _STORING_TAKES, self._processor.report, self._done(order), lambda: None
        )

    def _done(self, order: Order) -> Done:
        job, rules, content = order.job, fingerprint(order.job.rules), random.getrandbits(63)
        validators = Validators(
            fingerprint(order.url), '"6772-9c40"', "Mon, 01 Jan 2024 00:00:00 GMT", content
        )
        if job.kind == "story":
            matches = Matches(rules, {FIELD + name: 1 for name in FIELDS})
            return Done(job.task, job.lease, content, (), validators, matches=matches)
        source = unpack_source(job.rules)
        site, _, page = order.url.removesuffix(".html").rpartition("/list-")
        links = [("story", f"{site}/story-{page}-{number}.html") for number in range(LINKS_PER_LIST)]
        links += [("list", f"{site}/list-{int(page) + 1}.html")] * (int(page) + 1 < self._lists)
        offers = tuple(Offer(PageRequest(source, kind).key(url), kind, url) for kind, url in links)
        counts = dict(zip(source.pages["list"].link_paths, (LINKS_PER_LIST, 1), strict=True))
        return Done(job.task, job.lease, None, offers, validators, matches=Matches(rules, counts))


def run_lone_scheduler(about: int, environment: Mapping[str, str], log: Path) -> tuple[int, Cost]:
    """How many tasks it took through, and what that cost it."""
    lists = max(1, about // (_SITES * LINKS_PER_LIST))
    job = Job([f"http://site-{n}.invalid" for n in range(_SITES)], _SITES * lists * LINKS_PER_LIST)
    subscribe(job, environment)

    async def work(scheduler: Measured) -> None:
        stand_ins = _StandIns(Settings.from_environment(environment), lists)
        await until_first_ends(
            stand_ins.run(), asyncio.to_thread(await_documents, job.stories, environment, [scheduler])
        )

    with Measured([MOLE, "scheduler"], environment, log) as scheduler:
        asyncio.run(work(scheduler))
        return job.stories + _SITES * lists, scheduler.stop()

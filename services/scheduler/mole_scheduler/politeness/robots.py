"""What each origin's robots.txt allows. Reading one is a task like any other.

While it cannot be read, nothing is fetched from that origin.
"""

from collections import OrderedDict, defaultdict
from dataclasses import dataclass
from typing import Literal

from mole.database.tables import Priority
from mole.keys import task_key
from mole.messages import Failed
from mole.spec.model import ROBOTS, Source
from mole.urls import origin_of
from mole_scheduler.politeness.active_sites import ActiveSites
from mole_scheduler.politeness.robots_txt import RobotsTxt
from mole_scheduler.politeness.site import Site
from mole_scheduler.stores.stores import Stores
from mole_scheduler.task import Task

_FRESH_FOR = 86_400
_OLD_COPY_SERVES_FOR = 600  # when it cannot be read again
_FAILURE_HOLDS_FOR = 1.5  # less than a task's first retry, so that the retry asks again
_MOST_IN_MEMORY = 4 * 2**20  # characters, which take some 25 bytes each once parsed
_LEAST_SIZE = 200


@dataclass(slots=True)
class _Rules:
    file: RobotsTxt
    expires_at: float
    size: int

    @classmethod
    def parse(cls, text: str, fetched_at: float) -> "_Rules":
        return cls(RobotsTxt(text), fetched_at + _FRESH_FOR, max(len(text), _LEAST_SIZE))


@dataclass(slots=True)
class _Failure:
    report: Failed
    expires_at: float
    used: bool = False  # it holds until then, since a slow site's tokens can delay that


class Robots:
    def __init__(self, stores: Stores, sites: ActiveSites, user_agent: str) -> None:
        self._tasks, self._store = stores.tasks, stores.sites
        self._sites = sites
        self._user_agent = user_agent
        self._rules: OrderedDict[str, _Rules] = OrderedDict()
        self._size = 0
        # By source too, since one source's guard or proxy may fail where another's does not.
        self._failures: dict[tuple[str, str], _Failure] = {}
        self._awaiting: defaultdict[str, set[Site]] = defaultdict(set)

    def judge(
        self, task: Task, source: Source, site: Site, now: float
    ) -> Literal["allowed", "forbidden", "unknown"] | Failed:
        if task.kind == ROBOTS or not source.robots:
            return "allowed"
        url = task.request_url
        origin = origin_of(url).url
        rules = self._known(origin)
        if rules and now < rules.expires_at:
            user_agent = source.user_agent(self._user_agent)
            self._sites.set_crawl_delay(site, origin, source.name, rules.file.crawl_delay(user_agent), now)
            return "allowed" if rules.file.allows(url, user_agent) else "forbidden"
        if failure := self._failures.get((origin, source.name)):
            if not failure.used and now < failure.expires_at:
                failure.used, failure.expires_at = True, now + _FAILURE_HOLDS_FOR
            if now < failure.expires_at:
                return failure.report
        return "unknown"

    def request(self, task: Task, source: str, site: Site, now: float) -> None:
        """Holds the site back until the robots.txt that the task needs has been asked for."""
        origin = origin_of(task.request_url).url
        site.awaits_robots = True
        self._awaiting[origin].add(site)
        url = f"{origin}/robots.txt"
        key = task_key("", ROBOTS, url)
        reader = self._tasks.find_one(key) or Task.new(key, ROBOTS, url, source, task.id, now)
        if not reader.leased and not reader.redirects:
            reader.priority = Priority.ROBOTS
            reader.restart(source)
            self._tasks.save(reader, now)

    def learn(self, reader: Task, result: str | Failed | None, now: float) -> None:
        """Takes the file's text, the failure to read it, or None if it was not asked for after all."""
        assert reader.url is not None
        origin = origin_of(reader.url).url
        if isinstance(result, str):
            self._store.save_robots_txt(origin, result, now)
            self._remember(origin, _Rules.parse(result, now))
        elif result and (old := self._known(origin)):
            old.expires_at = now + _OLD_COPY_SERVES_FOR
        elif result:
            self._failures[origin, reader.source] = _Failure(result, now + _FRESH_FOR)
        for site in self._awaiting.pop(origin, ()):
            site.awaits_robots = False
            self._sites.wake(site, now)

    def forget_failures(self, now: float) -> None:
        self._failures = {key: kept for key, kept in self._failures.items() if kept.expires_at > now}

    def _known(self, origin: str) -> _Rules | None:
        if origin in self._rules:
            self._rules.move_to_end(origin)
        elif saved := self._store.robots_txt(origin):
            self._remember(origin, _Rules.parse(*saved))
        return self._rules.get(origin)

    def _remember(self, origin: str, rules: _Rules) -> None:
        replaced = self._rules.pop(origin, None)
        self._rules[origin] = rules
        self._size += rules.size - (replaced.size if replaced else 0)
        while self._size > _MOST_IN_MEMORY:
            self._size -= self._rules.popitem(last=False)[1].size

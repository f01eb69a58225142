"""Putting the frontier's parts together, from what the database holds."""

from mole.settings import Settings
from mole_scheduler.dispatch import Dispatcher
from mole_scheduler.leasing.capacity import Capacity
from mole_scheduler.leasing.leases import Leases
from mole_scheduler.leasing.missing_backends import MissingBackends
from mole_scheduler.leasing.workers import WorkerRegistry
from mole_scheduler.maintenance.compaction import Compaction
from mole_scheduler.maintenance.crawl_bounds import CrawlBounds
from mole_scheduler.maintenance.expired_tasks import ExpiredTasks
from mole_scheduler.maintenance.inbox import Inbox
from mole_scheduler.maintenance.job import BackgroundJob
from mole_scheduler.maintenance.purge import Purge
from mole_scheduler.maintenance.replace_submissions import ReplaceSubmissions
from mole_scheduler.maintenance.reroute import Reroute
from mole_scheduler.maintenance.retention import Retention
from mole_scheduler.maintenance.unpark import Unpark
from mole_scheduler.offers.redirects import RedirectDedup
from mole_scheduler.politeness.active_sites import ActiveSites
from mole_scheduler.politeness.robots import Robots
from mole_scheduler.polling.drift_monitor import DriftMonitor
from mole_scheduler.polling.poll_results import PollResults
from mole_scheduler.polling.polls import Polls
from mole_scheduler.results.failures import Failures
from mole_scheduler.results.pages import PageResults
from mole_scheduler.results.reports import ReportHandler
from mole_scheduler.stores.stores import Stores


class Components:
    def __init__(self, stores: Stores, settings: Settings, polled: set[str] | None, now: float) -> None:
        """For a single run, `polled` has the sources that it has polled so far."""
        once = polled is not None
        self.stores = stores

        self.sites = sites = ActiveSites(stores, now)
        self.robots = robots = Robots(stores, sites, settings.user_agent)

        self.capacity = capacity = Capacity(now, may_be_remote=bool(settings.broker_url), awaits_own=once)
        self.leases = leases = Leases(settings, sites, capacity)
        self.workers = workers = WorkerRegistry(stores.status, leases, capacity)
        self.missing_backends = MissingBackends(stores, sites, leases, capacity, logs=not once)

        self.polls = polls = Polls(stores, polled)
        poll_results, drift = PollResults(stores, polls), DriftMonitor(stores.sources, stores.stats)
        failures, redirects = Failures(stores, poll_results, drift), RedirectDedup(stores, leases)
        pages = PageResults(stores, poll_results, drift, failures)
        self.reports = ReportHandler(stores, sites, robots, leases, workers, redirects, pages)

        self.retention, self.compaction, bounds = Retention(stores), Compaction(stores), CrawlBounds(stores)
        purge, replace = Purge(stores), ReplaceSubmissions(stores)
        self.jobs: list[BackgroundJob] = [replace, purge, Unpark(stores), Reroute(stores, capacity), bounds]
        self.jobs += self.retention, ExpiredTasks(stores), self.compaction
        self.inbox = Inbox(stores, polls, purge, replace, self.jobs)

        self.dispatcher = Dispatcher(stores, settings, sites, robots, leases, redirects, failures, bounds)

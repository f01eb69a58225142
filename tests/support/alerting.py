"""A webhook's receiver and a growing feed, and the real notifier's turns on a World's clock."""

import json
from xml.sax.saxutils import escape

from mole.alerts.model import Alert
from mole.database.alerts import read_alert, save_alert
from mole.database.engine import Session
from mole_admin.status.problems import find_problems
from mole_notifier.delivery import DeliveryFailed
from mole_notifier.engine import Engine
from mole_notifier.outbox import Outbox, Outcome
from tests.support.origin import Reply

HOOK = "http://hook.test/"


def feed(*items):
    """Each is a title, or a title and a text. They have no pages."""
    pairs = [(item, f"About {item}.") if isinstance(item, str) else item for item in items]
    entries = "".join(
        f'<item><guid isPermaLink="false">{escape(title)}</guid><title>{escape(title)}</title>'
        f"<description>{escape(text)}</description></item>"
        for title, text in pairs
    )
    return f'<rss version="2.0"><channel><title>News</title>{entries}</channel></rss>'


def apply_alerts(mole, *alerts):
    (path := mole.folder / "alerts.json").write_text(json.dumps({"alerts": alerts}))
    mole.in_process("apply", path)


class Receiver:
    def __init__(self, origin, path="/hook"):
        self.url, self.is_down, self.posts = origin.url + path, False, []
        self.delay = 0
        origin.pages[path] = self._take

    def _take(self, seen):
        if self.is_down:
            return Reply(status=503)
        self.posts.append(json.loads(seen.body))
        return Reply("ok", delay=self.delay)

    @property
    def events(self):
        return [event for post in self.posts for event in post["events"]]


class Alerting:
    """Destinations take what they are sent, unless they are in `down`."""

    def __init__(self, world):
        self.world, self.down, self.attempts = world, {}, []
        self._connection = self.engine = None
        self.restart()

    def restart(self):
        self.close()
        self._connection = self.world.database.connect()
        self.engine = Engine(Session(self._connection), self.world.archive, Outbox())

    def close(self):
        if self.engine:
            self.engine.close()
            self._connection.close()

    def save(self, name="all", to=(HOOK,), **keys):
        with self.world.database.transaction() as connection:
            save_alert(connection, Alert(name, to=to, **keys), self.world.now)
        self.world.now += 1

    def stored(self, name="all"):
        with self.world.database.transaction(read_only=True) as connection:
            return read_alert(connection, name)

    def turn(self):
        now = self.world.now
        findings = find_problems(self.world.database, now) if self.engine.alerts.of_problems else None
        return self.engine.turn(now, findings)

    def messages(self):
        """Takes turns until nothing more is due, and gives the deliveries that arrived."""
        self.world.now += 1
        arrived, deliveries = [], self.turn() or self.turn()
        while deliveries or self.engine.has_more:
            self.attempts += deliveries
            outcomes = [Outcome(each, self.down.get(each.destination)) for each in deliveries]
            self.engine.record(outcomes, self.world.now)
            arrived += [each for each, failure in outcomes if each.events and not failure]
            deliveries = self.turn()
        return arrived

    def events(self):
        return [event for message in self.messages() for event in message.events]

    def titles(self):
        """By alert."""
        told = {}
        for message in self.messages():
            told.setdefault(message.alert.name, []).extend(each.document.title for each in message.events)
        return told

    def fail(self, destination=HOOK, **how):
        self.down[destination] = DeliveryFailed("it answered 503", **how)

    def watch(self, *names, items=()):
        """Subscribes to a feed of each name, whose first poll is over when this returns."""
        for name in names:
            self.world.web[f"http://{name}.test/feed"] = feed(*items)
            self.world.subscribe(name, f"http://{name}.test/feed", rate=100, every="30m")
        self.world.run(3)

    def let_hours_pass(self):
        """Enough for retries to be due."""
        for _ in range(4):
            self.world.now += 7200
            self.world.run(2)

    def publish(self, name, *items):
        self.world.web[f"http://{name}.test/feed"] = feed(*items)
        self.world.poll_again(3)

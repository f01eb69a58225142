"""From a file of alerts to what a mail server, a webhook and a feed reader get."""

import json
import time

import feedparser
from standardwebhooks import Webhook

from tests.support.alerting import feed
from tests.support.console import Client
from tests.support.destinations import Mailbox, body_of

SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"


def test_news_arrives_as_a_digest_a_signed_webhook_and_a_feed(mole, origin):
    origin.pages |= {"/feed": feed("Acme opens"), "/hook": "ok"}
    mole.apply({"name": "town", "url": f"{origin.url}/feed"})
    mole("run", "--once")
    titles = ["Acme hires", "Borealis moves"]
    origin.pages["/feed"] = feed(*titles, "Acme football", "Weather", "Acme opens")
    with Mailbox() as mailbox:
        alert = {
            "name": "clients",
            "query": "Acme OR Borealis -football",
            "to": [mailbox.url, f"{origin.url}/hook"],
            "secret": "${MOLE_SECRET_HOOK}",
            "digest": {"every": "1s"},
        }
        mole.in_process("apply", "-", stdin=json.dumps({"alerts": [alert]}))
        time.sleep(1)  # so that the digest is due by the end of the run
        mole("run", "--once", MOLE_SECRET_HOOK=SECRET)

    [mail] = mailbox.messages
    assert mail["Subject"] == "clients: 2 new" and all(title in body_of(mail, "plain") for title in titles)
    [post] = [seen for seen in origin.requests if seen.path == "/hook"]
    events = Webhook(SECRET).verify(post.body, dict(post.headers))["events"]
    assert sorted(event["document"]["title"] for event in events) == titles

    [listed] = mole.lines("alerts", "--json")
    console = mole.start("console", MOLE_TOKEN="t0ken")
    read = feedparser.parse(Client.of(console)("GET", listed["feed"]).data)
    assert not read.bozo and sorted(entry.title for entry in read.entries) == titles
    assert listed["feed"].partition("key=")[2] not in console.log
    deliveries = Client.of(console, "t0ken").json("/api/alerts/clients/deliveries")["deliveries"]
    assert [(each["events"], each["error"]) for each in deliveries] == [(2, None)] * 2

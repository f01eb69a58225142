"""Alerts through the real commands."""

import json
import re

from tests.support.alerting import Receiver, apply_alerts, feed
from tests.support.origin import Reply


def test_single_runs_tell_of_a_first_poll_news_a_change_and_a_problem(mole, origin):
    hook = Receiver(origin)
    mole.apply({"name": "town", "url": f"{origin.url}/feed"})
    apply_alerts(
        mole, {"name": "acme", "query": "Acme", "when": ["new", "changed", "problem"], "to": [hook.url]}
    )

    def run(page, code=0):
        origin.pages["/feed"], hook.posts = page, []
        mole("run", "--once", code=code)
        return hook.events

    old = [f"Acme {number}" for number in range(30)]
    [summary] = run(feed(*old, "Weather"))
    assert (summary["type"], summary["summary"]["count"]) == ("summary", 30)

    [new] = run(feed(("Acme hires", "It takes on ten."), "Football", *old))
    assert (new["type"], new["document"]["title"]) == ("new", "Acme hires")

    [changed] = run(edited := feed(("Acme hires", "It takes on twenty."), *old))
    assert changed["type"] == "changed" and "[-ten" in changed["diff"] and "{+twenty" in changed["diff"]

    [problem] = run(None, code=1)
    assert "404" in json.dumps(problem["problem"]) and not problem["problem"]["recovered"]
    assert [event["problem"]["recovered"] for event in run(edited)] == [True]
    assert run(edited) == []
    assert mole.status()["ok"]


def test_a_single_run_keeps_what_a_destination_refuses_for_the_next(embedded, origin):
    hook, origin.pages["/feed"] = Receiver(origin), feed("One")
    embedded.apply({"name": "town", "url": f"{origin.url}/feed"})
    apply_alerts(embedded, {"name": "all", "to": [hook.url]})
    origin.pages["/hook"], take = Reply(status=429, headers={"Retry-After": "600"}), origin.pages["/hook"]
    assert "did not take 1 event, kept for another try: it answered 429" in embedded("run", "--once").stderr
    assert embedded.stage("notifier")["waiting"] == 1
    origin.pages["/hook"] = take
    embedded("run", "--once")
    assert len(hook.events) == 1 and embedded.stage("notifier")["waiting"] == 0


def test_a_run_without_alerts_loads_nothing_that_they_need(embedded):
    imported = embedded("run", "--once", stdin="", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "mole_notifier.leader" in imported
    assert not re.search(r"mole_notifier\.(engine|delivery)|mole\.duplicates|apprise", imported)

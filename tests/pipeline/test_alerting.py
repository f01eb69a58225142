"""Alerts through the real commands."""

import json

from tests.support.alerting import Receiver, apply_alerts, feed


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

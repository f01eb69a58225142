import json

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from mole.alerts.model import Alert
from mole.settings import Settings
from mole_notifier.delivery import DeliveryFailed, send
from mole_notifier.delivery.webhook import MOST_BYTES
from tests.support.destinations import event
from tests.support.origin import Reply, redirect

SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"


@pytest.fixture
def hook(origin):
    origin.pages["/hook"] = "ok"
    return f"{origin.url}/hook"


@pytest.mark.parametrize("secret", [SECRET, SECRET.removeprefix("whsec_"), "a plain phrase"])
def test_standardwebhooks_verifies_a_webhook(origin, hook, secret, monkeypatch):
    monkeypatch.setenv("MOLE_SECRET_HOOK", secret)
    send(Alert("news", secret="${MOLE_SECRET_HOOK}"), hook, [event("河湾大桥 reopens")], Settings())
    [seen] = origin.requests
    verifier = Webhook(secret.encode() if " " in secret else secret)
    body = verifier.verify(seen.body, dict(seen.headers))
    assert body["alert"] == "news" and body["events"][0]["document"]["title"] == "河湾大桥 reopens"
    assert {"id", "type", "document", "diff", "problem"} <= body["events"][0].keys()
    with pytest.raises(WebhookVerificationError):
        verifier.verify(seen.body.replace(b"reopens", b"closes"), dict(seen.headers))


def test_a_repeat_has_the_same_id_and_other_events_have_another(origin, hook):
    for title in "One", "One", "Two":
        send(Alert("news"), hook, [event(title)], Settings())
    first, repeat, other = (seen.headers["webhook-id"] for seen in origin.requests)
    assert first == repeat != other and "webhook-signature" not in origin.requests[0].headers


def test_large_events_are_spread_over_requests_in_order_and_a_huge_one_is_cut(origin, hook):
    events = [event(f"Story {n}", text="word " * size) for n, size in enumerate([120_000, 120_000, 900_000])]
    send(Alert("news"), hook, events, Settings())
    arrived = [each for seen in origin.requests for each in json.loads(seen.body)["events"]]
    assert [each["id"] for each in arrived] == [each.id for each in events]
    assert [each.get("truncated") for each in arrived] == [None, None, True]
    assert max(len(seen.body) for seen in origin.requests) <= MOST_BYTES


def test_a_failure_says_how_many_arrived_and_how_long_to_wait(origin, hook):
    replies = iter(["ok", Reply(status=429, headers={"Retry-After": "90"})])
    origin.pages["/hook"] = lambda seen: next(replies)
    with pytest.raises(DeliveryFailed, match="429 Too Many Requests") as raised:
        send(Alert("news"), hook, [event(title, text="word " * 120_000) for title in "ab"], Settings())
    assert (raised.value.sent, raised.value.retry_after) == (1, 90)


@pytest.mark.parametrize("scheme", ["http", "json"])
def test_a_redirect_is_not_followed(origin, new_origin, scheme):
    other = new_origin()
    origin.pages["/hook"] = redirect(f"{other.url}/", 307)
    with pytest.raises(DeliveryFailed, match="Redirects are not followed"):
        send(Alert("news"), f"{origin.url}/hook".replace("http", scheme), [event("One")], Settings())
    assert not other.requests


def test_a_login_in_the_url_is_sent_and_never_repeated(origin, monkeypatch):
    monkeypatch.setenv("MOLE_SECRET_PASSWORD", "p@ss/word")
    origin.pages["/hook"] = Reply("wrong password p@ss/word", 401)
    url = origin.url.replace("//", "//ann:${MOLE_SECRET_PASSWORD}@") + "/hook"
    with pytest.raises(DeliveryFailed, match=r"^it answered 401 Unauthorized$"):
        send(Alert("news"), url, [event("One")], Settings())
    assert origin.requests[0].headers["Authorization"] == "Basic YW5uOnBAc3Mvd29yZA=="


def test_nothing_goes_unsigned_while_the_secret_is_not_set(origin, hook):
    with pytest.raises(DeliveryFailed, match="MOLE_SECRET_UNSET is not set"):
        send(Alert("news", secret="${MOLE_SECRET_UNSET}"), hook, [event("One")], Settings())
    assert not origin.requests

"""What each chat service would get. Their hosts are fixed, so the request is taken in place of being made."""

import json
import re

import pytest

from mole.alerts.model import Alert
from mole.settings import Settings
from mole_notifier.delivery import DeliveryFailed, chat_and_mail, send
from mole_notifier.delivery.http import Response
from tests.support.destinations import event

SERVICES = {
    "slack": "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ",
    "slack's own URL": "https://hooks.slack.com/services/T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ",
    "discord": f"discord://{'1' * 18}/{'t' * 64}",
    "telegram": "tgram://123456789:abcdefg_hijklmnop/12345",
    "mattermost": "mmosts://chat.example/3ccdd113474722377935511fc85d3dd4",
    "google chat": "gchat://workspace/mykey/mytoken",
    "teams": "workflows://flows.example:443/workflow1e/signature",
    "matrix": f"matrixs://ann:{'t' * 64}@chat.example?mode=matrix",
    "rocket.chat": "rockets://web/token@chat.example",
    "ntfy": "ntfys://push.example/topic?mode=private",
}
HOSTILE = (
    "@everyone @here @channel @room <!channel> <@U123> <@&456> <users/all> <at>Ann</at>"
    " [click](https://eve.example) <https://eve.example|click> <b>bold</b>"
)


@pytest.fixture
def posted(monkeypatch):
    def request(method, url, headers, body, settings, **_):
        bodies.append(json.loads(body))
        return Response(200, {}, b"ok" if "slack" in url else b'{"ok": true}')

    bodies = []
    monkeypatch.setattr(chat_and_mail, "request", request)
    monkeypatch.setattr("apprise.url.URLBase.throttle", lambda *_, **__: None)
    return bodies


def texts_in(data):
    if isinstance(data, dict | list):
        return "\n".join(map(texts_in, data.values() if isinstance(data, dict) else data))
    return data if isinstance(data, str) else ""


@pytest.mark.parametrize("url", SERVICES.values(), ids=SERVICES)
def test_crawled_text_mentions_nobody_and_makes_no_link(posted, url):
    keys = {"text": f"Then {HOSTILE}", "author": "@here", "url": "https://town.example/@everyone/)<!here>"}
    events = [event(HOSTILE, **keys), event("Kettle", "changed", f"{{+{HOSTILE}+}}")]
    send(Alert("news"), url, events, Settings())
    text = texts_in(posted)
    assert "everyone" in text and "https://town.example/" in text
    assert not re.search(r"@(everyone|here|channel|room)|<[!@]|<users|<at>|<b>bold", text)
    assert not re.search(r"\]\(https://eve|<https://eve|href=.https://eve", text)
    assert not any("allow_mentions" in body for body in posted)


@pytest.mark.parametrize("url", SERVICES.values(), ids=SERVICES)
def test_a_long_digest_is_split_between_events_and_leaves_none_out(posted, url):
    events = [event(f"Story number {number:03} about the harbour") for number in range(120)]
    send(Alert("news"), url, events, Settings())
    text = texts_in(posted).replace("\\", "")
    assert all(each.document.title in text and each.document.url in text for each in events)


@pytest.mark.parametrize("name", ["discord", "mattermost", "rocket.chat"])
def test_crawled_text_is_no_markdown(posted, name):
    send(Alert("news"), SERVICES[name], [event("One", text="# Prices of **2*3** `kits`")], Settings())
    assert r"\# Prices of \*\*2\*3\*\* \`kits\`" in texts_in(posted)


def test_an_error_holds_no_part_of_the_token(monkeypatch):
    def request(method, url, *_, **__):
        raise DeliveryFailed(f"could not reach {url}")

    monkeypatch.setattr(chat_and_mail, "request", request)
    monkeypatch.setenv("MOLE_SECRET_SLACK", SERVICES["slack"].removeprefix("slack://"))
    with pytest.raises(DeliveryFailed, match=r"hooks.slack.com/services/[*/]+$"):
        send(Alert("news"), "slack://${MOLE_SECRET_SLACK}", [event("One")], Settings())


@pytest.mark.parametrize(
    "url",
    [
        f"{SERVICES['slack']}/#closed/#open",
        "tgram://123456789:abcdefg_hijklmnop/@closed/@open",
        f"{SERVICES['mattermost']}?channels=closed,open",
        f"{SERVICES['rocket.chat']}/#closed/@open",
        "ntfys://push.example/closed/open?mode=private",
    ],
)
def test_a_channel_that_fails_brings_the_others_no_repeats_even_after_a_restart(alerting, monkeypatch, url):
    def request(method, url, headers, body, *_, **__):
        [channel] = re.findall(r'"[#@]?(closed|open)"', body.decode())
        if channel in failing:
            return Response(404, {}, b"")
        arrived.append(channel)
        return Response(200, {}, b"ok" if "slack" in url else b'{"ok": true}')

    def run_once():
        alerting.restart()
        outcomes = [each.attempt(Settings()) for each in alerting.turn()]
        alerting.engine.record(outcomes, alerting.world.now)

    arrived, failing = [], {"closed"}
    monkeypatch.setattr(chat_and_mail, "request", request)
    monkeypatch.setattr("apprise.url.URLBase.throttle", lambda *_, **__: None)
    alerting.watch("town")
    alerting.save(to=(url,))
    alerting.publish("town", "One")
    run_once()
    run_once()
    assert arrived == ["open"] and alerting.stored().destinations[0].failures == 2
    failing.clear()
    run_once()
    alerting.publish("town", "Two", "One")
    run_once()
    assert arrived[:2] == ["open", "closed"] and sorted(arrived[2:]) == ["closed", "open"]
